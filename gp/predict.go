package gp

import (
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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

// Slope is the function's mean and standard deviation at one point, with their
// gradients. Those are zero for categorical inputs, and DSD where SD is lost in rounding.
type Slope struct {
	Mean, SD   float64
	DMean, DSD []float64
}

// SlopeTo sets dst to the prediction at x and its gradients with respect to x,
// reusing dst's memory.
func (m *Model) SlopeTo(dst *Slope, x []float64) error {
	if err := m.checkPoint(x); err != nil {
		return err
	}
	dst.DMean, dst.DSD = resize(dst.DMean, len(x)), resize(dst.DSD, len(x))
	mean, variance, err := m.posterior.Slope(x, dst.DMean, dst.DSD)
	if err != nil {
		return err
	}
	set := m.posterior.Set
	mean, variance = set.External(mean, variance)
	dst.Mean, dst.SD, _ = moments(set.Log, mean, variance, m.noiseVar(m.knownVar))
	for k := range x {
		dMean, dVariance := dst.DMean[k]*set.Unit(), dst.DSD[k]*set.Unit()*set.Unit()
		if set.Log {
			relative := dMean + dVariance/2
			dMean = dst.Mean * relative
			dVariance = 2*dst.SD*dst.SD*relative + dst.Mean*dst.Mean*math.Exp(variance)*dVariance
		}
		if dst.DMean[k], dst.DSD[k] = dMean, 0; dst.SD > 0 {
			dst.DSD[k] = dVariance / (2 * dst.SD)
		}
	}
	return nil
}

// MeanSlope returns the mean at x and sets grad to its gradient. Unlike SlopeTo
// it costs only O(n), except under LogTarget.
func (m *Model) MeanSlope(grad, x []float64) (float64, error) {
	if len(grad) != len(x) {
		return 0, fmt.Errorf("the gradient has room for %d inputs, and x has %d", len(grad), len(x))
	}
	if m.opts.LogTarget {
		s := Slope{DMean: grad}
		err := m.SlopeTo(&s, x)
		return s.Mean, err
	}
	if err := m.checkPoint(x); err != nil {
		return 0, err
	}
	mean, _, err := m.posterior.Slope(x, grad, nil)
	mean, _ = m.posterior.Set.External(mean, 0)
	floats.Scale(m.posterior.Set.Unit(), grad)
	return mean, err
}

func (m *Model) checkPoint(x []float64) error {
	return sample.CheckPoints(x, len(x), m.opts.Names, m.levels)
}

func resize[T float64 | component](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
