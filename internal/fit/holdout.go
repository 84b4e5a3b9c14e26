package fit

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// A Refit returns a model's like for other rows.
type Refit func(ctx context.Context, rows sample.Rows) (*Model, error)

// Reconditioned is the Refit that keeps the parameters.
func (m *Model) Reconditioned(_ context.Context, rows sample.Rows) (*Model, error) {
	c, err := m.Inference.Compile(m.Spec, rows)
	if err != nil {
		return nil, err
	}
	rest := &Model{}
	if rest.Posterior, err = c.Condition(m.Params); err != nil {
		return nil, err
	}
	return rest, rest.setDraws(nil, 0)
}

// Retried is the Refit by a rough search of its own.
func (m *Model) Retried(ctx context.Context, rows sample.Rows) (*Model, error) {
	trial, err := Try(ctx, m.Spec, rows, nil)
	if err != nil {
		return nil, err
	}
	return trial.Model, nil
}

// Refitted is the Refit to the best parameters, from the model's own and one other start.
func (m *Model) Refitted(ctx context.Context, rows sample.Rows) (*Model, error) {
	spec := m.Spec
	spec.Start, spec.PlugIn, spec.KeepCopies, spec.AllLengths = m.Params, true, true, true
	return Fit(ctx, spec, rows, Options{Restarts: 2})
}

// HoldOut takes out some rows, which must rise, and predicts at most limit of them. It also
// returns the model of the others.
func (m *Model) HoldOut(ctx context.Context, rows []int32, limit int, refit Refit) (*model.LeftOut, *Model, error) {
	var others []int32
	for row := range int32(len(m.Set.Y)) {
		if _, held := slices.BinarySearch(rows, row); !held {
			others = append(others, row)
		}
	}
	if len(others) == 0 || len(rows) == 0 {
		return nil, nil, errors.New("there are too few rows to hold some out")
	}
	rest, err := refit(ctx, m.Set.Select(others))
	if err != nil {
		return nil, nil, err
	}
	if len(rows) > limit {
		rows = slices.Sorted(slices.Values(sample.Thin(slices.DeleteFunc(slices.Clone(m.Set.Canonical()), func(row int32) bool {
			_, held := slices.BinarySearch(rows, row)
			return !held
		}), limit)))
	}
	held := m.Set.Select(rows).WithGaps()
	out := &model.LeftOut{Y: held.Y}
	for _, row := range rows {
		out.Rows = append(out.Rows, int(row))
	}
	return out, rest, rest.Predict(&out.Prediction, held.X, held.NoiseVar)
}
