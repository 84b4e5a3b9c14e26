package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

// These tests lower the sizes at which methods change, to run each on a small table.

func TestCheapStartsLeadToTheExactOptimum(t *testing.T) {
	x, y := wavy(seeded(1), 300, 3)
	cold := newProblem(x, y, model.Spec{}).fit(t)
	warm := newProblem(x, y, model.Spec{Limits: model.Limits{ExactStarts: 100, ExactFit: 1000, ExactPredict: 1000}}).fit(t)
	require.Zero(t, warm.Inference.Neighbors)
	require.InDelta(t, cold.NLL, warm.NLL, 1e-6)
	starts := warm.History.Searches[0].Starts
	require.GreaterOrEqual(t, warm.History.Searches[0].Optima()[0].Count, 3)
	require.InDelta(t, cold.NLL, starts[0].Trace[0].NLL, 2, "start 0 begins near the optimum")
}

func TestSmoothRowsGetMoreInducingRows(t *testing.T) {
	const n, d = 1000, 4
	rng := seeded(2)
	x, smooth, noisy := mat.NewDense(n, d, nil), make([]float64, n), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	for i := range n {
		u := x.RawRowView(i)
		smooth[i] = math.Sin(3*u[0]*u[1]) + u[2]*math.Exp(u[3])
		noisy[i] = smooth[i] + 0.2*rng.NormFloat64()
	}
	spec := model.Spec{Limits: model.Limits{ExactStarts: 100, ExactFit: 100, ExactPredict: 1000}}
	require.Greater(t, newProblem(x, smooth, spec).fit(t).Inference.Inducing, newProblem(x, noisy, spec).fit(t).Inference.Inducing)
}

func TestLocalLeaveOneOutIsNearTheExact(t *testing.T) {
	x, y := wavy(seeded(3), 400, 2)
	local := newProblem(x, y, model.Spec{Limits: model.Limits{ExactStarts: 100, ExactFit: 100, ExactPredict: 100}}).fit(t)
	require.False(t, local.IsExact())
	c, err := local.With(model.Spec{}, local.Inference)
	require.NoError(t, err)
	exact, err := c.Condition(local.Params)
	require.NoError(t, err)
	all, err := exact.LeaveOut(t.Context())
	require.NoError(t, err)
	want := all[0]
	got, err := local.LeaveOneOut(t.Context())
	require.NoError(t, err)
	require.True(t, slices.Equal(want.Rows, got.Rows))
	var exactScore, localScore observe.Score
	exactScore.Add(&want.Prediction, want.Y)
	localScore.Add(&got.Prediction, got.Y)
	require.InEpsilon(t, exactScore.RMSE(), localScore.RMSE(), 0.02)
}

func TestLargeTablesPredictAsWellAsExactOnes(t *testing.T) {
	const n = 1200
	wave := func(x []float64) float64 { return math.Sin(6*x[0]) + x[1]*x[1] }
	for name, sd := range map[string]func(row int) float64{
		"heavy noise": func(int) float64 { return 2 },
		"a few precise rows": func(row int) float64 {
			if row%30 == 0 {
				return 0.01
			}
			return 1
		},
	} {
		rng := seeded(4)
		x, points := mat.NewDense(n, 2, nil), mat.NewDense(100, 2, nil)
		x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
		points.Apply(func(int, int, float64) float64 { return rng.Float64() }, points)
		p := newProblem(x, nil, model.Spec{Limits: model.Limits{ExactStarts: 100, ExactFit: 100, ExactPredict: 100}})
		for i := range n {
			p.rows.Y, p.rows.NoiseVar = append(p.rows.Y, wave(x.RawRowView(i))+sd(i)*rng.NormFloat64()), append(p.rows.NoiseVar, sd(i)*sd(i))
		}
		large := p.fit(t)
		p.Limits = model.Limits{ExactStarts: 100, ExactFit: n, ExactPredict: n}
		exact := p.fit(t)
		require.False(t, large.IsExact())
		require.InDelta(t, exact.NLL, large.NLL, 0.05, name)
		var want, got observe.Prediction
		require.NoError(t, exact.Predict(&want, points.RawMatrix().Data, nil))
		require.NoError(t, large.Predict(&got, points.RawMatrix().Data, nil))
		for i := range want.Mean {
			require.InDelta(t, want.Mean[i], got.Mean[i], 0.1*want.SD[i], name)
			require.InEpsilon(t, want.SD[i], got.SD[i], 0.05, name)
		}
	}
}

func TestALargeLeaveOneOutFitStartsFromTheLikelihood(t *testing.T) {
	x, y := wavy(seeded(1), 300, 3)
	cold := newProblem(x, y, model.Spec{LeaveOneOut: true}).fit(t)
	warm := newProblem(x, y, model.Spec{LeaveOneOut: true, Limits: model.Limits{ExactStarts: 100, ExactFit: 1000, ExactPredict: 1000}}).fit(t)
	require.Less(t, warm.History.Searches[0].Optima()[0].Best.Cost.Values, 40)
	require.InDelta(t, cold.History.Searches[0].Score, warm.History.Searches[0].Score, 0.1)
}

func TestALeaveOneOutFitPastTheExactLimitIsRefused(t *testing.T) {
	x, y := wavy(seeded(1), 60, 2)
	p := newProblem(x, y, model.Spec{LeaveOneOut: true, Limits: model.Limits{ExactStarts: 50, ExactFit: 50, ExactPredict: 50}})
	_, err := fit.Fit(t.Context(), p.Spec, p.rows, fit.Options{})
	require.ErrorContains(t, err, "60 distinct rows are over its limit of 50")
	p.Exact = true
	require.True(t, p.fit(t).IsExact())
}
