package restarts

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

const (
	// radius is the distance within which two points share an optimum.
	radius = 0.5
	// level is the difference in value within which two optima are as good.
	level = 0.02
)

// Optimum is a place where starts ended.
type Optimum struct {
	X      []float64
	F      float64
	Starts []int // indices of the starts that reached it, the best first

	settled bool // whether the best of them converged
}

// draws reports whether a search at x is bound for the optimum.
func (o Optimum) draws(x []float64, f float64, distance func(a, b []float64) float64) bool {
	return o.settled && f >= o.F && distance(x, o.X) < radius
}

// Group gathers the starts that did not fail into distinct optima, best first.
func Group(starts []Start, distance func(a, b []float64) float64) []Optimum {
	starts = slices.Clone(starts)
	slices.SortStableFunc(starts, func(a, b Start) int { return cmp.Compare(a.F, b.F) })
	var optima []Optimum
	for _, s := range starts {
		if math.IsInf(s.F, 1) {
			break
		}
		at := slices.IndexFunc(optima, func(o Optimum) bool {
			return (s.F-o.F < level || s.Stop != optim.Converged) && distance(s.X, o.X) < radius
		})
		if at < 0 {
			at, optima = len(optima), append(optima, Optimum{X: s.X, F: s.F, settled: s.Stop == optim.Converged})
		}
		optima[at].Starts = append(optima[at].Starts, s.Index)
	}
	return optima
}

// wanted is the size of the next wave of a run with no given count.
func (r Result) wanted() int {
	const wave, most = 4, 16
	agreed := 0
	for _, o := range r.Optima {
		if o.F-r.Optima[0].F < level {
			agreed += len(o.Starts)
		}
	}
	if len(r.Starts) >= most || agreed >= 3 {
		return 0
	}
	return wave
}
