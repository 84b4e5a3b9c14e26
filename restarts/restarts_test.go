package restarts_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// ripples is Rastrigin's function: a minimum near every whole point, the least, 0, at the origin.
func ripples(_ int, rng *rand.Rand) restarts.Job {
	const w = 2 * math.Pi
	return restarts.Job{
		Starts: [][]float64{{6*rng.Float64() - 3, 6*rng.Float64() - 3}},
		Problem: optimize.Problem{
			Func: func(x []float64) float64 {
				return 20 + x[0]*x[0] + x[1]*x[1] - 10*math.Cos(w*x[0]) - 10*math.Cos(w*x[1])
			},
			Grad: func(g, x []float64) {
				for i, v := range x {
					g[i] = 2*v + 10*w*math.Sin(w*v)
				}
			},
			Hess: func(h *mat.SymDense, x []float64) {
				h.Zero()
				for i, v := range x {
					h.SetSym(i, i, 2+10*w*w*math.Abs(math.Cos(w*v)))
				}
			},
		},
	}
}

// slowed makes each value take a time that depends on the start. Inside a
// synctest bubble that costs nothing, and decides the order in which starts end.
func slowed(source restarts.Source) restarts.Source {
	return func(i int, rng *rand.Rand) restarts.Job {
		job := source(i, rng)
		value := job.Problem.Func
		job.Problem.Func = func(x []float64) float64 {
			time.Sleep(time.Duration(10-i*7%10) * time.Second)
			return value(x)
		}
		return job
	}
}

func run(t *testing.T, source restarts.Source, opts restarts.Options) restarts.Result {
	t.Helper()
	r, err := restarts.Run(t.Context(), source, opts)
	require.NoError(t, err)
	return r
}

func TestWorkersChangeNothing(t *testing.T) {
	for _, m := range optim.Methods() {
		t.Run(m.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for _, count := range []int{0, 9} {
					opts := restarts.Options{Search: optim.Options{Method: m, MaxEvaluations: 60}, Count: count, Seed: 3, Workers: 1}
					want := run(t, ripples, opts)
					for _, opts.Workers = range []int{2, 7} {
						assert.Equal(t, want, run(t, slowed(ripples), opts), "%d starts, %d workers", count, opts.Workers)
					}
				}
			})
		})
	}
}

func TestWorkersLimitTheJobsThatAreOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(chan struct{}, 20)
		counts := make([]int, 20)
		run(t, slowed(func(i int, rng *rand.Rand) restarts.Job {
			out <- struct{}{}
			time.Sleep(time.Millisecond)
			counts[i] = len(out)
			job := ripples(i, rng)
			job.Done = func() { <-out }
			return job
		}), restarts.Options{Count: 20, Workers: 3})
		assert.Equal(t, 3, slices.Max(counts))
		assert.Empty(t, out)
	})
}

func TestMoreStartsAreNeverWorse(t *testing.T) {
	all := run(t, ripples, restarts.Options{Count: 150})
	assert.InDelta(t, 0, all.Optima[0].F, 1e-3)
	for _, count := range []int{1, 2, 5, 17, 40} {
		r := run(t, ripples, restarts.Options{Count: count})
		assert.Equal(t, all.Starts[:count], r.Starts)
		for _, s := range r.Starts {
			assert.Equal(t, optim.Converged, s.Stop, "with a given count, every start runs to its end")
			assert.LessOrEqual(t, r.Optima[0].F, s.F)
		}
	}
}

func TestShardsPartitionTheStarts(t *testing.T) {
	whole := run(t, ripples, restarts.Options{Count: 11, Seed: 5})
	for _, shards := range []int{1, 2, 3, 11} {
		var joined []restarts.Start
		for index := 1; index <= shards; index++ {
			part := run(t, ripples, restarts.Options{Count: 11, Seed: 5, Shard: restarts.Shard{Index: index, Count: shards}})
			assert.InDelta(t, 11/float64(shards), len(part.Starts), 0.99)
			joined = append(joined, part.Starts...)
		}
		slices.SortFunc(joined, func(a, b restarts.Start) int { return a.Index - b.Index })
		assert.Equal(t, whole.Starts, joined)
	}
}

func TestStartsAreIndependentAcrossSeedsAndIndices(t *testing.T) {
	const n = 2000
	var here, nextStart, nextSeed []float64
	seen := map[uint64]bool{}
	for i := range n {
		seed, index := uint64(i/40), i%40
		seen[restarts.Rand(seed, index).Uint64()] = true
		here = append(here, restarts.Rand(seed, index).Float64())
		nextStart = append(nextStart, restarts.Rand(seed, index+1).Float64())
		nextSeed = append(nextSeed, restarts.Rand(seed+1, index).Float64())
	}
	assert.Len(t, seen, n)
	assert.InDelta(t, 0.5, stat.Mean(here, nil), 4/math.Sqrt(12*n))
	assert.InDelta(t, 0, stat.Correlation(here, nextStart, nil), 4/math.Sqrt(n))
	assert.InDelta(t, 0, stat.Correlation(here, nextSeed, nil), 4/math.Sqrt(n))
}

func TestADefaultRunStopsSoonerWhenStartsAgree(t *testing.T) {
	agreeing := run(t, func(i int, rng *rand.Rand) restarts.Job {
		job := ripples(i, rng)
		job.Starts = [][]float64{{0.1 * rng.Float64(), 0.1}}
		return job
	}, restarts.Options{})
	assert.Len(t, agreeing.Optima, 1)
	assert.Less(t, len(agreeing.Starts), len(run(t, ripples, restarts.Options{}).Starts))
}

func TestAbandoningLosesNoOptimum(t *testing.T) {
	abandoned := 0
	for seed := range uint64(20) {
		r := run(t, ripples, restarts.Options{Seed: seed})
		full := run(t, ripples, restarts.Options{Seed: seed, Count: len(r.Starts)})
		assert.InDelta(t, full.Optima[0].F, r.Optima[0].F, 1e-3, "seed %d", seed)
		for _, s := range r.Starts {
			if s.Stop == optim.Abandoned {
				abandoned++
			}
		}
	}
	assert.Positive(t, abandoned)
}

func TestFailedStartsNeverWinOrStopTheOthers(t *testing.T) {
	for name, spoil := range map[string]func(*restarts.Job){
		"no start":    func(job *restarts.Job) { job.Starts = nil },
		"minus ∞":     func(job *restarts.Job) { job.Problem.Func = func([]float64) float64 { return math.Inf(-1) } },
		"NaN":         func(job *restarts.Job) { job.Problem.Func = func([]float64) float64 { return math.NaN() } },
		"Func panics": func(job *restarts.Job) { job.Problem.Func = func([]float64) float64 { panic("boom") } },
		"Grad panics after a low value": func(job *restarts.Job) {
			job.Problem.Func, job.Problem.Grad = func([]float64) float64 { return -1 }, func(_, _ []float64) { panic("boom") }
		},
		"Done panics":       func(job *restarts.Job) { job.Done = func() { panic("boom") } },
		"the source panics": func(*restarts.Job) { panic("boom") },
	} {
		t.Run(name, func(t *testing.T) {
			spoiled := func(every int) restarts.Source {
				return func(i int, rng *rand.Rand) restarts.Job {
					job := ripples(i, rng)
					if i%every == 0 {
						spoil(&job)
					}
					return job
				}
			}
			clean, r := run(t, ripples, restarts.Options{Count: 6}), run(t, spoiled(2), restarts.Options{Count: 6})
			for i := 0; i < 6; i += 2 {
				assert.Equal(t, optim.Failed, r.Starts[i].Stop)
				assert.Error(t, r.Starts[i].Err)
				assert.Equal(t, clean.Starts[i+1], r.Starts[i+1])
			}
			var grouped []int
			for _, o := range r.Optima {
				grouped = append(grouped, o.Starts...)
			}
			assert.ElementsMatch(t, []int{1, 3, 5}, grouped)

			for _, count := range []int{0, 3} {
				all, err := restarts.Run(t.Context(), spoiled(1), restarts.Options{Count: count})
				assert.ErrorContains(t, err, fmt.Sprintf("all %d starts failed", len(all.Starts)))
				assert.ErrorIs(t, err, all.Starts[0].Err)
				assert.Empty(t, all.Optima)
			}
		})
	}
}

func TestCancellingEndsAfterTheCallsUnderWay(t *testing.T) {
	for _, m := range optim.Methods() {
		t.Run(m.Name, func(t *testing.T) {
			// The bubble's clock is simulated, and it fails if a goroutine is left.
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 95*time.Second)
				defer cancel()
				var out atomic.Int32
				r, err := restarts.Run(ctx, slowed(func(i int, rng *rand.Rand) restarts.Job {
					job := ripples(i, rng)
					out.Add(1)
					job.Done = func() { out.Add(-1) }
					return job
				}), restarts.Options{Search: optim.Options{Method: m}, Count: 100_000, Workers: 3})
				deadline, _ := ctx.Deadline()
				assert.LessOrEqual(t, time.Since(deadline), 10*time.Second, "more than the slowest call")
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Zero(t, out.Load())
				assert.Less(t, len(r.Starts), 100)
				require.NotEmpty(t, r.Optima)
				assert.Equal(t, ripples(0, restarts.Rand(0, 0)).Problem.Func(r.Optima[0].X), r.Optima[0].F)
			})
		})
	}
}

func TestAlreadyCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := restarts.Run(ctx, ripples, restarts.Options{})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, r)
}

func TestProgressCountsEveryStart(t *testing.T) {
	for _, opts := range []restarts.Options{{}, {Count: 9}, {Count: 9, Shard: restarts.Shard{Index: 2, Count: 2}}} {
		last, total := 0, 0
		opts.Workers, opts.Progress = 4, func(done, planned int) {
			assert.Contains(t, []int{last, last + 1}, done)
			assert.GreaterOrEqual(t, planned, max(done, total))
			last, total = done, planned
		}
		r := run(t, ripples, opts)
		assert.Equal(t, len(r.Starts), last)
		assert.Equal(t, len(r.Starts), total)
	}
}

func TestCostIsEveryCall(t *testing.T) {
	var values atomic.Int64
	r := run(t, func(i int, rng *rand.Rand) restarts.Job {
		job := ripples(i, rng)
		value := job.Problem.Func
		job.Problem.Func = func(x []float64) float64 { values.Add(1); return value(x) }
		return job
	}, restarts.Options{})
	assert.EqualValues(t, values.Load(), r.Cost().Values)
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]restarts.Options{
		"-1 restarts":      {Count: -1},
		"1000001 restarts": {Count: restarts.MaxCount + 1},
		"-2 workers":       {Workers: -2},
		"no shard 0 of 2":  {Count: 4, Shard: restarts.Shard{Count: 2}},
		"no shard 3 of 2":  {Count: 4, Shard: restarts.Shard{Index: 3, Count: 2}},
		"given number":     {Shard: restarts.Shard{Index: 1, Count: 2}},
		"one for each":     {Count: 2, Shard: restarts.Shard{Index: 1, Count: 3}},
	} {
		_, err := restarts.Run(t.Context(), ripples, opts)
		assert.ErrorContains(t, err, want)
	}
}
