package gradcheck

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// sigmas turns a standard deviation into a bound.
	sigmas = 4
	// slopePrecision is the most that a difference is trusted, relatively. It allows
	// for noise that grows away from x, as it does from a zero of a sum of squares.
	slopePrecision = 1e-11

	// The step of level k is firstStep·scale/stepRatio^k. Neither number is round,
	// so that steps do not fall in with a period of the function or of its rounding.
	firstStep = 0.0937
	stepRatio = 2.13
	// The levels reach from 1e8 times the scale down to 1e-14 of it.
	widestLevel, finestLevel = -27, 36

	// maxStride limits how many levels a search skips at once.
	maxStride = 8
	// maxPairs is the number of steps after which a search gives up.
	maxPairs = 28

	// clearOfNoise is how many times the noise a change must be to be beyond doubt.
	clearOfNoise = 1e3
	// resolvedShare is the truncation, as a share of the slopes, of steps that follow the function's shape.
	resolvedShare = 1e-3
	// A search ends at an error of this share of the tolerance, whatever the analytic
	// derivative, or at agreeingShare of it if that agrees.
	certainShare, agreeingShare = 1e-3, 0.1
	// A derivative near zero is measured against nearbyShare of the slopes around it,
	// or against one that changes f by flatChange.
	nearbyShare, flatChange = 1e-2, 1e-4
	// kinkStep is the share of the scale under which only a kink still needs finer steps.
	kinkStep = 1e-6
	// A kink keeps its size, to within kinkDrift of it, over steps that differ by
	// kinkRange or more. A smooth function's estimate falls as their fifth power.
	kinkDrift, kinkRange = 0.25, 2
)

// pair is the change in f for a step to each side of x.
type pair struct{ step, up, down float64 }

// sweep looks for the steps that best reveal the derivative in one coordinate.
type sweep struct {
	*checker
	i         int
	scale     float64
	pairs     map[int]pair // by level
	estimates []estimate   // all that were made
}

func newSweep(c *checker, i int) *sweep {
	s := &sweep{checker: c, i: i, scale: cmp.Or(math.Abs(c.x[i]), 1), pairs: map[int]pair{}}
	// A small coordinate either has small units, or merely lies near zero.
	if s.scale < firstStep {
		p := s.pair(0)
		if math.Abs(p.up+p.down) <= clearOfNoise*c.noise {
			s.scale = 1 // f shows no curvature on the scale of the coordinate
			clear(s.pairs)
		}
	}
	return s
}

// search returns the first estimate that is decisive, or else the best one, which lies
// where truncation gives way to rounding. It strides towards that level and then
// bisects. A mismatch is always followed down to there, since wide steps can average
// away a ripple that the analytic derivative rightly includes.
func (s *sweep) search() estimate {
	var wide, fine estimate // the finest that has not settled, and the widest that has
	wideLevel, fineLevel := widestLevel-1, finestLevel+1
	for level, stride := 0, 1; fineLevel-wideLevel > 1 && len(s.pairs) < maxPairs; stride = min(2*stride, maxStride) {
		e := s.estimate(level)
		s.estimates = append(s.estimates, e)
		if s.decisive(e) {
			return e
		}
		if e.settled() {
			fine, fineLevel = e, level
			level = max(level-stride, (wideLevel+fineLevel)/2)
		} else {
			wide, wideLevel = e, level
			level = min(level+stride, (wideLevel+fineLevel)/2)
		}
	}
	if fineLevel > finestLevel {
		return wide
	}
	return fine
}

// decisive reports whether no better estimate than e is needed.
func (s *sweep) decisive(e estimate) bool {
	analytic := s.grad[s.i]
	switch {
	case !e.finite():
		return false
	case e.secant == 0: // f seems to ignore this coordinate
		return analytic == 0 && e.errorBound() <= s.tolerance*s.magnitude(e)
	case e.settled() && e.errorBound() <= max(s.tolerance*certainShare*s.nearbySlope(e), 4*slopePrecision*e.secant):
		return true
	default:
		return max(math.Abs(analytic-e.slope), e.errorBound()) <= s.tolerance*agreeingShare*math.Abs(e.slope)
	}
}

// magnitude returns what the tolerance is relative to. A derivative near zero has no
// relative accuracy, so it is compared with the slopes around x or, where f is flat,
// with a slope that would change f by flatChange, relatively if f is small.
func (s *sweep) magnitude(e estimate) float64 {
	flat := flatChange * min(1, math.Abs(s.f)) / max(s.scale, e.step)
	return max(math.Abs(e.slope), nearbyShare*s.nearbySlope(e), flat)
}

// nearbySlope returns the steepest slope that e saw, leaving out what only steps
// beyond the first can reach: a parabola is as steep as one likes far enough away.
func (s *sweep) nearbySlope(e estimate) float64 {
	if first := s.estimates[0]; e.step > first.step {
		return max(math.Abs(e.slope), min(e.secant, first.secant))
	}
	return e.secant
}

// ambiguous reports whether rounding may have hidden the slope from e, which is gap away
// from the analytic derivative. Either f depends on the coordinate but e saw only noise
// or one stair of it, or wider steps side with the analytic derivative.
func (s *sweep) ambiguous(e estimate, gap float64) bool {
	blind := e.stuck || e.secant <= e.rounding
	return slices.ContainsFunc(s.estimates, func(other estimate) bool {
		agrees := max(math.Abs(s.grad[s.i]-other.slope), other.errorBound()) < gap/2
		return blind && other.secant != 0 || other.step > e.step && other.resolved() && agrees
	})
}

// kinked reports whether the two sides of x kept different slopes down to the steps of e.
func (s *sweep) kinked(e estimate) bool {
	first := s.estimates[0]
	if e.step < kinkStep*s.scale && first.kink > clearOfNoise*first.rounding {
		return true
	}
	// In a noisy function the kink sinks into the noise at wider steps than that.
	for _, wide := range s.estimates {
		same := func(fine estimate) bool {
			return fine.kink > fine.rounding && wide.step > kinkRange*fine.step && math.Abs(wide.kink-fine.kink) < kinkDrift*fine.kink
		}
		if slices.ContainsFunc(s.estimates, same) {
			return true
		}
	}
	return false
}

// onPlateau reports whether e saw no change because f is truly level around x, as it
// is past a bound, and not because rounding makes stairs of it. It closes in on the
// nearest place where f changes. A stair is a jump there, at least as high as the
// analytic slope would have climbed. The edge of a plateau is continuous.
func (s *sweep) onPlateau(e estimate) bool {
	const bisections = 24
	if e.secant != 0 {
		return false
	}
	for _, level := range slices.Backward(slices.Sorted(maps.Keys(s.pairs))) {
		p := s.pairs[level]
		if p.up == 0 && p.down == 0 {
			continue
		}
		flat, edge, change := 0.0, p.step, p.up
		if change == 0 {
			edge, change = -p.step, p.down
		}
		for range bisections {
			middle := (flat + edge) / 2
			if f := s.problem.Func(s.moved(s.i, s.x[s.i]+middle)); f == s.f {
				flat = middle
			} else {
				edge, change = middle, f-s.f
			}
		}
		return clearOfNoise*math.Abs(change) < math.Abs(s.grad[s.i]*flat)
	}
	return false
}

func (s *sweep) pair(level int) pair {
	p, ok := s.pairs[level]
	if !ok {
		x := s.x[s.i]
		h := firstStep * s.scale * math.Pow(stepRatio, -float64(level))
		h = (math.Abs(x) + h) - math.Abs(x) // so that x ± h are exact
		p = pair{h, s.problem.Func(s.moved(s.i, x+h)) - s.f, s.problem.Func(s.moved(s.i, x-h)) - s.f}
		s.pairs[level] = p
	}
	return p
}
