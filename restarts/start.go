package restarts

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

// refineValues limits a refinement, which rounding error may thwart.
const refineValues = 7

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
	if o.Refine > 0 {
		search.Abandon, search.Tolerance, search.MaxEvaluations = nil, o.Refine, refineValues
		s.absorb(optim.Minimize(ctx, job.Problem, search, s.X))
	}
	return s
}

// absorb adds the cost of a further search, and takes its point if that is better.
func (s *Start) absorb(r optim.Result) {
	before := s.Cost
	s.Cost = before.Plus(r.Cost)
	if r.F >= s.F {
		return
	}
	for _, step := range r.Trace {
		if step.F < s.F {
			s.Trace = append(s.Trace, optim.Step{Cost: before.Plus(step.Cost), X: step.X, F: step.F})
		}
	}
	s.X, s.F = r.X, r.F
}
