package experts_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/restarts"
)

func TestEveryModelCanBeMixedAndSaved(t *testing.T) {
	const rows = 48
	positive := law{2, func(x []float64) (float64, float64) {
		return 3 + math.Sin(4*x[0]) + x[1]/4, 0.03 + 0.2*math.Round(x[0])
	}}
	draw := func(rows int, seed uint64) (*mat.Dense, []float64) {
		x, _ := positive.draw(rows, seed)
		x.Apply(func(_, k int, v float64) float64 { return []float64{v, math.Round(v)}[k] }, x)
		return x, positive.observe(x, seed)
	}
	x, y := draw(rows, 1)
	testX, testY := draw(100, 2)
	known := slices.Repeat([]float64{0.01}, rows)
	for name, opts := range map[string]gp.Options{
		"matern":      {Kernel: kernel.Matern32(), Restricted: true},
		"sum":         {Kernel: kernel.Sum(kernel.RQ("x1"), kernel.Linear())},
		"product":     {Kernel: kernel.Product(kernel.Shared(kernel.SE()), kernel.Periodic("x1"))},
		"auto":        {Kernel: kernel.Auto(), Bounds: map[string]objective.Bound{"alpha": {Low: 0.5, High: 5}}},
		"linear":      {Trend: objective.LinearTrend, Restricted: true},
		"zero":        {Trend: objective.ZeroTrend},
		"log":         {LogTarget: true},
		"categorical": {Levels: map[string][]string{"x2": {"off", "on"}}, Trend: objective.LinearTrend},
		"known noise": {NoiseVar: known},
		"more noise":  {NoiseVar: known, LearnNoise: true, LogTarget: true},
		"constrained": {Fix: gp.Params{"length.x1": 0.4}, Bounds: map[string]objective.Bound{"noise": {Low: 0.1, High: 0.15}}},
		"started":     {Start: gp.Params{"length": 0.4}, Restarts: 2, Priors: map[string]objective.Prior{"noise": {Median: 0.1, LogSD: 1}}},
		"neighbours":  {Neighbors: 10},
	} {
		for _, scheme := range []experts.Options{{}, {Count: 2}, {Count: rows - 2}, {Count: 2, Gate: experts.CentroidGate}} {
			if scheme.GP = opts; scheme.Gate == experts.CentroidGate && opts.Levels != nil {
				continue
			}
			t.Run(fmt.Sprint(name, "/", scheme.Count, scheme.Gate), func(t *testing.T) {
				t.Parallel()
				m := fit(t, x, y, scheme)
				p, score := predict(t, m, testX), gp.Score{}
				require.NoError(t, score.Add(p, testY))
				if scheme.Gate != experts.CentroidGate {
					assert.Less(t, score.RMSE(), 0.35, "the target's sd is 0.55, and the noise's 0.17")
				}
				assert.Less(t, score.NLPD(), 1.0)
				for _, e := range m.Experts() {
					if params := e.Model.Params(); name == "constrained" {
						assert.Equal(t, 0.4, params["length.x1"])
						assert.InDelta(t, 0.125, params["noise"], 0.025+1e-12)
					}
				}

				file := saved(t, m)
				loaded, err := kernfit.Load(bytes.NewReader(file))
				require.NoError(t, err)
				assert.Equal(t, p, predict(t, loaded, testX))
				assert.Equal(t, file, saved(t, loaded))
				gotX, gotY, gotKnown := loaded.Data()
				assert.Equal(t, x, gotX)
				assert.Equal(t, [][]float64{y, opts.NoiseVar}, [][]float64{gotY, gotKnown})
				d, err := loaded.Diagnose(t.Context())
				require.NoError(t, err)
				assert.Equal(t, "x1", d.Relevance[0].Column)
			})
		}
	}
}

func TestRefusals(t *testing.T) {
	x, y := risingNoise.draw(20, 1)
	for want, opts := range map[string]experts.Options{
		"-1 experts: there must be at least 1":           {Count: -1},
		"21 experts need as many rows, and there are 20": {Count: 21},
		`unknown gate "soft"`:                            {Gate: "soft"},
		"needs a given number of experts":                {Gate: experts.CentroidGate},
		"categorical inputs lack":                        {Gate: experts.CentroidGate, Count: 2, GP: gp.Options{Levels: map[string][]string{"x1": {"a"}}}},
		"cannot be fitted in shards":                     {GP: gp.Options{Restarts: 4, Shard: restarts.Shard{Index: 1, Count: 2}}},
		"both exact and nearest-neighbour":               {GP: gp.Options{Exact: true, Neighbors: 3}},
		`unknown parameter "e1.noise"`:                   {GP: gp.Options{Fix: gp.Params{"e1.noise": 1}}},
		"cannot be negative":                             {GP: gp.Options{Workers: -1}},
		"-2 restarts":                                    {GP: gp.Options{Restarts: -2}},
	} {
		_, err := experts.Fit(t.Context(), x, y, opts)
		assert.ErrorContains(t, err, want)
	}
	_, err := experts.Tresp(x, y, x, 0, 0, 0)
	assert.ErrorContains(t, err, "0 experts")
	_, err = experts.Tresp(x, y, x, 2, 0, -1)
	assert.ErrorContains(t, err, "noise variance is -1")
}

func TestErrorsNameTheCallersRows(t *testing.T) {
	x, y := risingNoise.draw(40, 1)
	faultyRows := func(err error) []int {
		var fault *objective.RowError
		require.ErrorAs(t, err, &fault)
		return fault.Rows
	}
	m, at := fit(t, x, y, experts.Options{Count: 4}), mat.DenseCopyOf(x)
	at.Set(33, 1, math.Inf(1))
	_, err := m.Predict(at)
	assert.Equal(t, []int{33}, faultyRows(err))
	_, err = experts.Fit(t.Context(), at, y, experts.Options{Count: 4})
	assert.Equal(t, []int{33}, faultyRows(err))
	_, err = m.Predict(x.T())
	assert.ErrorContains(t, err, "the model's 2 inputs")

	x.SetRow(37, x.RawRowView(25))
	_, err = experts.Fit(t.Context(), x, y, experts.Options{Count: 4, GP: gp.Options{Fix: gp.Params{"noise": 0}}})
	assert.Equal(t, []int{25, 37}, faultyRows(err))
}

func TestCopiesAreCountedOnceForTheWholeTable(t *testing.T) {
	x, y := read(t, "../testdata/cases/copied_rows.csv")
	distinctX, distinctY := read(t, "../testdata/cases/distinct_rows.csv")
	m := fit(t, x, y, experts.Options{Count: 3})
	assert.Equal(t, len(y)-len(distinctY), m.Record().Copies)
	assert.Equal(t, fit(t, distinctX, distinctY, experts.Options{Count: 3}).Params(), m.Params())
	assert.True(t, slices.ContainsFunc(m.Findings(), func(f gp.Finding) bool { return f.Code == gp.CopiedRows }))

	rows, _ := fit(t, x, y, experts.Options{Count: 3, GP: gp.Options{KeepCopies: true}}).Dims()
	assert.Equal(t, len(y), rows)
}

func TestAsManyExpertsAsRows(t *testing.T) {
	x, _ := twoRegimes.draw(24, 1)
	x.Apply(func(_, _ int, v float64) float64 { return math.Round(8*v) / 12 }, x) // with ties
	m := fit(t, x, twoRegimes.observe(x, 1), experts.Options{Count: 24})
	require.Equal(t, 24, m.Count())
	p := predict(t, m, x)
	for i, mean := range p.Mean {
		assert.InDelta(t, math.Sin(4*x.At(i, 0)), mean, 0.1)
		assert.Greater(t, p.SDObs[i], 0.01, "one row cannot show that there is no noise")
	}
}

func TestARunOfEqualTargetsIsNotCertainty(t *testing.T) {
	x, y := read(t, "../testdata/cases/base.csv")
	for i := range y {
		y[i] = max(y[i], 0.2)
	}
	assert.Greater(t, slices.Min(predict(t, fit(t, x, y, experts.Options{Count: 4}), x).SDObs), 1e-3)
}

func TestCancelling(t *testing.T) {
	x, y := twoRegimes.draw(200, 1)
	for _, after := range []int{1, 2} {
		ctx, cancel := context.WithCancel(t.Context())
		m, err := experts.Fit(ctx, x, y, experts.Options{Count: 8, GP: gp.Options{Progress: func(done, planned int) {
			if assert.LessOrEqual(t, done, planned); done == after {
				cancel()
			}
		}}})
		require.ErrorIs(t, err, context.Canceled)
		require.NotNil(t, m, "the best mixture so far")
		assert.Equal(t, 8, m.Count())
		assert.True(t, m.Record().Interrupted)
		assert.Less(t, twoRegimes.score(t, m).RMSE(), 0.4)

		m, err = experts.Fit(ctx, x, y, experts.Options{})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Nil(t, m)
		cancel()
	}
}

func TestEachExpertHasItsOwnBestParameters(t *testing.T) {
	t.Parallel()
	chirp := law{1, func(x []float64) (float64, float64) { return math.Sin(60 * x[0] * x[0] * x[0]), 0.1 }}
	x, y := chirp.draw(620, 1)
	opts := gp.Options{Fix: gp.Params{"sigma_f": 1, "noise": 0.1}}
	for _, e := range fit(t, x, y, experts.Options{GP: opts, Count: 2, Gate: experts.CentroidGate}).Experts() {
		ownX, ownY := pick(x, y, e.Rows)
		alone, err := gp.Fit(t.Context(), ownX, ownY, opts)
		require.NoError(t, err)
		assert.InDelta(t, alone.NLL(), e.Model.NLL(), 0.01)
	}
}
