package observe

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Binary makes the target the second of its Codes with the chance Φ(f), and otherwise the first.
type Binary struct {
	Codes [2]float64 // rising; the zero value stands for 0 and 1
}

func (b Binary) bernoulli() bernoulli {
	if b.Codes == [2]float64{} {
		return bernoulli{low: 0, high: 1}
	}
	return bernoulli{low: b.Codes[0], high: b.Codes[1]}
}

// About implements Noise.
func (Binary) About() About { return About{Name: "binary", Words: "two classes", Link: "probit"} }

func (Binary) params() []cov.Param { return nil }

func (b Binary) check(row sample.Row) string {
	if own := b.bernoulli(); row.Y != own.low && row.Y != own.high {
		return fmt.Sprintf("two classes must be given as two values, such as %v and %v", own.low, own.high)
	}
	return ""
}

func (Binary) scale([]sample.Row) sample.Scale { return sample.Scale{Spread: 1, Span: 1} }
func (b Binary) factors([]float64) Factors     { return b.bernoulli() }
func (b Binary) law([]float64) Law             { return b.bernoulli() }

type bernoulli struct {
	onTarget
	low, high float64
}

func (b bernoulli) width() float64 { return b.high - b.low }

// sign is 1 for the second class, and −1 for the first.
func (b bernoulli) sign(y float64) float64 { return 2*(y-b.low)/b.width() - 1 }

// Start is the probit of the second class's share.
func (b bernoulli) Start(rows []sample.Row, _ float64) Normals {
	count, second := float64(len(rows)), 0.0
	for _, row := range rows {
		second += (row.Y - b.low) / b.width()
	}
	return Normals{{distuv.UnitNormal.Quantile((second + 0.2) / (count + 0.4)), math.Pi / count}}
}

func (b bernoulli) Refine(rows []sample.Row, current, cavity Normals, _ []float64) (Normals, float64) {
	groups := make([]threshold, 0, 2)
	for _, row := range rows {
		groups = withRow(groups, 0, b.sign(row.Y), 1)
	}
	factor, logLikelihood := propagate(groups, cavity[0])
	return propagated(factor, logLikelihood, current, cavity, 1)
}

func (bernoulli) probit(f Latent) float64 { return f.Mean / math.Sqrt(1+f.Variance) }

func (b bernoulli) Moments(f Latent) (mean, sd, sdObs float64) {
	z := b.probit(f)
	chance := distuv.UnitNormal.CDF(z)
	sdObs = b.width() * math.Sqrt(chance*distuv.UnitNormal.CDF(-z))
	return b.low + b.width()*chance, math.Sqrt(b.covariance(f, f, f.Variance, shortRule)), sdObs
}

// covariance is that of the means at two points, given the latent one. By Plackett's
// identity it is the integral of the bivariate normal density over its correlation.
func (b bernoulli) covariance(f, g Latent, latent float64, r rule) float64 {
	x, y := b.probit(f), b.probit(g)
	top, sum := math.Asin(min(max(latent/math.Sqrt((1+f.Variance)*(1+g.Variance)), -1), 1)), 0.0
	for i := 0; top != 0 && i < len(r.at); i++ {
		sin := math.Sin(top * r.at[i])
		sum += r.weights[i] * math.Exp(-arith.Square(x-y)/(2*(1-sin*sin))-x*y/(1+sin))
	}
	return arith.Square(b.width()) * sum * top / (2 * math.Pi)
}

func (b bernoulli) covariances(points []Latent) func(i, j int, latent float64) float64 {
	return func(i, j int, latent float64) float64 { return b.covariance(points[i], points[j], latent, longRule) }
}

func (b bernoulli) CDF(f Latent, y float64) (below, density float64) {
	switch {
	case y < b.low:
		return 0, 0
	case y < b.high:
		return distuv.UnitNormal.CDF(-b.probit(f)), 0
	}
	return 1, 0
}

func (b bernoulli) LogDensity(f Latent, y float64) float64 {
	if y != b.low && y != b.high {
		return math.Inf(-1)
	}
	value, _ := arith.LogCDF(b.sign(y) * b.probit(f))
	return value
}

func (b bernoulli) Bracket(Latent, float64) (low, high float64) { return b.low, b.high }

func (b bernoulli) Support() Support {
	return Support{b.low, b.high, b.low == math.Trunc(b.low) && b.high == math.Trunc(b.high)}
}
