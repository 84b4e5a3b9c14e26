package optim

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// search makes every call of the problem: it counts them, keeps the best
// point, and calls Grad and Hess only right after Func at the same point, so
// that a problem can reuse its work.
type search struct {
	Options
	Result
	box
	ctx     context.Context
	problem optimize.Problem
	uses    optimize.Available

	first     iterate // the start
	last      iterate // the last point evaluated, with its gradient once that is known
	nonFinite int     // values that were not finite
	central   bool    // whether finite differences are central yet

	// The method's steps teach the model, which predicts the gain left at the lowest of them.
	model            secantModel
	previous, lowest iterate
	probed           float64 // the value after the last probe that gained

	leastUnit float64   // see widen
	zoom      float64   // shrinks the steps of a method without gradients
	resume    []float64 // where the next subproblem begins, if not at the best point
}

// iterate is a point with its value and gradient. Its slices are never changed.
type iterate struct {
	x    []float64
	f    float64
	grad []float64
}

// maxDerivative keeps the square of a norm from overflowing, at which gonum panics out of reach.
const maxDerivative = 1e150

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// guard is needed inside each callback, since gonum calls them on a goroutine
// of its own, where a panic would end the process.
func (s *search) guard(f func()) {
	defer func() {
		if r := recover(); r != nil {
			s.end(Failed, fmt.Errorf("panic: %v", r))
		}
	}()
	f()
}

// poll ends the search if the context or the problem's Status says so.
func (s *search) poll() {
	if err := s.ctx.Err(); err != nil {
		s.end(Cancelled, err)
	}
	if s.problem.Status == nil || s.Stop != "" {
		return
	}
	status, err := s.problem.Status()
	if err != nil {
		s.end(Failed, err)
	} else if status != optimize.NotTerminated {
		s.end(Abandoned, nil)
	}
}

// value is +Inf wherever the problem is not finite, and once the search has ended.
func (s *search) value(x []float64) float64 {
	if s.last.x != nil && slices.Equal(x, s.last.x) {
		return s.last.f
	}
	spent := s.Cost.Values
	f := s.evaluate(x)
	if s.Cost.Values > spent {
		s.last = iterate{x: x, f: f}
	}
	return f
}

// evaluate is value without its memory of the last point.
func (s *search) evaluate(x []float64) float64 {
	if s.Cost.Values >= s.MaxEvaluations {
		s.end(Limit, nil)
	}
	s.poll()
	if s.Stop != "" || slices.ContainsFunc(x, math.IsNaN) {
		return math.Inf(1)
	}
	s.Cost.Values++
	f := s.problem.Func(slices.Clone(x))
	s.poll()
	if !finite(f) {
		f = math.Inf(1)
		s.nonFinite++
	}
	if f < s.F {
		s.X, s.F, s.Trace = x, f, append(s.Trace, Step{s.Cost, slices.Clone(x), f})
	}
	return f
}

// gradient is zero where the value is not finite, and once the search has ended.
func (s *search) gradient(x []float64) []float64 {
	f := s.value(x)
	s.poll()
	if math.IsInf(f, 1) || s.Stop != "" {
		return make([]float64, len(x))
	}
	if s.last.grad != nil {
		return s.last.grad
	}
	grad := make([]float64, len(x))
	if s.problem.Grad == nil {
		s.differences(grad, x, f)
	} else {
		s.Cost.Gradients++
		s.problem.Grad(grad, slices.Clone(x))
		s.poll()
	}
	if !(floats.Norm(grad, 1) < maxDerivative) {
		s.end(Failed, fmt.Errorf("the gradient at %v is not finite, or is beyond %g", x, maxDerivative))
		clear(grad)
	}
	s.last.grad = grad
	return grad
}

// hessian returns the rows and columns of Hess for some coordinates, or the
// identity if they are not finite.
func (s *search) hessian(x []float64, coordinates []int) *mat.SymDense {
	all, h := mat.NewSymDense(len(x), nil), &mat.SymDense{}
	s.gradient(x)
	if s.Stop == "" {
		s.Cost.Hessians++
		s.problem.Hess(all, slices.Clone(x))
	}
	h.SubsetSym(all, coordinates)
	norm := floats.Norm(h.RawSymmetric().Data, 1)
	if !(0 < norm && norm < maxDerivative) {
		h.Zero()
		for i := range coordinates {
			h.SetSym(i, i, 1)
		}
	}
	return h
}

func (s *search) iterateAt(x []float64) iterate { return iterate{x, s.value(x), s.gradient(x)} }

// record notes a point that the method has stepped to.
func (s *search) record(at iterate) iterate {
	if s.previous.x != nil {
		s.model.update(s.previous, at)
	}
	if s.lowest.x == nil || at.f < s.lowest.f {
		s.lowest = at
	}
	s.previous = at
	return at
}
