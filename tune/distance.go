package tune

import "math"

// distance is the squared distance between coordinates. Levels are 1 apart.
// It stops counting once it has passed limit.
func (s *space) distance(u, w []float64, limit float64) float64 {
	sum := 0.0
	for k := 0; k < len(u) && sum <= limit; k++ {
		d := u[k] - w[k]
		if d != 0 && len(s.axes[k].Levels) > 0 {
			d = 1
		}
		sum += d * d
	}
	return sum
}

// sparse leaves out each trial that is within radius of an earlier one that is kept.
func (s *space) sparse(trials []trial, radius float64) (kept []trial) {
	for _, t := range trials {
		if !s.near(t.u, kept, radius*radius) {
			kept = append(kept, t)
		}
	}
	return kept
}

// nearestDistance is the squared distance from u to the nearest of the trials.
func (s *space) nearestDistance(u []float64, trials []trial) float64 {
	least := math.Inf(1)
	for i := range trials {
		least = min(least, s.distance(u, trials[i].u, least))
	}
	return least
}

// near reports whether the nearestDistance is at most limit.
func (s *space) near(u []float64, trials []trial, limit float64) bool {
	for i := range trials {
		if s.distance(u, trials[i].u, limit) <= limit {
			return true
		}
	}
	return false
}

// nearestFailed reports whether the finished trial nearest to u failed. The values may
// fall so steeply into a failing region that no chance of failure outweighs them.
func (s *space) nearestFailed(u []float64, good, bad []trial) bool {
	return len(bad) > 0 && !s.near(u, good, s.nearestDistance(u, bad))
}
