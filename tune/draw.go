package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/restarts"
)

// drawBox returns the coordinates of n uniformly random points, whatever the constraints.
func (s *space) drawBox(n int, rng *rand.Rand) [][]float64 {
	us := make([][]float64, n)
	for i := range us {
		us[i] = make([]float64, len(s.axes))
		for k := range s.axes {
			us[i][k] = s.axes[k].quantile(rng.Float64())
		}
	}
	return us
}

// draw returns the coordinates of up to n random points, spread evenly.
func (s *space) draw(n int, rng *rand.Rand) [][]float64 { return s.enclose(s.drawBox(n, rng), rng) }

// enclose replaces each point that breaks a constraint by a random one that does
// not. The nearest would not do: most points would then lie on the boundary.
func (s *space) enclose(us [][]float64, rng *rand.Rand) [][]float64 {
	anchors := s.polytope.anchors
	if len(anchors) == 0 {
		return s.repairAll(us)
	}
	at := make([]float64, len(s.axes))
	for _, anchor := range anchors {
		floats.AddScaled(at, 1/float64(len(anchors)), s.amounts(anchor))
	}
	for i, u := range us {
		if s.obeys(s.values(u)) {
			continue
		}
		for range s.axes {
			s.hitAndRun(at, rng)
		}
		for _, k := range s.movable(s.values(u), true) {
			if a := &s.axes[k]; s.polytope.involves(k) {
				u[k] = a.coordinate(max(at[k], a.Low))
			}
		}
		us[i] = s.repair(u, noAxis)
		if us[i] == nil {
			us[i] = s.coordinates(anchors[rng.IntN(len(anchors))])
		}
	}
	return s.repairAll(us)
}

// hitAndRun moves amounts to a random place on a chord of the polytope. The chord
// is parallel to two anchors, so it keeps every equality.
func (s *space) hitAndRun(at []float64, rng *rand.Rand) {
	anchor := func() []float64 { return s.amounts(s.polytope.anchors[rng.IntN(len(s.polytope.anchors))]) }
	direction := floats.SubTo(make([]float64, len(at)), anchor(), anchor())
	back, ahead := math.Inf(-1), math.Inf(1)
	limit := func(rate, room float64) {
		if rate > 0 {
			ahead = min(ahead, max(room, 0)/rate)
		} else if rate < 0 {
			back = max(back, max(room, 0)/rate)
		}
	}
	for _, h := range s.polytope.faces {
		if h.source.Relation != Equal {
			limit(floats.Dot(h.weights, direction), h.bound-floats.Dot(h.weights, at))
		}
	}
	for k := range s.axes {
		if a := &s.axes[k]; a.ordered() && s.polytope.involves(k) {
			limit(direction[k], a.High-at[k])
			limit(-direction[k], at[k]-a.Low)
		}
	}
	if length := ahead - back; finite(length) {
		floats.AddScaled(at, back+length*rng.Float64(), direction)
	}
}

// findAnchors reports whether it found any point that meets the constraints.
func (s *space) findAnchors() bool {
	const (
		leastAnchors, anchorsPerAxis = 32, 4
		// Equalities among grids may leave few points, so many tries may fail. Their
		// cost grows faster than the square of the axes, and this bounds the total.
		mostTries, mostWork = 4096, 1 << 18
	)
	dim, rng := len(s.axes), restarts.Rand(0, 0)
	failures, allowed := 0, min(mostTries, max(leastAnchors, mostWork/(dim*dim)))
	var anchors [][]float64
	for failures < allowed && len(anchors) < leastAnchors+anchorsPerAxis*dim {
		if u := s.repair(s.drawBox(1, rng)[0], noAxis); u != nil {
			anchors = append(anchors, u)
		} else {
			failures++
		}
	}
	if len(anchors) == 0 && s.count() <= mostTries {
		anchors = s.list(mostTries)
	}
	for _, u := range anchors {
		s.polytope.anchors = append(s.polytope.anchors, s.values(u))
	}
	return len(anchors) > 0
}

// list returns the coordinates of the allowed points among the first n of a finite space.
func (s *space) list(n int) (us [][]float64) {
	seen := map[string]bool{}
	for i := range int(min(float64(n), s.count())) {
		x, rest := make([]float64, len(s.axes)), float64(i)
		for k := range s.axes {
			a := &s.axes[k]
			steps := math.Mod(rest, a.count())
			rest = math.Floor(rest / a.count())
			if a.Step > 0 {
				steps *= a.Step
			}
			x[k] = a.nearest(a.Low + steps)
		}
		id := key(s.blank(x))
		if !seen[id] && s.obeys(x) {
			seen[id] = true
			us = append(us, s.coordinates(x))
		}
	}
	return us
}

// around returns up to n points near the centres, at distances of every order of
// magnitude. Half of them are near the first.
func (s *space) around(centres [][]float64, n int, rng *rand.Rand) [][]float64 {
	const widest, eFolds = 0.3, 7 // of the distances
	us := make([][]float64, n)
	for i := range us {
		centre, radius := centres[i%2*rng.IntN(len(centres))], widest*math.Exp(-eFolds*rng.Float64())
		us[i] = slices.Clone(centre)
		for k := range s.axes {
			if a := &s.axes[k]; !a.categorical() {
				us[i][k] += radius * rng.NormFloat64()
			} else if rng.IntN(2*len(s.axes)) == 0 {
				us[i][k] = a.quantile(rng.Float64())
			}
		}
	}
	return s.repairAll(us)
}

// unique keeps the first coordinates of each point.
func (s *space) unique(us [][]float64) (kept [][]float64) {
	seen := map[string]bool{}
	for _, u := range us {
		if id := key(s.point(u)); !seen[id] {
			seen[id], kept = true, append(kept, u)
		}
	}
	return kept
}

// outward moves points towards the ends of the ranges, as Chebyshev's nodes lie.
// A smooth function is learnt best from there, and random points seldom are.
func (s *space) outward(us [][]float64) [][]float64 {
	moved := make([][]float64, len(us))
	for i, u := range us {
		moved[i] = s.each(func(a *axis, u float64) float64 {
			if a.ordered() {
				return (1 - math.Cos(math.Pi*u)) / 2
			}
			return u
		}, u)
	}
	return s.repairAll(moved)
}
