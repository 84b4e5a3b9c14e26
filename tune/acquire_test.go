package tune

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

// The oracle is quadrature of h(z)/φ(z) = ∫ t·exp(zt − t²/2) dt and of
// Φ(z)/φ(z) = ∫ exp(zt − t²/2) dt over t > 0, which never underflow.
func TestTailsMatchQuadrature(t *testing.T) {
	for _, z := range []float64{4, 1, 0, -1, -5.99, -6.01, -9, -40, -1e3, -1e7} {
		moment := func(power float64) float64 {
			return quad.Fixed(func(t float64) float64 { return math.Pow(t, power) * math.Exp(z*t-t*t/2) }, 0, 45/max(3, -z), 300, nil, 0)
		}
		logDensity := distuv.UnitNormal.LogProb(z)
		value, slope := logRamp(z)
		assert.InEpsilon(t, logDensity+math.Log(moment(1)), value, 1e-11, "z = %v", z)
		assert.InEpsilon(t, moment(0)/moment(1), slope, 1e-10, "z = %v", z)
		value, slope = logCDF(z)
		assert.InDelta(t, logDensity+math.Log(moment(0)), value, 1e-11*(1+z*z), "z = %v", z)
		assert.InEpsilon(t, 1/moment(0), slope, 1e-10, "z = %v", z)
	}
}

func TestAcquisitionGradient(t *testing.T) {
	s, err := NewStudy([]Param{{Name: "a", High: 1}, {Name: "b", High: 1}}, Options{})
	require.NoError(t, err)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, x := range s.space.draw(25, rng) {
		value := math.Sin(5*x[0]) + x[1] + 0.1*rng.NormFloat64()
		if x[1] > 0.8 {
			value = math.NaN()
		}
		require.NoError(t, s.Tell(x, value))
	}
	for _, daring := range []float64{1, greedy} {
		_, err := s.Ask(t.Context())
		require.NoError(t, err)
		a, err := turn{Study: s, bad: s.failed}.acquisition(s.whole, -1, daring)
		require.NoError(t, err)
		require.NotNil(t, a.outcomes)
		p, grad := a.problem(), make([]float64, 2)
		us := s.space.draw(8, rng)
		heights, err := a.heights(us)
		require.NoError(t, err)
		for i, u := range us {
			want := fd.Gradient(nil, p.Func, u, &fd.Settings{Formula: fd.Central, Step: 1e-5})
			assert.InEpsilon(t, heights[i], p.Func(u), 1e-7)
			p.Grad(grad, u)
			assert.InDeltaSlice(t, want, grad, 1e-4*math.Hypot(want[0], want[1]))
		}
	}
}

func TestScalingsInvertAndHaveTheirJacobian(t *testing.T) {
	ys := []float64{-3, 0.1, 0.2, 0.2, 0.7, 5, 80, 4000}
	require.Len(t, warps(ys), 5)
	for _, w := range warps(ys) {
		s, logSlopes := w.standardise(ys), 0.0
		for i, z := range s.all(ys) {
			assert.InEpsilon(t, ys[i], s.invert(z), 1e-9)
			logSlopes += math.Log(fd.Derivative(func(y float64) float64 { return s.all([]float64{y})[0] }, ys[i], &fd.Settings{Formula: fd.Central, Step: 1e-4}))
		}
		assert.InDelta(t, logSlopes, s.logJacobian(ys), 1e-5)
	}
}
