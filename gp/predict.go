package gp

import (
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/sample"
)

// Predictor is a fitted model of any kind.
type Predictor interface {
	// Predict returns the predictive distribution at each row of x.
	Predict(x mat.Matrix) (*Prediction, error)
	// PredictTo is Predict into dst, whose memory it reuses. noiseVar is nil, or
	// the known noise variance of each new observation. If it is nil and the
	// training rows have known variances, their mean is used.
	PredictTo(dst *Prediction, x mat.Matrix, noiseVar []float64) error
	// Mean returns only the means, which costs far less.
	Mean(x mat.Matrix) ([]float64, error)
	// Options describes the model and its columns.
	Options() Options
	// Save writes a file that kernfit.Load reads. It contains the training data.
	Save(w io.Writer) error
}

var _ Predictor = (*Model)(nil)

// Predict returns the predictive distribution at each row of x.
func (m *Model) Predict(x mat.Matrix) (*Prediction, error) {
	p := &Prediction{}
	if err := m.PredictTo(p, x, nil); err != nil {
		return nil, err
	}
	return p, nil
}

// PredictTo implements Predictor. For a point at a time, in a *mat.Dense, it
// allocates nothing.
func (m *Model) PredictTo(dst *Prediction, x mat.Matrix, noiseVar []float64) error {
	data, rows, err := m.points(x)
	if err == nil {
		err = sample.CheckNoise(noiseVar, rows)
	}
	if err != nil {
		return err
	}
	dst.reset(rows, m.opts.LogTarget)
	if err := m.posterior.Predict(data, dst.Mean, dst.SD); err != nil {
		return err
	}
	set := m.posterior.Set
	for i := range rows {
		mean, variance := set.External(dst.Mean[i], dst.SD[i])
		noise := m.noiseVar(m.knownVar)
		if noiseVar != nil {
			known := noiseVar[i]
			if set.Log && known > 0 {
				known *= math.Exp(-2 * mean) // to first order, as in training
			}
			noise = m.noiseVar(0) + known
		}
		dst.set(i, mean, variance, noise)
	}
	return nil
}

// noiseVar is the noise variance of an observation in the model's external
// units, given its known variance in internal ones.
func (m *Model) noiseVar(known float64) float64 {
	_, v := m.posterior.Set.External(0, m.posterior.At.NoiseVar+known)
	return v
}

// Mean implements Predictor. Under LogTarget the mean depends on the variance,
// so it costs as much as Predict.
func (m *Model) Mean(x mat.Matrix) ([]float64, error) {
	if m.opts.LogTarget {
		var p Prediction
		err := m.PredictTo(&p, x, nil)
		return p.Mean, err
	}
	data, rows, err := m.points(x)
	if err != nil {
		return nil, err
	}
	mean := make([]float64, rows)
	if err := m.posterior.Predict(data, mean, nil); err != nil {
		return nil, err
	}
	for i := range mean {
		mean[i], _ = m.posterior.Set.External(mean[i], 0)
	}
	return mean, nil
}
