package tune_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/tune"
)

func explore(t *testing.T, s *tune.Study, n int) [][]float64 {
	points, err := s.Explore(t.Context(), n)
	require.NoError(t, err)
	require.Len(t, points, n)
	return points
}

func closestPair(points [][]float64) float64 {
	least := math.Inf(1)
	for i, a := range points {
		for _, b := range points[:i] {
			least = min(least, floats.Distance(a, b, 2))
		}
	}
	return least
}

func TestExploringNothingFillsTheSpace(t *testing.T) {
	points := explore(t, newStudy(t, square, tune.Options{}), 25)
	for k := range square {
		strata := map[int]bool{}
		for _, x := range points {
			strata[int(25*x[k])] = true
		}
		assert.Len(t, strata, 25)
	}
	assert.Greater(t, closestPair(points), 0.13) // in a random Latin hypercube, about 0.05

	points = explore(t, newStudy(t, shares, tune.Options{Constraints: []tune.Constraint{sumToOne}}), 15)
	for _, x := range points {
		assert.InDelta(t, 1, floats.Sum(x), 1e-11)
	}
	assert.Greater(t, closestPair(points), 0.15)

	points, err := newStudy(t, []tune.Param{{Name: "n", High: 4, Int: true}}, tune.Options{}).Explore(t.Context(), 9)
	require.ErrorIs(t, err, tune.ErrAllPending)
	assert.ElementsMatch(t, []float64{0, 1, 2, 3, 4}, slices.Concat(points...))
}

func TestExploringBeatsRandomRuns(t *testing.T) {
	f := func(x []float64) float64 { return math.Sin(9*x[0]) * math.Cos(4*x[1]) }
	all := scatter(1000, f)
	errorWith := func(trials []tune.Trial) float64 {
		table := func(trials []tune.Trial) (*mat.Dense, []float64) {
			var x, y []float64
			for _, trial := range trials {
				x, y = append(x, trial.X...), append(y, trial.Value)
			}
			return mat.NewDense(len(y), 2, x), y
		}
		x, y := table(trials)
		model, err := gp.Fit(t.Context(), x, y, gp.Options{PlugIn: true})
		require.NoError(t, err)
		x, y = table(all[100:])
		means, err := model.Mean(x)
		require.NoError(t, err)
		return floats.Distance(means, y, 2)
	}
	planned := slices.Clone(all[:20])
	s := told(t, planned, tune.Options{})
	// The second call must allow for the first's runs, which are pending.
	for _, x := range slices.Concat(explore(t, s, 10), explore(t, s, 5)) {
		planned = append(planned, tune.Trial{X: x, Value: f(x)})
	}
	assert.Less(t, errorWith(planned), errorWith(all[:35])/2)
}

// For a sum, an input's total effect is the variance of its term: here 9 to 1.
func TestEffects(t *testing.T) {
	params := []tune.Param{{Name: "a", High: 1}, {Name: "rate", Low: 1e-3, High: 1, Log: true}, {Name: "idle", Levels: levels(2)}}
	f := func(x []float64) float64 { return x[0] + math.Log10(x[1]) }
	s := newStudy(t, params, tune.Options{Maximize: true})
	for _, x := range explore(t, s, 40) {
		require.NoError(t, s.Tell(x, f(x)))
	}
	effects, err := s.Effects(t.Context())
	require.NoError(t, err)
	require.Len(t, effects, 3)
	for i, want := range []struct {
		param      int
		importance float64
	}{{1, 0.9}, {0, 0.1}, {2, 0}} {
		e := effects[i]
		assert.Equal(t, want.param, e.Param)
		assert.InDelta(t, want.importance, e.Importance, 0.03)
		for n, v := range e.X {
			x := slices.Clone(e.Through.X)
			x[e.Param] = v
			assert.InDelta(t, f(x), e.Median[n], 0.05)
			assert.True(t, e.Low[n] <= e.Median[n] && e.Median[n] <= e.High[n])
		}
	}
	assert.InEpsilon(t, effects[0].X[1]/effects[0].X[0], effects[0].X[9]/effects[0].X[8], 1e-9)
}

// Moving candidates outward leaves gaps in the middle of a grid.
func TestExploringReachesTheLastFreePointOfAGrid(t *testing.T) {
	s := newStudy(t, []tune.Param{{Name: "n", Low: 1, High: 900, Int: true}}, tune.Options{})
	free := []float64{449, 450, 451, 452, 453}
	for n := 1.0; n <= 900; n++ {
		if !slices.Contains(free, n) {
			require.NoError(t, s.Tell([]float64{n}, math.Sin(n/100)))
		}
	}
	assert.ElementsMatch(t, free, slices.Concat(explore(t, s, len(free))...))
}
