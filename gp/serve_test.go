package gp_test

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/restarts"
)

// served is a kind of model, and what makes its target of a noisy wave.
type served struct {
	name    string
	options gp.Options
	target  func(v float64) float64
}

func unchanged(v float64) float64 { return v }
func rounded(v float64) float64   { return math.Round(3 * math.Exp(v)) }

var servedKinds = []served{
	{"gaussian", gp.Options{}, unchanged},
	{"kernels", gp.Options{Kernel: kernel.Auto(), Trend: gp.LinearTrend}, unchanged},
	{"logs", gp.Options{LogTarget: true, LogInputs: []string{"x1"}}, math.Exp},
	{"student", gp.Options{Family: gp.Student}, unchanged},
	{"varying", gp.Options{VaryingNoise: true}, unchanged},
	{"range", gp.Options{Range: &gp.Bound{Low: -1, High: 1}}, math.Tanh},
	{"floor", gp.Options{Range: &gp.Bound{High: math.Inf(1)}}, math.Exp},
	{"binary", gp.Options{Family: gp.Binary}, func(v float64) float64 { return max(0, math.Copysign(1, v-0.3)) }},
	{"count", gp.Options{Family: gp.Count}, rounded},
	{"exposure", gp.Options{Exposure: "x3"}, rounded},
	{"binomial", gp.Options{Trials: "x3"}, func(v float64) float64 { return math.Round(5 + 5*math.Tanh(v)) }},
}

// rows has a third column of sizes, if the kind takes one.
func (s served) rows(seed uint64, n int) (*mat.Dense, []float64) {
	x, y := drawRows(restarts.Rand(seed, 0), n, 2, waveAt, 0.2)
	for i, v := range y {
		y[i] = s.target(v)
	}
	if s.options.Exposure+s.options.Trials == "" {
		return x, y
	}
	var sized mat.Dense
	sized.Augment(x, mat.NewVecDense(n, slices.Repeat([]float64{10}, n)))
	return &sized, y
}

func (s served) fit(t testing.TB, n int, plugIn bool) *gp.Model {
	x, y := s.rows(1, n)
	s.options.PlugIn, s.options.Workers = plugIn, 1
	m, err := gp.Fit(t.Context(), x, y, s.options)
	require.NoError(t, err)
	return m
}

func underTheRaceDetector() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestPredictionsAllocateNothing(t *testing.T) {
	if underTheRaceDetector() {
		t.Skip("the race detector empties pools at random")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection makes each pool allocate once more
	for _, s := range servedKinds {
		m := s.fit(t, 20, false)
		runtime.GC()
		draws, _, err := m.Draws(t.Context())
		require.NoError(t, err)
		require.Positive(t, draws, s.name)
		for _, points := range []int{1, 128} {
			x, _ := s.rows(2, points)
			p, means := &gp.Prediction{}, make([]float64, points)
			assert.Zero(t, testing.AllocsPerRun(5, func() { _ = m.PredictTo(p, x, nil) }), "PredictTo, %s, %d", s.name, points)
			assert.Zero(t, testing.AllocsPerRun(5, func() { _ = m.MeanTo(means, x) }), "MeanTo, %s, %d", s.name, points)
			assert.EqualValues(t, 1, testing.AllocsPerRun(5, func() { _, _ = m.Mean(x) }), "Mean, %s, %d", s.name, points)
			assert.Zero(t, testing.AllocsPerRun(5, func() { p.Interval(0, 0.95) }), "Interval, %s", s.name)
			assert.InDeltaSlice(t, predicted(t, m, x).Mean, means, 1e-9, s.name)
			assert.ErrorContains(t, m.MeanTo(means[1:], x), "dst has room")
		}
	}
}

func allocatedBy(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// A model that was rebuilt would need a new factor, which is n²/2 numbers.
func TestAddExtendsTheFactorAndEqualsANewModel(t *testing.T) {
	const n = 1200
	x, y := drawRows(restarts.Rand(1, 0), n+1, 2, waveAt, 0.1)
	first, last := x.Slice(0, n, 0, 2), x.Slice(n, n+1, 0, 2).(*mat.Dense)
	for name, c := range map[string]struct {
		options gp.Options
		noise   float64
	}{
		"plain":  {gp.Options{}, 0.1},
		"basis":  {gp.Options{Basis: []func([]float64) float64{func(x []float64) float64 { return math.Exp(x[0]) }}}, 0.1},
		"jitter": {gp.Options{Fix: gp.Params{"noise": 0}}, 0},
	} {
		params := gp.Params{"sigma_f": 1, "length": 0.1, "noise": c.noise}
		m, err := gp.New(first, y[:n], params, c.options)
		require.NoError(t, err)
		require.Equal(t, c.noise == 0, m.Inference().Jitter)
		var got *gp.Prediction
		assert.Less(t, allocatedBy(func() {
			m, err = m.Add(last, y[n:], nil)
			require.NoError(t, err)
			got = predicted(t, m, last)
		}), uint64(8*n*n/4), name)
		whole, err := gp.New(x, y, params, c.options)
		require.NoError(t, err)
		want := predicted(t, whole, last)
		assert.InDelta(t, want.Mean[0], got.Mean[0], 1e-4, name)
		assert.InEpsilon(t, want.SD[0], got.SD[0], 1e-3, name)
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// A service's writers publish models with more rows, and go back to a saved one now and then,
// while its readers predict from whichever is current.
func TestSoakOfUpdatesAndPredictions(t *testing.T) {
	const rounds, writers, readers, updates = 20, 4, 4, 25
	kind := servedKinds[2]
	plain, averaged := kind.fit(t, 20, true), kind.fit(t, 20, false)
	at, _ := kind.rows(2, 3)
	var current atomic.Pointer[gp.Model]
	var live []float64
	for round := range uint64(rounds) {
		base := reloaded(t, plain)
		if round%10 == 5 { // whose updates cost as many times more as it has draws
			base = reloaded(t, averaged)
		}
		current.Store(base)
		before := predicted(t, base, at)
		var group sync.WaitGroup
		for writer := range uint64(writers) {
			group.Go(func() {
				x, y := kind.rows(3+round*writers+writer, updates)
				for i := range updates {
					from := current.Load() // which other writers extend too
					grown, err := from.Add(x.Slice(i, i+1, 0, 2), y[i:i+1], nil)
					if assert.NoError(t, err) {
						current.CompareAndSwap(from, grown)
					}
				}
			})
		}
		for range readers {
			group.Go(func() {
				p, means := &gp.Prediction{}, make([]float64, 3)
				for range 2 * updates {
					m := current.Load()
					assert.NoError(t, m.PredictTo(p, at, nil))
					assert.NoError(t, m.MeanTo(means, at))
					assert.Equal(t, p.Mean, means)
					runtime.Gosched()
				}
			})
		}
		group.Wait()
		require.Equal(t, before, predicted(t, base, at), "an earlier model never changes")
		last := current.Swap(base)
		require.InEpsilonSlice(t, predicted(t, reloaded(t, last), at).SDObs, predicted(t, last, at).SDObs, 1e-6)
		live = append(live, liveBytes())
	}
	assert.Less(t, live[rounds-1]-live[1], 256e3, "live bytes after each round: %v", live)
}

func TestAModelDoesNotKeepThoseThatItGrewFrom(t *testing.T) {
	kind := servedKinds[0]
	m, empty := kind.fit(t, 20, true), liveBytes()
	x, y := kind.rows(2, 500)
	for i := range y {
		var err error
		m, err = m.Add(x.Slice(i, i+1, 0, 2), y[i:i+1], nil)
		require.NoError(t, err)
	}
	kept := liveBytes() - empty
	rows, _ := m.Dims()
	assert.Less(t, kept, 1.5*8*float64(rows*rows)/2, "the factor, and little else")
}

// BenchmarkServe times one point, from a model of 100 rows.
func BenchmarkServe(b *testing.B) {
	for _, s := range servedKinds {
		for _, plugIn := range []bool{true, false} {
			b.Run(fmt.Sprintf("%s/plug-in=%t", s.name, plugIn), func(b *testing.B) {
				m, p, mean := s.fit(b, 100, plugIn), &gp.Prediction{}, make([]float64, 1)
				x, y := s.rows(2, 1)
				require.NoError(b, m.PredictTo(p, x, nil))
				timeEach(b, "MeanTo", func() { _ = m.MeanTo(mean, x) })
				timeEach(b, "PredictTo", func() { _ = m.PredictTo(p, x, nil) })
				timeEach(b, "Interval", func() { p.Interval(0, 0.95) })
				timeEach(b, "Add", func() { _, _ = m.Add(x, y, nil) })
			})
		}
	}
}

func timeEach(b *testing.B, name string, do func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			do()
		}
	})
}

// BenchmarkAdd times one more row and the next prediction, which should grow as n² at most.
func BenchmarkAdd(b *testing.B) {
	s := servedKinds[0]
	x, y := s.rows(2, 1)
	for _, n := range []int{60, 120, 240, 1000, 2000, 4000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			m, p := s.fit(b, n, false), &gp.Prediction{}
			for b.Loop() {
				grown, err := m.Add(x, y, nil)
				require.NoError(b, err)
				require.NoError(b, grown.PredictTo(p, x, nil))
			}
			draws, _, _ := m.Draws(b.Context())
			b.ReportMetric(float64(draws), "draws")
		})
	}
}
