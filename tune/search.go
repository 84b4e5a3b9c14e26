package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

// A surface is a cheap function of coordinates, to be minimised.
type surface interface {
	// values evaluates many points at once.
	values(us [][]float64) ([]float64, error)
	// withGradient evaluates one point at a time, for one goroutine.
	withGradient() gradientFunc
}

// A gradientFunc returns the value at u, and sets grad.
type gradientFunc func(grad, u []float64) (float64, error)

// A candidate is a point's coordinates, and the value of a surface there.
type candidate struct {
	u     []float64
	value float64
}

func byValue(a, b candidate) int { return cmp.Compare(a.value, b.value) }

// ranked pairs points with their values, the lowest first.
func ranked(us [][]float64, values []float64) []candidate {
	all := make([]candidate, len(values))
	for i, v := range values {
		if math.IsNaN(v) {
			v = math.Inf(1)
		}
		all[i] = candidate{us[i], v}
	}
	slices.SortFunc(all, byValue)
	return all
}

func coordinatesOf(candidates []candidate) [][]float64 {
	us := make([][]float64, len(candidates))
	for i, c := range candidates {
		us[i] = c.u
	}
	return us
}

// search minimises a surface over a space that may mix ranges, grids and levels,
// under linear constraints.
type search struct {
	space   *space
	surface surface
	local   optim.Options
	workers int
	// allowed, if set, limits the steps between discrete values.
	allowed func(u []float64) bool
}

// rank evaluates the points, and returns them with the lowest first.
func (s *search) rank(us [][]float64) ([]candidate, error) {
	if len(us) == 0 {
		return nil, nil
	}
	values, err := s.surface.values(us)
	return ranked(us, values), err
}

// apart picks the first n candidates that are further than radius from each other.
func (s *search) apart(candidates []candidate, n int, radius float64) (picked []candidate) {
	limit := radius * radius
	for _, c := range candidates {
		if len(picked) == n {
			break
		}
		if !slices.ContainsFunc(picked, func(p candidate) bool { return s.space.distance(p.u, c.u, limit) <= limit }) {
			picked = append(picked, c)
		}
	}
	return picked
}

// sameMinimum is the distance within which two descents have run together.
const sameMinimum = 0.01

// distinct sorts the candidates, and keeps the lowest of those that have run together.
func (s *search) distinct(candidates []candidate) []candidate {
	slices.SortStableFunc(candidates, byValue)
	return s.apart(candidates, len(candidates), sameMinimum)
}

// minimize returns the local minima below the starts, the lowest first. Grids
// first move as if continuous.
func (s *search) minimize(ctx context.Context, starts []candidate) ([]candidate, error) {
	ends, err := s.descend(ctx, starts, true)
	if err == nil && slices.ContainsFunc(s.space.axes, func(a axis) bool { return a.Step > 0 }) {
		ends, err = s.round(ctx, ends)
	}
	if err == nil && slices.ContainsFunc(s.space.axes, func(a axis) bool { return a.discrete() }) {
		ends, err = s.alternate(ctx, ends)
	}
	slices.SortStableFunc(ends, byValue)
	return ends, err
}

// round puts each point on the grids, and lets the continuous axes adjust.
func (s *search) round(ctx context.Context, relaxed []candidate) ([]candidate, error) {
	whole, err := s.rank(s.space.repairAll(coordinatesOf(relaxed)))
	if err != nil {
		return nil, err
	}
	return s.descend(ctx, s.distinct(whole), false)
}

// These bound the search among discrete values. Steps double, so few are needed.
const maxTurns, stepsPerAxis = 8, 10

// alternate takes turns at a walk between discrete values and a descent of the
// continuous ones, until no walk gains.
func (s *search) alternate(ctx context.Context, moving []candidate) (settled []candidate, err error) {
	for turn := 0; turn < maxTurns && len(moving) > 0 && err == nil; turn++ {
		var moved []candidate
		for _, from := range s.distinct(moving) {
			to, err := s.walk(ctx, from)
			if err != nil {
				return nil, err
			}
			if slices.Equal(to.u, from.u) {
				settled = append(settled, from)
			} else {
				moved = append(moved, to)
			}
		}
		moving, err = s.descend(ctx, s.distinct(moved), false)
	}
	return append(settled, moving...), err
}

// walk moves to the lowest neighbour for as long as that is lower.
func (s *search) walk(ctx context.Context, at candidate) (candidate, error) {
	for range stepsPerAxis * len(s.space.axes) {
		us := s.space.neighbors(at.u)
		if s.allowed != nil {
			us = slices.DeleteFunc(us, not(s.allowed))
		}
		near, err := s.rank(us)
		if err != nil || ctx.Err() != nil || len(near) == 0 {
			return at, cmp.Or(err, ctx.Err())
		}
		if near[0].value >= at.value && (s.allowed == nil || s.allowed(at.u)) {
			break
		}
		at = near[0]
	}
	return at, nil
}

// neighbors differ from u in one level, or along one grid by a power of two of
// its steps, and in whatever the constraints then demand.
func (s *space) neighbors(u []float64) (near [][]float64) {
	for k := range s.axes {
		if !s.exists(k, u) {
			continue
		}
		a := &s.axes[k]
		now := a.value(u[k])
		add := func(v float64) {
			if v == now || v < a.Low-a.Step/2 || v > a.High+a.Step/2 {
				return
			}
			if w := s.repairWith(u, k, a.coordinate(a.nearest(v))); w != nil {
				near = append(near, w)
			}
		}
		for level := range a.Levels {
			add(float64(level))
		}
		for steps := 1.0; a.Step > 0 && steps < a.count(); steps *= 2 {
			add(now - steps*a.Step)
			add(now + steps*a.Step)
		}
	}
	return near
}
