package fit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/restarts"
)

func seeded(seed int) *rand.Rand { return restarts.Rand(uint64(seed), 0) }

func parse(t *testing.T, expression string) kernel.Kernel {
	k, err := kernel.Parse(expression)
	require.NoError(t, err)
	return k
}

// problem is a model and its rows.
type problem struct {
	model.Spec
	Inference model.Inference
	rows      sample.Rows
}

func newProblem(x *mat.Dense, y []float64, spec model.Spec) problem {
	return problem{Spec: spec, rows: sample.Rows{X: x.RawMatrix().Data, Y: y}}
}

func (p problem) space(t *testing.T) *fit.Space {
	t.Helper()
	c, err := model.Compile(p.Spec, p.rows)
	require.NoError(t, err)
	space, err := fit.NewSpace(c, p.Spec, p.Inference, model.Neighborhoods{})
	require.NoError(t, err)
	return space
}

func (p problem) fit(t *testing.T) *fit.Model {
	t.Helper()
	m, err := fit.Fit(t.Context(), p.Spec, p.rows, fit.Options{})
	require.NoError(t, err)
	return m
}

// start returns every free parameter's starting coordinate.
func start(l *model.Likelihood) []float64 { return l.Coordinates().Vector(l.Table.Starts(nil)) }

// near returns coordinates near the start.
func near(rng *rand.Rand, start []float64) []float64 {
	for i := range start {
		start[i] += rng.Float64() - 0.7
	}
	return start
}

// repeat gives a third of the rows the inputs of others, and returns known variances.
func repeat(rng *rand.Rand, x *mat.Dense) []float64 {
	n, _ := x.Dims()
	known := make([]float64, n)
	for i := range known {
		if known[i] = 0.01 * float64(1+rng.IntN(3)); i%3 == 2 {
			x.SetRow(i, x.RawRowView(rng.IntN(i)))
		}
	}
	return known
}

// wavy draws n noisy rows of a smooth function of d inputs.
func wavy(rng *rand.Rand, n, d int) (*mat.Dense, []float64) {
	x, y := mat.NewDense(n, d, nil), make([]float64, n)
	for i := range y {
		y[i] = 5 + 0.1*rng.NormFloat64()
		for k := range d {
			x.Set(i, k, rng.Float64())
			y[i] += math.Sin(5*x.At(i, k)) / float64(k+1)
		}
	}
	return x, y
}
