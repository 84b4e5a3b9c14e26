package fit_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

func scoreOn(t *testing.T, m *fit.Model, fresh sample.Rows) (score observe.Score) {
	t.Helper()
	average, err := m.Average(t.Context())
	require.NoError(t, err)
	var p observe.Prediction
	require.NoError(t, average.Predict(&p, fresh.X, nil))
	score.Add(&p, fresh.Y)
	return score
}

func TestManyRowsAddedToAFitOfFewKeepItsIntervalsHonest(t *testing.T) {
	for seed := range 12 {
		x, y := wavy(seeded(seed), 600, 3)
		all, rows := newProblem(x, y, model.Spec{}), sample.Sequence(len(y))
		few, err := fit.Fit(t.Context(), all.Spec, all.rows.Select(rows[:25]), fit.Options{})
		require.NoError(t, err)
		grown, err := few.Add(t.Context(), all.rows.Select(rows[25:400]))
		require.NoError(t, err)
		require.Len(t, grown.Set.Y, 400)
		score := scoreOn(t, grown, all.rows.Select(rows[400:]))
		assert.Greater(t, score.Coverage(), 0.75, seed)
		assert.Less(t, score.RMSE(), 0.14, seed)
	}
}

func TestDrawsAreTheLastStageOfAFit(t *testing.T) {
	x, y := wavy(seeded(1), 30, 2)
	p := newProblem(x, y, model.Spec{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	draws, _ := p.fit(t).Draws()
	assert.NotEmpty(t, draws)

	p.PlugIn = true
	plain := p.fit(t)
	draws, _ = plain.Draws()
	assert.Empty(t, draws)
	_, err := plain.Averaged(ended)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestNeighbourhoodsGrowInManyInputsAndNotInFew(t *testing.T) {
	reach := func(inputs int) int {
		x, y := wavy(seeded(2), 1500, inputs)
		for i := range y {
			y[i] = math.Sin(4*x.At(i, 0) + 3*x.At(i, inputs/2) - 5*x.At(i, inputs-1))
		}
		spec := model.Spec{Fix: model.Params{"length": 0.5, "sigma_f": 1, "noise": 0.05}, Limits: model.Limits{ExactStarts: 1, ExactFit: 1, ExactPredict: 1}}
		return newProblem(x, y, spec).fit(t).Inference.Reach
	}
	assert.Zero(t, reach(2))
	assert.Positive(t, reach(8))
}
