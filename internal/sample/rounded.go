package sample

import (
	"cmp"
	"math"
	"slices"
)

const (
	// coarsestRounding, in spreads, is the most that a cell of a copy can be off.
	coarsestRounding = 0.02
	// Chance would make more pairs of rows within chanceReach times the copies' gap.
	chanceReach = 10
	// twinWindow is how many rows apart two twins may lie along a projection.
	twinWindow = 8
	// One pair alone shows no second export of the table.
	leastTwins = 2
	// If none of screenedRows has a twin, too few have one to matter.
	screenedRows = 20_000
)

// roundedCopies marks the rows that are another row with fewer digits. In a dense
// table some are so by chance, but then many more are almost as near.
func (s *Set) roundedCopies() []bool {
	order, isCopy := s.alongProjection(), make([]bool, len(s.Y))
	twinOf := func(at int) (twin int32, found bool) {
		for _, other := range order[max(0, at-twinWindow):min(len(order), at+twinWindow+1)] {
			if s.isRounding(order[at], other) {
				return other, true
			}
		}
		return 0, false
	}
	if !slices.ContainsFunc(Thin(Sequence(len(order)), screenedRows), func(at int32) bool { _, found := twinOf(int(at)); return found }) {
		return isCopy
	}
	var gaps []float64
	for at, row := range order {
		if twin, found := twinOf(at); found {
			isCopy[row], gaps = true, append(gaps, s.rowsApart(row, twin))
		}
	}
	slices.Sort(gaps)
	originals := slices.DeleteFunc(order, func(row int32) bool { return isCopy[row] })
	reach, nearMisses := chanceReach*gaps[len(gaps)/2], 0
	for at, row := range originals {
		if slices.ContainsFunc(originals[max(0, at-twinWindow):at], func(other int32) bool {
			d := s.rowsApart(row, other)
			return 0 < d && d < reach
		}) {
			nearMisses++
		}
	}
	if len(gaps) < excess*nearMisses+leastTwins {
		clear(isCopy)
	}
	return isCopy
}

// alongProjection sorts the rows by a mix of all their cells, so that near rows lie together.
func (s *Set) alongProjection() []int32 {
	keys := Rows{X: make([]float64, len(s.Y)), Y: make([]float64, len(s.Y))}
	targets := make([]float64, len(s.Y))
	for row := range targets {
		targets[row], _ = s.Internal(row)
	}
	for site := range s.Sites() {
		key := 0.0
		for k, v := range s.Site(site) {
			if scale := s.Scales.Inputs[k]; scale.Spread > 0 {
				key += (v - scale.Centre) / scale.Spread * math.Sqrt(math.Phi+float64(k)) // in step with no grid
			}
		}
		for at := s.first[site]; at < s.first[site+1]; at++ {
			keys.X[at] = key + targets[s.order[at]]
		}
	}
	order := keys.Order()
	for i, at := range order {
		order[i] = s.order[at]
	}
	return order
}

// rowsApart is the largest difference of a cell, in spreads.
func (s *Set) rowsApart(a, b int32) float64 {
	ya, _ := s.Internal(int(a))
	yb, _ := s.Internal(int(b))
	largest, other := math.Abs(ya-yb), s.Warp(s.Input(int(b)))
	for k, v := range s.Warp(s.Input(int(a))) {
		largest = max(largest, s.apart(k, v, other[k]))
	}
	return largest
}

// isRounding reports whether a row is the rounding of another, with other inputs.
// Of two that differ only in single precision, it takes the later for that.
func (s *Set) isRounding(row, original int32) bool {
	x, exact := s.Input(int(row)), s.Input(int(original))
	for k, v := range x {
		if v != exact[k] && (math.Abs(v-exact[k]) > coarsestRounding*s.Scales.Inputs[k].Spread && s.LogInputs == nil || s.Levels[k] > 0) {
			return false
		}
	}
	roundsAll := func(x, exact []float64, y, exactY float64) bool {
		return slices.EqualFunc(x, exact, rounds) && rounds(y, exactY)
	}
	if !roundsAll(x, exact, s.Y[row], s.Y[original]) || s.rowsApart(row, original) > coarsestRounding {
		return false
	}
	later := cmp.Or(slices.Compare(x, exact), cmp.Compare(s.Y[row], s.Y[original]))
	return later > 0 || later < 0 && !roundsAll(exact, x, s.Y[original], s.Y[row])
}

// rounds reports whether v is exact, rounded to some decimal place or to single precision.
func rounds(v, exact float64) bool {
	const (
		single = 0x1p-23 // the precision
		// What binary rounding may do to a logarithm, and to a count of decimal places' units.
		logSlack, wholeSlack = 1e-9, 1e-6
	)
	off := math.Abs(v - exact)
	if off <= single*math.Abs(exact) {
		return true
	}
	place := math.Pow10(int(math.Ceil(math.Log10(2*off) - logSlack)))
	return math.Abs(v/place-math.Round(v/place)) < wholeSlack
}

// apart is the distance between two values of an input, in spreads.
func (s *Set) apart(column int, a, b float64) float64 {
	spread := s.Scales.Inputs[column].Spread
	switch {
	case a == b || spread == 0:
		return 0
	case s.Levels[column] > 0:
		return 1 / spread
	}
	return math.Abs(a-b) / spread
}
