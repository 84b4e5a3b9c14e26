package sample

import (
	"math"
	"slices"
)

// Longitudes run from −180 to 180 degrees, or from 0 to 360.
const halfTurn, turn = 180, 360

func isLongitude(v float64) bool { return -halfTurn <= v && v <= turn }

// findMeridian takes the middle of the rows' longitudes, if they are in degrees.
func (s *Set) findMeridian() {
	s.meridian = math.NaN()
	if s.Longitude == nil {
		return
	}
	low, high := math.Inf(1), math.Inf(-1)
	for row := range s.Y {
		if v := s.Input(row)[*s.Longitude]; !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if isLongitude(low) && isLongitude(high) && high-low <= turn {
		s.meridian = (low + high) / 2
	}
}

// Turn returns points whose longitudes are in the rows' convention. If they were already, they
// are in the same memory.
func (s *Set) Turn(x []float64) []float64 {
	if s.Longitude == nil {
		return x
	}
	cloned := false
	for at := *s.Longitude; at < len(x); at += s.Dim() {
		if off := x[at] - s.meridian; isLongitude(x[at]) && math.Abs(off) > halfTurn {
			if !cloned {
				x, cloned = slices.Clone(x), true
			}
			x[at] -= math.Copysign(turn, off)
		}
	}
	return x
}
