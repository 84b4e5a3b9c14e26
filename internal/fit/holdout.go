package fit

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// HoldOut takes out some rows, which must rise, and predicts at most limit of them.
// With refit, a short search first finds the parameters anew. It also returns the model of the others.
func (m *Model) HoldOut(ctx context.Context, rows []int32, limit int, refit bool) (*model.LeftOut, *Model, error) {
	var others []int32
	for row := range int32(len(m.Set.Y)) {
		if _, held := slices.BinarySearch(rows, row); !held {
			others = append(others, row)
		}
	}
	if len(others) == 0 || len(rows) == 0 {
		return nil, nil, errors.New("there are too few rows to hold some out")
	}
	rest, err := m.on(ctx, others, refit)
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

func (m *Model) on(ctx context.Context, rows []int32, refit bool) (*Model, error) {
	spec := m.Spec
	spec.PlugIn, spec.KeepCopies, spec.AllLengths = true, true, true
	if refit {
		spec.Start = m.Params
		return fitWith(ctx, spec, m.Inference, m.Set.Select(rows), Options{Restarts: 2})
	}
	c, err := m.Inference.Compile(spec, m.Set.Select(rows))
	if err != nil {
		return nil, err
	}
	rest := &Model{}
	if rest.Posterior, err = c.Condition(m.Params); err != nil {
		return nil, err
	}
	return rest, rest.setDraws(nil, 0)
}
