package observe

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Count makes the target negative binomial, with the mean m = exp(f) and the variance
// m + dispersion·m². As the dispersion falls to zero, that is Poisson's distribution.
type Count struct {
	// Ceiling, if positive, is a rate past which the function counts as linear in f. Among
	// zeros, f is only known to be low, and the upper tail of its normal approximation
	// would make the mean of exp(f) astronomical. Probabilities are not affected.
	Ceiling float64
}

// About implements Model.
func (Count) About() About { return About{Name: "count", Words: "counts", Link: LogLink} }

// WithCeiling implements Capped.
func (Count) WithCeiling(scale sample.Scale) Approximate {
	return Count{math.Exp(scale.Centre + scale.Span)}
}

// largestCount is the last whole number whose successor a float64 can hold.
const largestCount = 1<<53 - 1

// Params implements Model.
func (Count) Params() []cov.Param {
	return []cov.Param{{Name: "dispersion", Role: cov.Shape, Leaf: -1, Low: 0.003, High: 0.3, Least: 1e-6, Most: 100}}
}

// Law implements Model.
func (c Count) Law(params []float64) Law {
	law := newNegativeBinomial(params[0])
	if c.Ceiling == 0 {
		return law
	}
	never := math.Inf(1)
	return cappedCount{law, &warp{
		high: never, pivot: 1, below: 1, lowLevel: -never, highLevel: never,
		knees: [2]float64{0, c.Ceiling}, kneeLevels: [2]float64{-never, 1 + math.Log(c.Ceiling)},
	}}
}

// cappedCount has a Ceiling. Its rate is a warp of f + 1.
type cappedCount struct {
	negativeBinomial
	rate *warp
}

func (t cappedCount) Moments(f Latent) (mean, sd, sdObs float64) {
	const unreached = 7 // standard deviations, past where the variance of exp(f) comes from
	if f.Mean+1+2*f.Variance+unreached*math.Sqrt(f.Variance) < t.rate.kneeLevels[1] {
		return t.negativeBinomial.Moments(f)
	}
	mean, variance, _ := t.rate.observation(Latent{Mean: f.Mean + 1, Variance: f.Variance})
	return t.withScatter(mean, math.Sqrt(variance))
}

func (t cappedCount) covariances(points []Latent) func(i, j int, latent float64) float64 {
	moved := make([]Latent, len(points))
	for i, f := range points {
		moved[i] = Latent{Mean: f.Mean + 1, Variance: f.Variance}
	}
	return t.rate.covariances(moved)
}

// Check implements Approximate.
func (Count) Check(y float64) string {
	if y < 0 || y != math.Trunc(y) || y > largestCount {
		return "a count must be a whole number, 0 or more"
	}
	return ""
}

// Scale implements Approximate. Its Span reaches from the centre to twice the largest count.
func (Count) Scale(y []float64) *sample.Scale {
	centre := math.Log((floats.Sum(y) + 0.5) / float64(len(y)))
	return &sample.Scale{Centre: centre, Spread: 1, Span: math.Log(2*floats.Max(y)+2) - centre}
}

// IsLowerBound implements Approximate.
func (Count) IsLowerBound() bool { return false }

// Factors implements Approximate.
func (Count) Factors(params []float64) Factors { return newNegativeBinomial(params[0]) }

// negativeBinomial has the size 1/dispersion.
type negativeBinomial struct {
	onTarget
	size              float64
	logGamma, digamma float64 // of the size
}

func newNegativeBinomial(dispersion float64) negativeBinomial {
	size := 1 / dispersion
	return negativeBinomial{size: size, logGamma: lgamma(size), digamma: mathext.Digamma(size)}
}

func (n negativeBinomial) Start(y []float64, _ float64) Normals {
	rows, total := float64(len(y)), floats.Sum(y)+0.5
	return Normals{{math.Log(total / rows), 1/total + 1/(rows*n.size)}}
}

func (n negativeBinomial) Refine(y []float64, current, cavity Normals, grad []float64) (Normals, float64) {
	factor, logLikelihood, dSize := n.tilt(y, cavity[0])
	grad[0] -= dSize
	return Normals{factor.pseudo(cavity[0], 1)}, logLikelihood - current[0].logOverlap(cavity[0])
}

// odds is pᵘᵖ·(1 − p)ᵈᵒʷⁿ as a function of the logit of p, measured from some origin.
type odds struct {
	up, down float64
	p, q     float64 // p and 1 − p at the origin
}

func newOdds(up, down, origin float64) odds {
	return odds{up, down, 1 / (1 + math.Exp(-origin)), 1 / (1 + math.Exp(origin))}
}

// at returns how much its logarithm has risen at d, the slope of that, and how much
// log(1 − p) has risen. It expands about the smaller of p and 1 − p, lest large counts cancel.
func (o odds) at(d float64) (rise, slope, riseOfQ float64) {
	if o.p > o.q {
		rise, slope, riseOfP := odds{o.down, o.up, o.q, o.p}.at(-d)
		return rise, -slope, riseOfP - d
	}
	grown := math.Expm1(d)
	riseOfQ = -math.Log1p(o.p * grown)
	return o.up*d + (o.up+o.down)*riseOfQ, o.up - (o.up+o.down)*o.p*(1+grown)/(1+o.p*grown), riseOfQ
}

// bend is minus the second derivative of its logarithm, at the origin.
func (o odds) bend() float64 { return (o.up + o.down) * o.p * o.q }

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

// softplus returns log(1 + eᵘ).
func softplus(u float64) float64 { return max(u, 0) + math.Log1p(math.Exp(-math.Abs(u))) }

// tilt multiplies the prior by the likelihood of some counts. It returns the factor that
// gives the product's moments, its log integral, and the derivative of that for the log
// size. The likelihood is odds, of the logit f − log size.
func (n negativeBinomial) tilt(y []float64, prior Gauss) (factor natural, logIntegral, dSize float64) {
	total, sizes, logSize := floats.Sum(y), n.size*float64(len(y)), math.Log(n.size)
	for _, v := range y {
		if v > 0 {
			logIntegral += lgamma(v+n.size) - n.logGamma - lgamma(v+1)
			dSize += n.size * (mathext.Digamma(v+n.size) - n.digamma)
		}
	}
	// The mode lies so far from the prior's mean.
	offset := prior.Times(n.Start(y, 0)[0]).Mean - prior.Mean
	var peak odds
	var logit, bend float64
	for step := 1; ; step++ {
		logit = prior.Mean + offset - logSize
		peak = newOdds(total, sizes, logit)
		bend = peak.bend() + 1/prior.Variance
		slope := total*peak.q - sizes*peak.p - offset/prior.Variance
		if slope*slope < 0.01*bend || step == newtonLimit {
			break
		}
		reach := max(1, math.Abs(offset)/2) // the curvature changes by e in each unit
		offset += min(max(slope/bend, -reach), 1)
	}
	step := trapezoidStep(bend)
	var mass, first, second, slopes, cross, risen float64
	for _, direction := range [...]float64{step, -step} {
		for d := min(direction, 0); math.Abs(d) < mostNodes*step; d += direction {
			rise, slope, riseOfQ := peak.at(d)
			rise -= d * (offset + d/2) / prior.Variance
			if !(rise > -negligibleNats) {
				break
			}
			w := math.Exp(rise)
			mass += w
			first, second = first+w*d, second+w*d*d
			slopes, cross, risen = slopes+w*slope, cross+w*slope*d, risen+w*riseOfQ
		}
	}
	// By Stein's lemma the factor's slope is the regression of the likelihood's on f. The
	// difference of two precisions would cancel where the prior is narrow.
	mean, slope := first/mass, slopes/mass
	factor.precision = (slope*mean - cross/mass) / (second/mass - mean*mean)
	factor.shift = slope + factor.precision*(offset+mean)
	logIntegral -= total*softplus(-logit) + sizes*softplus(logit) + offset*offset/(2*prior.Variance)
	logIntegral += math.Log(mass * step / math.Sqrt(2*math.Pi*prior.Variance))
	return factor, logIntegral, dSize - slope + sizes*(risen/mass-softplus(logit))
}

func (n negativeBinomial) Moments(f Latent) (mean, sd, sdObs float64) {
	mean, sd, _ = logNormalMoments(f)
	return n.withScatter(mean, sd)
}

// withScatter adds the standard deviation of a count to the moments of its rate.
func (n negativeBinomial) withScatter(mean, sd float64) (_, _, sdObs float64) {
	return mean, sd, math.Sqrt(sd*sd + mean + (mean*mean+sd*sd)/n.size)
}

func (n negativeBinomial) LogDensity(f Latent, y float64) float64 {
	if (Count{}).Check(y) != "" {
		return math.Inf(-1)
	}
	_, logIntegral, _ := n.tilt([]float64{y}, Gauss{f.Mean, max(f.Variance, 1e-12)})
	return logIntegral
}

// CDF is the chance that the latent value lies below a random level: the log mean at
// which the count would pass y. It integrates over the narrower of the two.
func (n negativeBinomial) CDF(f Latent, y float64) (below, density float64) {
	switch {
	case y < 0:
		return 0, 0
	case y > largestCount:
		return 1, 0
	}
	y = math.Floor(y)
	sd, level := math.Sqrt(f.Variance), newOdds(y+1, n.size, math.Log((y+1)/n.size))
	var mass float64
	if f.Variance*max(level.bend(), 1) < 0.5 {
		const reach = 6 // standard deviations, in steps of one
		for t := -reach; t <= reach; t++ {
			w := math.Exp(-float64(t*t) / 2)
			mass, below = mass+w, below+w*n.atMost(y, math.Exp(f.Mean+sd*float64(t)))
		}
		return min(below/mass, 1), 0
	}
	step, above := trapezoidStep(level.bend()+1/f.Variance), math.Log(y+1)-f.Mean
	for _, direction := range [...]float64{step, -step} {
		for d := min(direction, 0); math.Abs(d) < mostNodes*step; d += direction {
			rise, _, _ := level.at(d)
			if !(rise > -negligibleNats) {
				break
			}
			w := math.Exp(rise)
			mass, below = mass+w, below+w*distuv.UnitNormal.CDF((above+d)/sd)
		}
	}
	return below / mass, 0
}

// atMost is the chance of a count up to y, at a known mean.
func (n negativeBinomial) atMost(y, mean float64) float64 {
	const (
		summed     = 200 // terms cost less than a special function
		continuous = 1e8 // where a gamma distribution is closer than the beta function's rounding
	)
	switch {
	case math.IsInf(mean, 1):
		return 0
	case y > continuous && mean > 0:
		scale := 1 + mean/n.size
		return mathext.GammaIncReg(mean/scale, (y+0.5)/scale)
	case y > summed:
		return mathext.RegIncBeta(n.size, y+1, n.size/(n.size+mean))
	}
	term, ratio := math.Exp(-n.size*math.Log1p(mean/n.size)), mean/(mean+n.size)
	sum := term
	for k := 1.0; k <= y; k++ {
		term *= ratio * (n.size + k - 1) / k
		sum += term
	}
	return sum
}

// Bracket is from the inequalities of Cantelli.
func (n negativeBinomial) Bracket(f Latent, q float64) (low, high float64) {
	mean, _, sd := n.Moments(f)
	if !(mean+sd < largestCount) {
		return 0, largestCount
	}
	return max(0, math.Floor(mean-sd*math.Sqrt((1-q)/q))), min(math.Ceil(mean+sd*math.Sqrt(q/(1-q))), largestCount)
}

func (negativeBinomial) Support() Support { return Support{0, math.Inf(1), true} }
