package optim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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

func rosenbrock() optimize.Problem {
	return optimize.Problem{Func: functions.ExtendedRosenbrock{}.Func, Grad: functions.ExtendedRosenbrock{}.Grad}
}

// scaled is p with each coordinate multiplied by its unit, and the value by fUnit.
func scaled(p optimize.Problem, fUnit float64, units ...float64) optimize.Problem {
	own := func(x []float64) []float64 { return floats.DivTo(make([]float64, len(x)), x, units) }
	q := optimize.Problem{Func: func(x []float64) float64 { return fUnit * p.Func(own(x)) }}
	if p.Grad != nil {
		q.Grad = func(grad, x []float64) {
			p.Grad(grad, own(x))
			floats.Div(grad, units)
			floats.Scale(fUnit, grad)
		}
	}
	if p.Hess != nil {
		q.Hess = func(h *mat.SymDense, x []float64) {
			p.Hess(h, own(x))
			for i := range x {
				for j := i; j < len(x); j++ {
					h.SetSym(i, j, fUnit*h.At(i, j)/units[i]/units[j])
				}
			}
		}
	}
	return q
}

func eachScale(test func(x, f float64)) {
	for _, x := range []float64{1e-4, 1, 1e4} {
		for _, f := range []float64{1e-4, 1, 1e4} {
			test(x, f)
		}
	}
}

func TestEveryMethodFindsTheMinimumInAnyUnits(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		eachScale(func(x, f float64) {
			r := optim.Minimize(t.Context(), scaled(valley(), f, x, x), optim.Options{Method: m, MaxEvaluations: 5000}, []float64{-x, 2 * x})
			assert.Equal(t, optim.Converged, r.Stop, "x by %g, f by %g", x, f)
			assert.Less(t, r.F/f, 1e-6, "x by %g, f by %g", x, f)
		})
	})
}

// Powers of two change no rounding, so they must change no step.
func TestTheDefaultMethodTakesTheSameStepsInAnyUnits(t *testing.T) {
	for _, p := range []optimize.Problem{rosenbrock(), valley()} {
		want := optim.Minimize(t.Context(), p, optim.Options{}, []float64{-1.2, 1})
		const x, f = 0x1p20, 0x1p-30
		got := optim.Minimize(t.Context(), scaled(p, f, x, x), optim.Options{}, []float64{-1.2 * x, x})
		assert.Equal(t, want.Cost, got.Cost)
		assert.InDelta(t, want.X[0], got.X[0]/x, 1e-9)
	}
}

func TestCoordinatesOfVeryDifferentSizes(t *testing.T) {
	for _, grad := range []func(grad, x []float64){rosenbrock().Grad, nil} {
		for _, units := range [][]float64{{1e4, 1e-4}, {1e-6, 1}, {1, 1e-9}, {1e12, 1}} {
			p := scaled(optimize.Problem{Func: rosenbrock().Func, Grad: grad}, 1, units...)
			r := optim.Minimize(t.Context(), p, optim.Options{}, []float64{-1.2 * units[0], units[1]})
			assert.Equal(t, optim.Converged, r.Stop, units)
			assert.Less(t, r.F, 1e-6, units)
		}
	}
}

func TestNeitherAConstantNorTheStartFoolsTheDefaultTolerance(t *testing.T) {
	for _, constant := range []float64{0, 1, -1e3, 1e8} {
		for _, start := range [][]float64{{-1.2, 1}, {0, 0}, {1e-20, 0}, {-120, 100}, {1, 1}, {1 + 1e-9, 1}} {
			p := rosenbrock()
			p.Func = func(x []float64) float64 { return constant + rosenbrock().Func(x) }
			var opts optim.Options
			if constant == 1e8 && start[0] == -120 {
				opts.Tolerance = 1e-6 // with both at once, nothing tells what is small
			}
			r := optim.Minimize(t.Context(), p, opts, start)
			assert.Equal(t, optim.Converged, r.Stop, "%g from %v", constant, start)
			assert.Less(t, rosenbrock().Func(r.X), 1e-4, "%g from %v", constant, start)
		}
	}
}

func TestEveryMethodLeavesAStartCloseToZero(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		for _, size := range []float64{1e-30, 1e-12, 1e-4} {
			r := optim.Minimize(t.Context(), bowl(), optim.Options{Method: m, MaxEvaluations: 5000}, []float64{size, -size})
			assert.Equal(t, optim.Converged, r.Stop, size)
			assert.Less(t, r.F, 1e-4, size)
		}
	})
}

func TestNoFirstStepLandsOnAMaximumAtZero(t *testing.T) {
	wells := optimize.Problem{
		Func: func(x []float64) float64 { return arith.Square(x[0]*x[0] - 4) },
		Grad: func(g, x []float64) { g[0] = 4 * x[0] * (x[0]*x[0] - 4) },
	}
	assert.Less(t, optim.Minimize(t.Context(), wells, optim.Options{}, []float64{3}).F, 1e-6)
}

func TestAnExactSolutionIsConvergedAtAnyTolerance(t *testing.T) {
	eachGradientMethod(t, func(t *testing.T, m optim.Method) {
		eachScale(func(x, f float64) {
			for _, constant := range []float64{0, 3} {
				p := bowl()
				p.Func = func(x []float64) float64 { return constant + bowl().Func(x) }
				r := optim.Minimize(t.Context(), scaled(p, f, x, x), optim.Options{Method: m, Tolerance: 1e-20, MaxEvaluations: 5000}, []float64{3 * x, 3 * x})
				assert.Equal(t, optim.Converged, r.Stop, "x by %g, f by %g, plus %g", x, f, constant)
				assert.InDelta(t, 1, r.X[0]/x, 1e-6)
			}
		})
	})
}

// momentum is the heavy-ball method, as a user would write it. It overshoots.
type momentum struct{ rate float64 }

func (momentum) Uses(optimize.Available) (optimize.Available, error) {
	return optimize.Available{Grad: true}, nil
}

func (momentum) Init(int, int) int { return 1 }

func (m momentum) Run(operations chan<- optimize.Task, results <-chan optimize.Task, tasks []optimize.Task) {
	defer close(operations)
	task, velocity := tasks[0], make([]float64, len(tasks[0].X))
	do := func(op optimize.Operation) bool {
		task.Op = op
		operations <- task
		return (<-results).Op != optimize.PostIteration
	}
	for do(optimize.FuncEvaluation|optimize.GradEvaluation) && do(optimize.MajorIteration) {
		floats.Scale(0.95, velocity)
		floats.AddScaled(velocity, -m.rate, task.Gradient)
		floats.Add(task.X, velocity)
	}
	for range results {
	}
}

func named(t *testing.T, name string) optim.Method {
	m, err := optim.MethodNamed(name)
	require.NoError(t, err)
	return m
}

func TestAMethodThatOvershootsRunsToTheMinimum(t *testing.T) {
	heavy := optim.Method{Name: "momentum", New: func(*rand.Rand) optimize.Method { return momentum{1e-3} }}
	for _, m := range []optim.Method{heavy, named(t, "adam")} {
		for _, opts := range []optim.Options{{}, {Tolerance: 1e-4}, {WellScaled: true}, {Lower: []float64{-2, -2}, Upper: []float64{2, 1.02}}} {
			opts.Method, opts.MaxEvaluations = m, 20_000
			r := optim.Minimize(t.Context(), rosenbrock(), opts, []float64{-1.2, 1})
			assert.Equal(t, optim.Converged, r.Stop, "%s %v", m.Name, opts)
			assert.Less(t, r.F, 1e-3, "%s %v", m.Name, opts)
		}
	}
}

func TestAdamTakesKingmaAndBasSteps(t *testing.T) {
	var s spy
	p := quadratic(mat.NewSymDense(1, []float64{2}), 0)
	optim.Minimize(t.Context(), s.on(p), optim.Options{Method: named(t, "adam"), WellScaled: true, MaxEvaluations: 3}, []float64{1})
	// The gradients are 2 and 1.8.
	mean, square := (0.9*0.1*2+0.1*1.8)/(1-0.9*0.9), (0.999*0.001*4+0.001*3.24)/(1-0.999*0.999)
	assert.InDelta(t, 0.9, s.calls[2].x[0], 1e-12)
	assert.InDelta(t, 0.9-0.1*mean/math.Sqrt(square), s.calls[4].x[0], 1e-12)
}

func TestNoMethodConvergesOnASlope(t *testing.T) {
	eachGradientMethod(t, func(t *testing.T, m optim.Method) {
		if m.Name == "newton" {
			t.Skip("the function has no Hessian")
		}
		for seed := range uint64(6) {
			rng := rand.New(rand.NewPCG(seed, 3))
			start := []float64{4*rng.Float64() - 2, 4*rng.Float64() - 2}
			for _, opts := range []optim.Options{{Method: m}, {Method: m, Tolerance: 1e-4}, {Method: m, WellScaled: true}} {
				r := optim.Minimize(t.Context(), rosenbrock(), opts, start)
				assert.True(t, r.Stop != optim.Converged || r.F < 0.01, "from %v, converged at %v with %v", start, r.F, opts)
			}
		}
	})
}

func TestBudgetOnly(t *testing.T) {
	eachMethod(t, func(t *testing.T, m optim.Method) {
		opts := optim.Options{Method: m, Tolerance: 0.1, WellScaled: true, MaxEvaluations: 300}
		early := optim.Minimize(t.Context(), valley(), opts, []float64{-1, 2})
		opts.BudgetOnly = true
		var s spy
		r := optim.Minimize(t.Context(), s.on(valley()), opts, []float64{-1, 2})
		s.confirm(t, r)
		assert.Greater(t, r.Cost.Values, early.Cost.Values)
		assert.True(t, r.Cost.Values == 300 || r.F < 1e-20, "%s at %v after %d values", r.Stop, r.F, r.Cost.Values)
	})
}

func TestAProblemWithoutAGradient(t *testing.T) {
	eachGradientMethod(t, func(t *testing.T, m optim.Method) {
		eachScale(func(x, f float64) {
			for name, c := range map[string]struct{ lower, upper, want []float64 }{
				"free":       {[]float64{-inf, -inf}, []float64{inf, inf}, []float64{1, -2}},
				"on a bound": {[]float64{2 * x, -9 * x}, []float64{5 * x, 5 * x}, []float64{2, -2.5}},
				"pinned":     {[]float64{3 * x, -9 * x}, []float64{3 * x, 3 * x}, []float64{3, -3}},
			} {
				p := scaled(bowl(), f, x, x)
				var s spy
				watched := s.on(p)
				watched.Grad = nil
				r := optim.Minimize(t.Context(), watched, optim.Options{Method: m, Lower: c.lower, Upper: c.upper}, []float64{3 * x, 3 * x})
				s.confirm(t, r)
				s.confirmInside(t, c.lower, c.upper)
				where := fmt.Sprintf("%s, x by %g, f by %g", name, x, f)
				assert.Equal(t, optim.Converged, r.Stop, where)
				assert.InDelta(t, bowl().Func(c.want), r.F/f, 1e-5, where)
			}
		})
	})
}

func TestDifferencesKeepOffAWallAndOutOfRounding(t *testing.T) {
	p := walled(optimize.Problem{Func: bowl().Func}, math.NaN(), func(x []float64) bool { return x[0] > 3 })
	for _, start := range [][]float64{{3, 3}, {1e-14, 1}, {0, 0}} {
		r := optim.Minimize(t.Context(), p, optim.Options{}, start)
		assert.Equal(t, optim.Converged, r.Stop, start)
		assert.InDeltaSlice(t, []float64{1, -2}, r.X, 1e-4, start)
	}
}

// The least point is planted, with four in five of its coordinates on a bound.
func TestManyActiveBoundsCostFewValues(t *testing.T) {
	const dim = 100
	rng := rand.New(rand.NewPCG(1, 2))
	root, a := mat.NewDense(dim, 2*dim, nil), &mat.SymDense{}
	root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, root)
	a.SymOuterK(1, root)
	least, slope := mat.NewVecDense(dim, nil), mat.NewVecDense(dim, nil)
	for i := range dim {
		least.SetVec(i, 2*rng.Float64()-1)
		if i%5 > 0 {
			least.SetVec(i, math.Copysign(1, least.AtVec(i)))
			slope.SetVec(i, -100*rng.Float64()*least.AtVec(i))
		}
	}
	var centre mat.VecDense
	require.NoError(t, centre.SolveVec(a, slope))
	centre.SubVec(least, &centre)
	p := quadratic(a, centre.RawVector().Data...)
	opts := optim.Options{Lower: slices.Repeat([]float64{-1}, dim), Upper: slices.Repeat([]float64{1}, dim)}
	for _, p.Hess = range []func(*mat.SymDense, []float64){p.Hess, nil} {
		r := optim.Minimize(t.Context(), p, opts, make([]float64, dim))
		assert.Equal(t, optim.Converged, r.Stop)
		assert.InDeltaSlice(t, least.RawVector().Data, r.X, 1e-3)
		assert.LessOrEqual(t, r.Cost.Values, 23)
	}
}

func TestAHessianDoesNoHarmInANarrowValleyAmongBounds(t *testing.T) {
	const dim = 9
	f := functions.Watson{}
	opts := optim.Options{Lower: slices.Repeat([]float64{-0.5}, dim), Upper: slices.Repeat([]float64{0.5}, dim)}
	start := slices.Repeat([]float64{-0.2}, dim)
	without := optim.Minimize(t.Context(), optimize.Problem{Func: f.Func, Grad: f.Grad}, opts, start)
	with := optim.Minimize(t.Context(), optimize.Problem{Func: f.Func, Grad: f.Grad, Hess: f.Hess}, opts, start)
	assert.Equal(t, optim.Converged, with.Stop)
	assert.Less(t, with.F, without.F+1e-6)
}
