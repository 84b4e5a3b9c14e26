package objective_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/objective"
)

// noiseFree is a sum of sines, whose likelihood is best at the noise floor.
func noiseFree(seed int) (*mat.Dense, []float64) {
	rng := seeded(seed)
	x := mat.NewDense(20+rng.IntN(60), 1+seed%3, nil)
	y := make([]float64, x.RawMatrix().Rows)
	x.Apply(func(i, j int, _ float64) float64 {
		v := rng.Float64()
		y[i] += math.Sin(float64(3+j) * v)
		return v
	}, x)
	return x, y
}

func TestGonumsMethodsReachAnOptimumOnTheNoiseFloor(t *testing.T) {
	for seed := range 25 {
		x, y := noiseFree(seed)
		fitted, err := gp.Fit(t.Context(), x, y, gp.Options{})
		require.NoError(t, err)
		obj := build(t, x, y, objective.Options{})
		for _, method := range []optimize.Method{&optimize.Newton{}, &optimize.CG{}, &optimize.BFGS{}, &optimize.LBFGS{}} {
			result, err := optimize.Minimize(obj.Problem(), obj.Start(), obj.Settings(), method)
			assert.NoError(t, err, "seed %d, %T, %g short", seed, method, result.F-fitted.NLL())
			assert.False(t, result.Status.Early(), "seed %d, %T: %v", seed, method, result.Status)
			assert.InDelta(t, obj.Problem().Func(result.X), result.F, 1e-9, "seed %d, %T", seed, method)
			nll, err := obj.Value(t.Context(), obj.Params(result.X))
			require.NoError(t, err)
			assert.InDelta(t, fitted.NLL(), nll, 0.02, "seed %d, %T", seed, method)
		}
	}
}

func TestALineSearchThatFailsOnASlopeIsAnError(t *testing.T) {
	x, y := wavy(seeded(1), 30, 2)
	obj := build(t, x, y, objective.Options{})
	upsideDown := obj.Problem()
	upsideDown.Func = func(x []float64) float64 { return -obj.Problem().Func(x) }
	_, err := optimize.Minimize(upsideDown, obj.Start(), obj.Settings(), &optimize.BFGS{})
	assert.ErrorIs(t, err, optimize.ErrLinesearcherFailure)
}

func TestTheNoiseEasesIntoItsFloor(t *testing.T) {
	x, y := wavy(seeded(3), 20, 1)
	x.Set(1, 0, x.At(0, 0))
	y[1] = y[0] + 1e-5 // so that the floor matters
	obj := build(t, x, y, objective.Options{Kernel: parse(t, "matern12 + matern32")})
	at := obj.Start()
	noise := len(at) - 1
	at[noise] = -40
	floor := math.Log(obj.Params(at)["noise"])
	for _, height := range []float64{0.01, 0.5, 1.5, 2.9, 3.1} {
		at[noise] = floor + height
		params := obj.Params(at)
		nll, err := obj.Value(t.Context(), params)
		require.NoError(t, err)
		assert.InEpsilon(t, nll, obj.Problem().Func(at), 1e-6)
		back, err := obj.Vector(params)
		require.NoError(t, err)
		assert.InDeltaSlice(t, at, back, 1e-9)
		report, err := gradcheck.Check(obj.Problem(), at, gradcheck.Options{})
		require.NoError(t, err)
		assert.NotEqual(t, gradcheck.Fail, report.Verdict, report)
		for _, p := range report.Parameters {
			assert.InDelta(t, p.Numeric, p.Analytic, 0.01, "%v above the floor: %v", height, report)
		}
	}
}
