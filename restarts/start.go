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
	if job.Leads != nil && s.Stop == optim.Converged && (len(known) == 0 || s.F < known[0].F) {
		for s.follow(ctx, job, search) {
		}
	}
	return s
}

// follow tries the leads from the start's optimum, and moves to the first that is better.
func (s *Start) follow(ctx context.Context, job Job, search optim.Options) bool {
	for _, lead := range job.Leads(s.X) {
		lag := 4.0
		search.Abandon = func(_ []float64, f float64) bool {
			lag *= 0.75 // what it may lag by shrinks with each step
			return f > s.F+lag
		}
		r := optim.Minimize(ctx, job.Problem, search, lead)
		before := s.Cost
		if s.Cost = before.Plus(r.Cost); r.F >= s.F-level {
			continue
		}
		for _, step := range r.Trace {
			if step.F < s.F {
				s.Trace = append(s.Trace, optim.Step{Cost: before.Plus(step.Cost), F: step.F})
			}
		}
		s.passed = append(s.passed, s.X)
		s.X, s.F, s.Stop, s.Err = r.X, r.F, r.Stop, r.Err
		return s.Stop == optim.Converged
	}
	return false
}
