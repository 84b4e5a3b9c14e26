package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// amounts returns what each parameter of a point counts as in a constraint.
func (s *space) amounts(x []float64) []float64 {
	if !s.constrained() {
		return x
	}
	return s.each(func(a *axis, v float64) float64 {
		switch {
		case math.IsNaN(v):
			return 0
		case a.numbers != nil:
			return a.numbers[int(v)]
		}
		return v
	}, x)
}

func (s *space) obeys(x []float64) bool {
	return s.polytope.broken(s.amounts(x), roundingTolerance) == nil
}

// movable lists the axes that can move smoothly at x: the continuous ones and, if
// relax is set, the grids.
func (s *space) movable(x []float64, relax bool) (free []int) {
	for k := range s.axes {
		if a := &s.axes[k]; a.ordered() && (relax || a.Step == 0) && s.exists(k, x) {
			free = append(free, k)
		}
	}
	return free
}

// project returns the point nearest to x that meets the constraints and the
// ranges, or nil. Only the free axes move, grids as if continuous. Distance is
// in coordinates, as they are stretched at the point from.
func (s *space) project(x, from []float64, free []int) []float64 {
	const (
		leastRate = 1e-6 // of the range, which keeps the problem well conditioned
		// A coordinate this near to an end goes there, which no constraint notices.
		endSlack = roundingTolerance / 100
	)
	x = slices.Clone(x)
	var moving []int
	var rates []float64
	for _, k := range free {
		if a := &s.axes[k]; s.polytope.involves(k) {
			moving, rates = append(moving, k), append(rates, max(a.rate(from[k]), leastRate*(a.High-a.Low)))
		} else {
			x[k] = min(max(x[k], a.Low), a.High)
		}
	}
	shift := leastNorm(s.facesAround(x, moving, rates), len(moving))
	for i, by := range shift {
		k := moving[i]
		a := &s.axes[k]
		x[k] += by * rates[i]
		switch near := endSlack * rates[i]; {
		case x[k] < a.Low+near:
			x[k] = a.Low
		case x[k] > a.High-near:
			x[k] = a.High
		}
	}
	if len(shift) < len(moving) || !s.obeys(x) {
		return nil
	}
	return x
}

// facesAround restates the constraints and the ranges as limits on how far the
// moving axes shift from x, each in units of its rate.
func (s *space) facesAround(x []float64, moving []int, rates []float64) (faces []halfspace) {
	// Rounding must not part the two faces of an equality, nor a face from a corner.
	const faceSlack = roundingTolerance / 1000
	amounts := s.amounts(x)
	faces = make([]halfspace, 0, len(s.polytope.faces)+2*len(moving))
	for _, h := range s.polytope.faces {
		weights := make([]float64, len(moving))
		for i, k := range moving {
			weights[i] = h.weights[k] * rates[i]
		}
		if norm := floats.Norm(weights, 2); norm > 0 {
			excess, size := h.excess(amounts)
			floats.Scale(1/norm, weights)
			faces = append(faces, halfspace{weights: weights, bound: (faceSlack*size - excess) / norm})
		}
	}
	// The unit vectors are windows on one list, which has a 1 in its middle.
	n := len(moving)
	up, down := make([]float64, 2*n+1), make([]float64, 2*n+1)
	up[n], down[n] = 1, -1
	for i, k := range moving {
		a := &s.axes[k]
		faces = append(faces,
			halfspace{weights: up[n-i:][:n], bound: (a.High - x[k]) / rates[i]},
			halfspace{weights: down[n-i:][:n], bound: (x[k] - a.Low) / rates[i]})
	}
	return faces
}

// roundInTurn rounds the free axes of a feasible point one at a time, and lets the
// later ones make up for it. An axis that they cannot make up for is left as it is.
func (s *space) roundInTurn(x []float64, free []int, round func(*axis, float64) float64) []float64 {
	// Each turn costs a projection. So while many axes are left, half of them share one.
	const many = 12
	for len(free) > many {
		moved, half := slices.Clone(x), len(free)/2
		for _, k := range free[:half] {
			moved[k] = round(&s.axes[k], x[k])
		}
		moved = s.makeUp(moved, x, free[half:])
		if moved == nil {
			break
		}
		x, free = moved, free[half:]
	}
	for i, k := range free {
		a := &s.axes[k]
		near := round(a, x[k])
		for _, v := range []float64{near, round(a, near+math.Copysign(a.Step, x[k]-near))} {
			moved := slices.Clone(x)
			moved[k] = v
			moved = s.makeUp(moved, x, free[i+1:])
			if moved != nil {
				x = moved
				break
			}
		}
	}
	return x
}

// makeUp returns a point that was moved from a feasible one, with the free axes adjusted
// so that it is feasible too, or nil. A continuous axis at an end of its range stays
// there, so that rounding does not turn a share of 0 into one of 1e-8.
func (s *space) makeUp(moved, from []float64, free []int) []float64 {
	if s.obeys(moved) {
		return moved
	}
	return s.project(moved, from, where(free, func(k int) bool {
		a := &s.axes[k]
		return a.Step > 0 || from[k] != a.Low && from[k] != a.High
	}))
}

// noAxis is for repair, when every axis may move.
const noAxis = -1

// repair returns the coordinates of an allowed point near u that meets the
// constraints, with the axis held where it is. It returns nil if it finds none.
func (s *space) repair(u []float64, held int) []float64 {
	u = s.snap(u)
	if !s.constrained() {
		return u
	}
	x := s.values(u)
	if s.obeys(x) {
		return u
	}
	free := slices.DeleteFunc(s.movable(x, true), func(k int) bool { return k == held })
	x = s.project(x, x, free)
	if x == nil {
		return nil
	}
	// Coarse grids go first, so that finer axes are left to make up for them.
	slices.SortStableFunc(free, func(j, k int) int { return cmp.Compare(s.axes[k].Step, s.axes[j].Step) })
	u = s.snap(s.coordinates(s.roundInTurn(x, free, (*axis).nearest)))
	if !s.obeys(s.values(u)) {
		return nil
	}
	return u
}

// repairWith is repair of an allowed point, with axis k held at another allowed coordinate.
func (s *space) repairWith(u []float64, k int, coordinate float64) []float64 {
	w := slices.Clone(u)
	w[k] = coordinate
	if !s.axes[k].isParent && !s.polytope.involves(k) && s.existsAt(k, u) {
		return w // nothing else depends on it
	}
	return s.repair(w, k)
}

// repairAll leaves out the points that it cannot repair.
func (s *space) repairAll(us [][]float64) (repaired [][]float64) {
	for _, u := range us {
		u = s.repair(u, noAxis)
		if u != nil {
			repaired = append(repaired, u)
		}
	}
	return repaired
}
