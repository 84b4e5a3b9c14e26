package sample

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var gap = math.NaN()

func completed(set *Set, column int, point ...float64) []float64 {
	return mat.Col(nil, column, mat.NewDense(Completions, len(point), set.AppendCompletions(nil, point)))
}

// The logarithm of the second input is 0.8 times the first, plus a normal error of 0.6.
func TestCompletionsFollowTheConditionalDistribution(t *testing.T) {
	rows := draw(1500, func(i int, rng *rand.Rand) []float64 {
		a := rng.NormFloat64()
		cells := []float64{a, math.Exp(0.8*a + 0.6*rng.NormFloat64()), 0}
		if i%4 == 0 {
			cells[i/4%2] = gap
		}
		return cells
	})
	set := New(rows, numbers(2))
	assert.False(t, floats.HasNaN(set.X))
	assert.True(t, Same(rows.X, set.WithGaps().X))
	for _, a := range []float64{-1, 0, 1} {
		values := completed(set, 1, a, gap)
		assert.InEpsilon(t, math.Exp(0.8*a+0.18), set.Fill([]float64{a, gap})[1], 0.1)
		for i, v := range values {
			values[i] = math.Log(v)
		}
		mean, sd := stat.MeanStdDev(values, nil)
		assert.InDelta(t, 0.8*a, mean, 0.08)
		assert.InDelta(t, 0.6, sd, 0.06)
	}
	both := mat.NewDense(Completions, 2, set.AppendCompletions(nil, []float64{gap, gap}))
	assert.Greater(t, stat.Correlation(mat.Col(nil, 0, both), mat.Col(nil, 1, both), nil), 0.5)
}

func TestALabelHelpsToFillAndItsGapIsALevel(t *testing.T) {
	rows := draw(300, func(i int, rng *rand.Rand) []float64 {
		return []float64{float64(i % 3), []float64{50, 0, 100}[i%3] + rng.NormFloat64(), 0}
	})
	set := New(rows, Layout{Levels: []int{3, 0}, GapLevels: []int{3, 0}, Trend: Constant})
	filled := set.Fill([]float64{1, gap, 2, gap, gap, 7})
	assert.InDeltaSlice(t, []float64{1, 0, 2, 100}, filled[:4], 15)
	assert.Equal(t, []float64{3, 7}, filled[4:])
}

func TestAwkwardGapsAreFilledWithinTheirColumn(t *testing.T) {
	const dim = blockFeatures + 20
	rows := draw(30, func(i int, rng *rand.Rand) []float64 {
		cells, shared := make([]float64, dim+1), rng.Float64()
		for k := range cells {
			if cells[k] = shared; rng.IntN(2) == 0 {
				cells[k] = gap
			}
		}
		cells[0], cells[1], cells[dim] = gap, []float64{gap, 0.5}[min(i, 1)], 0
		return cells
	})
	set := New(rows, numbers(dim))
	assert.False(t, slices.ContainsFunc(set.X, func(v float64) bool { return !(0 <= v && v < 1) }))
	assert.Zero(t, set.Scales.Inputs[0].Spread)
	assert.Zero(t, set.Scales.Inputs[1].Spread)
}

func TestTheLogarithmGoesOnAsItsTangent(t *testing.T) {
	layout := numbers(1)
	layout.LogInputs = []int{0}
	rows := Rows{X: []float64{0, 2, 10}, Y: []float64{1, 2, 3}}
	set := New(rows, layout)
	assert.InDeltaSlice(t, []float64{-3, -1, -0.5, 0, math.Log(3)}, set.Warp([]float64{-2, 0, 0.5, 1, 3}), 1e-15)
	for x, want := range map[float64]float64{-2: 1, 0.5: 1, 4: 0.25, gap: 0} {
		grad := []float64{1}
		set.Unwarp(grad, []float64{x})
		assert.Equal(t, want, grad[0])
	}
	assert.True(t, set.Extends(Rows{X: []float64{3}, Y: []float64{1}}))
	require.False(t, set.Extends(Rows{X: []float64{1}, Y: []float64{1}}))

	layout.PlainLogs = true
	assert.Equal(t, []float64{math.Log(0.5), -1}, New(rows, layout).Warp([]float64{0.5, 0}))
}
