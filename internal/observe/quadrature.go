package observe

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/sample"
)

// curve is the log likelihood of a site's rows, as a function of the latent value.
type curve interface {
	// moveTo sets the origin, and returns the value there with its slope and minus its second derivative.
	moveTo(f float64) (value, slope, bend float64)
	// at returns how much the value has risen at d from the origin, and its slope there.
	at(d float64) (rise, slope float64)
	// tally adds up a multiple of the derivatives for the parameters, at the last d.
	tally(weight float64)
}

const (
	newtonLimit    = 200
	mostNodes      = 5000
	negligibleNats = 22
)

// trapezoidStep resolves both a peak of that curvature and the exponential, so that the
// rule is all but exact. It limits the nodes of a very wide peak.
func trapezoidStep(bend float64) float64 {
	return max(1/math.Sqrt(1.3*bend+5), 0.02/math.Sqrt(bend))
}

// walk visits the multiples of a step on both sides of zero, for as long as the
// logarithm of their weight, which visit returns, is not negligible.
func walk(step float64, visit func(d float64) (logWeight float64)) {
	for _, direction := range [...]float64{step, -step} {
		d := min(direction, 0)
		for math.Abs(d) < mostNodes*step && visit(d) > -negligibleNats {
			d += direction
		}
	}
}

// tilt multiplies a prior by a likelihood that is highest near the guess. It returns the factor
// that gives the product's moments, its log integral, and the sum of the weights that it tallied.
func tilt(c curve, prior, guess Gauss) (factor natural, logIntegral, mass float64) {
	// The mode lies so far from the prior's mean.
	offset := prior.Times(guess).Mean - prior.Mean
	product := func(d float64) (rise, slope float64) {
		rise, slope = c.at(d)
		return rise - d*(offset+d/2)/prior.Variance, slope
	}
	var peak, slope, bend float64
	for steps := 1; ; steps++ {
		peak, slope, bend = c.moveTo(prior.Mean + offset)
		slope, bend = slope-offset/prior.Variance, max(bend, 0)+1/prior.Variance
		if !(slope*slope > 0.01*bend) || steps == newtonLimit {
			break
		}
		step := slope / bend
		for range newtonLimit {
			if rise, _ := product(step); rise > 0 && !math.IsInf(rise, 1) {
				break
			}
			step /= 2
		}
		offset += step
	}
	step := trapezoidStep(bend)
	var first, second, slopes, cross float64
	walk(step, func(d float64) float64 {
		rise, slope := product(d)
		if rise > -negligibleNats {
			w := math.Exp(rise)
			mass, first, second = mass+w, first+w*d, second+w*d*d
			slopes, cross = slopes+w*slope, cross+w*slope*d
			c.tally(w)
		}
		return rise
	})
	// By Stein's lemma the factor's slope is the regression of the likelihood's on f. The
	// difference of two precisions would cancel where the prior is narrow.
	mean, slope := first/mass, slopes/mass
	factor.precision = max((slope*mean-cross/mass)/(second/mass-mean*mean), 0)
	factor.shift = slope + factor.precision*(offset+mean)
	return factor, peak - offset*offset/(2*prior.Variance) + math.Log(mass*step/math.Sqrt(2*math.Pi*prior.Variance)), mass
}

// pointPrior is the latent distribution as tilt can take it.
func (f Latent) pointPrior() Gauss {
	const leastVariance = 1e-12
	return Gauss{f.Mean, max(f.Variance, leastVariance)}
}

// bracket is Law.Bracket for an observation that rises with the latent value. Half of each
// tail's chance goes to that value, and half to the inequality of Cantelli for the noise.
func bracket(moments func(Latent) (mean, sd, sdObs float64), support Support, f Latent, q float64) (low, high float64) {
	end := func(tail, side float64) float64 {
		at := f
		at.Mean, at.Variance = f.Mean-side*math.Sqrt(f.Variance)*distuv.UnitNormal.Quantile(tail), 0
		mean, _, sd := moments(at)
		y := mean + side*sd*math.Sqrt((1-tail)/tail)
		if math.IsNaN(y) {
			y = side * math.Inf(1)
		}
		return min(max(y, support.Low, -sample.Largest), support.High, sample.Largest)
	}
	low, high = end(q/2, -1), end((1-q)/2, 1)
	if support.Whole {
		return math.Floor(low), math.Ceil(high)
	}
	return low, high
}
