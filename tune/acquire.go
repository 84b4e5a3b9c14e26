package tune

import (
	"math"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/arith"
)

// acquisition is the surface whose lowest point is the next trial: minus the
// logarithm of the expected gain in hypervolume, times the chance of keeping each
// bound. With one objective, that gain is the expected improvement. It underflows
// over most of the space, but its logarithm has a slope everywhere.
type acquisition struct {
	// models are those of the objectives, then of other outputs, then of success.
	models []*gp.Model
	// noise is the standard deviation of a trial under each model of an output.
	noise []float64
	// open is where the objectives would improve on the front. It is empty while
	// no trial is feasible, and the chances alone then count.
	open    region
	chances []chance
	// sdShare is the share of an objective's uncertainty that counts towards a gain.
	sdShare float64
}

// A chance is a power of the probability that sign·f ≤ sign·bound under a model.
type chance struct {
	model       int
	sign, bound float64
	noise       float64 // added to f
	power       float64
}

// A marginal is a model's prediction at a point, and the derivatives of the
// acquisition's logarithm with respect to it.
type marginal struct{ mean, sd, dMean, dSD float64 }

// leastSD keeps z-scores finite at points that are known exactly.
const leastSD = 1e-12

// logarithm returns a function of one marginal for each model, for one goroutine.
func (a *acquisition) logarithm() func([]marginal) float64 {
	logGain := a.open.logGain(a.sdShare)
	return func(marginals []marginal) float64 {
		sum := 0.0
		if len(a.open.cuts) > 0 {
			sum += logGain(marginals)
		}
		// A front is filled in, not polished, so its trials never crowd into the noise.
		if len(a.open.cuts) == 1 {
			sum += a.logDiscount(marginals)
		}
		for _, c := range a.chances {
			sum += c.logarithm(&marginals[c.model])
		}
		return sum
	}
}

func (c chance) logarithm(b *marginal) float64 {
	total := math.Hypot(b.sd, c.noise)
	z := c.sign * (c.bound - b.mean) / total
	logP, slope := arith.LogCDF(z)
	b.dMean -= c.power * slope * c.sign / total
	b.dSD -= c.power * slope * z * b.sd / (total * total)
	return c.power * logP
}

// logDiscount is the logarithm of 1 − noise/√(sd² + noise²), for the output of
// which a trial would teach the most. It discounts a trial that noise would drown.
func (a *acquisition) logDiscount(marginals []marginal) float64 {
	clearest := 0
	for j, noise := range a.noise {
		if marginals[j].sd*a.noise[clearest] > marginals[clearest].sd*noise {
			clearest = j
		}
	}
	b, noise := &marginals[clearest], a.noise[clearest]
	total := math.Hypot(b.sd, noise)
	b.dSD += noise * (total + noise) / (b.sd * total * total)
	return math.Log(b.sd * b.sd / (total * (total + noise)))
}

func (a *acquisition) values(us [][]float64) ([]float64, error) {
	x, predictions := matrix(us), make([]gp.Prediction, len(a.models))
	for j, model := range a.models {
		if err := model.PredictTo(&predictions[j], x, nil); err != nil {
			return nil, err
		}
	}
	values, marginals, logarithm := make([]float64, len(us)), make([]marginal, len(a.models)), a.logarithm()
	for i := range values {
		for j := range predictions {
			marginals[j] = marginal{mean: predictions[j].Mean[i], sd: max(predictions[j].SD[i], leastSD)}
		}
		values[i] = -logarithm(marginals)
	}
	return values, nil
}

func (a *acquisition) withGradient() gradientFunc {
	slopes, marginals, logarithm := make([]gp.Slope, len(a.models)), make([]marginal, len(a.models)), a.logarithm()
	return func(grad, u []float64) (float64, error) {
		for j, model := range a.models {
			if err := model.SlopeTo(&slopes[j], u); err != nil {
				return 0, err
			}
			marginals[j] = marginal{mean: slopes[j].Mean, sd: max(slopes[j].SD, leastSD)}
		}
		value := -logarithm(marginals)
		clear(grad)
		for j, b := range marginals {
			for k := range grad {
				grad[k] -= b.dMean*slopes[j].DMean[k] + b.dSD*slopes[j].DSD[k]
			}
		}
		return value, nil
	}
}
