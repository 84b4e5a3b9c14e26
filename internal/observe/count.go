package observe

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Count makes the target negative binomial, with the mean m = exposure·exp(f) and the variance
// m + dispersion·m². As the dispersion falls to zero, that is Poisson's distribution.
type Count struct {
	// Top is about the logarithm of twice the largest rate.
	Top float64
	// Capped is whether the function counts as linear in f past the Top. Among
	// zeros, f is only known to be low, and the upper tail of its normal approximation
	// would inflate the mean of exp(f). Probabilities are not affected.
	Capped bool
	// Exposed is whether points have exposures.
	Exposed bool
}

// About implements Noise.
func (Count) About() About { return About{Name: "count", Words: "counts", Link: LogLink} }

func (Count) params() []cov.Param {
	return []cov.Param{{Name: "dispersion", Role: cov.Shape, Leaf: -1, Low: 0.003, High: 0.3, Least: 1e-6, Most: 100}}
}

// IsCount reports whether y is a whole number from zero, whose successor a float64 can hold.
func IsCount(y float64) bool { return 0 <= y && y < 1<<53 && y == math.Trunc(y) }

func (Count) check(row sample.Row) string {
	switch {
	case !IsCount(row.Y):
		return "a count must be a whole number, 0 or more"
	case !(row.Size > 0 || row.Size == 0 && row.Y == 0):
		return "an exposure must be positive, or zero where the count is"
	}
	return ""
}

// scale has a Span from the centre to twice the largest count.
func (Count) scale(rows []sample.Row) sample.Scale {
	total, exposure, largest := 0.5, 0.0, 0.0
	for _, row := range rows {
		total, exposure, largest = total+row.Y, exposure+row.Size, max(largest, row.Y)
	}
	return sample.Scale{Centre: math.Log(total / cmp.Or(exposure, 1)), Spread: 1, Span: math.Log((2*largest + 2) * float64(len(rows)) / total)}
}

func (c Count) factors(params []float64) Factors { return c.at(params[0]) }
func (c Count) law(params []float64) Law         { return c.at(params[0]) }

// negativeBinomial has the size 1/dispersion.
type negativeBinomial struct {
	onTarget
	size              float64
	logGamma, digamma float64 // of the size
	rate              warping // gives the moments of exp(f)
	exposed           bool
}

func (c Count) at(dispersion float64) *negativeBinomial {
	size := 1 / dispersion
	n := &negativeBinomial{size: size, logGamma: lgamma(size), digamma: mathext.Digamma(size), rate: Logarithm{c.Top}, exposed: c.Exposed}
	if never := math.Inf(1); c.Capped {
		n.rate = cappedRate{&logit{
			high: never, pivot: 1, below: 1, rate: 1, lowLevel: -never, highLevel: never,
			knees: [2]float64{0, math.Exp(c.Top)}, kneeLevels: [2]float64{-never, c.Top},
		}}
	}
	return n
}

// cappedRate is the exponential up to the Top, and then a straight line.
type cappedRate struct{ *logit }

func (c cappedRate) Moments(f Latent) (mean, sd, sdObs float64) {
	const unreached = 7 // standard deviations, past where the variance of exp(f) comes from
	if f.Mean+2*f.Variance+unreached*math.Sqrt(f.Variance) < c.kneeLevels[1] {
		return logNormalMoments(f)
	}
	return c.logit.Moments(f)
}

func (n *negativeBinomial) Start(rows []sample.Row, centre float64) Normals {
	count, total := float64(len(rows)), sumOf(rows)+0.5
	if rows[0].Size == 0 {
		return Normals{{centre, 1 / leastInformation}}
	}
	return Normals{{math.Log(total / (count * rows[0].Size)), 1/total + 1/(count*n.size)}}
}

func (n *negativeBinomial) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	factor, logLikelihood, dSize := n.tilt(rows, cavity[0])
	grad[0] -= dSize
	return propagated(factor, logLikelihood, current, cavity, 1)
}

// tilt is that function for counts of one exposure. It also returns the derivative for the log size.
func (n *negativeBinomial) tilt(rows []sample.Row, prior Gauss) (factor natural, logIntegral, dSize float64) {
	if rows[0].Size == 0 {
		return natural{}, 0, 0
	}
	counts := &odds{up: sumOf(rows), down: n.size * float64(len(rows)), offset: math.Log(rows[0].Size / n.size)}
	factor, logIntegral, mass := tilt(counts, prior, n.Start(rows, 0)[0])
	for _, row := range rows {
		if row.Y > 0 {
			logIntegral += lgamma(row.Y+n.size) - n.logGamma - lgamma(row.Y+1)
			dSize += n.size * (mathext.Digamma(row.Y+n.size) - n.digamma)
		}
	}
	return factor, logIntegral, dSize + counts.scores/mass
}

func (n *negativeBinomial) exposure(f Latent) float64 {
	if n.exposed {
		return f.Size
	}
	return 1
}

func (n *negativeBinomial) Moments(f Latent) (mean, sd, sdObs float64) {
	mean, sd, _ = n.rate.Moments(f)
	mean, sd = n.exposure(f)*mean, n.exposure(f)*sd
	return mean, sd, math.Sqrt(sd*sd + mean + (mean*mean+sd*sd)/n.size)
}

func (n *negativeBinomial) covariances(points []Latent) func(i, j int, latent float64) float64 {
	rates := n.rate.covariances(points)
	return func(i, j int, latent float64) float64 {
		return n.exposure(points[i]) * n.exposure(points[j]) * rates(i, j, latent)
	}
}

func (n *negativeBinomial) LogDensity(f Latent, y float64) float64 {
	row := sample.Row{Y: y, Size: n.exposure(f)}
	if (Count{}).check(row) != "" {
		return math.Inf(-1)
	}
	_, logIntegral, _ := n.tilt([]sample.Row{row}, f.pointPrior())
	return logIntegral
}

func (n *negativeBinomial) CDF(f Latent, y float64) (below, density float64) {
	switch {
	case y < 0:
		return 0, 0
	case y >= sample.Largest:
		return 1, 0
	}
	return countBelow(math.Floor(y), n.size, Gauss{f.Mean + math.Log(n.exposure(f)), f.Variance}), 0
}

// Bracket is of the probabilities, which are never Capped.
func (n *negativeBinomial) Bracket(f Latent, q float64) (low, high float64) {
	uncapped := negativeBinomial{size: n.size, rate: Logarithm{}, exposed: n.exposed}
	return bracket(uncapped.Moments, n.Support(), f, q)
}

func (*negativeBinomial) Support() Support { return Support{0, math.Inf(1), true} }
