package observe

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
)

// odds is the curve pᵘᵖ·(1 − p)ᵈᵒʷⁿ, where the logit of p is the latent value plus an offset.
// It is the likelihood of counts, and of successes in trials.
type odds struct {
	up, down, offset float64

	p, q, logQ float64 // p, 1 − p and its logarithm, at the origin
	// The derivative for the logarithm of down, if the offset falls by as much: at the last d, and tallied.
	score, scores float64
}

func (o *odds) moveTo(f float64) (value, slope, bend float64) {
	logP, logQ := -arith.Softplus(-f-o.offset), -arith.Softplus(f+o.offset)
	o.p, o.q, o.logQ = math.Exp(logP), math.Exp(logQ), logQ
	return o.up*logP + o.down*logQ, o.up*o.q - o.down*o.p, (o.up + o.down) * o.p * o.q
}

// at expands about the smaller of p and 1 − p, lest large counts cancel.
func (o *odds) at(d float64) (rise, slope float64) {
	own, small, side := o.up, o.p, 1.0
	if o.p > o.q {
		own, small, side = o.down, o.q, -1
	}
	grown, total := math.Expm1(side*d), o.up+o.down
	riseOfLarge := -math.Log1p(small * grown)
	slope = side * (own - total*small*(1+grown)/(1+small*grown))
	o.score = o.down*(o.logQ+riseOfLarge+min(side, 0)*d) - slope
	return own*side*d + total*riseOfLarge, slope
}

func (o *odds) tally(weight float64) { o.scores += weight * o.score }

// countBelow is the chance that a negative binomial count of that size is at most y, if f is its log
// mean. That is the chance that f lies below a random level, the log mean at which the count
// would pass y. It integrates over the narrower of the two.
func countBelow(y, size float64, f Gauss) float64 {
	level, sd := odds{up: y + 1, down: size}, math.Sqrt(f.Variance)
	_, _, bend := level.moveTo(math.Log((y + 1) / size))
	var mass, below float64
	if f.Variance*max(bend, 1) < 0.5 {
		const reach = 6 // standard deviations, in steps of one
		for t := -reach; t <= reach; t++ {
			w := math.Exp(-float64(t*t) / 2)
			mass, below = mass+w, below+w*atMost(y, size, math.Exp(f.Mean+sd*float64(t)))
		}
		return min(below/mass, 1)
	}
	above := math.Log(y+1) - f.Mean
	walk(trapezoidStep(bend+1/f.Variance), func(d float64) float64 {
		rise, _ := level.at(d)
		if rise > -negligibleNats {
			w := math.Exp(rise)
			mass, below = mass+w, below+w*distuv.UnitNormal.CDF((above+d)/sd)
		}
		return rise
	})
	return below / mass
}

// atMost is countBelow at a known mean.
func atMost(y, size, mean float64) float64 {
	const (
		summed     = 200 // terms cost less than a special function
		continuous = 1e8 // where a gamma distribution is closer than the beta function's rounding
	)
	switch {
	case math.IsInf(mean, 1):
		return 0
	case y > continuous && mean > 0:
		scale := 1 + mean/size
		return mathext.GammaIncReg(mean/scale, (y+0.5)/scale)
	case y > summed:
		return mathext.RegIncBeta(size, y+1, size/(size+mean))
	}
	term, ratio := math.Exp(-size*math.Log1p(mean/size)), mean/(mean+size)
	sum := term
	for k := 1.0; k <= y; k++ {
		term *= ratio * (size + k - 1) / k
		sum += term
	}
	return sum
}
