package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Prediction is the predictive distribution at some points.
type Prediction struct {
	// Mean and SD are of the function; SDObs is of a new observation, so it
	// includes the noise. Under Options.LogTarget, the function is the expected
	// value of an observation, and the distribution is skewed.
	Mean, SD, SDObs []float64

	log        bool
	components []component
	first      []int // where each point's components begin; empty if it has one each
}

// component is a weighted normal distribution of an observation, or of its logarithm.
type component struct{ weight, mean, sd float64 }

func (p *Prediction) reset(n int, log bool) {
	p.Mean, p.SD, p.SDObs = resize(p.Mean, n), resize(p.SD, n), resize(p.SDObs, n)
	p.log, p.components, p.first = log, resize(p.components, n), p.first[:0]
}

func (p *Prediction) set(i int, mean, variance, noiseVar float64) {
	p.components[i] = component{1, mean, math.Sqrt(variance + noiseVar)}
	p.Mean[i], p.SD[i], p.SDObs[i] = moments(p.log, mean, variance, noiseVar)
}

func moments(log bool, mu, variance, noiseVar float64) (mean, sd, sdObs float64) {
	if !log {
		return mu, math.Sqrt(variance), math.Sqrt(variance + noiseVar)
	}
	mean = math.Exp(mu + (variance+noiseVar)/2)
	return mean, mean * math.Sqrt(math.Expm1(variance)), mean * math.Sqrt(math.Expm1(variance+noiseVar))
}

func (p *Prediction) at(i int) []component {
	if len(p.first) == 0 {
		return p.components[i : i+1]
	}
	return p.components[p.first[i]:p.first[i+1]]
}

// Quantile returns the value that a new observation at point i falls below with
// probability q. It is NaN unless 0 < q < 1.
func (p *Prediction) Quantile(i int, q float64) float64 {
	if !(0 < q && q < 1) {
		return math.NaN()
	}
	z, low, high := distuv.UnitNormal.Quantile(q), math.Inf(1), math.Inf(-1)
	for _, c := range p.at(i) {
		low, high = min(low, c.mean+z*c.sd), max(high, c.mean+z*c.sd)
	}
	// Newton's method, kept between the components' own quantiles.
	y := low
	for step := 0; low < high && step < 200; step++ {
		below, density := cumulative(p.at(i), y)
		if below < q {
			low = y
		} else {
			high = y
		}
		next := y - (below-q)/density
		if !(low <= next && next <= high) || step%4 == 3 && step > 8 {
			next = (low + high) / 2
		}
		if math.Abs(below-q) < 1e-13*min(q, 1-q) || next == y {
			break
		}
		y = next
	}
	if p.log {
		return math.Exp(y)
	}
	return y
}

func cumulative(components []component, y float64) (below, density float64) {
	for _, c := range components {
		if normal := (distuv.Normal{Mu: c.mean, Sigma: c.sd}); c.sd > 0 {
			below, density = below+c.weight*normal.CDF(y), density+c.weight*normal.Prob(y)
		} else if y >= c.mean {
			below += c.weight
		}
	}
	return below, density
}

// CDF returns the probability that a new observation at point i is at most y.
func (p *Prediction) CDF(i int, y float64) float64 {
	if p.log {
		y = math.Log(max(y, 0))
	}
	below, _ := cumulative(p.at(i), y)
	return below
}

// LogDensity returns the log density of a new observation y at point i.
func (p *Prediction) LogDensity(i int, y float64) float64 {
	jacobian := 0.0
	if p.log && y <= 0 {
		return math.Inf(-1)
	} else if p.log {
		y = math.Log(y)
		jacobian = y
	}
	terms := make([]float64, 0, 8)
	for _, c := range p.at(i) {
		// No prediction is sharper than the numbers that hold it.
		sd := max(c.sd, 0x1p-52*math.Abs(c.mean), 1e-150)
		terms = append(terms, math.Log(c.weight)+distuv.Normal{Mu: c.mean, Sigma: sd}.LogProb(y))
	}
	return floats.LogSumExp(terms) - jacobian
}

func resize[T float64 | component](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
