package tune

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
)

// A region is the part of the objectives' space that lies below a reference point
// and that no point of a front dominates, as disjoint boxes.
type region struct {
	// cuts[j] holds the edges along objective j, from −Inf upwards.
	cuts  [][]float64
	cells []cell
}

// A cell is a box, by the indices of its edges.
type cell struct{ low, high [maxObjectives]int }

// newRegion takes a front in lexical order, which keeps the cells few.
func newRegion(front [][]float64, reference []float64) region {
	r := region{cuts: make([][]float64, len(reference)), cells: []cell{{}}}
	for j, top := range reference {
		cuts := []float64{math.Inf(-1), top}
		for _, p := range front {
			cuts = append(cuts, min(p[j], top))
		}
		slices.Sort(cuts)
		r.cuts[j] = slices.Compact(cuts)
		r.cells[0].high[j] = len(r.cuts[j]) - 1
	}
	for _, p := range front {
		corner := make([]int, len(p))
		for j, v := range p {
			corner[j], _ = slices.BinarySearch(r.cuts[j], v)
		}
		var left []cell
		for _, c := range r.cells {
			left = c.appendOutside(left, corner)
		}
		r.cells = left
	}
	// With one objective, no cell reaches the reference.
	for j := range r.cuts {
		highest := slices.MaxFunc(r.cells, func(a, b cell) int { return a.high[j] - b.high[j] })
		r.cuts[j] = r.cuts[j][:highest.high[j]+1]
	}
	return r
}

// appendOutside appends the parts of the cell that the corner does not dominate.
func (c cell) appendOutside(parts []cell, corner []int) []cell {
	for j, at := range corner {
		if at >= c.high[j] {
			return append(parts, c)
		}
	}
	for j, at := range corner {
		if at > c.low[j] {
			below := c
			below.high[j], c.low[j] = at, at
			parts = append(parts, below)
		}
	}
	return parts
}

// logGain returns the logarithm of the volume of the region that a trial is
// expected to dominate, as a function of the marginals of independent objectives. In
// a box, that is the product over the objectives of the difference between the
// expected improvements on its two edges.
func (r region) logGain(sdShare float64) func([]marginal) float64 {
	type improvement struct{ value, dMean, dSD float64 }
	// Each is kept as a share of that on the highest edge, against underflow.
	on := make([][]improvement, len(r.cuts))
	for j := range on {
		on[j] = make([]improvement, len(r.cuts[j]))
	}
	return func(marginals []marginal) (logGain float64) {
		for j, cuts := range r.cuts {
			b, logTop := marginals[j], 0.0
			sd := sdShare * b.sd
			for i := len(cuts) - 1; i > 0; i-- {
				z := (cuts[i] - b.mean) / sd
				logH, slope := arith.LogRamp(z)
				if i == len(cuts)-1 {
					logTop = logH
				}
				share := math.Exp(logH - logTop)
				on[j][i] = improvement{share, -share * slope / sd, share * (1 - z*slope) / b.sd}
				if share == 0 {
					clear(on[j][:i])
					break
				}
			}
			logGain += math.Log(sd) + logTop
		}
		var dMean, dSD [maxObjectives]float64
		const leastVolume = 1e-250
		volume := leastVolume
		for _, c := range r.cells {
			sides := [maxObjectives]float64{1, 1, 1}
			for j := range on {
				sides[j] = on[j][c.high[j]].value - on[j][c.low[j]].value
			}
			volume += sides[0] * sides[1] * sides[2]
			for j := range on {
				high, low, others := on[j][c.high[j]], on[j][c.low[j]], sides[(j+1)%maxObjectives]*sides[(j+2)%maxObjectives]
				dMean[j] += others * (high.dMean - low.dMean)
				dSD[j] += others * (high.dSD - low.dSD)
			}
		}
		for j := range on {
			// Far behind the front the volume underflows, and the highest edges alone give a slope.
			top := on[j][len(on[j])-1]
			dMean[j], dSD[j] = dMean[j]+leastVolume*top.dMean, dSD[j]+leastVolume*top.dSD
			marginals[j].dMean += dMean[j] / volume
			marginals[j].dSD += dSD[j] / volume
		}
		return logGain + math.Log(volume)
	}
}

// referenceMargin puts the reference point past the worst of the front, by this
// share of the front's extent, so that its ends are worth extending.
const referenceMargin = 0.1

// openRegion returns where the objectives would improve on the attained values.
// Its reference point lies a little past the front or, if wide, past all of them.
func openRegion(attained [][]float64, wide bool) region {
	front := pick(attained, undominated(attained))
	if !wide {
		attained = front
	}
	reference := make([]float64, len(front[0]))
	for j := range reference {
		best, worst := math.Inf(1), math.Inf(-1)
		for _, point := range attained {
			best, worst = min(best, point[j]), max(worst, point[j])
		}
		// The values are standardised, so a front of one point still has room.
		reference[j] = worst + referenceMargin*max(worst-best, 1)
	}
	return newRegion(front, reference)
}
