package optim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/optim"
)

var inf = math.Inf(1)

// methods adds the default method as it runs on a problem without a Hessian.
func methods() []optim.Method {
	secant := optim.Methods()[0]
	secant.Name, secant.Precondition = "bfgs without Hess", false
	return append(optim.Methods(), secant)
}

func eachMethod(t *testing.T, test func(t *testing.T, m optim.Method)) {
	t.Helper()
	for _, m := range methods() {
		t.Run(m.Name, func(t *testing.T) { test(t, m) })
	}
}

func eachGradientMethod(t *testing.T, test func(t *testing.T, m optim.Method)) {
	t.Helper()
	for _, m := range methods() {
		if _, err := m.New(nil).Uses(optimize.Available{}); err != nil {
			t.Run(m.Name, func(t *testing.T) { test(t, m) })
		}
	}
}

// quadratic is ½(x − centre)ᵀA(x − centre).
func quadratic(a *mat.SymDense, centre ...float64) optimize.Problem {
	offset := func(x []float64) *mat.VecDense {
		d := mat.NewVecDense(len(x), slices.Clone(x))
		d.SubVec(d, mat.NewVecDense(len(x), centre))
		return d
	}
	return optimize.Problem{
		Func: func(x []float64) float64 { return mat.Inner(offset(x), a, offset(x)) / 2 },
		Grad: func(grad, x []float64) { mat.NewVecDense(len(x), grad).MulVec(a, offset(x)) },
		Hess: func(h *mat.SymDense, _ []float64) { h.CopySym(a) },
	}
}

// bowl has coupled coordinates, and its minimum, 0, at (1, −2).
func bowl() optimize.Problem { return quadratic(mat.NewSymDense(2, []float64{4, 1, 1, 2}), 1, -2) }

// valley takes every method several steps. Its minimum is 0, at (1, 1).
func valley() optimize.Problem {
	return optimize.Problem{
		Func: func(x []float64) float64 { return arith.Square(1-x[0]) + 2*arith.Square(x[1]-x[0]*x[0]) },
		Grad: func(g, x []float64) {
			g[0], g[1] = -2*(1-x[0])-8*x[0]*(x[1]-x[0]*x[0]), 4*(x[1]-x[0]*x[0])
		},
		Hess: func(h *mat.SymDense, x []float64) {
			h.CopySym(mat.NewSymDense(2, []float64{2 - 8*x[1] + 24*x[0]*x[0], -8 * x[0], -8 * x[0], 4}))
		},
	}
}

// walled is p, but has the given value wherever beyond is true.
func walled(p optimize.Problem, value float64, beyond func(x []float64) bool) optimize.Problem {
	inner := p.Func
	p.Func = func(x []float64) float64 {
		if beyond(x) {
			return value
		}
		return inner(x)
	}
	return p
}

// call is one call of Func ('f'), Grad ('g') or Hess ('h').
type call struct {
	kind byte
	x    []float64
	f    float64
}

// spy is an account of a search that owes nothing to the search's own.
type spy struct {
	calls []call
	after func(c call) // if set, runs inside each call
}

func (s *spy) note(kind byte, x []float64, f float64) {
	s.calls = append(s.calls, call{kind, slices.Clone(x), f})
	if s.after != nil {
		s.after(s.calls[len(s.calls)-1])
	}
}

func (s *spy) on(p optimize.Problem) optimize.Problem {
	watched := p
	watched.Func = func(x []float64) float64 {
		f := p.Func(x)
		s.note('f', x, f)
		return f
	}
	watched.Grad = func(grad, x []float64) { p.Grad(grad, x); s.note('g', x, 0) }
	watched.Hess = func(h *mat.SymDense, x []float64) { p.Hess(h, x); s.note('h', x, 0) }
	return watched
}

// confirm checks that r has the best point evaluated, its cost, and every improvement.
func (s *spy) confirm(t require.TestingT, r optim.Result) {
	want := optim.Result{F: inf}
	for _, c := range s.calls {
		switch c.kind {
		case 'g':
			want.Cost.Gradients++
		case 'h':
			want.Cost.Hessians++
		default:
			if want.Cost.Values++; c.f < want.F && c.f > -inf {
				want.X, want.F, want.Trace = c.x, c.f, append(want.Trace, optim.Step{Cost: want.Cost, X: c.x, F: c.f})
			}
		}
	}
	assert.Equal(t, want.X, r.X)
	assert.Equal(t, want.F, r.F)
	assert.Equal(t, want.Cost, r.Cost)
	assert.Equal(t, want.Trace, r.Trace)
}
