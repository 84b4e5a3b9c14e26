package experts

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
)

// Estimate is what Tresp returns.
type Estimate struct {
	// Average is the mean of Mean.
	Average float64
	// Mean and Variance are of the function, without noise, at each new point.
	Mean, Variance []float64
	// Gate has a row for each new point, and a column for each expert.
	Gate *mat.Dense
}

// Tresp predicts at the rows of xNew by the plain scheme of Tresp (2001),
// "Mixtures of Gaussian processes": count experts under CentroidGate, each with
// a zero trend and a squared-exponential kernel of amplitude 1. Nothing is
// learned. A length of 0 means 1, and a noiseVar of 0 means 1e-6.
//
// The result depends on the data's units. On real data, use Fit.
func Tresp(x mat.Matrix, y []float64, xNew mat.Matrix, count int, length, noiseVar float64) (*Estimate, error) {
	if count < 1 {
		return nil, errCount(count)
	}
	if !(noiseVar >= 0) {
		return nil, fmt.Errorf("the noise variance is %v; it cannot be negative", noiseVar)
	}
	fix := gp.Params{"sigma_f": 1, "length": cmp.Or(length, 1), "noise": math.Sqrt(cmp.Or(noiseVar, 1e-6))}
	m, err := Fit(context.Background(), x, y, Options{gp.Options{Trend: objective.ZeroTrend, Fix: fix, Exact: true}, count, CentroidGate})
	if err != nil {
		return nil, err
	}
	p, err := m.Predict(xNew)
	if err != nil {
		return nil, err
	}
	e := &Estimate{Average: stat.Mean(p.Mean, nil), Mean: p.Mean}
	for _, sd := range p.SD {
		e.Variance = append(e.Variance, sd*sd)
	}
	e.Gate, err = m.Weights(xNew)
	return e, err
}
