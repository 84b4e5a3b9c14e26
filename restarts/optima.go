package restarts

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

// Optimum is a place where starts ended.
type Optimum struct {
	X      []float64
	F      float64
	Starts []int // indices of the starts that reached it, the best first

	converged bool    // whether the best of them did
	radius    float64 // the distance within which a point belongs to it
	level     float64 // the difference in value within which another is as good
}

// near reports whether a search at x is bound for the optimum.
func (o Optimum) near(x []float64, distance func(a, b []float64) float64) bool {
	return distance(x, o.X) < o.radius
}

// Group gathers the starts that did not fail into distinct optima, best first, as
// Run does when it is given that distance.
func Group(starts []Start, distance func(a, b []float64) float64) []Optimum {
	return metric{distance: distance, absolute: true}.group(starts)
}

func (m metric) group(starts []Start) []Optimum {
	starts = slices.Clone(starts)
	slices.SortStableFunc(starts, func(a, b Start) int { return cmp.Compare(a.F, b.F) })
	var optima []Optimum
	for _, s := range starts {
		if math.IsInf(s.F, 1) {
			break
		}
		converged := s.Stop == optim.Converged
		at := slices.IndexFunc(optima, func(o Optimum) bool {
			return (s.F-o.F < max(o.level, m.level(s)) || !converged) && o.near(s.X, m.distance)
		})
		if at < 0 {
			at = len(optima)
			optima = append(optima, Optimum{X: s.X, F: s.F, converged: converged, radius: m.radius(s), level: m.level(s)})
		}
		o := &optima[at]
		o.Starts = append(o.Starts, s.Index)
		o.radius, o.level = max(o.radius, m.radius(s)), max(o.level, m.level(s))
	}
	return optima
}
