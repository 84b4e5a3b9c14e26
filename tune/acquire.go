package tune

import (
	"math"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
)

// acquisition is the surface whose lowest point is the next trial: minus the
// logarithm of the expected improvement, weighted by the chance of success.
// The improvement itself underflows over most of the space; its logarithm has
// a slope everywhere.
type acquisition struct {
	model     *gp.Model
	incumbent float64 // the mean to improve on
	daring    float64 // the share of the uncertainty that counts towards improvement
	noise     float64 // the standard deviation of a trial

	outcomes *gp.Model // nil if no trial has failed
	flukes   float64   // the noise of outcomes
}

// leastSD keeps z-scores finite at points that are known exactly.
const leastSD = 1e-12

// A term is a part of the logarithm, as a function of a prediction, with its
// partial derivatives.
type term func(mean, sd float64) (value, dMean, dSD float64)

// improvement is log E[max(0, incumbent − f)], plus the logarithm of
// 1 − noise/√(sd² + noise²), which discounts a trial that noise would drown.
func (a *acquisition) improvement(mean, sd float64) (value, dMean, dSD float64) {
	spread := a.daring * sd
	z := (a.incumbent - mean) / spread
	logH, slope := logRamp(z)
	value, dMean, dSD = math.Log(spread)+logH, -slope/spread, (1-z*slope)/sd
	total := math.Hypot(sd, a.noise)
	discount := sd * sd / (total * (total + a.noise))
	return value + math.Log(discount), dMean, dSD + a.noise*(total+a.noise)/(sd*total*total)
}

// success is a multiple of the log probability that the outcome is positive.
func (a *acquisition) success(mean, sd float64) (value, dMean, dSD float64) {
	total := math.Hypot(sd, a.flukes)
	z := mean / total
	logP, slope := logCDF(z)
	return caution * logP, caution * slope / total, -caution * slope * z * sd / (total * total)
}

// caution is the power of the chance of success: a failed trial teaches little.
const caution = 4

type part struct {
	model *gp.Model
	term  term
}

func (a *acquisition) parts() []part {
	if a.outcomes == nil {
		return []part{{a.model, a.improvement}}
	}
	return []part{{a.model, a.improvement}, {a.outcomes, a.success}}
}

func (a *acquisition) heights(us [][]float64) ([]float64, error) {
	x, heights := matrix(us), make([]float64, len(us))
	var p gp.Prediction
	for _, part := range a.parts() {
		if err := part.model.PredictTo(&p, x, nil); err != nil {
			return nil, err
		}
		for i := range heights {
			value, _, _ := part.term(p.Mean[i], max(p.SD[i], leastSD))
			heights[i] -= value
		}
	}
	return heights, nil
}

func (a *acquisition) problem() optimize.Problem {
	var at gp.Slope
	parts := a.parts()
	_, dim := a.model.Dims()
	return shared(dim, func(grad, u []float64) (height float64, err error) {
		clear(grad)
		for _, part := range parts {
			if err := part.model.SlopeTo(&at, u); err != nil {
				return 0, err
			}
			value, dMean, dSD := part.term(at.Mean, max(at.SD, leastSD))
			height -= value
			for k := range grad {
				grad[k] -= dMean*at.DMean[k] + dSD*at.DSD[k]
			}
		}
		return height, nil
	})
}

// tail is where Φ gives way to a continued fraction.
const tail = -6

// logRamp returns log h(z) and its derivative, where h(z) = φ(z) + z·Φ(z) is
// the mean of max(0, z + a standard normal).
func logRamp(z float64) (value, slope float64) {
	if z > tail {
		cdf := distuv.UnitNormal.CDF(z)
		h := distuv.UnitNormal.Prob(z) + z*cdf
		return math.Log(h), cdf / h
	}
	c := millsRest(-z)
	return logPDF(z) + math.Log(c/(c-z)), 1 / c
}

// logCDF returns log Φ(z) and its derivative.
func logCDF(z float64) (value, slope float64) {
	if z > tail {
		cdf := distuv.UnitNormal.CDF(z)
		return math.Log(cdf), distuv.UnitNormal.Prob(z) / cdf
	}
	slope = millsRest(-z) - z
	return logPDF(z) - math.Log(slope), slope
}

func logPDF(z float64) float64 { return distuv.UnitNormal.LogProb(z) }

// millsRest is c in Φ(−t) = φ(t)/(t + c), which is 1/(t + 2/(t + 3/(t + …))).
func millsRest(t float64) (c float64) {
	for k := 4 + math.Ceil(100/t); k > 0; k-- {
		c = k / (t + c)
	}
	return c
}
