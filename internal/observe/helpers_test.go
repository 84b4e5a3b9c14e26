package observe_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
)

func poisson(rng *rand.Rand, mean float64) float64 {
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func trial(rng *rand.Rand, chance float64) float64 { return math.Floor(chance + rng.Float64()) }

func wave(a, b float64) float64 { return 1.4*math.Sin(5*a) + b - 0.5 }

// scatterRows returns so many rows at each of some random points of the unit square.
func scatterRows(seed uint64, sites, repeats int, observe func(rng *rand.Rand, a, b float64) float64) (x *mat.Dense, y []float64) {
	rng, x := rand.New(rand.NewPCG(seed, 18)), mat.NewDense(sites*repeats, 2, nil)
	for range sites {
		a, b := rng.Float64(), rng.Float64()
		for range repeats {
			x.SetRow(len(y), []float64{a, b})
			y = append(y, observe(rng, a, b))
		}
	}
	return x, y
}

func mustFit(t *testing.T, x mat.Matrix, y []float64, options gp.Options) *gp.Model {
	t.Helper()
	m, err := gp.Fit(t.Context(), x, y, options)
	require.NoError(t, err)
	return m
}

func mustPredict(t *testing.T, m gp.Predictor, x mat.Matrix) *gp.Prediction {
	t.Helper()
	p, err := m.Predict(x)
	require.NoError(t, err)
	return p
}

func scoreOf(t *testing.T, m gp.Predictor, x mat.Matrix, y []float64) (s gp.Score) {
	t.Helper()
	require.NoError(t, s.Add(mustPredict(t, m, x), y))
	return s
}

// assertAlike holds one prediction to another, within a share of its standard deviations.
func assertAlike(t *testing.T, want, got *gp.Prediction, share float64) {
	t.Helper()
	for i := range want.Mean {
		assert.InDelta(t, want.Mean[i], got.Mean[i], share*want.SDObs[i], "mean")
		assert.InDelta(t, want.SD[i], got.SD[i], share*want.SDObs[i], "sd")
		assert.InDelta(t, want.SDObs[i], got.SDObs[i], share*want.SDObs[i], "sd_obs")
	}
}
