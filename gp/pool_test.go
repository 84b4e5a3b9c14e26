package gp_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/restarts"
)

// wideLaws have noise of sd 0.1. They need three inputs, all, ten and none.
var wideLaws = map[string]func(x []float64) float64{
	"sparse":  func(x []float64) float64 { return math.Sin(4*x[7]) + 2*x[2]*x[11] },
	"dense":   func(x []float64) float64 { return floats.Sum(x[:len(x)/2])/3 - floats.Sum(x[len(x)/2:])/3 },
	"jointly": func(x []float64) float64 { return 10 * floats.Sum(x[:10]) },
	"noise":   func([]float64) float64 { return 0 },
}

func wide(law string, seed uint64, n, d int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 11))
	x, y := uniform(rng, n, d), make([]float64, n)
	for i := range y {
		y[i] = wideLaws[law](x.RawRowView(i)) + 0.1*rng.NormFloat64()
	}
	return x, y
}

func TestWideTablesKeepHonestIntervals(t *testing.T) {
	const n, d, tables = 60, 30, 3
	for _, law := range []string{"sparse", "dense", "noise"} {
		var pooled, plain gp.Score
		for seed := range uint64(tables) {
			x, y := wide(law, seed, n, d)
			xNew, yNew := wide(law, seed+tables, 300, d)
			for score, opts := range map[*gp.Score]gp.Options{&pooled: {}, &plain: {AllLengths: true, Restarts: 2}} {
				p, err := fitted(t, x, y, opts).Predict(xNew)
				require.NoError(t, err)
				require.NoError(t, score.Add(p, yNew))
			}
		}
		t.Logf("%s: RMSE %.3f and coverage %.2f; with all lengths, %.3f and %.2f", law, pooled.RMSE(), pooled.Coverage(), plain.RMSE(), plain.Coverage())
		assert.Greater(t, pooled.Coverage(), 0.85, law)
		assert.Less(t, pooled.RMSE(), plain.RMSE(), law)
	}
}

func TestAWideTableKeepsTheInputsThatMatter(t *testing.T) {
	x, y := wide("sparse", 1, 70, 100)
	m := reloaded(t, fitted(t, x, y, gp.Options{}))
	pooled := m.Inference().Pooled
	require.Len(t, pooled, 97)
	for _, name := range []string{"length.x3", "length.x8", "length.x12"} {
		require.NotContains(t, pooled, name)
		require.Contains(t, diagnosisOf(t, m).Intervals, name)
	}
	require.Empty(t, m.Options().Fix, "a fit of more rows with these options must be free again")
	require.Contains(t, fmt.Sprint(m.Findings()), "the 97 that do not stand out")

	rebuilt, err := gp.New(x, y, m.Params(), gp.Options{})
	require.NoError(t, err)
	require.InDelta(t, rebuilt.NLL(), m.NLL(), 1e-9)
}

// No few of these inputs gain much, until all ten are in.
func TestAWideTableKeepsInputsThatOnlyMatterTogether(t *testing.T) {
	for seed := range uint64(3) {
		x, y := wide("jointly", seed, 36, 40)
		xNew, yNew := wide("jointly", 9, 300, 40)
		assert.Less(t, scoreOf(t, fitted(t, x, y, gp.Options{}), xNew, yNew).RMSE(), 0.3, "seed %d", seed)
	}
}

func TestPooledLengthsCountOnceAgainstTheSignal(t *testing.T) {
	x, y := wide("dense", 7, 36, 40)
	m := fitted(t, x, y, gp.Options{})
	require.Len(t, m.Inference().Pooled, 40)
	require.Greater(t, diagnosisOf(t, m).R2, 0.5)
	require.NotContains(t, fmt.Sprint(m.Findings()), gp.NoSignal)
}

func TestARefitFromAPooledModelStaysThere(t *testing.T) {
	x, y := wide("sparse", 8, 50, 20)
	for _, all := range []bool{false, true} {
		first := reloaded(t, fitted(t, x, y, gp.Options{AllLengths: all}))
		opts := first.Options()
		opts.Start, opts.Restarts = first.Params(), 1
		require.InDelta(t, first.NLL(), fitted(t, x, y, opts).NLL(), 0.01)
	}
}

func TestPooledInputsAreRankedAsOthersAre(t *testing.T) {
	x, y := wide("dense", 2, 50, 16)
	m := fitted(t, x, y, gp.Options{})
	require.Len(t, m.Inference().Pooled, 16)
	rebuilt, err := gp.New(x, y, m.Params(), gp.Options{})
	require.NoError(t, err)
	want := diagnosisOf(t, rebuilt).Relevance
	for _, r := range diagnosisOf(t, m).Relevance {
		at := slices.IndexFunc(want, func(w gp.Relevance) bool { return w.Column == r.Column })
		require.InEpsilon(t, want[at].Effect, r.Effect, 0.02, r.Column)
	}
}

func TestPoolingDoesNotDependOnUnits(t *testing.T) {
	for _, law := range []string{"sparse", "dense"} {
		x, y := wide(law, 3, 45, 14)
		var scaled mat.Dense
		scaled.Apply(func(_, k int, v float64) float64 { return 1e3 + v*math.Pow(3, float64(k-5)) }, x)
		want, err := fitted(t, x, y, gp.Options{}).Mean(x)
		require.NoError(t, err)
		got, err := fitted(t, &scaled, y, gp.Options{}).Mean(&scaled)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, 1e-4*stat.StdDev(y, nil), law)
	}
}

func TestPoolingGivesWayToTheOptions(t *testing.T) {
	x, y := wide("sparse", 4, 44, 12)
	for name, opts := range map[string]gp.Options{
		"all lengths":  {AllLengths: true},
		"a prior":      {Priors: map[string]objective.Prior{"length": {Median: 2, LogSD: 1}}},
		"one length":   {Kernel: kernel.Shared(kernel.SE())},
		"a sum":        {Kernel: kernel.Sum(kernel.SE(), kernel.Linear()), Restarts: 1},
		"few are free": {Fix: gp.Params{"length.x1": 9}},
	} {
		assert.Empty(t, fitted(t, x, y, opts).Inference().Pooled, name)
	}
	x, y = wide("sparse", 4, 40, 20)
	m := fitted(t, x, y, gp.Options{Fix: gp.Params{"length.x1": 9}, Bounds: map[string]objective.Bound{"length.x2": {Low: 1, High: 3}}})
	require.NotEmpty(t, m.Inference().Pooled)
	require.Equal(t, 9.0, m.Params()["length.x1"])
	require.InDelta(t, 2, m.Params()["length.x2"], 1)
}

func TestShardsOfAWideTablePoolAlike(t *testing.T) {
	x, y := wide("sparse", 5, 40, 14)
	opts := gp.Options{Restarts: 4, Kernel: kernel.Auto()}
	whole := fitted(t, x, y, opts)
	require.NotEmpty(t, whole.Inference().Pooled)
	var merger gp.Merger
	for index := range 2 {
		opts.Shard = restarts.Shard{Index: index + 1, Count: 2}
		require.NoError(t, merger.Add(reloaded(t, fitted(t, x, y, opts))))
	}
	merged, err := merger.Model()
	require.NoError(t, err)
	require.Equal(t, whole.Params(), merged.Params())
	require.Equal(t, whole.Record().Searches, merged.Record().Searches)
	opts.AllLengths = true
	require.ErrorContains(t, merger.Add(fitted(t, x, y, opts)), "all_lengths is true")
}

func TestAnInterruptedWideFitReturnsItsBestSoFar(t *testing.T) {
	x, y := wide("sparse", 6, 40, 14)
	for _, after := range []int{2, 9} { // while ranking the inputs, and while choosing among them
		ctx, cancel := context.WithCancel(t.Context())
		m, err := gp.Fit(ctx, x, y, gp.Options{Progress: func(done, _ int) {
			if done >= after {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		require.True(t, reloaded(t, m).Record().Interrupted)
		_, err = m.Diagnose(t.Context())
		require.NoError(t, err)
	}
}
