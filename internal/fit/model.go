package fit

import (
	"context"
	"errors"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is a posterior at the best parameters, and how they were found. It does not change.
type Model struct {
	*model.Posterior
	NLL     float64
	Options Options
	History History

	averaging *averaging
}

// New returns the model with the given parameters. It keeps the rows, and counts them all.
func New(ctx context.Context, spec model.Spec, in model.Inference, rows sample.Rows, params model.Params, opts Options) (*Model, error) {
	c, err := in.Compile(spec, WeighGaps(ctx, spec, rows))
	if err != nil {
		return nil, err
	}
	m := &Model{Options: opts}
	m.Options.Progress = nil
	if err := m.condition(c, spec, c.Given(), params); err != nil {
		return nil, err
	}
	if err := m.factor(ctx, true); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) condition(data *model.Compiled, spec model.Spec, in model.Inference, params model.Params) error {
	c, err := data.With(spec, in)
	if err == nil {
		m.Posterior, err = c.Condition(params)
	}
	return err
}

// factor prepares a new model, with jitter if the plain matrix is singular, and
// if asked sets its NLL.
func (m *Model) factor(ctx context.Context, measure bool) error {
	nll, err := m.NLL, m.Prepare(ctx)
	if err == nil && measure {
		nll, err = m.Measure(ctx)
	}
	if err == nil {
		m.NLL = nll
	}
	_ = m.setDraws(nil, 0) // which only a draw can fail
	if !errors.Is(err, model.ErrSingular) || m.Inference.Jitter {
		return err
	}
	in := m.Inference
	in.Jitter = true
	if err := m.condition(m.Compiled, m.Spec, in, m.Params); err != nil {
		return err
	}
	return m.factor(ctx, measure)
}
