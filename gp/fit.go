package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Fit finds the hyperparameters of greatest marginal likelihood for y at the
// rows of x. If ctx ends first, it returns the best model so far, if there is
// one, together with the context's error.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts Options) (*Model, error) {
	f := &fitter{ctx: ctx, opts: opts, rows: len(y), kernels: opts.Kernel.Candidates(), record: Record{Auto: opts.Kernel.Kind() == kernel.KindAuto}}
	if err := f.prepare(x, y); err != nil {
		return nil, err
	}
	if err := f.checkTrend(); err != nil {
		return nil, err
	}
	search := f.searchExactly
	if neighbors, _ := f.data.Neighbors(); neighbors > 0 && neighbors >= f.data.Distinct()-1 {
		f.opts.Neighbors, f.opts.Exact = 0, true // the same likelihood, at far less cost
	} else if neighbors > 0 {
		search = f.searchByNeighbors
	}
	best, err := search()
	if best == nil || err != nil && ctx.Err() == nil {
		return nil, err
	}
	f.opts.Kernel, f.record.Jitter, f.record.Interrupted = best.options.Kernel, best.options.Jitter, ctx.Err() != nil
	if f.record.Auto {
		f.opts = f.opts.forCandidate()
	}
	f.record.AtLower, f.record.AtUpper = best.atLower, best.atUpper
	m, failure := condition(f.data, best.params, f.opts, f.record)
	if failure != nil {
		return nil, failure
	}
	// An interrupted fit returns at once, and leaves the factor to the first prediction.
	m.nll = best.nll
	if len(opts.Priors) > 0 { // best.nll includes their penalty
		m, failure = m.settle(context.WithoutCancel(ctx), true)
		return m, cmp.Or(failure, err)
	}
	settled, err := m.settle(ctx, m.record.Neighbors == 0 || m.record.Terms > 0)
	if ctx.Err() != nil {
		m.record.Interrupted = true
		return m, ctx.Err()
	}
	return settled, err
}

// fitter is one call of Fit.
type fitter struct {
	ctx     context.Context
	opts    Options
	kernels []kernel.Kernel
	data    *objective.Objective // only to derive others from
	rows    int
	record  Record
	started int // starts of earlier runs, for Progress
}

// outcome is the best that one run of starts found.
type outcome struct {
	Search
	options          objective.Options
	params           Params
	nll              float64
	atLower, atUpper []string
	blocked          bool // whether a singular covariance stopped any start
}

func (f *fitter) prepare(x mat.Matrix, y []float64) (err error) {
	if err := cmp.Or(f.opts.check(), f.asked().Check()); err != nil {
		return err
	}
	options := f.options(f.opts.Kernel.Widest())
	if f.data, err = objective.New(x, y, options); err != nil {
		return err
	}
	if f.opts.KeepCopies || f.data.Distinct() == len(y) || !f.data.LearnsNoise() {
		return nil
	}
	data, _, _, _ := sample.Flatten(x)
	rows := sample.Rows{X: data, Y: y}
	kept := rows.Distinct()
	if f.record.Copies = len(y) - len(kept); f.record.Copies > 0 {
		slices.Sort(kept)
		f.rows = len(kept)
		rows = rows.Select(kept)
		f.data, err = objective.New(mat.NewDense(len(kept), rows.Dim(), rows.X), rows.Y, options)
	}
	return err
}

// checkTrend refuses a linear trend that passes through every row, and so leaves
// nothing to measure the scatter by.
func (f *fitter) checkTrend() error {
	if q := likelihood.Of(f.data).Set.Basis.Len(); f.opts.Trend == objective.LinearTrend && f.data.LearnsNoise() && q >= max(f.rows, 2) {
		return fmt.Errorf("the linear trend has %d coefficients, so it needs more rows than that: choose the constant trend", q)
	}
	return nil
}

// options describes the likelihood with one of the kernels.
func (f *fitter) options(k kernel.Kernel) objective.Options {
	opts := f.opts
	if opts.Kernel = k; f.record.Auto {
		opts = opts.forCandidate()
	}
	return opts.Objective()
}

// forCandidate drops what is said of alpha, unless the kernel has one.
func (o Options) forCandidate() Options {
	if o.Kernel.Kind() != kernel.KindRQ {
		o.Fix, o.Start, o.Bounds, o.Priors = withoutAlpha(o.Fix), withoutAlpha(o.Start), withoutAlpha(o.Bounds), withoutAlpha(o.Priors)
	}
	return o
}

func withoutAlpha[V float64 | objective.Bound | objective.Prior](m map[string]V) map[string]V {
	m = maps.Clone(m)
	delete(m, "alpha")
	return m
}

// asked is the run of starts that the options ask for.
func (f *fitter) asked() restarts.Options {
	return restarts.Options{Count: f.opts.Restarts, Shard: f.opts.Shard}
}

// warmAbove is the number of distinct rows past which a nearest-neighbour search
// costs less than the exact starts that it saves.
const warmAbove = 2500

func (f *fitter) searchExactly() (*outcome, error) {
	run := f.asked()
	run.Refine = 1e-8
	if run.Warm = f.data.Distinct() > warmAbove && run.Count == 0 && len(f.opts.Start) == 0 && !f.opts.Exact; run.Warm {
		return f.rank(run, rounds{f, objective.DefaultNeighbors}.warmed)
	}
	return f.rank(run, f.options)
}

// rank searches with each kernel, records them all, and returns the best.
func (f *fitter) rank(run restarts.Options, options func(kernel.Kernel) objective.Options) (*outcome, error) {
	var all []*outcome
	var failure error
	for _, k := range f.kernels {
		o, err := f.search(options(k), run)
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
	run.Search.Method, run.Search.Lower, run.Search.Upper = f.opts.Method, space.Lower, space.Upper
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
