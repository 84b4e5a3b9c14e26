package tune_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/tune"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// The gain is a, without noise or with, and so is the cost, with noise.
func TestANoisyBoundGoesByTheModel(t *testing.T) {
	for _, gainNoise := range []float64{0, 0.1} {
		var costs []float64
		for seed := range uint64(5) {
			s, rng := newStudy(t, square[:1], tune.Options{
				Seed: seed, Outputs: []tune.Output{{Name: "gain", Maximize: true}, {Name: "cost"}},
				Constraints: []tune.Constraint{{Terms: terms{"cost": 1}, Bound: 0.5}},
			}), rand.New(rand.NewPCG(seed, 2))
			runOutputs(t, s, 40, func(x []float64) []float64 {
				return []float64{x[0] + gainNoise*rng.NormFloat64(), x[0] + 0.1*rng.NormFloat64()}
			})
			best, err := s.Best(t.Context())
			require.NoError(t, err)
			if assert.True(t, best.Noisy) {
				assert.InDelta(t, best.X[0], best.Means[1], 0.1)
			}
			costs = append(costs, best.X[0])
		}
		assert.InDelta(t, 0.455, median(costs), 0.055)
		assert.Less(t, slices.Sorted(slices.Values(costs))[3], 0.51, "four of the five keep the bound")
	}
}

// The front is where b is 0, and a lucky trial is far from there.
func TestANoisyFrontGoesByTheModel(t *testing.T) {
	s, rng := newStudy(t, square, tune.Options{Outputs: []tune.Output{{Name: "p"}, {Name: "q"}}}), rand.New(rand.NewPCG(1, 2))
	tell := func(x []float64, luck float64) {
		require.NoError(t, s.TellOutputs(x, []float64{x[0] + x[1] + luck*rng.NormFloat64(), 1 - x[0] + x[1] + luck*rng.NormFloat64()}))
	}
	for _, trial := range scatter(100, bowl) {
		tell(trial.X, 0.2)
	}
	lucky := []float64{0.5, 0.5}
	require.NoError(t, s.TellOutputs(lucky, []float64{0.4, 0.4}))
	isLucky := func(trial tune.Trial) bool { return slices.Equal(trial.X, lucky) }
	assert.True(t, slices.ContainsFunc(s.Front(), isLucky), "nothing has shown noise yet")
	tell(lucky, 0.2)
	require.Greater(t, len(s.Front()), 5)
	for _, trial := range s.Front() {
		assert.Less(t, trial.X[1], 0.3)
		assert.InDelta(t, trial.X[0]+trial.X[1], trial.Means[0], 0.2)
	}
}

func TestTwoTrialsAtOnePointAreAveraged(t *testing.T) {
	best, err := told(t, []tune.Trial{{X: []float64{0, 0}, Value: 1}, {X: []float64{0, 0}, Value: 3}}, tune.Options{}).Best(t.Context())
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2, 1}, []float64{best.Mean, best.SD}, 1e-12)
	assert.False(t, math.IsNaN(best.Value))
}
