package observe

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
)

// Student adds noise from Student's t distribution, with the scale "noise" and "dof"
// degrees of freedom. That is normal noise whose precision has a gamma distribution.
type Student struct{ Gaussian }

// About implements Noise.
func (Student) About() About { return About{Name: "student", Words: "Student's t noise", Robust: true} }

// A search keeps dof above 2, where the variance is finite. Its starts, and so its
// prior, reach to where the noise is all but normal.
func (s Student) params() []cov.Param {
	return append(s.Gaussian.params(), cov.Param{Name: "dof", Role: cov.Shape, Leaf: -1, Low: 2.5, High: 100, Least: 2.1, Most: 1000})
}

// law mixes normal noises, by the trapezoid rule in the logarithm u of their
// precision, which is good to about six digits.
func (Student) law(params []float64) Law {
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
	table, d := normalTable(), y-f.Mean
	for i, w := range l.weights {
		scale := 1 / math.Sqrt(f.Variance+f.Noise*l.inflations[i])
		own, slope := table.at(d * scale)
		below, density = below+w*own, density+w*scale*slope
	}
	return min(below/l.total, 1), density / l.total
}

// The normal distribution is tabulated at so many scores to the unit, as far as a float64 tells it from 1.
const scoresPerUnit, tabulatedScores = 128, 9

// normalValues holds the distribution function and its density, which Student's law needs
// too often to compute.
type normalValues [2*scoresPerUnit*tabulatedScores + 1]struct{ below, density float64 }

var normalTable = sync.OnceValue(func() *normalValues {
	var table normalValues
	for i := range table {
		z := float64(i)/scoresPerUnit - tabulatedScores
		table[i].below, table[i].density = distuv.UnitNormal.CDF(z), distuv.UnitNormal.Prob(z)
	}
	return &table
})

// at goes from the nearest score by Taylor's series, which is good to 1e-14.
func (t *normalValues) at(z float64) (below, density float64) {
	if !(math.Abs(z) < tabulatedScores) {
		return max(math.Copysign(1, z), 0), 0
	}
	i := int((z+tabulatedScores)*scoresPerUnit + 0.5)
	near := float64(i)/scoresPerUnit - tabulatedScores
	d := z - near
	first, second, third := -near*d, (near*near-1)*d*d/2, near*(3-near*near)*d*d*d*(1.0/6)
	return t[i].below + t[i].density*d*(1+first/2+second*(1.0/3)+third/4), t[i].density * (1 + first + second + third)
}

// LogDensity goes on past the nodes of CDF, since a far value owes all to a small precision.
func (l *studentLaw) LogDensity(f Latent, y float64) float64 {
	squared, largest, sum := arith.Square(y-f.Mean), -math.MaxFloat64, 0.0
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

// Bracket lies between the mean and a bound from the power-law tail.
func (l *studentLaw) Bracket(f Latent, q float64) (low, high float64) {
	surprise := -2 * math.Log(min(q, 1-q)/2)
	reach := math.Sqrt(f.Variance*surprise) + math.Sqrt(f.Noise*l.dof*math.Expm1(surprise/l.dof))
	outer := f.Mean + math.Copysign(reach, q-0.5)
	return min(f.Mean, outer), max(f.Mean, outer)
}
