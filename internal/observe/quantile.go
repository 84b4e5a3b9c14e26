package observe

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Newton's method for a quantile bisects on every fourth step after the first few,
// which bounds the steps where the density is of no help.
const (
	newtonSteps   = 8
	quantileSteps = 400
	quantileError = 1e-13
	// Once an error is this small, and the last step squared it, one more needs no check.
	lastError = 1e-4
)

// Quantile returns the value that a new observation at point i falls below with
// probability q. It is NaN unless 0 < q < 1.
func (p *Prediction) Quantile(i int, q float64) float64 {
	if !(0 < q && q < 1) {
		return math.NaN()
	}
	// The answer lies among the components' own quantiles.
	y, low, high := 0.0, math.Inf(1), math.Inf(-1)
	score := distuv.UnitNormal.Quantile(q)
	for _, c := range Components(p, i) {
		from, to := c.Law.Bracket(c.Latent, q)
		guess := from
		if normal := p.Mean[i] + score*p.SDObs[i]; normal > from {
			guess = min(normal, to)
		}
		y, low, high = y+c.Weight*guess, min(low, from), max(high, to)
	}
	switch support := Components(p, i)[0].Law.Support(); {
	case support.Whole:
		return p.wholeQuantile(i, q, y, low, high)
	case low == support.Low && p.CDF(i, low) >= q:
		return low
	case high == support.High && p.CDF(i, math.Nextafter(high, low)) < q:
		return high
	}
	y = min(max(y, low), high)
	before := 1.0 // the last relative error
	for step := 0; low < high && step < quantileSteps; step++ {
		below, density := p.cumulative(i, y)
		if below < q {
			low = y
		} else {
			high = y
		}
		miss := math.Abs(below-q) / min(q, 1-q)
		next := y - (below-q)/density
		if miss > lastError && 0 < below && below < 1 { // the normal score is nearer to linear in y
			own := distuv.UnitNormal.Quantile(below)
			next = y - (own-score)*distuv.UnitNormal.Prob(own)/density
		}
		if !(low <= next && next <= high) || step%4 == 3 && step > newtonSteps {
			next = midway(low, high)
		} else if miss < lastError && miss < before*before {
			return next
		}
		if miss < quantileError || next == y {
			break
		}
		y, before = next, miss
	}
	return y
}

// wholeQuantile is the least whole number from low to high that has the chance q or more.
// It strides away from the guess, ever further, until it has passed that, and then bisects.
func (p *Prediction) wholeQuantile(i int, q, guess, low, high float64) float64 {
	const (
		firstStride = 0.1   // standard deviations
		rounding    = 1e-15 // past its reciprocal, not every whole number can be held
	)
	stride := max(1, math.Floor(firstStride*min(p.SDObs[i], high-low)))
	for y := math.Round(guess); high-low > rounding*high; stride *= 2 {
		if !(low <= y && y < high) {
			y, stride = low+math.Floor((high-low)/2), math.Inf(1)
		}
		if p.CDF(i, y) < q {
			low, y = y+1, y+stride
		} else {
			high, y = y, y-stride
		}
	}
	return high
}

// midway is geometric between positive numbers, which may be decades apart.
func midway(low, high float64) float64 {
	if low > 0 {
		return math.Sqrt(low) * math.Sqrt(min(high, math.MaxFloat64))
	}
	return low/2 + min(high, math.MaxFloat64)/2
}

// Interval returns the central interval that holds a new observation at point i with
// the chance level, such as 0.95. It is NaN unless 0 < level < 1.
func (p *Prediction) Interval(i int, level float64) (lower, upper float64) {
	outside := (1 - level) / 2
	if level <= 0 {
		outside = 0
	}
	return p.Quantile(i, outside), p.Quantile(i, 1-outside)
}
