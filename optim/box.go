package optim

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// box is a lower and an upper bound for each coordinate.
type box struct{ lower, upper []float64 }

// clamp returns the nearest point inside.
func (b box) clamp(x []float64) []float64 {
	inside := make([]float64, len(x))
	for i, v := range x {
		inside[i] = min(max(v, b.lower[i]), b.upper[i])
	}
	return inside
}

// along returns the nearest point inside to x + step·direction.
func (b box) along(x []float64, step float64, direction []float64) []float64 {
	return b.clamp(floats.AddScaledTo(make([]float64, len(x)), x, step, direction))
}

// holds reports whether a bound keeps coordinate i, at x, from going down a slope.
func (b box) holds(i int, x, slope float64) bool {
	return b.lower[i] == b.upper[i] || x == b.lower[i] && slope > 0 || x == b.upper[i] && slope < 0
}

// movable lists the coordinates that no bound holds against the gradient, and
// the steepest slope among them.
func (b box) movable(x, grad []float64) (free []int, steepest float64) {
	for i, g := range grad {
		if !b.holds(i, x[i], g) {
			free, steepest = append(free, i), max(steepest, math.Abs(g))
		}
	}
	return free, steepest
}

// firstBound is the step along a direction that takes one more coordinate of x just onto its bound.
func (b box) firstBound(x, direction []float64) float64 {
	first := math.Inf(1)
	for i, d := range direction {
		step := max((b.lower[i]-x[i])/d, (b.upper[i]-x[i])/d)
		if step > 0 {
			first = min(first, step)
		}
	}
	return first * (1 + rounding)
}
