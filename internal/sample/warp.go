package sample

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// GapLevel names the level of a label that has a gap.
const GapLevel = "(missing)"

// gapGroup stands for a gap among groups that are plain numbers, none of which it can be.
const gapGroup = -math.SmallestNonzeroFloat64

// Warp returns points as the sites hold them: turned, filled, and with logarithms for the LogInputs.
// If that changes nothing, they are in the same memory.
func (s *Set) Warp(x []float64) []float64 { return s.WarpIn(new([]float64), x) }

// WarpIn is Warp, with a buffer for the logarithms.
func (s *Set) WarpIn(buffer *[]float64, x []float64) []float64 {
	x = s.Fill(s.Turn(x))
	if len(s.LogInputs) == 0 {
		return x
	}
	*buffer = append((*buffer)[:0], x...)
	for point := range slices.Chunk(*buffer, s.Dim()) {
		for at, k := range s.LogInputs {
			point[k], _ = s.logarithm(at, point[k])
		}
	}
	return *buffer
}

// Unwarp turns a gradient at a warped point into that at the point x itself.
func (s *Set) Unwarp(grad, x []float64) {
	for k, v := range x {
		if at := slices.Index(s.LogInputs, k); math.IsNaN(v) {
			grad[k] = 0
		} else if at >= 0 {
			_, slope := s.logarithm(at, v)
			grad[k] *= slope
		}
	}
}

// logarithm is that of one of the LogInputs. Below a knee it goes on as its tangent, and so reaches zero.
func (s *Set) logarithm(at int, v float64) (value, slope float64) {
	knee := s.knees[at]
	if v >= knee || v > 0 && s.PlainLogs {
		return math.Log(v), 1 / v
	}
	return math.Log(knee) + max(v/knee, -Largest) - 1, 1 / knee
}

// findKnees puts each at half of the least positive value.
func (s *Set) findKnees() {
	for _, k := range s.LogInputs {
		least := Largest
		for row := range s.Y {
			if v := s.Input(row)[k]; v > 0 {
				least = min(least, v)
			}
		}
		s.knees = append(s.knees, max(least/2, math.SmallestNonzeroFloat64))
	}
}

// fillRows fills the gaps in the set's own rows, from those rows alone.
func (s *Set) fillRows() {
	given, layout := s.WithGaps(), s.Layout
	s.imputer = sync.OnceValue(func() imputer { return newImputer(given, layout) })
	s.Rows = given
	s.findMeridian()
	s.Rows = s.FillRows(given)
}

// Filler returns a set that serves only to turn and fill points, as that of these rows would. Its Rows are filled.
func Filler(rows Rows, layout Layout) *Set {
	s := &Set{Rows: rows, Layout: layout}
	s.fillRows()
	return s
}

// FillRows is Fill, and marks the gaps.
func (s *Set) FillRows(rows Rows) Rows {
	if !floats.HasNaN(rows.X) {
		return rows
	}
	rows.Gaps = make([]bool, len(rows.X))
	for at, v := range rows.X {
		rows.Gaps[at] = math.IsNaN(v)
	}
	rows.X = s.Fill(rows.X)
	return rows
}

// Fill returns points whose gaps hold what the other inputs lead one to expect. If there are
// none, they are in the same memory.
func (s *Set) Fill(x []float64) []float64 {
	if !floats.HasNaN(x) {
		return x
	}
	x = slices.Clone(x)
	var all []float64
	for point := range slices.Chunk(x, s.Dim()) {
		if !floats.HasNaN(point) {
			continue
		}
		all = s.AppendCompletions(all[:0], point)
		for k, v := range point {
			if !math.IsNaN(v) {
				continue
			}
			var offset float64 // from the first, so that equal completions give just their value
			for other := range slices.Chunk(all, s.Dim()) {
				offset += other[k] - all[k]
			}
			point[k] = all[k] + offset/float64(len(all)/s.Dim())
		}
	}
	return x
}

// AppendCompletions appends the equally likely points that one may be: itself, unless it has a gap
// among its numbers. A gap in a label is a level.
func (s *Set) AppendCompletions(dst, point []float64) []float64 {
	from := len(dst)
	dst = append(dst, point...)
	own := dst[from:]
	for k, v := range own {
		switch {
		case !math.IsNaN(v):
		case s.Levels[k] > 0:
			own[k] = float64(s.GapLevels[k])
		case s.isLabel(k):
			own[k] = gapGroup
		}
	}
	if !floats.HasNaN(own) {
		return dst
	}
	point = slices.Clone(own)
	for range Completions - 1 {
		dst = append(dst, point...)
	}
	blocks := s.imputer()
	for b := range blocks {
		blocks[b].complete(dst[from:], point)
	}
	return dst
}

// Same reports whether two points are equal, in their gaps too.
func Same(a, b []float64) bool { return slices.Compare(a, b) == 0 }
