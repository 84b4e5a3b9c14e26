package kernel

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/scalarcheck"
)

// A check makes some trials, each at its own parameters and points.
const (
	checkTrials = 10
	checkPoints = 60
	checkPairs  = 8 // for the gradient
)

// otherSpreads are tried after 1. They cover the globe in radians and in degrees.
var otherSpreads = []float64{0.1, 3, 10, 60}

var errNotFinite = errors.New("not finite and symmetric")

// Check tests a Scalar on seeded random points of dim inputs, spread narrowly and
// widely, at parameters across their starting ranges. It returns the first failure
// of symmetry, positive definiteness or the gradient. If you have rows, CheckRows
// is the better test.
func Check(s Scalar, dim int) error {
	if dim < 1 {
		return fmt.Errorf("a kernel needs at least one input, not %d", dim)
	}
	if err := checkSpread(s, dim, 1); err != nil {
		return err
	}
	for _, spread := range otherSpreads {
		// These points may lie outside the kernel's domain.
		if err := checkSpread(s, dim, spread); err != nil && !errors.Is(err, errNotFinite) {
			return fmt.Errorf("for inputs of spread %v: %w", spread, err)
		}
	}
	return nil
}

func checkSpread(s Scalar, dim int, spread float64) error {
	return check(s, make([]float64, dim), slices.Repeat([]float64{spread}, dim), func(rng *rand.Rand) [][]float64 {
		points := make([][]float64, checkPoints)
		for i := range points {
			for range dim {
				points[i] = append(points[i], spread*rng.NormFloat64())
			}
		}
		return points
	})
}

// CheckRows is Check on seeded samples of the rows of x, whose columns are the
// inputs that the kernel takes.
func CheckRows(s Scalar, x mat.Matrix) error {
	_, rows, dim, err := sample.Flatten(x)
	if err != nil {
		return err
	}
	centre, spread := make([]float64, dim), make([]float64, dim)
	for k := range dim {
		centre[k], spread[k] = stat.PopMeanStdDev(mat.Col(nil, k, x), nil)
		if !isFinite(spread[k]) {
			return fmt.Errorf("column %d of x is not finite", k)
		}
	}
	return check(s, centre, spread, func(rng *rand.Rand) (points [][]float64) {
		for _, i := range rng.Perm(rows)[:min(rows, checkPoints)] {
			points = append(points, mat.Row(nil, i, x))
		}
		return points
	})
}

func check(s Scalar, centre, spread []float64, draw func(*rand.Rand) [][]float64) error {
	s, params, err := node{scalar: s}.Bind(centre, spread)
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range checkTrials {
		theta, checked := make([]float64, len(params)), make([]scalarcheck.Param, len(params))
		for i, p := range params {
			theta[i] = p.between(rng.Float64())
			checked[i] = scalarcheck.Param{Name: p.Name, Index: i, Step: p.step(theta[i])}
		}
		points := draw(rng)
		if err := checkMatrix(s, points, theta); err != nil {
			return err
		}
		var pairs [][2][]float64
		for _, other := range points[:min(len(points), checkPairs)] { // the first is at distance zero
			pairs = append(pairs, [2][]float64{points[0], other})
		}
		if err := scalarcheck.Gradient(s, pairs, theta, checked); err != nil {
			return err
		}
	}
	return nil
}

// between crosses the starting range as t goes from 0 to 1.
func (p Param) between(t float64) float64 {
	if p.Signed {
		return p.Low + t*(p.High-p.Low)
	}
	return p.Low * math.Pow(p.High/p.Low, t)
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func checkMatrix(s Scalar, points [][]float64, theta []float64) error {
	// What rounding may do to a value, and to an eigenvalue as a share of their sum.
	const asymmetry, negativity = 1e-12, 1e-10
	k, grad := mat.NewSymDense(len(points), nil), make([]float64, len(theta))
	for i, a := range points {
		for j, b := range points[:i+1] {
			ab, ba := s.Eval(a, b, theta, nil), s.Eval(b, a, theta, grad)
			if !isFinite(ab) || !isFinite(ba) {
				return fmt.Errorf("%w at parameters %v: k(%v, %v) is %v one way and %v the other", errNotFinite, theta, a, b, ab, ba)
			}
			if math.Abs(ab-ba) > asymmetry*(1+math.Abs(ab)) {
				return fmt.Errorf("not symmetric at parameters %v: k(%v, %v) is %v one way and %v the other", theta, a, b, ab, ba)
			}
			k.SetSym(j, i, ab)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(k, false) || eigen.RawValues()[0] < -negativity*k.Trace() {
		return fmt.Errorf("not positive definite at parameters %v", theta)
	}
	return nil
}
