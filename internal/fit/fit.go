// Package fit searches for a model's hyperparameters: from cheap starts to an exact
// descent, in shards if asked, and then draws of the plausible ones.
package fit

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Options adjust a search, as in gp.Options.
type Options struct {
	Method   optim.Method
	Restarts int
	Shard    restarts.Shard
	Progress func(done, planned int)
	// Refit is whether a start that gives every parameter may be an earlier fit's.
	Refit bool
}

// restarts is the run that the options ask for.
func (o Options) restarts() restarts.Options {
	return restarts.Options{Count: o.Restarts, Shard: o.Shard}
}

// fitter is one call of Fit.
type fitter struct {
	ctx       context.Context
	spec      model.Spec
	opts      Options
	inference model.Inference
	data      *model.Compiled // the rows that count, under the widest candidate
	history   History
	pooled    *outcome // of a wide table; the default start
	started   int      // starts of earlier runs, for Progress
}

// Fit finds the best hyperparameters for the rows, which it keeps. If ctx ends first,
// it returns the best model so far, if there is one, with the context's error.
func Fit(ctx context.Context, spec model.Spec, rows sample.Rows, opts Options) (*Model, error) {
	f := &fitter{ctx: ctx, spec: spec, opts: opts, history: History{Auto: spec.IsAuto()}}
	if err := f.prepare(WeighGaps(ctx, spec, rows)); err != nil {
		return nil, err
	}
	best, err := f.best()
	if best == nil || err != nil && ctx.Err() == nil {
		return nil, err
	}
	return f.finish(best)
}

func (f *fitter) prepare(rows sample.Rows) error {
	if err := f.opts.restarts().Check(); err != nil {
		return err
	}
	all, err := model.Compile(f.spec.Widest(), rows)
	if err != nil {
		return err
	}
	if f.data, f.history.Copies, err = all.WithoutCopies(); err != nil {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	if f.spec.Neighbors > 0 && f.spec.Neighbors >= f.sites()-1 {
		f.spec.Neighbors, f.spec.Exact = 0, true // the same likelihood, at far less cost
	}
	f.inference = f.data.Thinned(f.data.Dearest())
	if f.spec.Exact || f.inference.IsExact() {
		f.inference = f.inference.Exact()
	}
	return nil
}

// check refuses a model whose search would end at the wrong parameters, or take hours unasked.
func (f *fitter) check() error {
	// A linear trend through every row leaves nothing to measure the scatter by.
	coefficients := f.data.Set.Basis.Len()
	if f.spec.Trend == sample.Linear && f.data.LearnsNoise() && coefficients >= max(f.rows(), 2) {
		return fmt.Errorf("the linear trend has %d coefficients, so it needs more rows than that: choose the constant trend", coefficients)
	}
	if limit := f.data.Spec.Limits.ExactPredict; f.spec.LeaveOneOut && !f.spec.Exact && f.sites() > limit {
		return fmt.Errorf("the leave-one-out criterion has no large-table form, and %d distinct rows are over its limit of %d: "+
			"use the likelihood, or ask for exact inference and allow for its time", f.sites(), limit)
	}
	return checkGradients(f.data)
}

func (f *fitter) rows() int  { return len(f.data.Set.Y) }
func (f *fitter) sites() int { return f.data.Set.Sites() }

// candidates lists the likelihood of each kernel to try.
func (f *fitter) candidates() (all []attempt) {
	for _, spec := range f.spec.Candidates() {
		a := attempt{spec: spec, inference: f.inference}
		if f.pooled != nil {
			a.inference.Pooled = f.pooled.attempt.inference.Pooled
		}
		if f.pooled != nil && len(spec.Start) == 0 {
			a.start = f.pooled.params
		}
		all = append(all, a)
	}
	return all
}

// typical is the candidate that stands for all: that of middling smoothness.
func (f *fitter) typical() attempt {
	all := f.candidates()
	return all[len(all)/2]
}

// chosen returns the model that a search chose, and the search's history.
func (f *fitter) chosen(best *outcome) (model.Spec, History) {
	spec, history := f.spec, f.history
	if history.Auto {
		spec = spec.Candidate(best.attempt.spec.Kernel)
		spec.AverageKernels = true
	}
	history.AtLower, history.AtUpper = best.atLower, best.atUpper
	return spec, history
}

// finish conditions on the best parameters. An interrupted fit returns at once,
// and leaves the factor to the first prediction.
func (f *fitter) finish(best *outcome) (*Model, error) {
	spec, history := f.chosen(best)
	m := &Model{NLL: best.nll, Options: f.opts, History: history}
	m.Options.Progress = nil
	in := f.inference
	if !best.attempt.believing { // or else the fit was cut short among its starts
		in = best.attempt.inference
	}
	in.Pooled, in.Jitter = best.attempt.inference.Pooled, best.attempt.inference.Jitter
	if err := m.condition(f.data, spec, in, best.params); err != nil {
		return nil, err
	}
	ctx, measure := f.ctx, spec.Neighbors == 0 || m.Inference.Terms > 0
	if !spec.IsGaussian() { // the search has measured a large table's sample
		measure = m.IsExact()
	}
	if len(spec.Priors) > 0 || spec.LeaveOneOut { // best.nll is not the likelihood
		ctx, measure = context.WithoutCancel(ctx), true
	}
	if err := m.factor(ctx, measure); err != nil && ctx.Err() == nil {
		return nil, err
	}
	if wide, err := m.Widened(f.ctx); err == nil { // or else the usual neighbourhoods serve
		m.Posterior = wide
	}
	if err := m.drawStage(f.ctx); err != nil && f.ctx.Err() == nil {
		return nil, err
	}
	interruption := f.ctx.Err()
	m.History.Interrupted = interruption != nil
	return m, interruption
}
