package effect

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// interval is an estimate with its limits.
type interval struct{ Value, Low, High float64 }

// mixture is the estimates of a quantity under several draws of the hyperparameters.
type mixture []weighted

type weighted struct {
	weight float64
	interval
}

// estimate takes each one for normal, with an interval of z standard deviations either way.
func (m mixture) estimate(z float64) interval {
	all, tail := interval{}, distuv.UnitNormal.CDF(-z)
	for _, e := range m {
		all.Value += e.weight * e.Value
	}
	all.Low = m.quantile(tail, z, func(e interval) float64 { return e.Low })
	all.High = m.quantile(1-tail, z, func(e interval) float64 { return e.High })
	return all
}

// quantile bisects between the members' own, so that it keeps within any bounds of the target.
func (m mixture) quantile(chance, z float64, own func(interval) float64) float64 {
	const halvings = 50
	low, high := math.Inf(1), math.Inf(-1)
	for _, e := range m {
		low, high = min(low, own(e.interval)), max(high, own(e.interval))
	}
	for i := 0; i < halvings && low < high; i++ {
		middle, below := low/2+high/2, 0.0
		for _, e := range m {
			sd := max((e.High-e.Low)/(2*z), math.SmallestNonzeroFloat64)
			below += e.weight * distuv.UnitNormal.CDF((middle-e.Low/2-e.High/2)/sd)
		}
		if below < chance {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// total adds up independent estimates. The distances to their limits add as standard deviations do.
type total struct{ value, below, above float64 }

// add counts a part. Those with a share under 1 have the same rows as others, and so the same errors.
func (t *total) add(e interval, share float64) {
	t.value += e.Value
	t.below = math.Hypot(t.below, max(e.Value-e.Low, 0)/math.Sqrt(share))
	t.above = math.Hypot(t.above, max(e.High-e.Value, 0)/math.Sqrt(share))
}

func (t *total) widen(reach float64) { t.add(interval{0, -reach, reach}, 1) }
