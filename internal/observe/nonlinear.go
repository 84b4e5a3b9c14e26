package observe

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
)

// onTarget is part of a Law whose errors are judged on the target's own scale.
type onTarget struct{}

func (onTarget) Link(y float64) float64 { return y }
func (onTarget) Form() Form             { return Nonlinear }

// rule is Gauss–Legendre quadrature from 0 to 1.
type rule struct{ at, weights []float64 }

// The short rule is for a mild integrand, and the long one for a bell up to 27
// standard deviations wide. Each is good to about six digits.
var shortRule, longRule = newRule(10), newRule(40)

func newRule(nodes int) rule {
	r := rule{make([]float64, nodes), make([]float64, nodes)}
	quad.Legendre{}.FixedLocations(r.at, r.weights, 0, 1)
	return r
}

const degrees = 16

// expansion is a function of a standard normal value in normalised Hermite polynomials,
// from degree 1. The squares of all the terms add up to its variance.
type expansion [degrees]float64

var roots, inverseRoots = func() (roots, inverses [degrees + 1]float64) {
	for k := range roots {
		roots[k], inverses[k] = math.Sqrt(float64(k)), 1/math.Sqrt(float64(k))
	}
	return roots, inverses
}()

// add counts a node t of an integral of the function's slope, by parts.
func (e *expansion) add(t, weightedSlope float64) {
	before, now := 0.0, weightedSlope
	for k := range e {
		e[k] += now * inverseRoots[k+1]
		before, now = now, (t*now-roots[k]*before)*inverseRoots[k+1]
	}
}

// remainder is the part of the function's variance that is of higher degrees.
func (e *expansion) remainder(variance float64) float64 {
	for _, term := range e {
		variance -= term * term
	}
	return max(variance, 0)
}

// covariance is that of two functions, of values whose correlation is rho. Two powers
// stand for the higher degrees, as they fall for a step, which is the slowest.
func (e *expansion) covariance(other *expansion, remainders, rho float64) (sum float64) {
	rho = min(max(rho, -1), 1)
	for k := degrees - 1; k >= 0; k-- {
		sum = (sum + e[k]*other[k]) * rho
	}
	return sum + remainders*(0.6*math.Pow(rho, 2*degrees+1)+0.4*math.Pow(rho, 16*degrees+1))
}

// curved is a Law whose function is not linear in the latent process.
type curved interface {
	// covariances returns what turns the latent covariance of two points into the function's.
	covariances(points []Latent) func(i, j int, latent float64) float64
}

// Partials are derivatives with respect to each field of a Latent.
type Partials Latent

// Along applies the chain rule.
func (p Partials) Along(d Latent) float64 {
	return p.Mean*d.Mean + p.Variance*d.Variance + p.Noise*d.Noise + p.Size*d.Size
}

// Slopes returns those of the function's mean and variance. It leaves out those for a
// noise that cannot vary.
func Slopes(law Law, f Latent) (mean, variance Partials) {
	m, sd, _ := law.Moments(f)
	switch law.Form() {
	case Linear:
		return Partials{Mean: 1}, Partials{Variance: 1}
	case Exponential:
		mean, variance = Partials{m, m / 2, m / 2, 0}, Partials{2 * sd * sd, sd*sd + m*m*math.Exp(f.Variance), sd * sd, 0}
		if f.Variance <= mostLogSD*mostLogSD {
			return mean, variance
		}
	case Nonlinear:
	}
	const step = 1e-4
	difference := func(dMean, dVariance float64) (float64, float64) {
		above, sdAbove, _ := law.Moments(Latent{f.Mean + dMean, f.Variance + dVariance, f.Noise, f.Size})
		below, sdBelow, _ := law.Moments(Latent{f.Mean - dMean, f.Variance - dVariance, f.Noise, f.Size})
		width := max(2*(dMean+dVariance), math.SmallestNonzeroFloat64)
		return (above - below) / width, (sdAbove*sdAbove - sdBelow*sdBelow) / width
	}
	mean.Mean, variance.Mean = difference(step*math.Sqrt(f.Variance+f.Noise), 0)
	mean.Variance, variance.Variance = difference(0, step*f.Variance)
	size := f.Size // to which the function is proportional, if it depends on it at all
	f.Size = 1
	each, sd, _ := law.Moments(f)
	mean.Size, variance.Size = each, 2*size*sd*sd
	return mean, variance
}

// Joint turns the latent covariance of some points into the function's.
func Joint(law Law, points []Latent, joint *mat.SymDense) {
	c, isCurved := law.(curved)
	if !isCurved {
		return
	}
	covariance := c.covariances(points)
	for i, f := range points {
		for j := range i {
			joint.SetSym(i, j, covariance(i, j, joint.At(i, j)))
		}
		_, sd, _ := law.Moments(f)
		joint.SetSym(i, i, sd*sd)
	}
}
