package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// WeighGaps returns the rows with their Doubt, unless they have it or need none. A rough fit
// shows how far the target could move with what a gap hides. That depends on the
// rows alone, so every model of them is compared under the same weights. If the rough fit
// fails, the rows come back as they are, for the real one to say why.
func WeighGaps(ctx context.Context, spec model.Spec, rows sample.Rows) sample.Rows {
	const patternRows = 32 // that speak for all with the same gaps
	if rows.Doubt != nil {
		return rows
	}
	if rows = rows.WithGaps(); !floats.HasNaN(rows.X) {
		return rows
	}
	order := rows.Order()
	rough := roughFit(ctx, spec, rows, order)
	if rough == nil {
		return rows
	}
	doubt := make([]float64, len(rows.Y))
	for _, alike := range byGaps(rows, order) {
		asked, variance := sample.Thin(alike, patternRows), 0.0
		for _, row := range asked {
			own, err := doubtAt(rough, rows.Input(int(row)))
			if err != nil {
				return rows
			}
			variance += own / float64(len(asked))
		}
		for _, row := range alike {
			doubt[row] = variance
		}
	}
	rows.Doubt = doubt
	return rows
}

// roughFit takes only the complete rows, if they are most of them: filled ones would blur it.
func roughFit(ctx context.Context, spec model.Spec, rows sample.Rows, order []int32) *Model {
	const roughRows = 400
	complete := slices.DeleteFunc(slices.Clone(order), func(row int32) bool { return floats.HasNaN(rows.Input(int(row))) })
	if 2*len(complete) > len(order) || len(complete) >= roughRows {
		order = complete
	}
	some := rows.Select(sample.Thin(order, roughRows))
	some.Doubt, some.NoiseVar, some.Censored = make([]float64, len(some.Y)), nil, nil
	plain := model.Spec{Names: spec.Names, Levels: spec.Levels, Groups: spec.Groups, Workers: spec.Workers}
	if label := spec.Layout().Related; label != nil { // whose levels may be in other units
		plain.Kernel = kernel.Product(kernel.SE(), kernel.Levels(spec.Names[*label]))
	}
	rough, err := Try(ctx, plain, some, Relative{})
	if err != nil {
		return nil
	}
	return rough.Model
}

// doubtAt is the expected squared distance from the function at a filled point to that at the true one.
func doubtAt(rough *Model, point []float64) (float64, error) {
	const leastDoubt = 1e-6 // so that no filled row is taken as exact
	points := rough.Set.AppendCompletions(slices.Clone(rough.Set.Fill(point)), point)
	if len(points) == 2*len(point) { // its gaps are in labels
		return 0, nil
	}
	mean, joint, err := rough.Covariance(points)
	sum := 0.0
	for c := 1; c < len(mean); c++ {
		sum += (mean[c]-mean[0])*(mean[c]-mean[0]) + joint.At(c, c) + joint.At(0, 0) - 2*joint.At(0, c)
	}
	unit := rough.Set.UnitAt(points)
	return max(sum/(sample.Completions*unit*unit), leastDoubt), err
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
