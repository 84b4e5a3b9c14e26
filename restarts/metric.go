package restarts

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A metric says which points share an optimum, and which values are as good as
// each other. An absolute one has the caller's word for the units. Any other takes
// them from the starts, and from how closely each search converged.
type metric struct {
	distance func(a, b []float64) float64
	absolute bool
}

const (
	// On a log scale, and for a log likelihood, smaller differences mean nothing.
	absoluteRadius, absoluteLevel = 0.5, 0.02
	// levelResolutions is the level in multiples of a search's resolution. It
	// gives absoluteLevel at the tolerance of a well-scaled search.
	levelResolutions = 200
	// maxRadius is a share of the range of the starts.
	maxRadius = 0.05
)

// metric measures by the options, or else by the starts so far.
func (o Options) metric(starts []Start) metric {
	switch {
	case o.Distance != nil:
		return metric{o.Distance, true}
	case o.Search.WellScaled:
		return metric{func(a, b []float64) float64 { return floats.Distance(a, b, math.Inf(1)) }, true}
	}
	var origins, ends [][]float64
	for _, s := range starts {
		if !math.IsInf(s.F, 1) {
			origins, ends = append(origins, s.origin), append(ends, s.X)
		}
	}
	// Where all begin alike, the way that they went gives the range.
	spread, travel := ranges(origins), ranges(append(ends, origins...))
	return metric{distance: func(a, b []float64) float64 {
		largest := 0.0
		for i := range a {
			if a[i] != b[i] {
				largest = max(largest, math.Abs(a[i]-b[i])/cmp.Or(spread[i], travel[i]))
			}
		}
		return largest
	}}
}

// ranges lists how far some points extend in each coordinate.
func ranges(points [][]float64) []float64 {
	if len(points) == 0 {
		return nil
	}
	extents := make([]float64, len(points[0]))
	for i := range extents {
		low, high := math.Inf(1), math.Inf(-1)
		for _, x := range points {
			low, high = min(low, x[i]), max(high, x[i])
		}
		extents[i] = high - low
	}
	return extents
}

// level is the difference from a start's value that means nothing.
func (m metric) level(s Start) float64 {
	if m.absolute {
		return absoluteLevel
	}
	return levelResolutions * s.Resolution
}

// radius is how far apart two such starts may end at one optimum. It allows
// for a minimum as flat as a fourth power.
func (m metric) radius(s Start) float64 {
	if m.absolute {
		return absoluteRadius
	}
	descent := s.Trace[0].F - s.F
	return min(maxRadius, 2*math.Pow(s.Resolution/descent, 0.25))
}
