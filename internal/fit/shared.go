package fit

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Shared fits one set of hyperparameters to independent tables, which it keeps, and
// returns the model of each. The first has the History of the search.
func Shared(ctx context.Context, spec model.Spec, tables []sample.Rows, opts Options) ([]*Model, error) {
	if spec.Neighbors > 0 || opts.Shard.Count > 0 {
		return nil, errors.New("a shared fit is exact, and cannot be run in shards")
	}
	spec.Exact, spec.PlugIn = true, true
	f := &fitter{ctx: ctx, spec: spec, opts: opts, history: History{Auto: spec.IsAuto()}}
	if err := opts.restarts().Check(); err != nil {
		return nil, err
	}
	var err error
	if f.data, f.history.Copies, err = model.CompileShared(spec.Widest(), tables); err != nil {
		return nil, err
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	f.spec.Scales = f.data.Spec.Scales
	best, err := f.best()
	if best == nil || err != nil && ctx.Err() == nil {
		return nil, err
	}
	chosen, history := f.chosen(best)
	var models []*Model
	for i, part := range f.data.Parts {
		m, err := New(context.WithoutCancel(ctx), chosen, best.attempt.inference, part.Rows, best.params, opts)
		if err != nil {
			return nil, fmt.Errorf("table %d: %w", i, err)
		}
		models = append(models, m)
	}
	history.Interrupted = err != nil
	models[0].History = history
	return models, err
}
