package effect

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

// interval is an estimate with its limits.
type interval struct{ value, low, high float64 }

// total adds up the estimates of independent processes. The distances to their limits add as standard deviations do.
type total struct{ value, below, above float64 }

// slightNoise is a share of the target's spread.
const slightNoise = 0.05

// add counts a process, from its members' intervals of that level. Each is taken for normal.
// A process with a share under 1 has the same rows as others, and so the same errors.
func (t *total) add(members model.Average, own []interval, level, share float64) {
	// A rough function can pass for noise and predict as well, but claims to know the effect at every
	// row. So the limits take a prior that is flat in the noise, and not in its logarithm.
	var weights []float64
	for _, m := range members {
		weights = append(weights, m.Weight*max(math.Sqrt(m.NoiseVar())/m.Set.Unit(), slightNoise))
	}
	var mixture observe.Prediction
	observe.Reset(&mixture, 1, len(own))
	value := 0.0
	for k, e := range own {
		normal := observe.Latent{Mean: e.low/2 + e.high/2, Variance: arith.Square((e.high - e.low) / 2 / reach(level))}
		observe.Components(&mixture, 0)[k] = observe.Component{Weight: weights[k] / floats.Sum(weights), Latent: normal, Law: observe.Normal{}}
		value += members[k].Weight * e.value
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
