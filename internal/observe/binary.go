package observe

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Binary makes the target 1 with the chance Φ(f), and otherwise 0.
type Binary struct{}

// About implements Noise.
func (Binary) About() About { return About{Name: "binary", Words: "two classes", Link: "probit"} }

func (Binary) params() []cov.Param { return nil }

func (Binary) check(row sample.Row) string {
	if row.Y != 0 && row.Y != 1 {
		return "two classes must be given as 0 and 1"
	}
	return ""
}

func (Binary) scale([]sample.Row) sample.Scale { return sample.Scale{Spread: 1, Span: 1} }
func (Binary) factors([]float64) Factors       { return bernoulli{} }
func (Binary) law([]float64) Law               { return bernoulli{} }

type bernoulli struct{ onTarget }

// Start is the probit of the share of ones.
func (bernoulli) Start(rows []sample.Row, _ float64) Normals {
	count := float64(len(rows))
	return Normals{{distuv.UnitNormal.Quantile((sumOf(rows) + 0.2) / (count + 0.4)), math.Pi / count}}
}

func (bernoulli) Refine(rows []sample.Row, current, cavity Normals, _ []float64) (Normals, float64) {
	groups := make([]threshold, 0, 2)
	for _, row := range rows {
		groups = withRow(groups, 0, 2*row.Y-1, 1)
	}
	factor, logLikelihood := propagate(groups, cavity[0])
	return propagated(factor, logLikelihood, current, cavity, 1)
}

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
	if (Binary{}).check(sample.Row{Y: y}) != "" {
		return math.Inf(-1)
	}
	value, _ := logBelow((2*y - 1) * b.probit(f))
	return value
}

func (bernoulli) Bracket(Latent, float64) (low, high float64) { return 0, 1 }

func (bernoulli) Support() Support { return Support{0, 1, true} }
