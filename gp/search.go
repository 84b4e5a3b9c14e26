package gp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// outcome is the best that one run of starts found.
type outcome struct {
	Search
	options          objective.Options
	params           Params
	nll              float64
	atLower, atUpper []string
	blocked          bool // whether a singular covariance stopped any start
}

// asked is the run of starts that the options ask for.
func (f *fitter) asked() restarts.Options {
	return restarts.Options{Count: f.opts.Restarts, Shard: f.opts.Shard}
}

// warmAbove is the number of distinct rows past which a nearest-neighbour search
// costs less than the exact starts that it saves.
const warmAbove = 1750

func (f *fitter) searchExactly() (*outcome, error) {
	run := f.asked()
	run.Refine = 1e-8
	return f.rank(func(k kernel.Kernel) (*outcome, error) {
		options := f.options(k)
		if f.data.Distinct() > warmAbove && run.Count == 0 && len(options.Start) == 0 && !f.opts.Exact {
			options.Start, run.Warm = rounds{f, objective.DefaultNeighbors}.warmStart(k)
		}
		return f.search(options, run)
	})
}

// rank searches with each kernel, records them all, and returns the best.
func (f *fitter) rank(search func(kernel.Kernel) (*outcome, error)) (*outcome, error) {
	var all []*outcome
	var failure error
	for _, k := range f.kernels {
		o, err := search(k)
		if failure = cmp.Or(failure, err); o != nil {
			all = append(all, o)
		}
	}
	if len(all) == 0 {
		return nil, failure
	}
	slices.SortStableFunc(all, func(a, b *outcome) int { return cmp.Compare(a.Score, b.Score) })
	for _, o := range all {
		f.record.Searches = append(f.record.Searches, o.Search)
	}
	return all[0], f.ctx.Err()
}

// search runs starts without jitter. If the noise has no floor and that meets a
// singular covariance, it runs them again with jitter, held throughout, and
// keeps that result unless it is no better.
func (f *fitter) search(options objective.Options, run restarts.Options) (*outcome, error) {
	plain, err := f.run(options, run)
	_, bounded := options.Bounds["noise"]
	floored := slices.Contains(f.data.Names(), "noise") && !bounded
	if f.ctx.Err() != nil || options.Jitter || floored || plain != nil && !plain.blocked {
		return plain, err
	}
	options.Jitter = true
	jittered, err := f.run(options, run)
	if plain != nil && (jittered == nil || plain.Optima()[0].Best.Stop == optim.Converged && plain.nll < jittered.nll+0.01) {
		return plain, f.ctx.Err()
	}
	return jittered, err
}

func (f *fitter) run(options objective.Options, run restarts.Options) (*outcome, error) {
	obj, err := f.data.With(options)
	if err != nil {
		return nil, err
	}
	space := obj.Search()
	if len(space.Names) == 0 && run.Count == 0 {
		run.Count = 1 // every start is the same
	}
	run.Seed, run.Workers, run.Distance = f.opts.Seed, space.Workers(), space.Distance
	run.Search.Lower, run.Search.Upper = space.Lower, space.Upper
	if run.Search.Method.New == nil {
		run.Search.Method = f.opts.Method
	}
	if f.opts.Progress != nil {
		run.Progress = func(done, planned int) { f.opts.Progress(f.started+done, f.started+planned) }
	}
	result, err := restarts.Run(f.ctx, space.Source(f.ctx), run)
	f.started += len(result.Starts)
	f.record.Evaluations += result.Cost().Values
	if len(result.Optima) == 0 {
		if errors.Is(err, optim.ErrStart) {
			err = fmt.Errorf("%w: %w, or the kernel is not finite", err, objective.ErrSingular)
		}
		return nil, err
	}
	best := result.Optima[0]
	o := &outcome{options: options, params: space.Params(best.X), nll: space.NLL(best.F)}
	o.Search = Search{options.Kernel.String(), space.NLL(best.F + float64(len(obj.Names()))), describe(space, result)}
	o.atLower, o.atUpper = space.AtBounds(best.X)
	o.blocked = slices.ContainsFunc(o.Starts, func(s Start) bool {
		return math.IsInf(s.NLL, 1) || s.Stop == optim.Blocked || s.Stop == optim.Stalled
	})
	return o, err
}
