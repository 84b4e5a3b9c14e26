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
	ctx     context.Context
	problem optimize.Problem
	uses    optimize.Available

	last struct {
		x, grad []float64
		f       float64
	}
	reach float64 // the size of a leg's unit step; it shrinks for a method without gradients
	walls int     // values that were not finite
}

// end records the first reason to stop.
func (s *search) end(why Stop, err error) {
	if s.Stop == "" {
		s.Stop, s.Err = why, err
	}
}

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

// running reports whether the search may go on.
func (s *search) running() bool {
	if err := s.ctx.Err(); err != nil {
		s.end(Cancelled, err)
	} else if s.problem.Status != nil && s.Stop == "" {
		if status, err := s.problem.Status(); err != nil {
			s.end(Failed, err)
		} else if status != optimize.NotTerminated {
			s.end(Abandoned, nil)
		}
	}
	return s.Stop == ""
}

func (s *search) clamp(x []float64) []float64 {
	inside := make([]float64, len(x))
	for i, v := range x {
		inside[i] = min(max(v, s.Lower[i]), s.Upper[i])
	}
	return inside
}

// value is +Inf wherever the problem is not finite.
func (s *search) value(x []float64) float64 {
	if s.last.x != nil && slices.Equal(x, s.last.x) {
		return s.last.f
	}
	if s.Cost.Values >= s.MaxEvaluations {
		s.end(Limit, nil)
	}
	if !s.running() || slices.ContainsFunc(x, math.IsNaN) {
		return math.Inf(1)
	}
	s.Cost.Values++
	f := s.problem.Func(slices.Clone(x))
	if s.running(); math.IsNaN(f) || math.IsInf(f, 0) {
		f = math.Inf(1)
		s.walls++
	}
	s.last.x, s.last.f, s.last.grad = x, f, nil
	if f < s.F {
		s.X, s.F, s.Trace = x, f, append(s.Trace, Step{s.Cost, f})
	}
	return f
}

// gradient is zero where the value is not finite, and once the search has ended.
func (s *search) gradient(x []float64) []float64 {
	if math.IsInf(s.value(x), 1) || !s.running() {
		return make([]float64, len(x))
	}
	if s.last.grad == nil {
		s.Cost.Gradients++
		s.last.grad = make([]float64, len(x))
		s.problem.Grad(s.last.grad, slices.Clone(x))
		// gonum panics, out of reach, if the square of the norm overflows.
		if s.running(); !(floats.Norm(s.last.grad, 1) < 1e150) {
			s.end(Failed, fmt.Errorf("the gradient at %v is not finite, or is beyond 1e150", x))
			clear(s.last.grad)
		}
	}
	return s.last.grad
}

// hessian returns the rows and columns of Hess for some coordinates, or the
// identity if they are not finite.
func (s *search) hessian(x []float64, coordinates []int) *mat.SymDense {
	all, h := mat.NewSymDense(len(x), nil), &mat.SymDense{}
	if s.gradient(x); s.Stop == "" {
		s.Cost.Hessians++
		s.problem.Hess(all, slices.Clone(x))
	}
	h.SubsetSym(all, coordinates)
	if norm := floats.Norm(h.RawSymmetric().Data, 1); !(0 < norm && norm < 1e150) {
		h.Zero()
		for i := range coordinates {
			h.SetSym(i, i, 1)
		}
	}
	return h
}

// movable lists the coordinates that no bound holds against the gradient, and
// the steepest slope among them.
func (s *search) movable(x, grad []float64) (free []int, steepest float64) {
	for i, g := range grad {
		if s.Lower[i] < s.Upper[i] && !(x[i] == s.Lower[i] && g > 0) && !(x[i] == s.Upper[i] && g < 0) {
			free, steepest = append(free, i), max(steepest, math.Abs(g))
		}
	}
	return free, steepest
}
