package restarts

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

// runStart searches from start i, given the optima of earlier waves.
func (o Options) runStart(ctx context.Context, source Source, i int, known []Optimum) (s Start) {
	s.Index = i
	defer func() {
		if cause := recover(); cause != nil {
			s.Result = optim.Result{F: math.Inf(1), Stop: optim.Failed, Err: fmt.Errorf("panic: %v", cause)}
		}
	}()
	search := o.Search
	search.Rand = Rand(o.Seed, i)
	search.Abandon = func(x []float64, f float64) bool {
		return slices.ContainsFunc(known, func(k Optimum) bool { return k.settled && f >= k.F && k.near(x, o.Distance) })
	}
	job := source(i, search.Rand)
	if job.Done != nil {
		defer job.Done()
	}
	s.Result = optim.Minimize(ctx, job.Problem, search, job.Starts...)
	if s.Stop != optim.Converged || len(known) > 0 && s.F >= known[0].F {
		return s
	}
	for job.Leads != nil && s.follow(ctx, job, search) {
	}
	if o.Refine > 0 && s.Stop == optim.Converged {
		search.Abandon, search.Tolerance, search.MaxEvaluations = nil, o.Refine, refineValues
		s.absorb(optim.Minimize(ctx, job.Problem, search, s.X), 0)
	}
	return s
}

// refineValues limits a refinement, which rounding error may thwart.
const refineValues = 7

// follow tries the leads from the start's optimum, and moves to the first that is better.
func (s *Start) follow(ctx context.Context, job Job, search optim.Options) bool {
	from := s.X
	for _, lead := range job.Leads(from) {
		lag := 4.0
		search.Abandon = func(_ []float64, f float64) bool {
			lag *= 0.75 // what it may lag by shrinks with each step
			return f > s.F+lag
		}
		if r := optim.Minimize(ctx, job.Problem, search, lead); s.absorb(r, level) {
			s.passed, s.Stop, s.Err = append(s.passed, from), r.Stop, r.Err
			return s.Stop == optim.Converged
		}
	}
	return false
}

// absorb adds the cost of a further search, and takes its point if that gains more than least.
func (s *Start) absorb(r optim.Result, least float64) bool {
	before := s.Cost
	if s.Cost = before.Plus(r.Cost); r.F >= s.F-least {
		return false
	}
	for _, step := range r.Trace {
		if step.F < s.F {
			s.Trace = append(s.Trace, optim.Step{Cost: before.Plus(step.Cost), F: step.F})
		}
	}
	s.X, s.F = r.X, r.F
	return true
}
