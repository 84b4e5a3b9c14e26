package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// WeighGaps returns the rows with their Doubt, unless they have it or need none. A rough fit to
// the filled rows shows how far the target could move with what a gap hides. That depends on the
// rows alone, so every model of them is compared under the same weights. If the rough fit
// fails, the rows come back as they are, for the real one to say why.
func WeighGaps(ctx context.Context, spec model.Spec, rows sample.Rows) sample.Rows {
	const (
		roughRows   = 400
		patternRows = 32   // that speak for all with the same gaps
		leastDoubt  = 1e-6 // so that no filled row is taken as exact
	)
	if rows.Doubt != nil {
		return rows
	}
	if rows = rows.WithGaps(); !floats.HasNaN(rows.X) {
		return rows
	}
	order := rows.Order()
	some := rows.Select(sample.Thin(order, roughRows))
	some.Doubt, some.NoiseVar = make([]float64, len(some.Y)), nil
	rough := Trial(ctx, model.Spec{Names: spec.Names, Levels: spec.Levels, Groups: spec.Groups, Workers: spec.Workers}, nil, some)
	if rough == nil {
		return rows
	}
	doubt := make([]float64, len(rows.Y))
	for _, alike := range byGaps(rows, order) {
		asked, variance := sample.Thin(alike, patternRows), 0.0
		for _, row := range asked {
			means, err := rough.Centres(rough.Set.AppendCompletions(nil, rows.Input(int(row))))
			if err != nil {
				return rows
			}
			if len(means) > 1 {
				floats.Scale(1/rough.Set.Unit(), means)
				variance += max(stat.Variance(means, nil), leastDoubt) / float64(len(asked))
			}
		}
		for _, row := range alike {
			doubt[row] = variance
		}
	}
	rows.Doubt = doubt
	return rows
}

// byGaps gathers the rows that have gaps in the same inputs, in the given order.
func byGaps(rows sample.Rows, order []int32) map[string][]int32 {
	groups, pattern := map[string][]int32{}, make([]byte, rows.Dim())
	for _, row := range order {
		x := rows.Input(int(row))
		if !floats.HasNaN(x) {
			continue
		}
		clear(pattern)
		for k, v := range x {
			if math.IsNaN(v) {
				pattern[k] = 1
			}
		}
		groups[string(pattern)] = append(groups[string(pattern)], row)
	}
	return groups
}
