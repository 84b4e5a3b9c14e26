package optim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The constants of Wolfe's conditions, as usual for a quasi-Newton method.
	sufficientDecrease, sufficientFlattening = 1e-4, 0.9
	// A new trial lies between these shares of the way to one that was too far.
	minShrink, maxShrink = 0.1, 0.5
	// A trial that was too near is followed by one between these multiples of it.
	minGrowth, maxGrowth = 2, 10
)

// lineSearch looks along the line to target, bent by the bounds, for a point that
// meets Wolfe's conditions. It asks for a gradient only where the value is low
// enough. It returns the lowest such point, which may be from itself.
func (s *search) lineSearch(from iterate, target []float64) iterate {
	direction := difference(target, from.x)
	firstSlope := floats.Dot(from.grad, direction)
	// The step lies between near, which is the best so far, and far.
	best, near, slope := from, 0.0, firstSlope
	far, farValue := math.Inf(1), math.Inf(1)
	x, step := target, 1.0
	for range maxTrials {
		if s.Stop != "" || slices.Equal(x, best.x) || !(-slope*(step-near) > epsilon*math.Abs(best.f)) {
			break
		}
		f := s.value(x)
		if f < best.f && f <= from.f+sufficientDecrease*floats.Dot(from.grad, difference(x, from.x)) {
			best, near = s.iterateAt(x), step
			slope = s.slopeAlong(best, direction)
			if slope >= sufficientFlattening*firstSlope {
				break
			}
		} else {
			far, farValue = step, f
		}
		if math.IsInf(far, 1) {
			// Go to where the slope would vanish, if it is flattening at all.
			step = near * min(max(firstSlope/min(firstSlope-slope, firstSlope/maxGrowth), minGrowth), maxGrowth)
		} else {
			// Go to the bottom of the parabola through what is known.
			fall := -slope * (far - near)
			step = near + (far-near)*min(max(fall/(2*(farValue-best.f+fall)), minShrink), maxShrink)
		}
		x = s.along(from.x, step, direction)
	}
	return best
}

// slopeAlong is the derivative along a direction, in the coordinates that can still follow it.
func (s *search) slopeAlong(at iterate, direction []float64) float64 {
	slope := 0.0
	for i, d := range direction {
		if !s.holds(i, at.x[i], -d) {
			slope += d * at.grad[i]
		}
	}
	return slope
}
