package benchmarks_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// wells has minima near −2 and 2, of about −18.02 and −14.02.
func wells() optimize.Problem {
	return optimize.Problem{
		Func: func(x []float64) float64 { return x[0]*x[0]*(x[0]*x[0]-8) + x[0] },
		Grad: func(g, x []float64) { g[0] = 4*x[0]*(x[0]*x[0]-4) + 1 },
		Hess: func(h *mat.SymDense, x []float64) { h.SetSym(0, 0, 12*x[0]*x[0]-16) },
	}
}

// from gives start i the ith of the points.
func from(p optimize.Problem, points ...float64) benchmarks.Problem {
	return benchmarks.Problem{Name: "wells", Source: func(context.Context) restarts.Source {
		return func(i int, _ *rand.Rand) restarts.Job {
			return restarts.Job{Problem: p, Starts: [][]float64{{points[i%len(points)]}}}
		}
	}}
}

func methods(t testing.TB, names ...string) (all []optim.Method) {
	for _, name := range names {
		m, err := optim.MethodNamed(name)
		require.NoError(t, err)
		all = append(all, m)
	}
	return all
}

func compare(t testing.TB, opts benchmarks.Options, problems ...benchmarks.Problem) benchmarks.Result {
	t.Helper()
	r, err := benchmarks.Compare(t.Context(), problems, opts)
	require.NoError(t, err)
	return r
}

func TestEveryMethodGetsTheSameStartsAndBudget(t *testing.T) {
	p := benchmarks.Function("wells", wells(), []float64{0}, 30)
	outcomes := compare(t, benchmarks.Options{Starts: 8, Budget: 40}, p).Problems[0].Methods
	require.Len(t, outcomes, len(optim.Methods()))
	for _, o := range outcomes {
		require.Len(t, o.Starts, 8)
		for i, s := range o.Starts {
			assert.Equal(t, outcomes[0].Starts[i].Trace[0], s.Trace[0], o.Method)
			assert.LessOrEqual(t, s.Cost.Values, 40, o.Method)
		}
		assert.Zero(t, o.Stops[optim.Abandoned], o.Method)
	}
	assert.NotEqual(t, outcomes[0].Starts[0].Trace[0], outcomes[0].Starts[1].Trace[0])
}

func TestFiguresAgreeWithALogOfTheCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cost optim.Cost
		counted, hit := 0, false // calls up to each start's first hit
		count := func(n *int) {
			time.Sleep(time.Second)
			if *n++; !hit {
				counted++
			}
		}
		points := []float64{-2.3, 2.3, 2.1, -1.9, 1.9}
		p := from(optimize.Problem{
			Func: func(x []float64) float64 {
				hit = hit && !slices.Contains(points, x[0])
				count(&cost.Values)
				hit = hit || wells().Func(x) <= -18.02+0.03
				return wells().Func(x)
			},
			Grad: func(g, x []float64) { count(&cost.Gradients); wells().Grad(g, x) },
			Hess: func(h *mat.SymDense, x []float64) { count(&cost.Hessians); wells().Hess(h, x) },
		}, points...)
		p.Least = new(-18.02)
		o := compare(t, benchmarks.Options{Methods: methods(t, "newton"), Starts: 10, Tolerance: 0.03}, p).Problems[0].Methods[0]
		assert.Equal(t, cost, o.Cost)
		assert.Equal(t, time.Duration(cost.Values+cost.Gradients+cost.Hessians)*time.Second, o.Time)
		assert.InDelta(t, -18.0155, o.Best, 1e-3)
		assert.Equal(t, 4, o.Hits)
		assert.Equal(t, float64(counted)/4, o.CallsToHit.Value)
	})
}

func TestHitsAreJudgedByTheKnownMinimum(t *testing.T) {
	p, opts := from(wells(), 2.2), benchmarks.Options{Methods: methods(t, "newton"), Starts: 3}
	assert.Equal(t, 3, compare(t, opts, p).Overall()[0].Hits)
	p.Least = new(-18.0155)
	s := compare(t, opts, p).Overall()[0]
	assert.Zero(t, s.HitRate.Value)
	assert.Equal(t, math.Inf(1), s.CallsToHit.Value)
}

func TestAMethodThatCannotRunIsNoLoser(t *testing.T) {
	first, zeroth := wells(), wells()
	first.Hess, zeroth.Hess, zeroth.Grad = nil, nil, nil
	r := compare(t, benchmarks.Options{Methods: methods(t, "newton", "lbfgs", "nelder-mead"), Starts: 2},
		from(wells(), -2.2), from(first, -2.2), from(zeroth, -2.2))
	assert.ErrorContains(t, r.Problems[1].Methods[0].Skipped, "Hessian")
	assert.Zero(t, r.Problems[2].Methods[1].Cost.Gradients, "finite differences count as values")
	for i, s := range r.Overall() {
		problems := []int{1, 3, 3}[i]
		assert.Equal(t, problems, s.Problems, s.Method)
		assert.Equal(t, 1.0, s.HitRate.Value, s.Method)
		assert.Len(t, r.Profile(s.Method), 2*problems)
	}
}

func TestAMethodThatFailsIsALoser(t *testing.T) {
	p := wells()
	p.Grad = func(_, _ []float64) { panic("boom") }
	// The value at the start would be a hit, had the search not failed.
	problems := []benchmarks.Problem{from(p, -2.0305)}
	s := compare(t, benchmarks.Options{Methods: methods(t, "lbfgs", "nelder-mead"), Starts: 2}, problems...).Overall()[0]
	assert.Equal(t, map[optim.Stop]int{optim.Failed: 2}, s.Stops)
	assert.Zero(t, s.Hits)

	_, err := benchmarks.Compare(t.Context(), problems, benchmarks.Options{Methods: methods(t, "lbfgs")})
	assert.ErrorContains(t, err, "wells: every start of every method failed: panic: boom")
}

func TestOnlyTheSeedDecidesTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // where every time is zero
		p := benchmarks.Function("wells", wells(), []float64{0}, 3)
		p.Workers = 7
		result := func(seed uint64, workers int) []benchmarks.Standings {
			return compare(t, benchmarks.Options{Starts: 5, Budget: 50, Seed: seed, Workers: workers}, p).Problems
		}
		assert.Equal(t, result(1, 1), result(1, 7))
		assert.NotEqual(t, result(1, 1), result(2, 1))
	})
}

func TestCancellingKeepsTheMethodsThatFinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := benchmarks.Compare(ctx, []benchmarks.Problem{from(wells(), -1), from(wells(), 1)}, benchmarks.Options{
		Methods: methods(t, "bfgs", "lbfgs", "cg"), Starts: 4,
		Progress: func(done, planned int) {
			if assert.Equal(t, 24, planned); done == 18 {
				cancel()
			}
		},
	})
	assert.ErrorIs(t, err, context.Canceled)
	require.Len(t, r.Problems, 2)
	assert.Len(t, r.Problems[1].Methods, 1)
	assert.Equal(t, 8, r.Overall()[0].Searches)
	assert.Equal(t, 4, r.Overall()[1].Searches)
}

func TestBadArguments(t *testing.T) {
	for want, opts := range map[string]benchmarks.Options{
		"tolerance":       {Tolerance: math.NaN()},
		"budget":          {Budget: -1},
		"-1 starts":       {Starts: -1},
		"name of its own": {Methods: methods(t, "cg", "cg")},
		"a New":           {Methods: []optim.Method{{Name: "mine"}}},
		"shard":           {Shard: restarts.Shard{Index: 3, Count: 2}},
	} {
		_, err := benchmarks.Compare(t.Context(), []benchmarks.Problem{from(wells(), 1)}, opts)
		assert.ErrorContains(t, err, want)
	}
	for _, problems := range [][]benchmarks.Problem{nil, {{Name: "empty"}}} {
		_, err := benchmarks.Compare(t.Context(), problems, benchmarks.Options{})
		assert.ErrorContains(t, err, "Source")
	}
}
