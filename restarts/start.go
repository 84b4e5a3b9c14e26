package restarts

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

const (
	// refineValues limits a refinement, which rounding error may thwart.
	refineValues = 7
	// A search from a nearby basin may lag behind the optimum by so many levels at
	// first, and by a share of that less after each step.
	firstLag, lagDecay = 200, 0.75
)

// runStart searches from start i, given the optima of earlier batches.
func (o Options) runStart(ctx context.Context, source Source, i int, known []Optimum, m metric) (s Start) {
	s.Index = i
	defer func() {
		if cause := recover(); cause != nil {
			s.Result = optim.Result{F: math.Inf(1), Stop: optim.Failed, Err: fmt.Errorf("panic: %v", cause)}
		}
	}()
	search := o.Search
	search.Rand = Rand(o.Seed, i)
	search.Abandon = func(x []float64, f float64) bool {
		return slices.ContainsFunc(known, func(k Optimum) bool { return k.converged && f >= k.F && k.near(x, m.distance) })
	}
	job := source(i, search.Rand)
	if job.Done != nil {
		defer job.Done()
	}
	s.Result = optim.Minimize(ctx, job.Problem, search, job.Starts...)
	if s.Stop != optim.Failed {
		s.origin = slices.Clone(job.Starts[0])
	}
	if s.Stop != optim.Converged || len(known) > 0 && s.F >= known[0].F {
		return s
	}
	for moved := job.Nearby != nil; moved; {
		moved = s.tryNearby(ctx, job, search, m.level(s))
	}
	if o.Refine > 0 && s.Stop == optim.Converged {
		search.Abandon, search.Tolerance, search.MaxEvaluations = nil, o.Refine, refineValues
		s.absorb(optim.Minimize(ctx, job.Problem, search, s.X), 0)
	}
	return s
}

// tryNearby searches the basins near the start's optimum, and moves to the first
// that is better by level. It reports whether the start has converged there.
func (s *Start) tryNearby(ctx context.Context, job Job, search optim.Options, level float64) bool {
	from := s.X
	for _, x := range job.Nearby(from) {
		lag := firstLag * level
		search.Abandon = func(_ []float64, f float64) bool {
			lag *= lagDecay
			return f > s.F+lag
		}
		r := optim.Minimize(ctx, job.Problem, search, x)
		if s.absorb(r, level) {
			s.left, s.Stop, s.Err = append(s.left, from), r.Stop, r.Err
			return s.Stop == optim.Converged
		}
	}
	return false
}

// absorb adds the cost of a further search, and takes its point if that gains more than least.
func (s *Start) absorb(r optim.Result, least float64) bool {
	before := s.Cost
	s.Cost = before.Plus(r.Cost)
	if r.F >= s.F-least {
		return false
	}
	for _, step := range r.Trace {
		if step.F < s.F {
			s.Trace = append(s.Trace, optim.Step{Cost: before.Plus(step.Cost), X: step.X, F: step.F})
		}
	}
	s.X, s.F = r.X, r.F
	return true
}
