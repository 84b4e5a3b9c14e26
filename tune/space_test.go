package tune_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/tune"
)

func TestGridsHoldTheValuesThatPeopleWouldType(t *testing.T) {
	for _, c := range []struct {
		tune.Param
		want []float64
	}{
		{tune.Param{Low: -0.1, High: 0.3, Step: 0.1}, []float64{-0.1, 0, 0.1, 0.2, 0.3}},
		{tune.Param{Low: 0.05, High: 1, Step: 0.35, Log: true}, []float64{0.05, 0.4, 0.75}},
		{tune.Param{Low: 15.5, High: 70, Step: 16, Int: true}, []float64{16, 32, 48, 64}},
		{tune.Param{Low: 1, High: 2, Step: 5}, []float64{1}},
	} {
		c.Name = "a"
		s := newStudy(t, []tune.Param{c.Param}, tune.Options{})
		assert.ElementsMatch(t, c.want, slices.Concat(ask(t, s, len(c.want))...))
		_, err := s.Ask(t.Context())
		assert.ErrorIs(t, err, tune.ErrAllPending)
	}
	// A value that was computed is the same point as one that was typed.
	s, tenth := newStudy(t, []tune.Param{{Name: "a", Low: 0.2, High: 0.3, Step: 0.1}}, tune.Options{}), 0.1
	require.NoError(t, s.Tell([]float64{3 * tenth}, 1))
	assert.Equal(t, [][]float64{{0.2}}, ask(t, s, 1))
	assert.True(t, s.Trials()[0].Feasible)
}

func TestConditionalParameters(t *testing.T) {
	params := []tune.Param{
		{Name: "degree", Low: 1, High: 9, Int: true, When: tune.Condition{Param: "kernel", Levels: []string{"poly"}}},
		{Name: "model", Levels: []string{"tree", "svm", "mean"}},
		{Name: "depth", High: 1, When: tune.Condition{Param: "model", Levels: []string{"tree"}}},
		{Name: "kernel", Levels: []string{"poly", "rbf"}, When: tune.Condition{Param: "model", Levels: []string{"svm"}}},
		{Name: "gamma", Low: 1e-4, High: 1, Log: true, When: tune.Condition{Param: "model", Levels: []string{"svm"}}},
	}
	means := 0
	best := minimize(t, func(x []float64) float64 {
		for k, exists := range []bool{x[3] == 0, true, x[1] == 0, x[1] == 1, x[1] == 1} {
			assert.Equal(t, !exists, math.IsNaN(x[k]), x)
		}
		switch {
		case x[1] == 0:
			return 0.4 + (x[2]-0.3)*(x[2]-0.3)
		case x[1] == 2:
			means++
			return 1
		case x[3] == 1:
			return 0.3 + math.Pow(math.Log10(x[4])+3, 2)/4
		}
		return math.Pow(math.Log10(x[4])+3, 2)/4 + (x[0]-3)*(x[0]-3)/30
	}, params, 40, tune.Options{})
	assert.Less(t, best.Value, 1e-3)
	assert.LessOrEqual(t, means, 1, "that branch is one point")

	s := newStudy(t, params, tune.Options{})
	require.ErrorIs(t, s.Tell([]float64{1, 0, math.NaN(), 0, 1}, 1), tune.ErrMissingValue)
}

func TestADroppedLevelGuidesButIsNotChosen(t *testing.T) {
	s := newStudy(t, append(slices.Clone(square), tune.Param{Name: "kind", Levels: []string{"kept"}, Dropped: []string{"gone"}}), tune.Options{})
	for _, trial := range scatter(30, bowl) {
		require.NoError(t, s.Tell(append(trial.X, 1), trial.Value-1))
	}
	require.NoError(t, s.Run(t.Context(), plain(bowl), 6))
	for _, trial := range s.Trials()[30:] {
		assert.Zero(t, trial.X[2])
	}
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0.3, 0.6, 0}, best.X, 0.05)
}

// Each stage has a gain, and every stage helps once its gain is right.
func TestParametersThatDependOnAWholeNumber(t *testing.T) {
	params := []tune.Param{
		{Name: "stages", Low: 1, High: 3, Int: true},
		{Name: "gain1", High: 10},
		{Name: "gain2", High: 10, When: tune.Condition{Param: "stages", Relation: tune.AtLeast, Bound: 2}},
		{Name: "gain3", High: 10, When: tune.Condition{Param: "stages", Relation: tune.AtLeast, Bound: 3}},
	}
	var bests []float64
	for seed := range uint64(5) {
		bests = append(bests, minimize(t, func(x []float64) float64 {
			loss := (3 - x[0]) / 2
			for i, want := range []float64{3, 7, 1} {
				if assert.Equal(t, i >= int(x[0]), math.IsNaN(x[i+1]), x); i < int(x[0]) {
					loss += (x[i+1] - want) * (x[i+1] - want) / 10
				}
			}
			return loss
		}, params, 50, tune.Options{Seed: seed}).Value)
	}
	assert.Less(t, median(bests), 0.01)
}

func TestEveryPointOfASpaceWithBoundedConditions(t *testing.T) {
	for _, parent := range []tune.Param{{Name: "n", Low: 1, High: 4, Int: true, Log: true}, {Name: "n", Levels: []string{"1", "2", "3", "4"}}} {
		s := newStudy(t, []tune.Param{
			parent,
			{Name: "few", High: 1, Int: true, When: tune.Condition{Param: "n", Relation: tune.AtMost, Bound: 2}},
			{Name: "nested", Levels: levels(3), When: tune.Condition{Param: "few", Relation: tune.Equal, Bound: 1}},
		}, tune.Options{})
		ask(t, s, 2*(1+3)+2)
		_, err := s.Ask(t.Context())
		assert.ErrorIs(t, err, tune.ErrAllPending)
	}
	_, err := tune.NewStudy([]tune.Param{{Name: "a", High: 1}, {Name: "b", High: 1, When: tune.Condition{Param: "a", Bound: 0.5}}}, tune.Options{})
	assert.ErrorContains(t, err, "whole numbers or a grid")
}

// The best a follows the humidity, and each batch adds an offset far greater than a's effect.
func TestHeldParametersAreModelledButNotChosen(t *testing.T) {
	params := []tune.Param{{Name: "a", High: 1}, {Name: "humidity", High: 1}, {Name: "batch", Levels: levels(4)}}
	for _, humidity := range []float64{0.2, 0.7} {
		s := newStudy(t, params, tune.Options{At: terms{"humidity": humidity, "batch": 3}})
		f := func(x []float64) float64 { return (x[0]-x[1])*(x[0]-x[1]) + []float64{0, 2, -1, 1}[int(x[2])] }
		for i, trial := range scatter(45, bowl) {
			x := append(trial.X, float64(i%3))
			require.NoError(t, s.Tell(x, f(x)))
		}
		require.NoError(t, s.Run(t.Context(), plain(f), 3))
		for _, trial := range s.Trials()[45:] {
			assert.Equal(t, []float64{humidity, 3}, trial.X[1:])
		}
		best, err := s.Best(t.Context())
		require.NoError(t, err)
		assert.InDeltaSlice(t, []float64{humidity, humidity, 3}, best.X, 0.05)
	}
	for want, at := range map[string]terms{"no parameter": {"z": 1}, "not the index": {"batch": 4}} {
		_, err := tune.NewStudy(params, tune.Options{At: at})
		assert.ErrorContains(t, err, want)
	}
}
