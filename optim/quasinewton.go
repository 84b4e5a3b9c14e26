package optim

// runQuasiNewton steps towards the secant model's least point inside the bounds,
// until the steps stop gaining or a line search fails. As in L-BFGS-B, one step can
// meet or leave any number of bounds, and the curvature learnt so far is kept.
func (s *search) runQuasiNewton() {
	before, nonFinite := s.F, s.nonFinite
	at := s.record(s.iterateAt(s.X))
	var history []float64
	for {
		history = append(history, s.F)
		s.afterStep()
		target, gain := s.model.minimize(at, s.box)
		_, steepest := s.movable(at.x, at.grad)
		if s.Stop != "" || steepest == 0 || s.settled(history, gain) {
			break
		}
		if target == nil {
			target = s.along(at.x, 1, s.downhill(at, s.model.metric))
		}
		next := s.lineSearch(at, target)
		if next.f < at.f {
			if s.forwardDifferences() && s.relativeLength(difference(next.x, at.x)) < forwardReach {
				s.useCentralDifferences()
				return
			}
			at = s.record(next)
			continue
		}
		if s.widen() || before-s.F >= s.threshold() && gain >= s.threshold() {
			s.model.pairs = nil // it may have misled the line search
			return
		}
		break
	}
	if s.Stop == "" {
		s.conclude(s.nonFinite > nonFinite)
	}
}

// settled reports whether both the last steps and the model say that nothing is
// left to gain. Where convergence is so fast that the model predicts only a small
// share of the tolerance, it needs no idle steps to confirm it.
func (s *search) settled(history []float64, predicted float64) bool {
	const smallShare = 1e-3
	return predicted < smallShare*s.threshold() || predicted < s.threshold() && s.idle(history, idleSteps)
}
