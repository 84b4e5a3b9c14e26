// Package optim runs one bounded, cancellable search of any optimize.Problem.
//
// It drives gonum's methods and makes up for their sharp edges: it keeps the
// best point that it evaluated, always has an evaluation limit, turns a panic
// in a callback into a failure, and says plainly why the search stopped.
package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// Options adjust a search. The zero value is unbounded BFGS.
type Options struct {
	Method Method
	// Lower and Upper are bounds, or nil. No point outside them is evaluated.
	Lower, Upper []float64
	// Tolerance is the gain in value that is not worth having. The search ends
	// after three steps that together gain less (a method without gradients
	// gets more steps), or at a gradient under ten times it. The default is 1e-4.
	Tolerance float64
	// MaxEvaluations limits calls of Func. The default is 200 for each
	// coordinate, plus 200.
	MaxEvaluations int
	// Abandon, if set, is asked after each step whether to give up there.
	Abandon func(x []float64, f float64) bool
	// Rand feeds methods that draw random numbers. The default has a fixed seed.
	Rand *rand.Rand
}

// Stop is why a search ended.
type Stop string

// The reasons.
const (
	Converged Stop = "converged"
	Stalled   Stop = "stalled"   // no step gains, though the slope promises more
	Blocked   Stop = "blocked"   // the way down leads to values that are not finite
	Limit     Stop = "limit"     // MaxEvaluations
	Abandoned Stop = "abandoned" // by Options.Abandon
	Cancelled Stop = "cancelled" // by the context
	Failed    Stop = "failed"    // see Result.Err
)

// ErrStart is why a search fails that has nowhere to begin.
var ErrStart = errors.New("the value at the start is not finite")

// Cost counts calls of Func, Grad and Hess.
type Cost struct {
	Values, Gradients, Hessians int
}

// Plus adds two costs.
func (c Cost) Plus(d Cost) Cost {
	return Cost{c.Values + d.Values, c.Gradients + d.Gradients, c.Hessians + d.Hessians}
}

// Step is an improvement of the best value, with the cost so far.
type Step struct {
	Cost
	F float64
}

// Result is the best point that a search evaluated. F is +Inf if the search
// failed, or was cancelled before its first value.
type Result struct {
	X     []float64
	F     float64
	Stop  Stop
	Err   error // why it failed or was cancelled
	Cost  Cost
	Trace []Step
}

// Minimize searches from the lowest of the starts, which it first moves inside
// the bounds. Every outcome, bad arguments too, is in the Result.
func Minimize(ctx context.Context, p optimize.Problem, opts Options, starts ...[]float64) Result {
	s := &search{ctx: ctx, problem: p, Options: opts, reach: 1, Result: Result{F: math.Inf(1)}}
	s.guard(func() {
		if err := s.prepare(starts); err != nil {
			s.end(Failed, err)
			return
		}
		s.X = s.clamp(starts[0])
		for _, start := range starts {
			s.value(s.clamp(start))
		}
		if math.IsInf(s.F, 1) {
			s.end(Failed, ErrStart)
		}
		for s.Stop == "" {
			s.runLeg()
		}
	})
	if s.Stop == Failed {
		s.F = math.Inf(1)
	}
	return s.Result
}

func (s *search) prepare(starts [][]float64) error {
	if len(starts) == 0 || s.problem.Func == nil {
		return errors.New("a search needs a start and a Func")
	}
	dim := len(starts[0])
	if s.Lower == nil {
		s.Lower = slices.Repeat([]float64{math.Inf(-1)}, dim)
	}
	if s.Upper == nil {
		s.Upper = slices.Repeat([]float64{math.Inf(1)}, dim)
	}
	for _, v := range append([][]float64{s.Lower, s.Upper}, starts...) {
		if len(v) != dim || slices.ContainsFunc(v, math.IsNaN) {
			return fmt.Errorf("every start and bound needs %d numbers, not %v", dim, v)
		}
	}
	for i, low := range s.Lower {
		if low > s.Upper[i] {
			return fmt.Errorf("the bounds of coordinate %d are reversed: %v to %v", i, low, s.Upper[i])
		}
	}
	if !(s.Tolerance >= 0) || s.MaxEvaluations < 0 {
		return errors.New("the tolerance and the evaluation limit cannot be negative")
	}
	s.Tolerance, s.MaxEvaluations = cmp.Or(s.Tolerance, 1e-4), cmp.Or(s.MaxEvaluations, 200*(dim+1))
	if s.Method.New == nil {
		s.Method = Methods()[0]
	}
	if s.Rand == nil {
		s.Rand = rand.New(rand.NewPCG(0, 0))
	}
	var err error
	has := optimize.Available{Grad: s.problem.Grad != nil, Hess: s.problem.Hess != nil}
	if s.uses, err = s.Method.New(s.Rand).Uses(has); err != nil {
		return fmt.Errorf("method %s: %w", s.Method.Name, err)
	}
	s.Method.Precondition = s.Method.Precondition && has.Hess && s.uses.Grad
	return nil
}
