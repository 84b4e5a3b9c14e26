package observe

import "math"

// exponential is the Law of a target whose logarithm has the Law ofLog.
type exponential struct{ ofLog Law }

// Moments are the log-normal's. Heavier tails would make them infinite, so
// they are then those of an observation that is no outlier.
func (exponential) Moments(f Latent) (mean, sd, sdObs float64) { return logNormalMoments(f) }

func logNormalMoments(f Latent) (mean, sd, sdObs float64) {
	logMean := f.Mean + (f.Variance+f.Noise)/2
	// mean·√(eᵛ − 1), whose factors may underflow and overflow at once.
	spread := func(v float64) float64 { return math.Exp(logMean+v/2) * math.Sqrt(-math.Expm1(-v)) }
	return math.Exp(logMean), spread(f.Variance), spread(f.Variance + f.Noise)
}

func (e exponential) CDF(f Latent, y float64) (below, density float64) {
	below, density = e.ofLog.CDF(f, e.Link(y))
	return below, density / max(y, math.SmallestNonzeroFloat64)
}

func (e exponential) LogDensity(f Latent, y float64) float64 {
	if y <= 0 {
		return math.Inf(-1)
	}
	return e.ofLog.LogDensity(f, math.Log(y)) - math.Log(y)
}

func (e exponential) Bracket(f Latent, q float64) (low, high float64) {
	low, high = e.ofLog.Bracket(f, q)
	return math.Exp(low), math.Exp(high)
}

func (exponential) Link(y float64) float64 { return math.Log(max(y, 0)) }

func (exponential) Form() Form { return Exponential }

func (e exponential) Support() Support { return e.ofLog.Support() }

// LogStudent is Student for the target's logarithm. The rows' Set supplies the Jacobian.
type LogStudent struct{ Student }

// About implements Model.
func (s LogStudent) About() About {
	about := s.Student.About()
	about.Link = LogLink
	return about
}

// Law implements Model.
func (s LogStudent) Law(params []float64) Law { return exponential{s.Student.Law(params)} }

// Factors implements Approximate.
func (s LogStudent) Factors(params []float64) Factors { return logFactors{s.Student.Factors(params)} }

type logFactors struct{ ofLog Factors }

func (l logFactors) Start(y []float64, centre float64) Normals { return l.ofLog.Start(logs(y), centre) }

func (l logFactors) Refine(y []float64, current, cavity Normals, grad []float64) (Normals, float64) {
	return l.ofLog.Refine(logs(y), current, cavity, grad)
}

func logs(y []float64) []float64 {
	all := make([]float64, len(y))
	for i, v := range y {
		all[i] = math.Log(v)
	}
	return all
}
