package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// attempt is one likelihood to search.
type attempt struct {
	spec      model.Spec
	inference model.Inference
	near      model.Neighborhoods
	start     model.Params // in place of the spec's, as far as it has those parameters
	believing bool         // whether the hyperprior is added
}

// outcome is the best that one run of starts found.
type outcome struct {
	Search
	attempt          attempt
	params           model.Params
	nll              float64
	atLower, atUpper []string
}

// A runner searches a Space.
type runner func(space *Space) (restarts.Result, error)

// jitterGain is the least, in nats, for which jitter is kept.
const jitterGain = 0.01

// rough is a search whose result another will refine.
var rough = optim.Options{Tolerance: 0.05}

// rank searches each candidate, records them all, and returns the best.
func (f *fitter) rank(search func(attempt) (*outcome, error)) (*outcome, error) {
	var all []*outcome
	var failure error
	for _, a := range f.candidates() {
		o, err := search(a)
		failure = cmp.Or(failure, err)
		if o != nil {
			all = append(all, o)
		}
	}
	if len(all) == 0 {
		return nil, failure
	}
	slices.SortStableFunc(all, func(a, b *outcome) int { return cmp.Compare(a.Score, b.Score) })
	for _, o := range all {
		f.history.Searches = append(f.history.Searches, o.Search)
	}
	return all[0], f.ctx.Err()
}

// search runs without jitter. If the noise has no floor and that meets a singular
// covariance, it runs again with jitter, and keeps that result unless it is no better.
func (f *fitter) search(a attempt, run runner) (*outcome, error) {
	plain, err := f.outcome(a, run)
	if f.ctx.Err() != nil || a.inference.Jitter || !f.data.MayBeSingular() || plain != nil && !plain.isBlocked() {
		return plain, err
	}
	a.inference.Jitter = true
	jittered, err := f.outcome(a, run)
	if plain != nil && (jittered == nil || plain.Optima()[0].Best.Stop == optim.Converged && plain.nll < jittered.nll+jitterGain) {
		return plain, f.ctx.Err()
	}
	return jittered, err
}

// isBlocked reports whether a singular covariance may have stopped any start.
func (o *outcome) isBlocked() bool {
	return slices.ContainsFunc(o.Starts, func(s Start) bool {
		return math.IsInf(s.NLL, 1) || s.Stop == optim.Blocked || s.Stop == optim.Stalled
	})
}

func (f *fitter) outcome(a attempt, run runner) (*outcome, error) {
	space, err := a.space(f.data)
	if err != nil {
		return nil, err
	}
	result, err := run(space)
	if len(result.Optima) == 0 {
		if errors.Is(err, optim.ErrStart) {
			err = fmt.Errorf("%w: %w, or the kernel is not finite", err, model.ErrSingular)
		}
		return nil, err
	}
	best := result.Optima[0]
	o := &outcome{attempt: a, params: space.Params(best.X), nll: space.NLL(best.F)}
	o.Search = Search{a.spec.Kernel.String(), space.NLL(best.F + float64(len(space.Free))), describe(space, result)}
	o.atLower, o.atUpper = space.atBounds(best.X)
	return o, err
}

func (a attempt) space(data *model.Compiled) (*Space, error) {
	space, err := NewSpace(data, a.spec, a.inference, a.near)
	if err != nil {
		return nil, err
	}
	space.start = space.Table.From(a.start)
	if a.believing {
		space.prior = space.hyperprior()
	}
	return space, nil
}

// starts returns the runner of random starts.
func (f *fitter) starts(run restarts.Options) runner {
	return func(space *Space) (restarts.Result, error) {
		if len(space.Places) == 0 && run.Count == 0 {
			run.Count = 1 // every start is the same
		}
		run.Seed, run.Workers, run.Distance = space.Spec.Seed, space.Room(), space.Distance
		run.Search = f.within(space, run.Search)
		if f.opts.Progress != nil {
			run.Progress = func(done, planned int) { f.opts.Progress(f.started+done, f.started+planned) }
		}
		result, err := restarts.Run(f.ctx, space.Source(f.ctx), run)
		f.started += len(result.Starts)
		f.history.Evaluations += result.Cost().Values
		return result, err
	}
}

// once returns the runner of one descent, from the attempt's start.
func (f *fitter) once(search optim.Options) runner {
	return func(space *Space) (restarts.Result, error) {
		found := f.descend(space, space.inside(space.start), search)
		return space.grouped([]restarts.Start{{Result: found}}), cmp.Or(f.ctx.Err(), found.Err)
	}
}

// descend runs one search from x, and tries no other basin.
func (f *fitter) descend(space *Space, x []float64, search optim.Options) optim.Result {
	job := space.Source(f.ctx)(0, nil)
	defer job.Done()
	found := optim.Minimize(f.ctx, job.Problem, f.within(space, search), x)
	f.history.Evaluations += found.Cost.Values
	return found
}

// within completes the options of a search of a Space.
func (f *fitter) within(space *Space, search optim.Options) optim.Options {
	search.Lower, search.Upper, search.WellScaled = space.Lower, space.Upper, true
	if search.Method.Name == "" && search.Method.New == nil {
		search.Method = f.opts.Method
	}
	return search
}

func (s *Space) grouped(starts []restarts.Start) restarts.Result {
	return restarts.Result{Starts: starts, Optima: restarts.Group(starts, s.Distance)}
}
