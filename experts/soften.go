package experts

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/sample"
)

// The first three lie off whole numbers, where the rows of a grid would tie with them.
const (
	clusterReach = 1.9 // rows that all lie within so many half-gaps of a cut are two clusters
	switchSteps  = 5.5 // an input with fewer steps is a mere switch
	widestShare  = 4.1 // the rows reach at least so many widths from a cut

	widening      = 1.5  // from one width that is tried to the next
	wideningGain  = 0.01 // nats, the least for which a wider gate is taken
	clusterWidths = 10   // between a cut and either of two clusters
	stepsInWidth  = 16   // to which distances are rounded
)

// soften gives a split of some rows the width under which they have the best
// leave-one-out density, from the sharpest up to a quarter of their reach. found
// is whether the boundary was chosen for parting two regimes.
func (f *fitter) soften(n *node, rows []int32, found bool) error {
	c := n.cut
	if c.second != nil {
		return nil
	}
	away := func(row int32) float64 { return math.Abs(f.at(row, c.column) - c.threshold) }
	// Rounded, so that rows at equal distances keep their order in any units.
	steps := func(row int32) float64 { return math.Round(away(row) / c.width * stepsInWidth) }
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(steps(a), steps(b)) })
	nearest, reach := away(rows[0]), away(rows[len(rows)-1])
	if reach < clusterReach*nearest {
		// The gap parts two clusters, so the gate must be settled before either begins.
		c.width = min(c.width, max(nearest/clusterWidths, math.SmallestNonzeroFloat64))
		return nil
	}
	if scale := f.scales.Inputs[c.column]; found && scale.Span > switchSteps*scale.Spacing {
		c.fringe = away(rows[min(f.fringeRows(len(rows)), len(rows)-1)])
	}
	sampled, standsFor := sampleByRank(rows)
	densities, err := each(n.parts, func(side *node) ([]float64, error) { return f.densities(side, sampled) })
	if err != nil {
		return err
	}
	wider, best := *c, math.Inf(-1)
	for ; wider.width <= reach/widestShare; wider.width *= widening {
		score := 0.0
		for i, row := range sampled {
			first, second := divide(1, wider.secondWeight(f.Input(int(row))))
			a, b := densities[0][i], densities[1][i]
			if top := max(a, b); !math.IsNaN(top) && !math.IsInf(top, 0) {
				score += standsFor[i] * math.Log(first*math.Exp(a-top)+second*math.Exp(b-top))
			}
		}
		if score > best+wideningGain {
			c.width, best = wider.width, score
		}
	}
	return nil
}

// fringeRows is how many of so many rows lie within the fringe of a found boundary.
// The search put it where the rows look cleanest, so they cannot show its errors:
// it may be a few rows off, and among several inputs the true one may be slanted
// or curved. An expert that is sure of itself must not be alone there.
func (f *fitter) fringeRows(rows int) int {
	const alongOneInput, perRoot = 4, 2
	if len(f.levels) == 1 {
		return alongOneInput
	}
	return int(perRoot * math.Sqrt(float64(rows)))
}

// sampleByRank samples rows that are sorted by their distance from a cut: the nearest
// in full, and as many again for each doubling of the rank.
func sampleByRank(rows []int32) (sampled []int32, standsFor []float64) {
	const perBand = 48
	for from, to := 0, perBand; from < len(rows); from, to = to, 2*to {
		band := rows[from:min(to, len(rows))]
		some := sample.Thin(band, perBand)
		for _, row := range some {
			sampled, standsFor = append(sampled, row), append(standsFor, float64(len(band))/float64(len(some)))
		}
	}
	return sampled, standsFor
}
