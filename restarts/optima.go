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

	settled bool        // whether the best of them converged
	passed  [][]float64 // other optima whose leads end here
}

// near reports whether a search at x is bound for the optimum.
func (o Optimum) near(x []float64, distance func(a, b []float64) float64) bool {
	return distance(x, o.X) < radius || slices.ContainsFunc(o.passed, func(p []float64) bool { return distance(x, p) < radius })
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
			return (s.F-o.F < level || s.Stop != optim.Converged) && o.near(s.X, distance)
		})
		if at < 0 {
			at, optima = len(optima), append(optima, Optimum{X: s.X, F: s.F, settled: s.Stop == optim.Converged})
		}
		optima[at].Starts, optima[at].passed = append(optima[at].Starts, s.Index), append(optima[at].passed, s.passed...)
	}
	return optima
}

// wanted is the size of the next wave of a run with no given count. Two starts
// map the ground, so that four more can be cut short. Then pairs follow until
// three starts agree on the best value.
func (r Result) wanted(warm bool) int {
	const enough, most = 3, 16
	agreed := 0
	for _, o := range r.Optima {
		if o.F-r.Optima[0].F < level {
			agreed += len(o.Starts)
		}
	}
	switch {
	case len(r.Starts) == 2 && warm && agreed == 2:
		return 0
	case len(r.Starts) == 2:
		return 4
	case len(r.Starts) >= most || agreed >= enough:
		return 0
	}
	return 2
}
