package effect

import (
	"math"

	"github.com/kernfit/kernfit/internal/observe"
)

// interval is an estimate with its limits.
type interval struct{ value, low, high float64 }

// total adds up the estimates of independent processes. The distances to their limits add as standard deviations do.
type total struct{ value, below, above float64 }

// add counts a process, from its members' weights and intervals of that level. Each is taken for
// normal. A process with a share under 1 has the same rows as others, and so the same errors.
func (t *total) add(weights []float64, members []interval, level, share float64) {
	var mixture observe.Prediction
	observe.Reset(&mixture, 1, len(members))
	value := 0.0
	for k, e := range members {
		own := observe.Latent{Mean: e.low/2 + e.high/2, Variance: square((e.high - e.low) / 2 / reach(level))}
		observe.Components(&mixture, 0)[k] = observe.Component{Weight: weights[k], Latent: own, Law: observe.Normal{}}
		value += weights[k] * e.value
	}
	observe.SetMoments(&mixture)
	low, high := mixture.Interval(0, level)
	t.value += value
	t.widen(max(value-low, 0)/math.Sqrt(share), max(high-value, 0)/math.Sqrt(share))
}

func (t *total) widen(below, above float64) {
	t.below, t.above = math.Hypot(t.below, below), math.Hypot(t.above, above)
}

// reach is how many standard deviations a normal interval of that level spans on each side.
func reach(level float64) float64 { return math.Sqrt2 * math.Erfinv(level) }
