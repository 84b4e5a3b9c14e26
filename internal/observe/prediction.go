package observe

import (
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
)

// Prediction is the predictive distribution at some points. Users see its
// methods, so what only this module needs of it is a function.
type Prediction struct {
	// Mean and SD are of the function, which is an observation's expected value.
	// SDObs is of a new observation, so it includes the noise.
	Mean, SD, SDObs []float64

	components []Component
	first      []int // where each point's components begin; empty if all have as many
	each       int
}

// Component is one weighted part of the distribution at a point.
type Component struct {
	Weight float64
	Latent
	Law Law
}

// Reset makes room in p for n points of so many components each. Fill those in, and
// then call SetMoments.
func Reset(p *Prediction, n, each int) {
	p.Mean, p.SD, p.SDObs = Resize(p.Mean, n), Resize(p.SD, n), Resize(p.SDObs, n)
	p.components, p.first, p.each = Resize(p.components, n*each), p.first[:0], each
}

// Bytes is the size of such a prediction.
func Bytes(n, each int) uint64 { return uint64(n) * uint64(24+each*int(unsafe.Sizeof(Component{}))) }

// Components returns those of point i.
func Components(p *Prediction, i int) []Component {
	if len(p.first) == 0 {
		return p.components[i*p.each : (i+1)*p.each]
	}
	return p.components[p.first[i]:p.first[i+1]]
}

// SetMoments sets Mean, SD and SDObs from the components.
func SetMoments(p *Prediction) {
	for i := range p.Mean {
		components := Components(p, i)
		if len(components) == 1 {
			p.Mean[i], p.SD[i], p.SDObs[i] = components[0].Law.Moments(components[0].Latent)
			continue
		}
		// Running sums about the mean so far do not cancel when the means are large.
		var total, mean, between, within, observed float64
		for _, c := range components {
			if c.Weight == 0 {
				continue
			}
			own, sd, sdObs := c.Law.Moments(c.Latent)
			apart := own - mean
			between += c.Weight * total / (total + c.Weight) * apart * apart
			total += c.Weight
			mean += apart * (c.Weight / total)
			within, observed = within+c.Weight*sd*sd, observed+c.Weight*sdObs*sdObs
		}
		p.Mean[i], p.SD[i], p.SDObs[i] = mean, math.Sqrt(within+between), math.Sqrt(observed+between)
		if math.IsNaN(between + mean) { // as when a log-normal mean overflows, far from the data
			p.Mean[i], p.SD[i], p.SDObs[i] = overflowed(components), math.Inf(1), math.Inf(1)
		}
	}
}

func overflowed(components []Component) (mean float64) {
	for _, c := range components {
		if own, _, _ := c.Law.Moments(c.Latent); c.Weight > 0 {
			mean += c.Weight * own
		}
	}
	return mean
}

// Centre returns the mean and an observation's variance at point i, on the scale where
// errors are judged. A mean on the right side of a censored observation's bound is taken
// to be that bound, so that it has no error.
func Centre(p *Prediction, i int) (mean, variance float64) {
	mean, variance = p.centre(i)
	if c, ok := Components(p, i)[0].Law.(censored); ok && float64(c.side)*(mean-c.Link(c.bound)) > 0 {
		mean = c.Link(c.bound)
	}
	return mean, variance
}

func (p *Prediction) centre(i int) (mean, variance float64) {
	if Components(p, i)[0].Law.Form() == Nonlinear {
		return p.Mean[i], arith.Square(p.SDObs[i])
	}
	for _, c := range Components(p, i) {
		mean += c.Weight * c.Mean
	}
	for _, c := range Components(p, i) {
		variance += c.Weight * (c.Variance + c.Noise + (c.Mean-mean)*(c.Mean-mean))
	}
	return mean, variance
}

func (p *Prediction) cumulative(i int, y float64) (below, density float64) {
	for _, c := range Components(p, i) {
		b, d := c.Law.CDF(c.Latent, y)
		below, density = below+c.Weight*b, density+c.Weight*d
	}
	return below, density
}

// CDF returns the probability that a new observation at point i is at most y.
func (p *Prediction) CDF(i int, y float64) float64 {
	below, _ := p.cumulative(i, y)
	return below
}

// LogDensity returns the log density of a new observation y at point i.
func (p *Prediction) LogDensity(i int, y float64) float64 { return p.logChance(i, y, p.side(i)) }

// side is that of the bound, if point i stands for a censored observation.
func (p *Prediction) side(i int) int {
	c, _ := Components(p, i)[0].Law.(censored)
	return c.side
}

// logChance is LogDensity, or the log probability of that side of y.
func (p *Prediction) logChance(i int, y float64, side int) float64 {
	terms := make([]float64, 0, 40)
	for _, c := range Components(p, i) {
		if side == 0 {
			terms = append(terms, math.Log(c.Weight)+c.Law.LogDensity(c.Latent, y))
		} else {
			terms = append(terms, math.Log(c.Weight)+logTail(c.Law, c.Latent, y, side))
		}
	}
	return floats.LogSumExp(terms)
}

// Resize returns n elements, in the memory of s if it has room.
func Resize[T float64 | Component](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Above returns the chance that a new observation at point i exceeds y.
func (p *Prediction) Above(i int, y float64) float64 { return max(1-p.CDF(i, y), 0) }
