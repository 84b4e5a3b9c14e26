package experts

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/sample"
)

// axis orders rows along one input.
type axis struct {
	*table
	column int
	ranks  []float64 // of the levels, if the input is categorical
}

// axis returns the axis of an input. It ranks levels by the mean of a value
// over the rows; those that no row has come last.
func (t *table) axis(column int, rows []int32, value func(row int32) float64) axis {
	a := axis{table: t, column: column}
	if t.levels[column] == 0 {
		return a
	}
	means, counts := make([]float64, t.levels[column]), make([]float64, t.levels[column])
	for _, row := range rows {
		level := int(t.at(row, column))
		counts[level]++
		means[level] += (value(row) - means[level]) / counts[level]
	}
	order := sample.Sequence(len(means))
	slices.SortStableFunc(order, func(i, j int32) int {
		return cmp.Or(cmp.Compare(min(counts[j], 1), min(counts[i], 1)), cmp.Compare(means[i], means[j]))
	})
	a.ranks = make([]float64, len(order))
	for rank, level := range order {
		a.ranks[level] = float64(rank)
	}
	return a
}

func (a axis) position(row int32) float64 {
	if a.ranks != nil {
		return a.ranks[int(a.at(row, a.column))]
	}
	return a.signs[a.column] * a.at(row, a.column)
}

// line is rows in their order along an axis.
type line struct {
	axis
	rows []int32
	// gaps are the numbers of rows that a cut can leave before it, rising.
	gaps []int
}

func (a axis) line(rows []int32) line {
	l := line{axis: a, rows: slices.Clone(rows)}
	slices.SortStableFunc(l.rows, func(i, j int32) int { return cmp.Compare(a.position(i), a.position(j)) })
	for i := 1; i < len(rows) && !slices.Contains(a.groups, a.column) && a.scales.Inputs[a.column].Spread > 0; i++ {
		// Values that differ only by rounding are the same.
		if low, high := a.position(l.rows[i-1]), a.position(l.rows[i]); !sample.Alike(low, high) {
			l.gaps = append(l.gaps, i)
		}
	}
	return l
}

// nearest returns the index of the gap that is nearest to leaving so many rows before it.
func (l line) nearest(before int) int {
	i, _ := slices.BinarySearch(l.gaps, before)
	if i == len(l.gaps) || i > 0 && before-l.gaps[i-1] <= l.gaps[i]-before {
		i--
	}
	return i
}

// boundary is a place on an axis, between two rows' positions.
type boundary struct {
	axis
	low, high float64
	// shared is whether several rows lie at both.
	shared bool
}

func (l line) boundary(before int) boundary {
	b := boundary{axis: l.axis, low: l.position(l.rows[before-1]), high: l.position(l.rows[before])}
	b.shared = before > 1 && before+1 < len(l.rows) && l.position(l.rows[before-2]) == b.low && l.position(l.rows[before+1]) == b.high
	return b
}

// sides divides rows, none of which lie inside the boundary, keeping their order.
func (b boundary) sides(rows []int32) (sides [2][]int32) {
	for _, row := range rows {
		side := 0
		if b.position(row) > b.low {
			side = 1
		}
		sides[side] = append(sides[side], row)
	}
	return sides
}

// split joins the nodes of the two sides by the sharpest gate that the rows allow.
func (b boundary) split(sides []*node) *node {
	c := &cut{column: b.column}
	if b.ranks != nil {
		for _, rank := range b.ranks {
			c.second = append(c.second, rank > b.low)
		}
		return &node{cut: c, parts: sides}
	}
	// The true boundary is anywhere in the gap. But if the input takes only
	// certain values, new rows will too, and the gate may be settled at both.
	const widthsInGap, widthsInSharedGap = 8, 20
	c.threshold, c.width = b.signs[b.column]*(b.low+b.high)/2, (b.high-b.low)/widthsInGap
	if b.shared {
		c.width = (b.high - b.low) / widthsInSharedGap
	}
	c.width = max(c.width, math.SmallestNonzeroFloat64)
	if b.signs[b.column] < 0 {
		slices.Reverse(sides)
	}
	return &node{cut: c, parts: sides}
}
