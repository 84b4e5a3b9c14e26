package gradcheck

import "math"

// estimate is a derivative extrapolated from the steps of four successive levels.
type estimate struct {
	slope      float64
	truncation float64 // the error seen in extrapolating, kink included
	rounding   float64 // the error that noise can cause
	gain       float64 // rounding for each unit of noise
	kink       float64 // half the difference between the slopes on the two sides
	step       float64 // the widest of the four
	secant     float64 // the steepest slope from x to a sample
	stuck      bool    // the finest step left f unchanged on some side
}

func (e estimate) errorBound() float64 { return e.truncation + e.rounding }

func (e estimate) finite() bool { return finite(e.slope) && finite(e.errorBound()) }

// settled reports whether noise is all that limits e, so that finer steps cannot help.
func (e estimate) settled() bool { return e.finite() && e.truncation <= e.rounding }

// resolved reports whether the steps are fine enough to follow the function's shape.
func (e estimate) resolved() bool { return e.finite() && e.truncation <= resolvedShare*e.secant }

// estimate is Richardson's extrapolation to a step of zero, once from the three wider steps
// and once from the three finer. The finer gives the slope, and their difference bounds its error.
func (s *sweep) estimate(level int) estimate {
	var steps, central, bend [4]float64
	e := estimate{step: s.pair(level).step}
	for k := range steps {
		p := s.pair(level + k)
		if !finite(p.up) || !finite(p.down) {
			return estimate{slope: math.NaN(), step: e.step, secant: math.Inf(1)}
		}
		steps[k], e.stuck = p.step, p.up == 0 || p.down == 0
		central[k] = (p.up - p.down) / (2 * p.step) // f′ + c₁h² + c₂h⁴ + …
		bend[k] = (p.up + p.down) / (2 * p.step)    // kink + c₁h + c₂h³ + …
		e.secant = max(e.secant, math.Abs(p.up)/p.step, math.Abs(p.down)/p.step)
	}
	e.slope = extrapolateEven(steps[1:], central[1:])
	e.kink = math.Abs(extrapolateOdd(steps[:], bend[:]))
	e.truncation = math.Abs(e.slope-extrapolateEven(steps[:3], central[:3])) + e.kink
	// Noise enters mostly through the finest step, with these weights or less.
	e.gain = sigmas * 2 / steps[3]
	e.rounding = e.gain*s.noise + slopePrecision*e.secant
	return e
}

// extrapolateEven returns c₀ of the polynomial c₀ + c₁h² + c₂h⁴ + … through (h, y),
// by Lagrange's formula.
func extrapolateEven(h, y []float64) float64 {
	var sum float64
	for i, term := range y {
		for j := range h {
			if r := h[i] / h[j]; j != i {
				term /= 1 - r*r
			}
		}
		sum += term
	}
	return sum
}

// extrapolateOdd returns c₀ of the polynomial c₀ + c₁h + c₂h³ + … through (h, y).
// There (y − c₀)/h is an even polynomial of one term fewer than there are points, so
// it extrapolates to the same value without the first point as without the last.
func extrapolateOdd(h, y []float64) float64 {
	n := len(h)
	disagreement := func(v []float64) float64 {
		return extrapolateEven(h[1:], v[1:]) - extrapolateEven(h[:n-1], v[:n-1])
	}
	scaled, unit := make([]float64, n), make([]float64, n)
	for i := range h {
		unit[i] = h[0] / h[i]
		scaled[i] = y[i] * unit[i]
	}
	return disagreement(scaled) / disagreement(unit)
}
