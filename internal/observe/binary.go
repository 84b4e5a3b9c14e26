package observe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Binary makes the target 1 with the chance Φ(f), and otherwise 0.
type Binary struct{}

// About implements Model.
func (Binary) About() About { return About{Name: "binary", Words: "two classes", Link: "probit"} }

// Params implements Model.
func (Binary) Params() []cov.Param { return nil }

// Law implements Model.
func (Binary) Law([]float64) Law { return bernoulli{} }

// Check implements Approximate.
func (Binary) Check(y float64) string {
	if y != 0 && y != 1 {
		return "two classes must be given as 0 and 1"
	}
	return ""
}

// Scale implements Approximate.
func (Binary) Scale([]float64) *sample.Scale { return &sample.Scale{Spread: 1, Span: 1} }

// IsLowerBound implements Approximate.
func (Binary) IsLowerBound() bool { return false }

// Factors implements Approximate.
func (b Binary) Factors([]float64) Factors { return b }

// Start implements Factors, with the probit of the share of ones.
func (Binary) Start(y []float64, _ float64) Normals {
	rows := float64(len(y))
	return Normals{{distuv.UnitNormal.Quantile((floats.Sum(y) + 0.2) / (rows + 0.4)), math.Pi / rows}}
}

// Refine implements Factors.
func (Binary) Refine(y []float64, current, cavity Normals, _ []float64) (Normals, float64) {
	ones := floats.Sum(y)
	groups := [...]threshold{{side: 1, rows: ones}, {side: -1, rows: float64(len(y)) - ones}}
	factor, logLikelihood := propagate(withRows(groups[:]), cavity[0], 1)
	return Normals{factor.pseudo(cavity[0], 1)}, logLikelihood - current[0].logOverlap(cavity[0])
}

func withRows(groups []threshold) []threshold {
	return slices.DeleteFunc(groups, func(g threshold) bool { return g.rows == 0 })
}

type bernoulli struct{ onTarget }

func (bernoulli) probit(f Latent) float64 { return f.Mean / math.Sqrt(1+f.Variance) }

func (b bernoulli) Moments(f Latent) (mean, sd, sdObs float64) {
	z := b.probit(f)
	mean = distuv.UnitNormal.CDF(z)
	return mean, math.Sqrt(b.covariance(f, f, f.Variance, shortRule)), math.Sqrt(mean * distuv.UnitNormal.CDF(-z))
}

// covariance is that of the chances at two points, given the latent one. By Plackett's
// identity it is the integral of the bivariate normal density over its correlation.
func (b bernoulli) covariance(f, g Latent, latent float64, r rule) float64 {
	x, y := b.probit(f), b.probit(g)
	top, sum := math.Asin(min(max(latent/math.Sqrt((1+f.Variance)*(1+g.Variance)), -1), 1)), 0.0
	for i := 0; top != 0 && i < len(r.at); i++ {
		sin := math.Sin(top * r.at[i])
		sum += r.weights[i] * math.Exp(-square(x-y)/(2*(1-sin*sin))-x*y/(1+sin))
	}
	return sum * top / (2 * math.Pi)
}

func (b bernoulli) covariances(points []Latent) func(i, j int, latent float64) float64 {
	return func(i, j int, latent float64) float64 { return b.covariance(points[i], points[j], latent, longRule) }
}

func (b bernoulli) CDF(f Latent, y float64) (below, density float64) {
	switch {
	case y < 0:
		return 0, 0
	case y < 1:
		return distuv.UnitNormal.CDF(-b.probit(f)), 0
	}
	return 1, 0
}

func (b bernoulli) LogDensity(f Latent, y float64) float64 {
	if (Binary{}).Check(y) != "" {
		return math.Inf(-1)
	}
	value, _ := logBelow((2*y - 1) * b.probit(f))
	return value
}

func (bernoulli) Bracket(Latent, float64) (low, high float64) { return 0, 1 }

func (bernoulli) Support() Support { return Support{0, 1, true} }
