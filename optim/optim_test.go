package optim_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/optim"
)

func TestFindsTheMinimum(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		var s spy
		r := optim.Minimize(t.Context(), s.on(valley()), optim.Options{Method: m, Tolerance: 1e-10, MaxEvaluations: 1e4}, []float64{-1, 2})
		s.confirm(t, r)
		assert.Equal(t, optim.Converged, r.Stop)
		assert.InDeltaSlice(t, []float64{1, 1}, r.X, 1e-3)
	})
}

func TestPreconditioningUndoesBadScaling(t *testing.T) {
	p := quadratic(mat.NewSymDense(3, []float64{1e6, 10, 0, 10, 1, 0, 0, 0, 1e-1}), 1, 2, 0.5)
	r := optim.Minimize(t.Context(), p, optim.Options{WellScaled: true}, []float64{0, 0, 0})
	assert.InDeltaSlice(t, []float64{1, 2, 0.5}, r.X, 1e-6)
	assert.LessOrEqual(t, r.Cost.Values, 3)
}

func TestDefaultMethodOnGonumsFunctions(t *testing.T) {
	for name, c := range map[string]struct {
		optimize.Problem
		start []float64
	}{
		"Beale":      {optimize.Problem{Func: functions.Beale{}.Func, Grad: functions.Beale{}.Grad, Hess: functions.Beale{}.Hess}, []float64{1, 1}},
		"Wood":       {optimize.Problem{Func: functions.Wood{}.Func, Grad: functions.Wood{}.Grad, Hess: functions.Wood{}.Hess}, []float64{3, 1, 3, 1}},
		"Rosenbrock": {optimize.Problem{Func: functions.ExtendedRosenbrock{}.Func, Grad: functions.ExtendedRosenbrock{}.Grad}, []float64{-1.2, 1}},
	} {
		r := optim.Minimize(t.Context(), c.Problem, optim.Options{}, c.start)
		assert.Equal(t, optim.Converged, r.Stop, name)
		assert.Less(t, r.F, 1e-3, name)
	}
}

func TestBeginsAtTheLowestCandidate(t *testing.T) {
	wells := optimize.Problem{
		Func: func(x []float64) float64 { return arith.Square(x[0]*x[0] - 25) },
		Grad: func(g, x []float64) { g[0] = 4 * x[0] * (x[0]*x[0] - 25) },
	}
	r := optim.Minimize(t.Context(), wells, optim.Options{}, []float64{7}, []float64{-5.5}, []float64{6})
	assert.InDelta(t, -5, r.X[0], 1e-2)
}

func TestAWallAcrossTheWayDownIsBlocked(t *testing.T) {
	eachGradientMethod(t, func(t *testing.T, m optim.Method) {
		p := walled(quadratic(mat.NewSymDense(1, []float64{2}), 0), inf, func(x []float64) bool { return x[0] < 1.2345 })
		r := optim.Minimize(t.Context(), p, optim.Options{Method: m, MaxEvaluations: 5000}, []float64{4})
		assert.Equal(t, optim.Blocked, r.Stop)
		assert.InDelta(t, 1.2345, r.X[0], 0.01)
	})
}

func TestAWrongGradientIsStalled(t *testing.T) {
	eachGradientMethod(t, func(t *testing.T, m optim.Method) {
		p := bowl()
		p.Grad = func(g, x []float64) { bowl().Grad(g, x); floats.Scale(-1, g) }
		want := optim.Stalled
		if m.Name == "adam" { // it never looks at the values
			want = optim.Limit
		}
		for _, wellScaled := range []bool{false, true} {
			assert.Equal(t, want, optim.Minimize(t.Context(), p, optim.Options{Method: m, WellScaled: wellScaled}, []float64{3, 3}).Stop)
		}
	})
}

func TestAnEndlessSlopeNeverConverges(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		r := optim.Minimize(t.Context(), optimize.Problem{
			Func: func(x []float64) float64 { return x[0] + x[1] },
			Grad: func(g, _ []float64) { g[0], g[1] = 1, 1 },
			Hess: func(h *mat.SymDense, _ []float64) { h.Zero() },
		}, optim.Options{Method: m}, []float64{0, 0})
		assert.NotEqual(t, optim.Converged, r.Stop, "at %v", r.X)
		assert.LessOrEqual(t, r.Cost.Values, 600)
	})
}

func TestCreepingAlongAValleyIsNotConvergence(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		f := functions.Wood{}
		p := optimize.Problem{Func: f.Func, Grad: f.Grad, Hess: f.Hess}
		r := optim.Minimize(t.Context(), p, optim.Options{Method: m, MaxEvaluations: 5000}, []float64{2, 3, 0.5, 0})
		assert.True(t, r.Stop != optim.Converged || r.F < 0.1, "converged at %v, where the value is %v", r.X, r.F)
	})
}

func TestAbandon(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		var s spy
		calls := 0
		r := optim.Minimize(t.Context(), s.on(valley()), optim.Options{Method: m, Abandon: func(x []float64, f float64) bool {
			assert.Equal(t, valley().Func(x), f)
			calls = len(s.calls)
			return f < 1
		}}, []float64{-1, 2})
		s.confirm(t, r)
		assert.Equal(t, optim.Abandoned, r.Stop)
		assert.Less(t, r.F, 1.0)
		assert.Len(t, s.calls, calls)
	})
}

func TestTheProblemsStatusEndsTheSearch(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		for want, cause := range map[optim.Stop]error{optim.Abandoned: nil, optim.Failed: errors.New("disk full")} {
			var s spy
			p := s.on(valley())
			p.Status = func() (optimize.Status, error) {
				if len(s.calls) < 7 {
					return optimize.NotTerminated, nil
				}
				return optimize.RuntimeLimit, cause
			}
			r := optim.Minimize(t.Context(), p, optim.Options{Method: m}, []float64{-1, 2})
			assert.Equal(t, want, r.Stop)
			assert.Equal(t, cause, r.Err)
			assert.Len(t, s.calls, 7)
		}
	})
}

func TestBadArguments(t *testing.T) {
	newton, err := optim.MethodNamed("newton")
	require.NoError(t, err)
	start, nan := [][]float64{{0, 0}}, math.NaN()
	for _, c := range []struct {
		want   string
		p      optimize.Problem
		opts   optim.Options
		starts [][]float64
	}{
		{"needs a start", bowl(), optim.Options{}, nil},
		{"Func", optimize.Problem{}, optim.Options{}, start},
		{"2 numbers", bowl(), optim.Options{}, [][]float64{{0, 0}, {0}}},
		{"2 numbers", bowl(), optim.Options{}, [][]float64{{0, nan}}},
		{"2 numbers", bowl(), optim.Options{Lower: []float64{0}}, start},
		{"2 numbers", bowl(), optim.Options{Upper: []float64{0, nan}}, start},
		{"coordinate 1", bowl(), optim.Options{Lower: []float64{0, 2}, Upper: []float64{1, 1}}, start},
		{"tolerance", bowl(), optim.Options{Tolerance: -1}, start},
		{"tolerance", bowl(), optim.Options{Tolerance: nan}, start},
		{"limit", bowl(), optim.Options{MaxEvaluations: -1}, start},
		{"newton", optimize.Problem{Func: bowl().Func, Grad: bowl().Grad}, optim.Options{Method: newton}, start},
	} {
		r := optim.Minimize(t.Context(), c.p, c.opts, c.starts...)
		assert.Equal(t, optim.Failed, r.Stop, c.want)
		assert.ErrorContains(t, r.Err, c.want)
		assert.Zero(t, r.Cost, c.want)
	}
}

func TestMethodNamed(t *testing.T) {
	for typed, want := range map[string]string{"L-BFGS": "lbfgs", "CMA-ES": "cmaes", "Nelder_Mead": "nelder-mead", "gd": "gradient-descent", "bfgs": "bfgs"} {
		m, err := optim.MethodNamed(typed)
		require.NoError(t, err)
		assert.Equal(t, want, m.Name)
	}
	_, err := optim.MethodNamed("sgd")
	assert.ErrorContains(t, err, `"sgd": the methods are bfgs, `)
}

func TestACopiedMethodRunsItsNewConstructor(t *testing.T) {
	simplex := func(*rand.Rand) optimize.Method { return &optimize.NelderMead{} }
	want := optim.Minimize(t.Context(), valley(), optim.Options{Method: optim.Method{New: simplex}}, []float64{-1, 2})
	require.Zero(t, want.Cost.Gradients)
	eachMethod(t, func(t *testing.T, m optim.Method) {
		m.New = simplex
		assert.Equal(t, want, optim.Minimize(t.Context(), valley(), optim.Options{Method: m}, []float64{-1, 2}))
	})
}

func TestANameAloneRunsThatMethod(t *testing.T) {
	run := func(m optim.Method) optim.Result {
		return optim.Minimize(t.Context(), valley(), optim.Options{Method: m}, []float64{-1, 2})
	}
	for _, m := range optim.Methods() {
		assert.Equal(t, run(m), run(optim.Method{Name: m.Name}), m.Name)
	}
	unknown := run(optim.Method{Name: "mine"})
	assert.Equal(t, optim.Failed, unknown.Stop)
	assert.ErrorContains(t, unknown.Err, `unknown method "mine"`)
}

func TestATraceIsAPath(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		r := optim.Minimize(t.Context(), valley(), optim.Options{Method: m}, []float64{-1, 2})
		assert.Equal(t, []float64{-1, 2}, r.Trace[0].X)
		assert.Equal(t, r.X, r.Trace[len(r.Trace)-1].X)
		clear(r.X)
		for _, step := range r.Trace {
			assert.Equal(t, step.F, valley().Func(step.X))
		}
	})
}
