// Package optim runs one bounded, cancellable search of any optimize.Problem.
//
// It drives gonum's methods and makes up for their sharp edges: it keeps the
// best point that it evaluated, always has an evaluation limit, turns a panic
// in a callback into a failure, and says plainly why the search stopped. Its
// defaults do not depend on the units of the coordinates or of the value.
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

	"github.com/kernfit/kernfit/internal/budget"
)

// Options adjust a search. The zero value is unbounded BFGS.
type Options struct {
	Method Method
	// Lower and Upper are bounds, or nil. No point outside them is evaluated.
	Lower, Upper []float64
	// Tolerance is the gain in value that is not worth having. A search converges
	// when its last steps gain less, and the slope and curvature predict less. The
	// default does not depend on units: it is about 1e-7 of the value or of the
	// descent so far, whichever is less, and 1e-5 for a method without gradients.
	Tolerance float64
	// WellScaled says that 1 is a large change in each coordinate and in the value,
	// as it is for logarithms and for a log likelihood. That saves evaluations: the
	// default Tolerance is then 1e-4, and a gradient under ten tolerances ends the
	// search. Otherwise the start and the bounds give the coordinates' sizes.
	WellScaled bool
	// MaxEvaluations limits calls of Func. The default is 200 for each coordinate,
	// plus 200. Without Grad it is that times the coordinates plus one.
	MaxEvaluations int
	// BudgetOnly turns off the tests of convergence. The search goes on until
	// MaxEvaluations, or until the method itself gives up.
	BudgetOnly bool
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

// Step is an improvement of the best value, with its point and the cost so far.
type Step struct {
	Cost
	X []float64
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
	// Resolution is the tolerance that applied at F, or zero if F is +Inf.
	Resolution float64
}

// Minimize searches from the lowest of the starts, which it first moves inside
// the bounds. A problem without Grad gets finite differences, whose calls count
// as values. Every outcome, bad arguments too, is in the Result.
func Minimize(ctx context.Context, p optimize.Problem, opts Options, starts ...[]float64) Result {
	s := &search{ctx: ctx, problem: p, Options: opts, zoom: 1, probed: math.Inf(1), Result: Result{F: math.Inf(1)}}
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
		s.first = iterate{x: s.X, f: s.F}
		for s.Stop == "" {
			if s.Method.quasiNewton && !s.Method.Precondition {
				s.runQuasiNewton()
			} else {
				s.runSubproblem()
			}
		}
	})
	if s.Stop == Failed {
		s.F = math.Inf(1)
	}
	if finite(s.F) {
		s.Resolution = s.tolerance()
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
	s.box = box{s.Lower, s.Upper}
	return s.setDefaults(dim)
}

func (s *search) setDefaults(dim int) (err error) {
	if s.Method, err = s.Method.resolved(); err != nil {
		return err
	}
	if s.Rand == nil {
		s.Rand = rand.New(rand.NewPCG(0, 0))
	}
	has := optimize.Available{Grad: true, Hess: s.problem.Hess != nil}
	uses, err := s.Method.New(s.Rand).Uses(has)
	if err != nil {
		return fmt.Errorf("method %s: %w", s.Method.Name, err)
	}
	s.uses = uses
	s.Method.Precondition = s.Method.Precondition && has.Hess && uses.Grad

	s.MaxEvaluations = cmp.Or(s.MaxEvaluations, budget.Default(s.problem, dim))
	if s.WellScaled {
		s.Tolerance = cmp.Or(s.Tolerance, wellScaledTolerance)
	}
	return nil
}
