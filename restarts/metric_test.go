package restarts_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// himmelblau has four minima, all of them 0. Its coordinates are multiplied by xUnit
// and yUnit, its value by fUnit, and its starts lie within reach of the origin.
func himmelblau(xUnit, yUnit, fUnit, reach float64) restarts.Source {
	terms := func(at []float64) (x, y, a, b float64) {
		x, y = at[0]/xUnit, at[1]/yUnit
		return x, y, x*x + y - 11, x + y*y - 7
	}
	p := optimize.Problem{
		Func: func(at []float64) float64 {
			_, _, a, b := terms(at)
			return fUnit * (a*a + b*b)
		},
		Grad: func(g, at []float64) {
			x, y, a, b := terms(at)
			g[0], g[1] = fUnit*(4*a*x+2*b)/xUnit, fUnit*(2*a+4*b*y)/yUnit
		},
	}
	return func(_ int, rng *rand.Rand) restarts.Job {
		return restarts.Job{Problem: p, Starts: [][]float64{{xUnit * reach * (2*rng.Float64() - 1), yUnit * reach * (2*rng.Float64() - 1)}}}
	}
}

func TestOptimaAreToldApartInAnyUnits(t *testing.T) {
	for _, units := range [][3]float64{{1, 1, 1}, {0.01, 0.01, 1}, {1e-4, 1e-4, 1e4}, {1e4, 1e4, 1e-4}, {1e3, 1e-3, 1}} {
		for _, reach := range []float64{5, 100} {
			r := run(t, himmelblau(units[0], units[1], units[2], reach), restarts.Options{Count: 40})
			assert.Len(t, r.Optima, 4, "units %v, reach %v", units, reach)
		}
	}
}

func TestAFlatMinimumIsOneOptimum(t *testing.T) {
	f := functions.ExtendedPowellSingular{}
	for _, search := range []optim.Options{{}, {Tolerance: 1e-4}} {
		r := run(t, func(_ int, rng *rand.Rand) restarts.Job {
			start := []float64{3 * rng.NormFloat64(), 3 * rng.NormFloat64(), 3 * rng.NormFloat64(), 3 * rng.NormFloat64()}
			return restarts.Job{Problem: optimize.Problem{Func: f.Func, Grad: f.Grad}, Starts: [][]float64{start}}
		}, restarts.Options{Count: 20, Search: search})
		assert.Len(t, r.Optima, 1)
	}
}

// Powers of two change no rounding, so they must change no decision.
func TestADefaultRunIsTheSameInAnyUnits(t *testing.T) {
	for seed := range uint64(5) {
		want := run(t, himmelblau(1, 1, 1, 5), restarts.Options{Seed: seed})
		got := run(t, himmelblau(0x1p-14, 0x1p-14, 0x1p-20, 5), restarts.Options{Seed: seed})
		assert.Equal(t, want.Cost(), got.Cost())
		require.Len(t, got.Optima, len(want.Optima))
		for i, o := range want.Optima {
			assert.Equal(t, o.Starts, got.Optima[i].Starts)
		}
	}
}

func TestSmallValuesDoNotPassForAgreement(t *testing.T) {
	starts := func(unit float64) (counts []int) {
		for seed := range uint64(6) {
			r := run(t, func(i int, rng *rand.Rand) restarts.Job {
				job := ripples(i, rng)
				value := job.Problem.Func
				job.Problem = optimize.Problem{Func: func(x []float64) float64 { return unit * value(x) }}
				return job
			}, restarts.Options{Seed: seed})
			counts = append(counts, len(r.Starts))
		}
		return counts
	}
	assert.Contains(t, starts(1), 16, "no run went on for want of agreement")
	assert.Equal(t, starts(1), starts(0x1p-20))
}
