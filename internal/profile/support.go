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
	// Floor and Ceiling end the range that holds them. From zero it rises to 1, 100 or +Inf,
	// and with negative values it is unbounded, unless a gauge has stopped at its limit.
	Floor, Ceiling float64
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
	s := Support{Low: sorted[0], High: sorted[len(y)-1], Spread: stat.PopStdDev(sorted, nil), Ceiling: math.Inf(1)}
	if s.Low == s.High {
		return s
	}
	s.Whole = s.Low >= 0 && areWhole(y)
	s.Two = len(y) >= leastForTwo && count(s.Low)+count(s.High) == len(y) && min(count(s.Low), count(s.High)) > 1
	s.Events = 1 - float64(count(sorted[len(y)/2]))/float64(len(y))
	s.Tied = s.Events < 0.5
	if s.Low < 0 {
		s.Floor = math.Inf(-1)
	}
	for _, top := range []float64{100, 1} {
		if s.Low >= 0 && s.High <= top && top-s.High < s.Spread { // or else nothing shows it to be an end
			s.Ceiling = top
		}
	}
	pile := max(leastPile, len(y)/pileShare)
	lows, highs := count(s.Low), count(s.High)
	// Measurements mostly differ, so only a limit piles them up.
	if between := slices.Clone(sorted[lows : len(y)-highs]); 2*len(slices.Compact(between)) > len(between) {
		if lows >= pile {
			s.Floor = s.Low
		}
		if highs >= pile {
			s.Ceiling = s.High
		}
	}
	s.Piled = max(count(s.Floor), count(s.Ceiling)) >= pile
	return s
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
}
