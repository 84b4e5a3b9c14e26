package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// warping is a Warp, or a link, at given parameters.
type warping interface {
	// latent returns the warped target, and the slope of that.
	latent(y float64) (z, slope float64)
	// target is the inverse of latent.
	target(z float64) float64
	curved

	// These are as in Law.
	Moments(f Latent) (mean, sd, sdObs float64)
	Link(y float64) float64
	Form() Form
	Support() Support
}

// warped is the Law of a target whose warp has the Law inner. What falls past an end of
// the Support is observed as that end.
type warped struct {
	warping
	inner Law
}

func (w warped) CDF(f Latent, y float64) (below, density float64) {
	switch support := w.Support(); {
	case y < support.Low:
		return 0, 0
	case y >= support.High:
		return 1, 0
	}
	z, slope := w.latent(y)
	below, density = w.inner.CDF(f, z)
	return below, density * slope
}

// LogDensity is a log probability on an end.
func (w warped) LogDensity(f Latent, y float64) float64 {
	switch support := w.Support(); {
	case y < support.Low || y > support.High:
		return math.Inf(-1)
	case y == support.Low:
		return w.logTail(f, y, sample.Below)
	case y == support.High:
		return w.logTail(f, y, sample.Above)
	}
	z, slope := w.latent(y)
	return w.inner.LogDensity(f, z) + math.Log(slope)
}

func (w warped) logTail(f Latent, y float64, side int) float64 {
	z, _ := w.latent(min(max(y, w.Support().Low), w.Support().High))
	return logTail(w.inner, f, z, side)
}

func (w warped) Bracket(f Latent, q float64) (low, high float64) {
	low, high = w.inner.Bracket(f, q)
	return w.target(low), w.target(high)
}

// identity is the warp that changes nothing.
type identity struct{ Normal }

func (identity) latent(y float64) (z, slope float64) { return y, 1 }
func (identity) target(z float64) float64            { return z }

func (identity) covariances([]Latent) func(i, j int, latent float64) float64 {
	return func(_, _ int, latent float64) float64 { return latent }
}

// Logarithm is the Warp of a positive target.
type Logarithm struct {
	// Top is about the logarithm of the largest value that the rows show.
	Top float64
}

func (Logarithm) part() part             { return logWarp }
func (Logarithm) about() About           { return About{Link: LogLink} }
func (Logarithm) params() []cov.Param    { return nil }
func (l Logarithm) at([]float64) warping { return l }

func (Logarithm) check(y float64) string {
	if y <= 0 {
		return "the log transform needs positive values"
	}
	return ""
}

// mostLogSD is as much of a logarithm's uncertainty as counts in the moments. Past it
// the mean would lie over one standard deviation above the median, and owe ever more to a
// tail of which the rows say nothing.
const mostLogSD = 2

// damped is the process as it counts in the moments. Where it is less certain than mostLogSD,
// a mean above the Top also falls toward that, as fast as the lower limit does.
func (l Logarithm) damped(f Latent) Latent {
	const limit, variance = 2, mostLogSD * mostLogSD // the first is in standard deviations
	if f.Variance > variance {
		lowered := f.Mean - limit*(math.Sqrt(f.Variance)-mostLogSD)
		f.Mean, f.Variance = min(f.Mean, max(lowered, l.Top-variance/2)), variance
	}
	return f
}

func (Logarithm) latent(y float64) (z, slope float64) {
	const smallestNormal = 0x1p-1022
	return math.Log(max(y, 0)), 1 / max(y, smallestNormal)
}

func (Logarithm) target(z float64) float64 { return math.Exp(z) }

// Moments are the log-normal's. Heavier tails would make them infinite, so
// they are then those of an observation that is no outlier.
func (l Logarithm) Moments(f Latent) (mean, sd, sdObs float64) { return logNormalMoments(l.damped(f)) }

func logNormalMoments(f Latent) (mean, sd, sdObs float64) {
	logMean := f.Mean + (f.Variance+f.Noise)/2
	// mean·√(eᵛ − 1), whose factors may underflow and overflow at once.
	spread := func(v float64) float64 { return math.Exp(logMean+v/2) * math.Sqrt(-math.Expm1(-v)) }
	return math.Exp(logMean), spread(f.Variance), spread(f.Variance + f.Noise)
}

func (l Logarithm) covariances(points []Latent) func(i, j int, latent float64) float64 {
	means, shrinks := make([]float64, len(points)), make([]float64, len(points))
	for i, f := range points {
		means[i], _, _ = l.Moments(f)
		shrinks[i] = min(mostLogSD/math.Sqrt(f.Variance), 1)
	}
	return func(i, j int, latent float64) float64 {
		return means[i] * means[j] * math.Expm1(shrinks[i]*shrinks[j]*latent)
	}
}

func (Logarithm) Link(y float64) float64 { return math.Log(max(y, 0)) }
func (Logarithm) Form() Form             { return Exponential }
func (Logarithm) Support() Support       { return Normal{}.Support() }
