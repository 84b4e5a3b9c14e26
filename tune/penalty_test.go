package tune_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/tune"
)

func cost(a, b, c float64) float64 { return 3 + math.Cos(a/2) - b + c/5 }

func bound(name string, relation tune.Relation, bound float64) tune.Constraint {
	return tune.Constraint{Terms: map[string]float64{name: 1}, Relation: relation, Bound: bound}
}

// The oracle is the best point of a grid that keeps the bounds.
func TestOptimumKeepsBoundsOnOtherOutputs(t *testing.T) {
	model := fitted(t, waves, false)
	x, y, opts := rows(90, cost)
	opts.PlugIn = true
	mixture, err := experts.Fit(t.Context(), x, y, experts.Options{GP: opts, Count: 2})
	require.NoError(t, err)
	plain, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	opts.LogTarget = true
	log, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	as, bs := span(41, 2, 10), span(21, 1e9+100, 1e9+900)
	values := grid(t, model, as, bs, span(3, 0, 2))

	for kind, other := range map[string]tune.Model{"plain": plain, "log": log, "mixture": mixture} {
		costs := grid(t, other, as, bs, span(3, 0, 2))
		for _, c := range []struct{ low, high, step float64 }{{0, 1.4, 0}, {3.2, 9, 0}, {2.5, 2.52, 0}, {0, 1.4, 0.2}} {
			best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{
				Ranges:      []tune.Param{{Name: "a", Low: 2, High: 10, Step: c.step}, {Name: "b", Low: bs[0], High: bs[20]}},
				Outputs:     map[string]tune.Model{"cost": other},
				Constraints: []tune.Constraint{bound("cost", tune.AtLeast, c.low), bound("cost", tune.AtMost, c.high)},
			})
			require.NoError(t, err, "%s %v", kind, c)
			want := math.Inf(1)
			for i, v := range values {
				if c.low <= costs[i] && costs[i] <= c.high {
					want = min(want, v)
				}
			}
			require.Greater(t, want, floats.Min(values), "the bound must matter: %s %v", kind, c)
			assert.LessOrEqual(t, best.Mean, want+1e-6, "%s %v", kind, c)
			reached := grid(t, other, best.X[:1], best.X[1:2], best.X[2:])[0]
			assert.True(t, c.low <= reached && reached <= c.high, "%s %v: the cost is %v", kind, c, reached)
			assert.InDelta(t, reached, best.Outputs["cost"].Quantile(0, 0.5), 0.01, "%s %v", kind, c)
		}
	}
}

// On the unit disc, a + 2b is highest at (1, 2)/√5, or at (0.6, 0.8) if b ≤ a + 0.2.
func TestOptimumFollowsACurvedBound(t *testing.T) {
	var x, sums, radii []float64
	for _, a := range span(7, 0, 1) {
		for _, b := range span(7, 0, 1) {
			x, sums, radii = append(x, a, b), append(sums, a+2*b), append(radii, a*a+b*b)
		}
	}
	fit := func(y []float64) tune.Model {
		model, err := gp.Fit(t.Context(), mat.NewDense(len(y), 2, x), y, gp.Options{Names: []string{"a", "b"}, PlugIn: true})
		require.NoError(t, err)
		return model
	}
	sum := fit(sums)
	opts := tune.OptimumOptions{Maximize: true, Outputs: map[string]tune.Model{"r": fit(radii)}, Constraints: []tune.Constraint{bound("r", tune.AtMost, 1)}}
	best, err := tune.Optimum(t.Context(), sum, opts)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{1 / math.Sqrt(5), 2 / math.Sqrt(5)}, best.X, 1e-3)
	assert.InDelta(t, math.Sqrt(5), best.Mean, 1e-4)

	opts.Constraints = append(opts.Constraints, tune.Constraint{Terms: map[string]float64{"b": 1, "a": -1}, Bound: 0.2})
	best, err = tune.Optimum(t.Context(), sum, opts)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0.6, 0.8}, best.X, 1e-3)

	opts.Constraints = []tune.Constraint{bound("r", tune.AtLeast, 3)}
	_, err = tune.Optimum(t.Context(), sum, opts)
	assert.ErrorIs(t, err, tune.ErrInfeasible)
	assert.ErrorContains(t, err, "r >= 3")
	opts.Constraints = []tune.Constraint{bound("r", tune.Equal, 1)}
	_, err = tune.Optimum(t.Context(), sum, opts)
	assert.ErrorContains(t, err, "an upper or a lower bound")
}

// The other model has its inputs and levels in another order, lacks the input b,
// and has never seen the level q, which would be the best.
func TestOptimumMatchesOtherModelsByName(t *testing.T) {
	model := fitted(t, func(a, _, c float64) float64 { return a + 3*math.Abs(c-1.2) }, false)
	var x, y []float64
	for i, a := range span(20, 1, 11) {
		level := float64(i % 2)
		x, y = append(x, level, a), append(y, a+4*level)
	}
	described := gp.Options{Names: []string{"c", "a"}, Levels: map[string][]string{"c": {"r", "p"}}}
	other, err := gp.Fit(t.Context(), mat.NewDense(len(y), 2, x), y, described)
	require.NoError(t, err)

	opts := tune.OptimumOptions{Outputs: map[string]tune.Model{"size": other}, Constraints: []tune.Constraint{bound("size", tune.AtLeast, 7)}}
	best, err := tune.Optimum(t.Context(), model, opts)
	require.NoError(t, err)
	assert.InDelta(t, 3, best.X[0], 0.01)
	assert.Equal(t, 0.0, best.X[2])

	opts.At = map[string]float64{"c": 1}
	_, err = tune.Optimum(t.Context(), model, opts)
	assert.ErrorContains(t, err, `the model of "size" has no row where "c" is "q"`)
	_, err = tune.Optimum(t.Context(), other, tune.OptimumOptions{Outputs: map[string]tune.Model{"size": model}})
	assert.ErrorContains(t, err, `its input "b"`)
}
