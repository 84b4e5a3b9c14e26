package observe

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Student adds noise from Student's t distribution, with the scale "noise" and "dof"
// degrees of freedom. That is normal noise whose precision has a gamma distribution.
// Taking those precisions as independent of the function gives a lower bound, which
// every plain refinement raises.
type Student struct{}

// About implements Model.
func (Student) About() About { return About{Name: "student", Words: "Student's t noise", Robust: true} }

// Params implements Model. A search keeps dof above 2, where the variance is finite.
// Its starts, and so its prior, reach to where the noise is all but normal.
func (Student) Params() []cov.Param {
	return append(Gaussian{}.Params(), cov.Param{Name: "dof", Role: cov.Shape, Leaf: -1, Low: 2.5, High: 100, Least: 2.1, Most: 1000})
}

// Check implements Approximate.
func (Student) Check(float64) string { return "" }

// Scale implements Approximate.
func (Student) Scale([]float64) *sample.Scale { return nil }

// IsLowerBound implements Approximate.
func (Student) IsLowerBound() bool { return true }

// Factors implements Approximate.
func (Student) Factors(params []float64) Factors {
	noise, dof := square(params[0]), params[1]
	return studentFactors{
		noise: noise, dof: dof,
		logConstant: lgamma((dof+1)/2) - lgamma(dof/2) - math.Log(dof*math.Pi*noise)/2,
		dConstant:   (dof*(mathext.Digamma((dof+1)/2)-mathext.Digamma(dof/2)) - 1) / 2,
	}
}

type studentFactors struct{ noise, dof, logConstant, dConstant float64 }

// weight is the expected precision of a row with that expected squared error.
func (s studentFactors) weight(squared float64) float64 {
	return (s.dof + 1) / (s.dof*s.noise + squared)
}

func (s studentFactors) pseudo(y []float64, f Gauss) Gauss {
	var precision, mean float64
	for _, v := range y {
		w := s.weight(square(v-f.Mean) + f.Variance)
		precision += w
		mean += w / precision * (v - mean)
	}
	return Gauss{mean, 1 / precision}
}

// Start takes the function for flat, so that no row is trusted before it has support.
func (s studentFactors) Start(y []float64, centre float64) Normals {
	return Normals{s.pseudo(y, Gauss{Mean: centre})}
}

func (s studentFactors) Refine(y []float64, current, cavity Normals, grad []float64) (Normals, float64) {
	f, bound := cavity[0].Times(current[0]), 0.0
	for _, v := range y {
		squared := square(v-f.Mean) + f.Variance
		tail := math.Log1p(squared / (s.dof * s.noise))
		bound += s.logConstant - (s.dof+1)/2*tail
		grad[0] += s.weight(squared)*squared - 1
		grad[1] += s.dConstant + (s.weight(squared)*squared-s.dof*tail)/2
	}
	return Normals{s.pseudo(y, f)}, bound - current[0].meanLogDensity(f)
}

// Law implements Model. It mixes normal noises, by the trapezoid rule in the
// logarithm u of their precision, which is good to about six digits.
func (Student) Law(params []float64) Law {
	const negligible = 1e-9
	law := &studentLaw{dof: params[1], step: 1 / math.Sqrt(params[1]/2+2)}
	for law.logWeight(law.top+law.step) > math.Log(negligible) {
		law.top += law.step
	}
	for u := law.top; u > 0 || law.logWeight(u) > math.Log(negligible) && u > leastLogPrecision; u -= law.step {
		law.weights = append(law.weights, math.Exp(law.logWeight(u)))
		law.inflations = append(law.inflations, math.Exp(-u))
	}
	law.total = floats.Sum(law.weights)
	return law
}

// leastLogPrecision keeps a variance finite.
const leastLogPrecision = -600

type studentLaw struct {
	Normal
	dof                 float64
	top, step           float64 // of the nodes
	weights, inflations []float64
	total               float64 // of the weights
}

func (l *studentLaw) logWeight(u float64) float64 { return l.dof / 2 * (u - math.Expm1(u)) }

func (l *studentLaw) Moments(f Latent) (mean, sd, sdObs float64) {
	return f.Mean, math.Sqrt(f.Variance), math.Sqrt(f.Variance + f.Noise*l.dof/max(l.dof-2, 0))
}

func (l *studentLaw) CDF(f Latent, y float64) (below, density float64) {
	for i, w := range l.weights {
		scale := 1 / math.Sqrt(2*(f.Variance+f.Noise*l.inflations[i]))
		z := (y - f.Mean) * scale
		below += w * math.Erfc(-z)
		density += w * scale * math.Exp(-z*z)
	}
	return min(below/(2*l.total), 1), density / (math.SqrtPi * l.total)
}

// LogDensity goes on past the nodes of CDF, since a far value owes all to a small precision.
func (l *studentLaw) LogDensity(f Latent, y float64) float64 {
	squared, largest, sum := square(y-f.Mean), -math.MaxFloat64, 0.0
	for u := l.top; u > leastLogPrecision; u -= l.step {
		variance := f.Variance + f.Noise*math.Exp(-u)
		ceiling := l.logWeight(u) - math.Log(variance)/2
		if u < 0 && ceiling < largest-negligibleNats {
			break
		}
		term := ceiling - squared/(2*variance)
		if term > largest {
			sum, largest = sum*math.Exp(largest-term), term
		}
		sum += math.Exp(term - largest)
	}
	return largest + math.Log(sum/(l.total*math.Sqrt(2*math.Pi)))
}

// Bracket lies between the normal quantile and a bound from the power-law tail.
func (l *studentLaw) Bracket(f Latent, q float64) (low, high float64) {
	inner, _ := l.Normal.Bracket(Latent{f.Mean, f.Variance, 0}, q)
	tail := min(q, 1-q) / 2
	reach := math.Sqrt(-2*f.Variance*math.Log(tail)) + math.Sqrt(f.Noise*l.dof*math.Expm1(-2*math.Log(tail)/l.dof))
	outer := f.Mean + math.Copysign(reach, q-0.5)
	return min(inner, outer), max(inner, outer)
}
