package observe

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/sample"
)

// variational is the Factors of normal noise whose variance is uncertain. Under Student's t
// each row's precision has a gamma factor, and noise that varies has the factor exp(2h) of a
// second latent process. Taking those as independent of the function gives a lower bound,
// which every plain refinement raises (Lázaro-Gredilla and Titsias, 2011).
type variational struct {
	noise   float64 // the variance that all rows share
	varying bool
	dof     float64 // zero for normal noise
	// Of the density at unit scale, and its derivative for the log dof.
	logConstant, dConstant float64
}

// newVariational takes the noise, and then the dof if there are any.
func newVariational(params []float64, varying bool) *variational {
	v := &variational{noise: arith.Square(params[0]), varying: varying, logConstant: -math.Log(2*math.Pi) / 2}
	if len(params) > 1 {
		v.dof = params[1]
		v.logConstant = lgamma((v.dof+1)/2) - lgamma(v.dof/2) - math.Log(v.dof*math.Pi)/2
		v.dConstant = (v.dof*(mathext.Digamma((v.dof+1)/2)-mathext.Digamma(v.dof/2)) - 1) / 2
	}
	return v
}

// NoiseFactor is the expected multiple of the noise's variance.
func NoiseFactor(h Gauss) float64 { return math.Exp(2*h.Mean + 2*h.Variance) }

// Start takes the function for flat, so that under heavy tails no row is trusted before it has support.
func (v *variational) Start(rows []sample.Row, centre float64) Normals {
	var unused [2]float64
	f, _, _ := v.expect(rows, Gauss{Mean: centre}, Gauss{}, unused[:])
	return Normals{f, {0, 1 / float64(2*len(rows))}}
}

// Refine gives each site approximation the slope and curvature of the expected log density.
func (v *variational) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	f, h := cavity[0].Times(current[0]), Gauss{}
	if v.varying {
		h = cavity[1].Times(current[1])
	}
	approx, squares, bound := v.expect(rows, f, h, grad)
	next := Normals{approx}
	if v.varying {
		next[1] = natural{2 * squares, squares - float64(len(rows))}.observation(Gauss{h.Mean, cavity[1].Variance}, 1)
		bound -= current[1].meanLogDensity(h)
	}
	return next, bound - current[0].meanLogDensity(f)
}

// expect returns the rows as one observation, their squared errors times their
// expected precisions, and their expected log density, whose derivatives it adds to grad.
func (v *variational) expect(rows []sample.Row, f, h Gauss, grad []float64) (approx Gauss, squares, bound float64) {
	var precision, mean float64
	factor := math.Exp(2*h.Variance - 2*h.Mean)
	for _, row := range rows {
		variance := v.noise + row.Known
		squared := (arith.Square(row.Y-f.Mean) + f.Variance) * factor / variance
		weight, surprise := 1.0, squared/2
		if v.dof > 0 {
			tail := math.Log1p(squared / v.dof)
			weight, surprise = (v.dof+1)/(v.dof+squared), (v.dof+1)/2*tail
			grad[1] += v.dConstant + (weight*squared-v.dof*tail)/2
		}
		grad[0] += (weight*squared - 1) * v.noise / variance
		bound += v.logConstant - math.Log(variance)/2 - h.Mean - surprise
		squares += weight * squared

		own := weight * factor / variance
		precision += own
		mean += own / precision * (row.Y - mean)
	}
	return Gauss{mean, 1 / precision}, squares, bound
}
