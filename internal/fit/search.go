package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// attempt is one likelihood to search.
type attempt struct {
	model.Spec
	Inference model.Inference
	near      model.Neighborhoods
	warm      bool // the starts run on a cheaper likelihood
	polishing bool // the start is in the right basin, so no other is tried
}

// defaultStart starts from params, unless a start is given.
func (a attempt) defaultStart(params model.Params) attempt {
	if len(a.Start) == 0 {
		a.Start = params
	}
	return a
}

// outcome is the best that one run of starts found.
type outcome struct {
	Search
	attempt          attempt
	params           model.Params
	nll              float64
	atLower, atUpper []string
	blocked          bool // whether a singular covariance stopped any start
}

const (
	// finalTolerance makes the result the same in any units, to many digits. Past
	// refinedSites those last steps would be half of the work, for under 1e-3 nats.
	finalTolerance, refinedSites = 1e-8, model.WarmStartLimit
	// jitterGain is the least, in nats, for which jitter is kept.
	jitterGain = 0.01
)

// rough is a search whose result another will refine.
var rough = optim.Options{Tolerance: 0.01, WellScaled: true}

func (f *fitter) searchExactly() (*outcome, error) {
	run := f.opts.restarts()
	if !f.opts.rough && f.sites() <= refinedSites {
		run.Refine = finalTolerance
	}
	return f.rank(func(a attempt) (*outcome, error) {
		a.warm = f.sites() > f.data.Spec.Limits.WarmStart && run.Count == 0 && len(a.Start) == 0 && !a.Exact
		if a.warm && a.LeaveOneOut {
			return f.searchFromLikelihood(a)
		}
		if len(f.spec.Start) > 0 {
			a.Start, run.Warm = f.refitStart(a)
		}
		return f.search(a, run)
	})
}

// searchFromLikelihood minimises a criterion that has no cheap form from the likelihood's
// optimum alone. On many rows the two are close.
func (f *fitter) searchFromLikelihood(a attempt) (*outcome, error) {
	likelihood := a
	likelihood.LeaveOneOut = false
	first, err := f.search(likelihood, restarts.Options{Search: rough})
	if first == nil {
		return nil, err
	}
	a.Start, a.warm, a.polishing = first.params, false, true
	return f.search(a, restarts.Options{Count: 1})
}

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

// search runs starts without jitter. If the noise has no floor and that meets a
// singular covariance, it runs them again with jitter, held throughout, and
// keeps that result unless it is no better.
func (f *fitter) search(a attempt, run restarts.Options) (*outcome, error) {
	plain, err := f.runStarts(a, run)
	floored := !a.IsGaussian() || !f.data.Noise().Fixed && !f.data.Noise().Bounded
	if f.ctx.Err() != nil || a.Inference.Jitter || floored || plain != nil && !plain.blocked {
		return plain, err
	}
	a.Inference.Jitter = true
	jittered, err := f.runStarts(a, run)
	if plain != nil && (jittered == nil || plain.Optima()[0].Best.Stop == optim.Converged && plain.nll < jittered.nll+jitterGain) {
		return plain, f.ctx.Err()
	}
	return jittered, err
}

// run runs the starts of one likelihood.
func (f *fitter) run(a attempt, run restarts.Options) (*Space, restarts.Result, error) {
	space, err := NewSpace(f.data, a.Spec, a.Inference, a.near)
	if err != nil {
		return nil, restarts.Result{}, err
	}
	if len(space.Places) == 0 && run.Count == 0 {
		run.Count = 1 // every start is the same
	} else if a.warm {
		if result := f.runWarm(space, a, run); len(result.Optima) > 0 {
			return space, result, f.ctx.Err()
		}
	}
	result, err := f.runJobs(space, run, func(job *restarts.Job) {
		if a.polishing {
			job.Nearby = nil
		}
	})
	return space, result, err
}

// runJobs runs the jobs of a space, each as adjust leaves it.
func (f *fitter) runJobs(space *Space, run restarts.Options, adjust func(job *restarts.Job)) (restarts.Result, error) {
	run.Seed, run.Workers, run.Distance = space.Spec.Seed, space.Room(), space.Distance
	run.Search.Lower, run.Search.Upper, run.Search.WellScaled = space.Lower, space.Upper, true
	if run.Search.Method.New == nil {
		run.Search.Method = f.opts.Method
	}
	if f.opts.Progress != nil {
		run.Progress = func(done, planned int) { f.opts.Progress(f.started+done, f.started+planned) }
	}
	source := space.Source(f.ctx)
	result, err := restarts.Run(f.ctx, func(i int, rng *rand.Rand) restarts.Job {
		job := source(i, rng)
		adjust(&job)
		return job
	}, run)
	f.started += len(result.Starts)
	f.history.Evaluations += result.Cost().Values
	return result, err
}

func (f *fitter) runStarts(a attempt, run restarts.Options) (*outcome, error) {
	space, result, err := f.run(a, run)
	if len(result.Optima) == 0 {
		if errors.Is(err, optim.ErrStart) {
			err = fmt.Errorf("%w: %w, or the kernel is not finite", err, model.ErrSingular)
		}
		return nil, err
	}
	best := result.Optima[0]
	o := &outcome{attempt: a, params: space.Params(best.X), nll: space.NLL(best.F)}
	o.Search = Search{a.Kernel.String(), space.NLL(best.F + float64(len(space.Free))), describe(space, result)}
	o.atLower, o.atUpper = space.atBounds(best.X)
	o.blocked = slices.ContainsFunc(o.Starts, func(s Start) bool {
		return math.IsInf(s.NLL, 1) || s.Stop == optim.Blocked || s.Stop == optim.Stalled
	})
	return o, err
}

// descend runs one search from x, and tries no other basin.
func (f *fitter) descend(space *Space, x []float64, search optim.Options) optim.Result {
	job := space.Source(f.ctx)(0, nil)
	defer job.Done()
	search.Method, search.Lower, search.Upper, search.WellScaled = f.opts.Method, space.Lower, space.Upper, true
	found := optim.Minimize(f.ctx, job.Problem, search, x)
	f.history.Evaluations += found.Cost.Values
	return found
}
