package gp_test

import (
	"bytes"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/restarts"
)

func seOracle(x *mat.Dense, y []float64, p gp.Params, trend string) oracle.GP {
	noise := slices.Repeat([]float64{p["noise"] * p["noise"]}, len(y))
	return oracle.GP{X: x, Y: y, Kernel: oracle.Stationary("se", "", p).Scaled(p["sigma_f"]), NoiseVar: noise, Trend: trend}
}

var givenParams = gp.Params{"sigma_f": 1.3, "length.x1": 0.3, "length.x2": 0.8, "noise": 0.15}

func TestATrendOfOwnFunctions(t *testing.T) {
	rng := restarts.Rand(5, 0)
	x, y := drawRows(rng, 30, 2, waveAt, 0.1)
	type function = func(x []float64) float64
	linear := []function{func(x []float64) float64 { return 1e6 * x[0] }, func(x []float64) float64 { return x[0] - x[1] + 5 }}
	m, err := gp.New(x, y, givenParams, gp.Options{Basis: linear})
	require.NoError(t, err)
	at, want := uniform(rng, 4, 2), seOracle(x, y, givenParams, "linear")
	mean, joint := want.Predict(at)
	got, err := m.Predict(at)
	require.NoError(t, err)
	assert.InDelta(t, want.NLL(false), m.NLL(), 1e-9)
	assert.InDeltaSlice(t, mean, got.Mean, 1e-9)
	assert.InDelta(t, math.Sqrt(joint.At(0, 0)), got.SD[0], 1e-9)
	assert.ErrorContains(t, m.Save(io.Discard), "set Options.BasisName")

	// Only the right function can forecast, and give the slope, far from the rows.
	x, y = drawRows(rng, 40, 1, func(x []float64) float64 { return 3 * math.Exp(2*x[0]) }, 0.05)
	m = fitted(t, x, y, gp.Options{Trend: objective.ZeroTrend, Basis: []function{func(x []float64) float64 { return math.Exp(2 * x[0]) }}})
	slope := make([]float64, 1)
	far, err := m.MeanSlope(slope, []float64{3})
	require.NoError(t, err)
	assert.InEpsilon(t, 3*math.Exp(6), far, 0.02)
	assert.InEpsilon(t, 6*math.Exp(6), slope[0], 0.02)
	_, err = m.Predict(mat.NewDense(1, 1, []float64{1000}))
	assert.ErrorContains(t, err, "function 0 of the trend is +Inf")
	_, err = gp.Fit(t.Context(), x, y, gp.Options{Basis: []function{nil}})
	assert.ErrorContains(t, err, "panicked")
}

func TestABasisIsSavedByNameWithItsDraws(t *testing.T) {
	rng := restarts.Rand(5, 0)
	x, y := drawRows(rng, 20, 2, waveAt, 0.1)
	growth := func(x []float64) float64 { return math.Exp(2 * x[0]) }
	m := fitted(t, x, y, gp.Options{Basis: []func([]float64) float64{growth}, BasisName: "growth"})
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	load := func(code ...gp.Code) (*gp.Model, error) { return gp.Load(bytes.NewReader(file.Bytes()), code...) }

	loaded, err := load(gp.NamedBasis("other"), gp.NamedBasis("growth", growth))
	require.NoError(t, err)
	draws, _, err := loaded.Draws(t.Context())
	require.NoError(t, err)
	assert.Positive(t, draws)
	at := uniform(rng, 4, 2)
	assert.Equal(t, predicted(t, m, at), predicted(t, loaded, at))

	_, err = load()
	require.ErrorIs(t, err, kernel.ErrNotSupplied)
	_, err = load(gp.NamedBasis("growth"))
	require.ErrorContains(t, err, "no functions")
	_, err = load(gp.NamedBasis("growth", growth, growth))
	require.ErrorContains(t, err, "does not compute what it did")
	_, err = load(gp.NamedBasis("growth", func(x []float64) float64 { return math.Exp(2.001 * x[0]) }))
	require.ErrorContains(t, err, "does not compute what it did")
}

func TestTheLeaveOneOutCriterion(t *testing.T) {
	const n = 35
	x, y := drawRows(restarts.Rand(6, 0), n, 2, waveAt, 0.1)
	for _, trend := range []objective.Trend{"zero", "constant", "linear"} {
		want := 0.0
		for i := range n {
			others := mat.NewDense(n-1, 2, slices.Delete(slices.Clone(x.RawMatrix().Data), 2*i, 2*i+2))
			mean, v := seOracle(others, slices.Delete(slices.Clone(y), i, i+1), givenParams, string(trend)).Predict(mat.NewDense(1, 2, x.RawRowView(i)))
			variance := v.At(0, 0) + givenParams["noise"]*givenParams["noise"]
			miss := y[i] - mean[0]
			want += (miss*miss/variance + math.Log(2*math.Pi*variance)) / 2
		}
		obj, err := objective.New(x, y, objective.Options{Trend: trend, LeaveOneOut: true})
		require.NoError(t, err)
		got, err := obj.Value(t.Context(), givenParams)
		require.NoError(t, err)
		assert.InDelta(t, want, got, 1e-8, trend)
		gradcheck.Assert(t, obj.Problem(), obj.Start(), gradcheck.Options{})

		m, usual := reloaded(t, fitted(t, x, y, gp.Options{Trend: trend, LeaveOneOut: true})), fitted(t, x, y, gp.Options{Trend: trend})
		best, _ := obj.Value(t.Context(), m.Params())
		other, _ := obj.Value(t.Context(), usual.Params())
		assert.Less(t, best, other)
		plain, err := gp.New(x, y, m.Params(), gp.Options{Trend: trend})
		require.NoError(t, err)
		assert.InDelta(t, plain.NLL(), m.NLL(), 1e-9, "nll is still the likelihood")
	}
}

func TestASharedFitMaximisesTheSumOfLikelihoods(t *testing.T) {
	rng := restarts.Rand(7, 0)
	var tables []gp.Table
	for k := range 12 {
		phase := 6 * rng.Float64()
		x, y := drawRows(rng, 10+k, 2, func(x []float64) float64 { return float64(k) + math.Sin(6*x[0]+phase) }, 0.1)
		tables = append(tables, gp.Table{X: x, Y: y})
	}
	shared, err := gp.FitShared(t.Context(), tables, gp.Options{})
	require.NoError(t, err)
	total := func(p gp.Params) (sum float64) {
		for _, table := range tables {
			sum += seOracle(mat.DenseCopyOf(table.X), table.Y, p, "constant").NLL(false)
		}
		return sum
	}
	assert.InDelta(t, total(shared.Params()), shared.NLL(), 1e-7)
	for _, name := range []string{"sigma_f", "length.x1", "noise"} {
		for _, factor := range []float64{0.98, 1.02} {
			moved := shared.Params()
			moved[name] *= factor
			assert.Greater(t, total(moved), shared.NLL(), name)
		}
	}
	assert.InEpsilon(t, 0.1, shared.Params()["noise"], 0.2)
	assert.Greater(t, len(shared.Record().Searches[0].Starts), 2)
	require.Len(t, shared.Findings(), 1)
	diagnosis, err := shared.Diagnose(t.Context())
	require.NoError(t, err)
	assert.Equal(t, shared.Findings(), diagnosis.Findings)
	assert.Equal(t, []string{gp.IrrelevantInput, "x2"}, []string{shared.Findings()[0].Code, shared.Findings()[0].Column})
	assert.Equal(t, shared.Params(), reloaded(t, shared.Models()[3]).Params())

	tables[4].Y[2] = math.NaN()
	_, err = gp.FitShared(t.Context(), tables, gp.Options{})
	assert.ErrorContains(t, err, "table 4: row 2")
}

func TestTheGradientHoldsPastABound(t *testing.T) {
	x, y := drawRows(restarts.Rand(8, 0), 30, 2, waveAt, 0.1)
	obj, err := objective.New(x, y, objective.Options{Bounds: map[string]objective.Bound{"length": {Low: 0.5, High: 0.7}, "noise": {Low: 0.01, High: math.Inf(1)}}})
	require.NoError(t, err)
	for _, at := range [][]float64{{0, -1, 0.3, -5}, {0, 1, -0.9, -6}} {
		gradcheck.Assert(t, obj.Problem(), at, gradcheck.Options{})
		nll, err := obj.Value(t.Context(), obj.Params(at))
		require.NoError(t, err)
		assert.InDelta(t, nll, obj.Problem().Func(at), 1e-9)
		assert.InDelta(t, 0.6, obj.Params(at)["length.x1"], 0.1)
	}
}

func TestAPeriodicFitDoesNotDependOnUnits(t *testing.T) {
	for seed := range uint64(3) {
		x, y := drawRows(restarts.Rand(seed, 9), 120, 2, waveAt, 0.1)
		want := fitted(t, x, y, gp.Options{Kernel: kernel.Periodic()})
		assert.InEpsilon(t, 0.1, want.Params()["noise"], 0.2)
		for _, factor := range []float64{10, 0.037} {
			var scaled mat.Dense
			scaled.Scale(factor, x)
			assert.InDelta(t, want.NLL(), fitted(t, &scaled, y, gp.Options{Kernel: kernel.Periodic()}).NLL(), 0.02)
		}
	}
}

func TestARefitIsCheapAndSafe(t *testing.T) {
	rng := restarts.Rand(10, 0)
	x, y := drawRows(rng, 150, 2, waveAt, 0.1)
	earlier, cold := fitted(t, x.Slice(0, 130, 0, 2), y[:130], gp.Options{}), fitted(t, x, y, gp.Options{})
	warm := fitted(t, x, y, gp.Options{Start: earlier.Params()})
	assert.InDelta(t, cold.NLL(), warm.NLL(), 1e-6)
	assert.Less(t, warm.Record().Evaluations, cold.Record().Evaluations*2/3)

	off := earlier.Params()
	off["length.x2"] = 1e4
	for _, starts := range []int{0, 1} {
		assert.InDelta(t, cold.NLL(), fitted(t, x, y, gp.Options{Start: off, Restarts: starts}).NLL(), 1e-6)
	}
}

func TestAnInputThatBeginsToVaryCallsForARefit(t *testing.T) {
	rng := restarts.Rand(11, 0)
	x, y := drawRows(rng, 60, 2, func(x []float64) float64 { x[1] = 0; return waveAt(x) }, 0.1)
	more, moreY := drawRows(rng, 30, 2, waveAt, 0.1)
	m, err := fitted(t, x, y, gp.Options{}).Add(more, moreY, nil)
	require.NoError(t, err)
	assert.Contains(t, verdictOf(m), "not-converged:")
	assert.NotContains(t, verdictOf(m), "irrelevant-input:x2")
}

// Parameters from a few rows can put the noise on its floor, and then predict the added rows badly.
func TestAGrownModelIsToldToRefitAndKeepsItsSignal(t *testing.T) {
	rng := restarts.Rand(12, 0)
	x, y := drawRows(rng, 200, 2, waveAt, 0.1)
	for noise, stale := range map[float64]bool{1e-3: true, 0.1: false} {
		params := fitted(t, x, y, gp.Options{PlugIn: true}).Params()
		params["noise"] = noise
		few, err := gp.New(x.Slice(0, 25, 0, 2), y[:25], params, gp.Options{})
		require.NoError(t, err)
		m, err := few.Add(x.Slice(25, 200, 0, 2), y[25:], nil)
		require.NoError(t, err)
		assert.Equal(t, stale, slices.Contains(verdictOf(m), "not-converged:"))
		assert.NotContains(t, verdictOf(m), "no-signal:")
	}
}
