package kernfit

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
)

// FitTargets is Fit for each column of y, in parallel. The columns have those names.
func FitTargets(ctx context.Context, x, y mat.Matrix, names []string, opts gp.Options) ([]Target, error) {
	if dense, ok := y.(*mat.Dense); y == nil || ok && dense == nil {
		return nil, errNoTargets
	}
	rows, columns := y.Dims()
	if columns != len(names) {
		return nil, fmt.Errorf("y has %d columns, but there are %d names", columns, len(names))
	}
	if err := checkNames(names); err != nil {
		return nil, err
	}
	targets := make([]Target, columns)
	err := fit.Several(ctx, columns, rows, opts.Workers, opts.Progress, func(ctx context.Context, k, workers int, progress func(done, planned int)) error {
		own := opts
		own.Source.Target, own.Workers, own.Progress = names[k], workers, progress
		model, err := Fit(ctx, x, mat.Col(nil, k, y), own)
		if err != nil {
			return fmt.Errorf("target %q: %w", names[k], err)
		}
		targets[k].Model = model
		return nil
	})
	if err != nil {
		return nil, err
	}
	return targets, nil
}
