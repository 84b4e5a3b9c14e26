package optim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// idleSteps is how many steps must together gain less than the tolerance.
	idleSteps = 3
	// levelSlope is the steepest gradient, in tolerances, that is level in a well-scaled problem.
	levelSlope = 10
	// steepGain is the predicted gain, in tolerances, that makes a slope: far
	// more than the prediction's own error explains.
	steepGain = 100
	// Values cannot be relied on to show a step of less than this share of each
	// coordinate, or a gain of less than this share of the value or the descent.
	stepResolution, valueResolution = 0x1p-26, 1e-10
	// Curvature is measured over this share of the predicted step, at most so many times.
	curvatureStep, curvatureTrials = 0.01, 5
)

// end records the first reason to stop.
func (s *search) end(why Stop, err error) {
	if s.Stop == "" {
		s.Stop, s.Err = why, err
	}
}

// endOn ends a search that gains no more, on a slope or not. It was blocked if it
// met values that are not finite.
func (s *search) endOn(slope, blocked bool) {
	switch {
	case !slope:
		s.end(Converged, nil)
	case blocked:
		s.end(Blocked, nil)
	default:
		s.end(Stalled, nil)
	}
}

// level reports whether a gradient shows by its size alone that the search is
// over. Only in a well-scaled problem does its size mean anything.
func (s *search) level(steepest float64) bool {
	return steepest == 0 || s.WellScaled && steepest < levelSlope*s.threshold()
}

// idle reports whether the last steps of a history of best values gained too little.
func (s *search) idle(history []float64, steps int) bool {
	return len(history) > steps && history[len(history)-1-steps]-s.F < s.threshold()
}

// afterStep ends a search that the caller abandons, or that stands on level ground.
func (s *search) afterStep() {
	if s.Abandon != nil && s.Abandon(slices.Clone(s.X), s.F) {
		s.end(Abandoned, nil)
	}
	if s.WellScaled && s.last.grad != nil && slices.Equal(s.last.x, s.X) {
		if _, steepest := s.movable(s.X, s.last.grad); s.level(steepest) {
			s.end(Converged, nil)
		}
	}
}

// predictedGain is what the secant model expects from moving some coordinates of the lowest iterate.
func (s *search) predictedGain(free []int) float64 {
	within := box{slices.Clone(s.lowest.x), slices.Clone(s.lowest.x)}
	for _, i := range free {
		within.lower[i], within.upper[i] = s.Lower[i], s.Upper[i]
	}
	_, gain := s.model.minimize(s.lowest, within)
	return gain
}

// conclude is called when a method with gradients gains no more. It ends the
// search, unless it finds a way for the method to go on.
func (s *search) conclude(blocked bool) {
	if s.forwardDifferences() {
		s.useCentralDifferences()
		return
	}
	nonFinite, previous := s.nonFinite, s.probed
	if !s.WellScaled && s.probe() {
		s.probed = s.F
		// If the probe alone has gained since the last one, the method cannot follow.
		if previous-s.lowest.f < s.tolerance() {
			s.endOn(true, blocked)
		}
		return
	}
	slope := s.onSlope()
	s.endOn(slope, blocked || s.nonFinite > nonFinite)
}

// probe reports whether one value shows a slope that the secant model has missed.
// That happens where coordinates differ greatly in size, since steps then explore
// only the small ones. So it steps downhill in the metric that the model does not
// use, and hands that metric to the model if the step gains.
func (s *search) probe() bool {
	from, metric := s.lowest, s.sizeMetric()
	if s.model.metric != nil {
		metric = nil
	}
	direction := s.downhill(from, metric)
	wanted := steepGain * s.tolerance()
	// On a parabola, this step gains what is wanted if twice that is to be had.
	step := 2 * wanted / -floats.Dot(direction, from.grad)
	if !(step < 1) {
		return false
	}
	x := s.along(from.x, step, direction)
	if slices.Equal(x, from.x) || !(s.value(x) < from.f-wanted) {
		return false
	}
	s.model = secantModel{metric: metric}
	return true
}

// onSlope reports whether the gradient at the lowest iterate predicts a large gain.
// Before it says so, it measures the curvature along the predicted step.
func (s *search) onSlope() bool {
	from := s.lowest
	_, steepest := s.movable(from.x, from.grad)
	if s.level(steepest) || s.WellScaled && steepest < levelSlope*steepGain*s.tolerance() {
		return false
	}
	for trial := 0; ; trial++ {
		target, gain := s.model.minimize(from, s.box)
		if target == nil {
			target = s.along(from.x, curvatureStep, s.downhill(from, s.model.metric))
		}
		step := difference(target, from.x)
		if gain <= max(steepGain*s.tolerance(), valueResolution*max(math.Abs(from.f), s.descent())) || s.relativeLength(step) < stepResolution {
			return false
		}
		if trial == curvatureTrials {
			return true
		}
		near := s.iterateAt(s.along(from.x, curvatureStep, step))
		if math.IsInf(near.f, 1) || !s.model.update(from, near) {
			return true
		}
	}
}

// downhill is a step of one unit against the gradient, in a metric or none,
// along the coordinates that no bound holds.
func (s *search) downhill(from iterate, metric []float64) []float64 {
	direction := make([]float64, len(from.x))
	free, steepest := s.movable(from.x, from.grad)
	if steepest == 0 {
		return direction
	}
	squaredLength := 0.0
	for _, i := range free {
		slope := from.grad[i] / steepest
		direction[i] = -slope * weight(metric, i)
		squaredLength -= direction[i] * slope
	}
	floats.Scale(s.stepUnit()/math.Sqrt(squaredLength), direction)
	return direction
}
