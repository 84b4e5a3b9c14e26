package experts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// jurors is how many rows stand for each doubling of the distance from a cut.
const jurors = 48

// soften gives a split the width under which its rows have the best
// leave-one-out density, from the sharpest up to a quarter of their reach.
func (f *fitter) soften(n *node, rows []int32, found bool) error {
	c := n.cut
	if c.second != nil {
		return nil
	}
	away := func(row int32) float64 { return math.Abs(f.at(row, c.column) - c.threshold) }
	// Rounded, so that rows at equal distances keep their order in any units.
	distance := func(row int32) float64 { return math.Round(away(row) / c.width * 16) }
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(distance(a), distance(b)) })
	// A boundary that is slanted or curved crosses the cut where no row shows it.
	// An expert that is sure of itself must not be alone there.
	if scale := f.scales.Inputs[c.column]; found && len(f.levels) > 1 && scale.Span > 5.5*scale.Spacing {
		c.fringe = away(rows[min(len(rows)-1, int(2*math.Sqrt(float64(len(rows)))))])
	}
	var jury []int32
	var stand []float64 // for how many rows
	for from, to := 0, jurors; from < len(rows); from, to = to, 2*to {
		band := rows[from:min(to, len(rows))]
		some := thin(band, jurors)
		jury, stand = append(jury, some...), append(stand, slices.Repeat([]float64{float64(len(band)) / float64(len(some))}, len(some))...)
	}
	densities, err := each(n.parts, func(side *node) ([]float64, error) { return f.densities(side, jury) })
	if err != nil {
		return err
	}
	trial, best := *c, math.Inf(-1)
	for reach := away(rows[len(rows)-1]); trial.width <= reach/4.1; trial.width *= 1.5 {
		score := 0.0
		for i, row := range jury {
			first, second := divide(1, trial.lean(f.Input(int(row))))
			a, b := densities[0][i], densities[1][i]
			if top := max(a, b); !math.IsNaN(top) && !math.IsInf(top, 0) {
				score += stand[i] * floats.LogSumExp([]float64{math.Log(first) + a - top, math.Log(second) + b - top})
			}
		}
		if score > best+0.01 {
			c.width, best = trial.width, score
		}
	}
	return nil
}

// densities returns the log density of each row under the mixture of a node,
// with that row left out. It is NaN if nothing is left to predict from.
func (f *fitter) densities(n *node, rows []int32) ([]float64, error) {
	defer f.take(1)()
	points := f.Select(rows)
	var panel []witness
	n.descend(points, everyPoint(len(rows)), func(leaf *node, c claim) { panel = append(panel, witness{leaf.leaf, c}) })
	held, err := leaveOut(f.ctx, 1, points, rows, panel)
	if err != nil {
		return nil, err
	}
	densities := slices.Repeat([]float64{math.NaN()}, len(rows))
	for i, point := range held.Rows {
		densities[point] = held.LogDensity(i, held.Y[i])
	}
	return densities, nil
}
