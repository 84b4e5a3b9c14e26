package profile

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Support is the values that a target takes.
type Support struct {
	Low, High, Spread float64
	// Whole is whether they are whole numbers from zero, and Two whether there are just two, each repeated.
	Whole, Two bool
	// Tied is whether most rows have one value, as sparse counts do. The others are then events,
	// and a density would grow without limit there.
	Tied bool
	// Events is the share of rows that differ from the median.
	Events float64
	// Ceiling is the top of the natural range from zero that holds them: 1, 100 or +Inf.
	// It is zero if any is negative.
	Ceiling float64
	// Piled is whether many lie exactly on an end of that range.
	Piled bool
}

const (
	// leastForTwo rows show two values to be classes, and not chance.
	leastForTwo = 10
	// Targets pile up on a bound if one in pileShare, and at least leastPile, lie on it.
	pileShare, leastPile = 8, 5
)

func supportOf(y []float64) Support {
	sorted := slices.Sorted(slices.Values(y))
	count := func(value float64) int { return floats.Count(func(v float64) bool { return v == value }, y) }
	s := Support{Low: sorted[0], High: sorted[len(y)-1], Spread: stat.PopStdDev(sorted, nil)}
	if s.Low == s.High {
		return s
	}
	s.Whole = s.Low >= 0 && areWhole(y)
	s.Two = len(y) >= leastForTwo && count(s.Low)+count(s.High) == len(y) && min(count(s.Low), count(s.High)) > 1
	s.Events = 1 - float64(count(sorted[len(y)/2]))/float64(len(y))
	s.Tied = s.Events < 0.5
	if s.Low < 0 {
		return s
	}
	s.Ceiling = math.Inf(1)
	for _, top := range []float64{100, 1} {
		if s.High <= top && top-s.High < s.Spread { // or else nothing shows it to be an end
			s.Ceiling = top
		}
	}
	s.Piled = max(count(0), count(s.Ceiling)) >= max(leastPile, len(y)/pileShare)
	return s
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
}
