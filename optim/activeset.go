package optim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxFaces limits the sets of free coordinates that are tried for one step. Each
	// can free or hold any number of them, so a few nearly always settle it.
	maxFaces = 20
	// maxHalvings limits the shortening of a step that bounds have bent uphill.
	maxHalvings = 10
	// faceAccuracy is the share of the predicted gain that may be left on a face.
	faceAccuracy = 1e-6
)

// minimize returns the least point in a box of the model around an iterate, and the
// gain that it predicts there. It takes projected Newton steps from face to face.
// A model that knows no curvature has no such point, and predicts an infinite gain.
func (m *secantModel) minimize(from iterate, within box) (x []float64, gain float64) {
	if len(m.pairs) == 0 {
		return nil, math.Inf(1)
	}
	newton := m.solve(from.grad)
	x = difference(from.x, newton)
	if slices.Equal(x, within.clamp(x)) {
		return x, floats.Dot(from.grad, newton) / 2
	}
	// at is the model's value, relative to the iterate's, and its gradient.
	at := func(x []float64) iterate {
		step := difference(x, from.x)
		grad := m.times(step)
		f := floats.Dot(step, from.grad) + floats.Dot(step, grad)/2
		floats.Add(grad, from.grad)
		return iterate{x, f, grad}
	}
	best := iterate{from.x, 0, from.grad}
	for range maxFaces {
		direction := m.newtonOnFace(best, within)
		if !(floats.Dot(direction, best.grad) < faceAccuracy*best.f) {
			break
		}
		// Up to the first bound, the step is sure to gain.
		safe := min(1, within.firstBound(best.x, direction))
		next := at(within.along(best.x, 1, direction))
		for halvings := 1; !(next.f < best.f) && halvings <= maxHalvings; halvings++ {
			step := max(math.Ldexp(1, -halvings), safe)
			if halvings == maxHalvings {
				step = min(step, safe)
			}
			next = at(within.along(best.x, step, direction))
		}
		if !(next.f < best.f) {
			break
		}
		best = next
	}
	return best.x, -best.f
}

// newtonOnFace is the model's Newton step in the coordinates that no bound holds.
// It is found by conjugate gradients, preconditioned by the whole of B⁻¹.
func (m *secantModel) newtonOnFace(at iterate, within box) []float64 {
	onFace := func(v []float64) []float64 {
		for i := range v {
			if within.holds(i, at.x[i], at.grad[i]) {
				v[i] = 0
			}
		}
		return v
	}
	step := make([]float64, len(at.x))
	residual := onFace(difference(step, at.grad))
	direction := onFace(m.solve(residual))
	left, gained := floats.Dot(residual, direction), 0.0
	// The preconditioner is exact but for a matrix of this rank.
	for range min(len(step), 2*len(m.pairs)) + 1 {
		bent := onFace(m.times(direction))
		length := left / floats.Dot(direction, bent)
		if !(0 < length && length < math.Inf(1)) {
			break
		}
		floats.AddScaled(step, length, direction)
		floats.AddScaled(residual, -length, bent)
		gained += length * left
		preconditioned, previous := onFace(m.solve(residual)), left
		left = floats.Dot(residual, preconditioned)
		if left < faceAccuracy*gained {
			break
		}
		floats.AddScaledTo(direction, preconditioned, left/previous, direction)
	}
	return step
}
