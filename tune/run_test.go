package tune_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/tune"
)

func plain(f func([]float64) float64) tune.Func {
	return func(_ context.Context, x []float64) (float64, error) { return f(x), nil }
}

func minimize(t testing.TB, f func([]float64) float64, params []tune.Param, trials int, opts tune.Options) *tune.Result {
	best, err := tune.Minimize(t.Context(), plain(f), params, trials, opts)
	require.NoError(t, err)
	return best
}

func TestBranin(t *testing.T) {
	best := minimize(t, functions.BraninHoo{}.Func, []tune.Param{{Name: "a", Low: -5, High: 10}, {Name: "b", High: 15}}, 40, tune.Options{})
	assert.InDelta(t, 5/(4*math.Pi), best.Value, 1e-3)
	assert.False(t, best.Noisy)
}

// Of 25 random points, the best would be about 0.01 up the bowl.
func TestTheScaleOfTheValuesHardlyMatters(t *testing.T) {
	for name, scale := range map[string]func(float64) float64{
		"offset":     func(v float64) float64 { return 1e6 + v*1e-3 },
		"penalised":  func(v float64) float64 { return v + 1e30*math.Floor(min(v/0.2, 1)) },
		"tiny":       func(v float64) float64 { return v * 1e-200 },
		"long above": func(v float64) float64 { return math.Exp(60 * v) },
		"long below": func(v float64) float64 { return -math.Exp(-30 * v) },
	} {
		best := minimize(t, func(x []float64) float64 { return scale(bowl(x)) }, square, 25, tune.Options{})
		assert.Less(t, bowl(best.X), 5e-4, name)
	}
}

func TestMixedParameters(t *testing.T) {
	params := []tune.Param{
		{Name: "rate", Low: 1e-6, High: 1, Log: true}, {Name: "n", High: 50, Int: true}, {Name: "kind", Levels: []string{"a", "b", "c"}},
	}
	best := minimize(t, func(x []float64) float64 {
		return -math.Pow(math.Log10(x[0])+4, 2) - (x[1]-37)*(x[1]-37)/64 - []float64{1, 2, 0}[int(x[2])]
	}, params, 35, tune.Options{Maximize: true})
	assert.InEpsilon(t, 1e-4, best.X[0], 0.1)
	assert.Equal(t, []float64{37, 2}, best.X[1:])
}

// Each level has its own best c, and all share the best a, b and d.
func TestTheBestLevelIsFoundThoughItNeedsOtherNumbers(t *testing.T) {
	params := append(slices.Clone(square), tune.Param{Name: "c", High: 1}, tune.Param{Name: "d", High: 1}, tune.Param{Name: "kind", Levels: levels(4)})
	f := func(x []float64) float64 {
		kind := int(x[4])
		own := 5 * (x[2] - []float64{0.7, 0.35, 0.5, 0.2}[kind])
		return bowl(x) + math.Log1p(own*own) + 2*(x[3]-0.4)*(x[3]-0.4) + []float64{0.3, 0, 0.15, 0.5}[kind]
	}
	found := 0
	for seed := range uint64(3) {
		if minimize(t, f, params, 50, tune.Options{Seed: seed}).Value < 0.01 {
			found++
		}
	}
	assert.GreaterOrEqual(t, found, 2) // of 3
}

func TestAFailingRegionIsAvoided(t *testing.T) {
	s := newStudy(t, square, tune.Options{})
	// The values fall towards the region that fails, which is half of the space.
	require.NoError(t, s.Run(t.Context(), plain(func(x []float64) float64 {
		if x[0] < 0.5 {
			return math.NaN()
		}
		return bowl(x)
	}), 36))
	// The best point is on its edge, which takes failures to find, but few lie deep inside.
	deep := slices.DeleteFunc(s.Trials()[8:], func(t tune.Trial) bool { return t.X[0] > 0.35 })
	assert.LessOrEqual(t, len(deep), 3) // of 28, where chance would give 10
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, 0.04, best.Value, 0.005)
}

// Among so many inputs, the nearest trial says little of whether a point will fail.
func TestTheOneInputThatCausesFailuresIsFound(t *testing.T) {
	best := minimize(t, func(x []float64) float64 {
		if x[0] > 0.5 {
			return math.NaN()
		}
		return 2*(x[0]-0.8)*(x[0]-0.8) + math.Pow(floats.Distance(x[1:], slices.Repeat([]float64{0.3}, 7), 2), 2)
	}, workload{numbers: 8}.params(), 60, tune.Options{})
	assert.InDelta(t, 0.18, best.Value, 0.03)
}

func TestFewTrialsGoWhereNothingIsToBeGained(t *testing.T) {
	for name, f := range map[string]func([]float64) float64{"bowl": bowl, "constant": func([]float64) float64 { return 1 }} {
		s := newStudy(t, square, tune.Options{})
		require.NoError(t, s.Run(t.Context(), plain(func(x []float64) float64 {
			if x[0] > 0.5 {
				return math.NaN()
			}
			return f(x)
		}), 28))
		failed := slices.DeleteFunc(s.Trials()[8:], func(t tune.Trial) bool { return !math.IsNaN(t.Value) })
		assert.LessOrEqual(t, len(failed), 5, name) // of 20, where chance would give 10
	}
}

func TestRandomFailuresDoNotHideTheOptimum(t *testing.T) {
	for _, failure := range []float64{math.Inf(-1), 1e6} {
		rng := rand.New(rand.NewPCG(1, 1))
		best := minimize(t, func(x []float64) float64 {
			if rng.IntN(3) == 0 {
				return failure
			}
			return bowl(x)
		}, square, 30, tune.Options{})
		assert.InDelta(t, 0, best.Value, 5e-4, failure)
	}
}

func TestADeeperValleyIsFoundFromItsFoothills(t *testing.T) {
	well := func(x []float64, a, b, width float64) float64 {
		return math.Exp(-((x[0]-a)*(x[0]-a) + (x[1]-b)*(x[1]-b)) / (width * width))
	}
	f := func(x []float64) float64 { return -well(x, 0.25, 0.25, 0.3) - 1.1*well(x, 0.8, 0.8, 0.12) }
	// The shallow valley is well known, and one trial has touched the other.
	trials := slices.DeleteFunc(scatter(40, f), func(t tune.Trial) bool { return well(t.X, 0.8, 0.8, 0.12) > 0.01 })
	for _, x := range [][]float64{{0.25, 0.25}, {0.251, 0.25}, {0.25, 0.251}, {0.93, 0.87}} {
		trials = append(trials, tune.Trial{X: x, Value: f(x)})
	}
	s := told(t, trials, tune.Options{})
	require.NoError(t, s.Run(t.Context(), plain(f), 15))
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.Less(t, best.Value, -1.05)
}

func TestConstantValuesFillTheSpace(t *testing.T) {
	s := newStudy(t, square, tune.Options{})
	require.NoError(t, s.Run(t.Context(), plain(func([]float64) float64 { return 7 }), 30))
	cells := map[[2]int]bool{}
	for _, trial := range s.Trials() {
		cells[[2]int{int(4 * trial.X[0]), int(4 * trial.X[1])}] = true
	}
	assert.Len(t, cells, 16)
}

func TestJobsRunTogether(t *testing.T) {
	var started sync.WaitGroup
	var calls, running atomic.Int32
	started.Add(3)
	minimize(t, func(x []float64) float64 {
		assert.LessOrEqual(t, running.Add(1), int32(3))
		defer running.Add(-1)
		if calls.Add(1) <= 3 {
			started.Done()
			started.Wait()
		}
		return bowl(x)
	}, square, 14, tune.Options{Jobs: 3})
	assert.EqualValues(t, 14, calls.Load())

	// With more jobs than points, a job waits for a point to be free.
	best := minimize(t, func(x []float64) float64 { return -x[0] }, []tune.Param{{Name: "n", High: 1, Int: true}}, 7, tune.Options{Jobs: 5})
	assert.Equal(t, []float64{1}, best.X)
}

func TestAnErrorEndsTheRunButKeepsTheOtherTrials(t *testing.T) {
	broken, failed := errors.New("broken"), make(chan struct{})
	var calls atomic.Int32
	s := newStudy(t, square, tune.Options{Jobs: 2})
	err := s.Run(t.Context(), func(ctx context.Context, x []float64) (float64, error) {
		if calls.Add(1) > 1 {
			close(failed)
			return 0, broken
		}
		<-failed
		return 5, ctx.Err()
	}, 2)
	require.ErrorIs(t, err, broken)
	require.Len(t, s.Trials(), 1)
	assert.Equal(t, 5.0, s.Trials()[0].Value)
}

func TestCancellingReturnsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var values []float64
	best, err := tune.Minimize(ctx, func(_ context.Context, x []float64) (float64, error) {
		values = append(values, bowl(x))
		if len(values) == 12 {
			cancel()
		}
		return bowl(x), nil
	}, square, 1000, tune.Options{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, values, 12)
	assert.Equal(t, slices.Min(values), best.Value)
}

func TestAFunctionThatNeverReturnsEndsTheRun(t *testing.T) {
	for want, quit := range map[string]func(){"out of cheese": func() { panic("out of cheese") }, "without returning": runtime.Goexit} {
		var values []float64
		best, err := tune.Minimize(t.Context(), plain(func(x []float64) float64 {
			if len(values) == 5 {
				quit()
			}
			values = append(values, bowl(x))
			return bowl(x)
		}), square, 20, tune.Options{})
		require.ErrorContains(t, err, want)
		assert.Equal(t, slices.Min(values), best.Value)
	}
}

func TestRoughnessIsNotTakenForNoise(t *testing.T) {
	wide := []tune.Param{{Name: "a", Low: 1e-5, High: 1e5}, {Name: "b", High: 1}}
	assert.True(t, wide[0].WantsLog())
	rng := rand.New(rand.NewPCG(1, 2))
	ripples := func(x []float64) float64 { return math.Abs(x[0]/1e5-0.4) + 0.2*math.Sin(1e4*x[1]) }
	for name, f := range map[string]func([]float64) float64{
		"cusp":            func(x []float64) float64 { return math.Pow(math.Log10(x[0])+1, 2) },
		"ripples":         ripples,
		"all but exactly": func(x []float64) float64 { return ripples(x) + 1e-9*rng.Float64() },
	} {
		for seed := range uint64(3) {
			lowest := math.Inf(1)
			best := minimize(t, func(x []float64) float64 {
				value := f(x)
				lowest = min(lowest, value)
				return value
			}, wide, 25, tune.Options{Seed: seed})
			assert.InDelta(t, lowest, best.Value, 1e-8, name)
			assert.InDelta(t, lowest, best.Mean, 1e-8, name)
			assert.True(t, !best.Noisy || name == "all but exactly", name)
		}
	}
}

func TestARunShowsNoiseByOneRepeat(t *testing.T) {
	for noise, points := range map[float64]int{0: 30, 0.1: 29} {
		s, rng := newStudy(t, square, tune.Options{}), rand.New(rand.NewPCG(1, 2))
		var tried [][]float64
		require.NoError(t, s.Run(t.Context(), plain(func(x []float64) float64 {
			tried = append(tried, x)
			return bowl(x) + noise*rng.NormFloat64()
		}), 30))
		assert.Equal(t, points, distinct(tried))
		best, err := s.Best(t.Context())
		require.NoError(t, err)
		assert.Equal(t, noise > 0, best.Noisy)
	}
}

func TestABrokenFunctionStopsTheRunAndLeavesTheStudyUsable(t *testing.T) {
	for _, jobs := range []int{1, 3} {
		s := newStudy(t, square, tune.Options{Jobs: jobs})
		err := s.Run(t.Context(), plain(func([]float64) float64 { return math.NaN() }), 40)
		require.ErrorIs(t, err, tune.ErrAllFailed)
		assert.GreaterOrEqual(t, len(s.Trials()), s.DesignSize())
		assert.Less(t, len(s.Trials()), s.DesignSize()+jobs)

		require.NoError(t, s.Run(t.Context(), plain(bowl), 25))
		best, err := s.Best(t.Context())
		require.NoError(t, err)
		assert.Less(t, best.Value, 1e-3)
	}
}

func TestGuessesComeFirstAndTrialsAreNumbered(t *testing.T) {
	s := told(t, []tune.Trial{{X: []float64{0.5, 0.5}, Value: 1}}, tune.Options{})
	for _, x := range [][]float64{{0.5, 0.5}, {0.123456789012, 1}, {0.3, 0.6}} {
		require.NoError(t, s.Try(x))
	}
	require.ErrorContains(t, s.Try([]float64{2, 0}), "not one of its values")
	var numbers []int
	require.NoError(t, s.RunOutputs(t.Context(), func(_ context.Context, number int, x []float64) ([]float64, error) {
		numbers = append(numbers, number)
		return []float64{bowl(x)}, nil
	}, 3))
	assert.Equal(t, []int{2, 3, 4}, numbers)
	assert.Equal(t, []float64{0.123456789012, 1}, s.Trials()[1].X)
	assert.Equal(t, []float64{0.3, 0.6}, s.Trials()[2].X)
}

func TestNoTrialStartsAfterTheTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudy(t, square, tune.Options{TimeLimit: 150 * time.Minute, Jobs: 2})
		require.NoError(t, s.Run(t.Context(), plain(func(x []float64) float64 {
			time.Sleep(time.Hour)
			return bowl(x)
		}), 100))
		assert.Len(t, s.Trials(), 6)
	})
}
