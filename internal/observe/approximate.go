package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/sample"
)

// Normals stand for what is known of a site: one for the function, and
// one for a second latent process if there is one.
type Normals [2]Gauss

// Gauss is a normal distribution of one value.
type Gauss struct{ Mean, Variance float64 }

// Factors stands a Gaussian site approximation in for a site whose rows are not Gaussian.
// Inference refines them all in turn. At the fixed point the approximate likelihood is
// stationary in the site approximations, so its gradient needs no derivative of theirs.
// Everything here is on the scale that is modelled, and not in internal units.
type Factors interface {
	// Start returns the first guess, for a process whose values lie around centre.
	Start(rows []sample.Row, centre float64) Normals
	// Refine takes the current site approximation, and the cavity: the prediction from all
	// other sites. It returns the next, and what the site's true factor adds to the log
	// likelihood of the current one. It adds the derivatives of that to grad.
	Refine(rows []sample.Row, current, cavity Normals, grad []float64) (next Normals, correction float64)
}

// Times is the normalised product of two densities.
func (a Gauss) Times(b Gauss) Gauss {
	share := a.Variance / (a.Variance + b.Variance)
	return Gauss{a.Mean + share*(b.Mean-a.Mean), share * b.Variance}
}

// logOverlap is the logarithm of that product's integral.
func (a Gauss) logOverlap(b Gauss) float64 {
	v := a.Variance + b.Variance
	return -(arith.Square(a.Mean-b.Mean)/v + math.Log(2*math.Pi*v)) / 2
}

// meanLogDensity is the expected log density of the site approximation a, if the latent value follows q.
func (a Gauss) meanLogDensity(q Gauss) float64 {
	return -((arith.Square(a.Mean-q.Mean)+q.Variance)/a.Variance + math.Log(2*math.Pi*a.Variance)) / 2
}

// natural is the factor exp(shift·d − precision·d²/2), of the distance d from some origin.
type natural struct{ precision, shift float64 }

func (a natural) plus(times float64, b natural) natural {
	return natural{a.precision + times*b.precision, a.shift + times*b.shift}
}

// logIntegral leaves out a constant.
func (a natural) logIntegral() float64 {
	return (a.shift*a.shift/a.precision - math.Log(a.precision)) / 2
}

// leastInformation keeps the variance of a site approximation from swamping the
// cavity's in rounding.
const leastInformation = 1e-7

// observation returns the factor, whose origin is the cavity's mean, as an observation. width
// is the variance over which a row's likelihood changes. Without it, a narrow cavity
// would make the least information large, and the trend would seem to be known.
func (a natural) observation(cavity Gauss, width float64) Gauss {
	precision := max(a.precision, leastInformation/(cavity.Variance+width))
	return Gauss{cavity.Mean + a.shift/precision, 1 / precision}
}

// propagated is the result of Refine under expectation propagation, for a factor that gives
// the cavity the moments of its product with the true one, whose integral is the likelihood.
func propagated(factor natural, logLikelihood float64, current, cavity Normals, width float64) (Normals, float64) {
	return Normals{factor.observation(cavity[0], width)}, logLikelihood - current[0].logOverlap(cavity[0])
}

// SiteApprox is the Sites of one latent process, given their site approximations.
type SiteApprox struct {
	Sites       []Gauss
	Shift, Unit float64 // of internal units
}

// Observe implements Sites.
func (p *SiteApprox) Observe(dst []sample.Observation, _ *sample.Sites, listed []int32) {
	for i, site := range listed {
		dst[i] = sample.Observation{Y: (p.Sites[site].Mean - p.Shift) / p.Unit, Var: p.Sites[site].Variance / arith.Square(p.Unit)}
	}
}

// Back implements Sites. A site approximation is held still.
func (*SiteApprox) Back([]float64, []sample.Observation, []float64, []float64) {}

// BackWithin implements Sites.
func (*SiteApprox) BackWithin([]float64, sample.Within, float64) {}

// sumOf adds up the targets.
func sumOf(rows []sample.Row) (sum float64) {
	for _, row := range rows {
		sum += row.Y
	}
	return sum
}

func lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}
