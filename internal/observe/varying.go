package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Varying adds normal noise of standard deviation noise·exp(h), where h is a second
// latent process. Taking the two as independent given the rows gives a lower bound
// (Lázaro-Gredilla and Titsias, 2011).
type Varying struct{}

// About implements Model.
func (Varying) About() About { return About{Words: "noise that varies"} }

// Params implements Model. Those of h's kernel follow them.
func (Varying) Params() []cov.Param { return Gaussian{}.Params() }

// Law implements Model. It takes the Noise that h makes at the point.
func (Varying) Law([]float64) Law { return Normal{} }

// Check implements Approximate.
func (Varying) Check(float64) string { return "" }

// Scale implements Approximate.
func (Varying) Scale([]float64) *sample.Scale { return nil }

// IsLowerBound implements Approximate.
func (Varying) IsLowerBound() bool { return true }

// Factors implements Approximate.
func (Varying) Factors(params []float64) Factors { return varyingFactors(square(params[0])) }

// NoiseFactor is the expected multiple of the noise's variance.
func NoiseFactor(h Gauss) float64 { return math.Exp(2*h.Mean + 2*h.Variance) }

// varyingFactors is the noise's variance where h is zero.
type varyingFactors float64

func (v varyingFactors) Start(y []float64, _ float64) Normals {
	mean, _ := summarise(y)
	rows := float64(len(y))
	return Normals{{mean, float64(v) / rows}, {0, 1 / (2 * rows)}}
}

// The expected log density is −rows·(½·log 2πv + h) − z, where z is half the squared
// errors times the expected precision. Each pseudo-observation has its slope and curvature.
func (v varyingFactors) Refine(y []float64, current, cavity Normals, grad []float64) (Normals, float64) {
	f, h := cavity[0].Times(current[0]), cavity[1].Times(current[1])
	mean, squares := summarise(y)
	rows, precision := float64(len(y)), math.Exp(2*h.Variance-2*h.Mean)/float64(v)
	z := precision * (squares + rows*(square(mean-f.Mean)+f.Variance)) / 2
	bound := -rows*(math.Log(2*math.Pi*float64(v))/2+h.Mean) - z
	grad[0] += 2*z - rows
	next := Normals{{mean, 1 / (rows * precision)}, natural{4 * z, 2*z - rows}.pseudo(Gauss{h.Mean, cavity[1].Variance}, 1)}
	return next, bound - current[0].meanLogDensity(f) - current[1].meanLogDensity(h)
}
