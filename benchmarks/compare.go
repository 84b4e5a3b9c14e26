// Package benchmarks compares optimisers, on Gaussian-process likelihoods and on
// any other optimize.Problem.
//
// Every method gets the same starts, bounds, budget and stopping rule, and every
// start runs to its end. A start is a hit if it comes within a tolerance of the
// best value known. Apart from the times, a result depends only on the seed.
//
// An optimiser that is no gonum method joins by running the searches that Tasks
// lists, and handing in a Trace of each. Serve evaluates the problems for one that
// runs in another process.
package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Result is a comparison.
type Result struct {
	// Options are those of the comparison, with the defaults filled in.
	Options  Options
	Problems []Standings
}

// Standings is how the methods did on one problem.
type Standings struct {
	Name string
	// Best is the least value known, and a hit is any value up to Target.
	Best, Target float64
	// Methods is in the order of Options.Methods, and then of Options.Traces.
	Methods []Outcome
}

// Outcome is how one method did on one problem.
type Outcome struct {
	Summary
	Starts []Start
	// Skipped says why the method cannot run here, as Newton's cannot without a
	// Hessian. That is no loss: it has no starts, and counts in no total.
	Skipped error
}

// Start is one search.
type Start struct {
	restarts.Start
	Time time.Duration
}

// Compare runs each method on each problem. The methods take turns, so that
// they do not disturb each other's times. If ctx ends, it returns the methods
// that had finished, with the context's error.
func Compare(ctx context.Context, problems []Problem, opts Options) (Result, error) {
	if err := opts.complete(problems); err != nil {
		return Result{}, err
	}
	imported, err := opts.importTraces(ctx, problems)
	if err != nil {
		return Result{}, err
	}
	r := Result{Options: opts}
	for i, p := range problems {
		var outcomes []Outcome
		for j, method := range opts.Methods {
			outcome, err := opts.run(ctx, p, method, i*len(opts.Methods)+j, len(problems)*len(opts.Methods))
			if err != nil {
				if len(outcomes) > 0 {
					r.Problems = append(r.Problems, opts.judge(p, outcomes))
				}
				return r, err
			}
			outcomes = append(outcomes, outcome)
		}
		outcomes = append(outcomes, imported[i]...)
		if err := allFailed(outcomes); err != nil {
			return r, fmt.Errorf("%s: every start of every method failed: %w", p.Name, err)
		}
		r.Problems = append(r.Problems, opts.judge(p, outcomes))
	}
	return r, nil
}

// run makes the searches of one method on one problem, which is one of so many turns.
func (o Options) run(ctx context.Context, p Problem, method optim.Method, turn, turns int) (Outcome, error) {
	run := o.runOptions(p, method)
	if o.Progress != nil {
		run.Progress = func(done, planned int) { o.Progress(turn*planned+done, turns*planned) }
	}
	times := make([]time.Duration, o.Starts)
	found, err := restarts.Run(ctx, timed(p.Source(ctx), times), run)
	outcome := Outcome{Summary: Summary{Method: method.Name}}
	switch {
	case err == nil:
	case len(found.Starts) == 0 || errors.Is(err, ctx.Err()):
		return outcome, err
	case errors.Is(err, optimize.ErrMissingHess):
		outcome.Skipped = errors.New("it needs a Hessian")
		return outcome, nil
	}
	for _, s := range found.Starts {
		s.F *= p.unit()
		for i := range s.Trace {
			s.Trace[i].F *= p.unit()
		}
		outcome.Starts = append(outcome.Starts, Start{s, times[s.Index]})
	}
	return outcome, nil
}

// timed records how long each job is out.
func timed(source restarts.Source, times []time.Duration) restarts.Source {
	return func(i int, rng *rand.Rand) restarts.Job {
		job := source(i, rng)
		began, done := time.Now(), job.Done
		job.Done = func() {
			times[i] = time.Since(began)
			if done != nil {
				done()
			}
		}
		return job
	}
}

// allFailed returns the first start's error, if there are starts and all failed.
func allFailed(outcomes []Outcome) (cause error) {
	for _, o := range outcomes {
		for _, s := range o.Starts {
			if s.Stop != optim.Failed {
				return nil
			}
			cause = cmp.Or(cause, s.Err)
		}
	}
	return cause
}

// judge finds the best value and the target of a hit, and summarises each method by them.
func (o Options) judge(p Problem, outcomes []Outcome) Standings {
	s := Standings{Name: p.Name, Best: math.Inf(1), Methods: outcomes}
	if p.Least != nil {
		s.Best = *p.Least
	}
	var firsts []float64
	for _, outcome := range outcomes {
		for _, start := range outcome.Starts {
			s.Best = min(s.Best, start.F)
			if len(start.Trace) > 0 {
				firsts = append(firsts, start.Trace[0].F)
			}
		}
	}
	tolerance := o.Tolerance * p.unit()
	if !o.absolute(p) && len(firsts) > 0 {
		slices.Sort(firsts)
		tolerance = min(tolerance, heightShare*max(0, firsts[len(firsts)/2]-s.Best))
	}
	s.Target = s.Best + tolerance
	s.summarise()
	return s
}

// summarise adds up each method's starts.
func (p Standings) summarise() {
	for j, outcome := range p.Methods {
		p.Methods[j].Summary = summarise(outcome.Method, []Standings{p})
	}
}
