package sample

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
)

const (
	// A cell is extreme if it lies extremeGap times as far from the middle of its
	// column as all the ordinary ones do, like a code for a missing value.
	extremeGap = 100
	// At most one cell in extremeShare is extreme, or else one cell.
	extremeShare = 10
	// screenCells of a long column rule extremes out without sorting it.
	screenCells = 101
)

// Ordinary returns the range of the cells that are not extreme.
func Ordinary(values []float64) (low, high float64) {
	some := make([]float64, min(len(values), screenCells))
	for i := range some {
		some[i] = values[i*len(values)/len(some)]
	}
	slices.Sort(some)
	middle := some[len(some)/2]
	if slices.Max(values)-slices.Min(values) < extremeGap*(some[len(some)*3/4]-some[len(some)/4])/2 {
		return math.Inf(-1), math.Inf(1)
	}
	distances := make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - middle)
	}
	reach := ordinaryReach(distances)
	return middle - reach, middle + reach
}

// ordinaryReach returns a distance that only extreme ones exceed. It sorts them.
func ordinaryReach(distances []float64) float64 {
	const leastOrdinary = 5
	slices.Sort(distances)
	for i := max(leastOrdinary, len(distances)-max(1, len(distances)/extremeShare)); i < len(distances); i++ {
		if distances[i-1] > 0 && distances[i] > extremeGap*distances[i-1] {
			return 2 * distances[i-1]
		}
	}
	return math.Inf(1)
}

// withoutExtremes returns the ordinary values, in their order and in the same memory.
func withoutExtremes(values []float64) []float64 {
	low, high := Ordinary(values)
	return slices.DeleteFunc(values, func(v float64) bool { return v < low || v > high })
}

// measureKnown sets the mean of the known variances, but for extreme ones.
func (s *Set) measureKnown() {
	if s.NoiseVar == nil {
		return
	}
	sds := make([]float64, len(s.Y))
	for i := range sds {
		_, known := s.given(i)
		sds[i] = math.Sqrt(known)
	}
	s.meanKnown, s.mostKnown = 0, arith.Square(ordinaryReach(sds))
	if s.Untrimmed {
		s.mostKnown = math.Inf(1)
	}
	sds = slices.DeleteFunc(sds, func(sd float64) bool { return arith.Square(sd) > s.mostKnown })
	for _, sd := range sds {
		s.meanKnown += arith.Square(sd) / float64(len(sds))
	}
}

// Informs reports whether a row's known variance lets it count for anything.
func (s *Set) Informs(row int) bool {
	_, known := s.given(row)
	return known <= s.mostKnown
}
