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

// walk moves to the lowest allowed neighbour for as long as that gains more than the
// tolerance, or the point itself is not allowed.
func (s *search) walk(ctx context.Context, at candidate) (candidate, error) {
	allowed := func(c candidate) bool { return s.allowed == nil || s.allowed(c.u) }
	for range stepsPerAxis * len(s.space.axes) {
		near, err := s.rank(s.space.neighbors(at.u))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return at, err
		}
		best := slices.IndexFunc(near, allowed)
		if best < 0 || near[best].value >= at.value-s.local.Tolerance && allowed(at) {
			break
		}
		at = near[best]
	}
	return at, nil
}

// enoughGridMoves ends the doubling of steps. It leaves out long ones only where grids
// are many or fine, and there a descent along them has done that work.
const enoughGridMoves = 100

// neighbors differ from u in one level, or along one grid by a power of two of
// its steps, and in whatever the constraints then demand.
func (s *space) neighbors(u []float64) (near [][]float64) {
	x := s.values(u)
	add := func(k int, v float64) {
		a := &s.axes[k]
		if math.IsNaN(x[k]) || v == x[k] || v < a.Low-a.Step/2 || v > a.High+a.Step/2 {
			return
		}
		if w := s.repairWith(u, k, a.coordinate(a.nearest(v))); w != nil {
			near = append(near, w)
		}
	}
	for k := range s.axes {
		for level := range s.axes[k].Levels {
			add(k, float64(level))
		}
	}
	grids := s.movable(x, true)
	for steps, moves := 1.0, 0; len(grids) > 0 && moves < enoughGridMoves; steps *= 2 {
		grids = where(grids, func(k int) bool { return s.axes[k].Step > 0 && steps < s.axes[k].count() })
		for _, k := range grids {
			add(k, x[k]-steps*s.axes[k].Step)
			add(k, x[k]+steps*s.axes[k].Step)
		}
		moves += 2 * len(grids)
	}
	return near
}
