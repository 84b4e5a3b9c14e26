package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
)

// Scalar is a kernel of your own, one pair of points at a time. It is given
// its sigma_f like any other, so k(a, a) should be near 1. It must be safe for
// concurrent use.
type Scalar interface {
	// Params declares the parameters, which are all positive, for inputs with
	// these standard deviations.
	Params(spread []float64) []Param
	// Eval returns k(a, b), with a and b in the data's units. Unless grad is
	// nil, it also sets grad[i] to ∂k/∂theta[i].
	Eval(a, b, theta, grad []float64) float64
}

// Param declares a parameter of a Scalar. Searches start between Low and High.
type Param struct {
	Name      string
	Low, High float64
}

// Validate reports a starting range that no search can use.
func (p Param) Validate() error {
	if !(0 < p.Low && p.Low <= p.High) {
		return fmt.Errorf("parameter %s: the starting range %v to %v is not positive and rising", p.Name, p.Low, p.High)
	}
	return nil
}

// Check tests a Scalar on seeded random points of dim inputs, at parameters
// across their starting ranges. It returns the first failure of symmetry,
// positive definiteness or the gradient.
func Check(s Scalar, dim int) error {
	params := s.Params(slices.Repeat([]float64{1}, dim))
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		theta, names := make([]float64, len(params)), make([]string, len(params))
		for i, p := range params {
			if err := p.Validate(); err != nil {
				return err
			}
			theta[i], names[i] = p.Low*math.Pow(p.High/p.Low, rng.Float64()), p.Name
		}
		points := make([][]float64, 40)
		for i := range points {
			for range dim {
				points[i] = append(points[i], rng.NormFloat64())
			}
		}
		if err := checkMatrix(s, points, theta); err != nil {
			return err
		}
		for _, other := range points[:5] { // the first is at distance zero
			if err := checkGradient(s, points[0], other, theta, names); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkMatrix(s Scalar, points [][]float64, theta []float64) error {
	k := mat.NewSymDense(len(points), nil)
	for i, a := range points {
		for j, b := range points[:i+1] {
			ab, ba := s.Eval(a, b, theta, nil), s.Eval(b, a, theta, make([]float64, len(theta)))
			if !(math.Abs(ab-ba) <= 1e-12*(1+math.Abs(ab))) {
				return fmt.Errorf("not finite and symmetric at parameters %v: k(%v, %v) is %v one way and %v the other", theta, a, b, ab, ba)
			}
			k.SetSym(j, i, ab)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(k, false) || eigen.RawValues()[0] < -1e-10*k.Trace() {
		return fmt.Errorf("not positive definite at parameters %v", theta)
	}
	return nil
}

func checkGradient(s Scalar, a, b, theta []float64, names []string) error {
	if len(theta) == 0 {
		return nil
	}
	report, err := gradcheck.Check(optimize.Problem{
		Func: func(x []float64) float64 { return s.Eval(a, b, x, nil) },
		Grad: func(grad, x []float64) { s.Eval(a, b, x, grad) },
	}, theta, gradcheck.Options{Names: names})
	if err == nil && report.Verdict == gradcheck.Fail {
		err = fmt.Errorf("wrong gradient at parameters %v, between %v and %v:\n%v", theta, a, b, report)
	}
	return err
}
