package gp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/restarts"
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

// posterior checks x, and returns its rows end to end with what predicts them.
func (m *Model) posterior(x mat.Matrix) (model.Average, []float64, error) {
	points, err := m.fitted().Points(x)
	if err != nil {
		return nil, nil, err
	}
	average, err := m.fitted().Average(context.Background())
	return average, points, err
}

// posteriorAt is posterior for one point, and room for a gradient.
func (m *Model) posteriorAt(grad, x []float64) (model.Average, error) {
	if len(grad) != len(x) {
		return nil, fmt.Errorf("the gradient has room for %d inputs, and x has %d", len(grad), len(x))
	}
	if err := m.fitted().CheckPoints(x, len(x)); err != nil {
		return nil, err
	}
	return m.fitted().Average(context.Background())
}

var errNilDestination = errors.New("dst is nil")

// Predict returns the predictive distribution at each row of x.
func (m *Model) Predict(x mat.Matrix) (*Prediction, error) {
	p := &Prediction{}
	if err := m.PredictTo(p, x, nil); err != nil {
		return nil, err
	}
	return p, nil
}

// PredictTo implements Predictor. It allocates nothing for a *mat.Dense without gaps of
// up to 128 points, or of one point if predictions are not exact.
func (m *Model) PredictTo(dst *Prediction, x mat.Matrix, noiseVar []float64) error {
	if dst == nil {
		return errNilDestination
	}
	average, points, err := m.posterior(x)
	if err != nil {
		return err
	}
	if err := sample.CheckNoise(noiseVar, len(points)/m.fitted().Set.Dim()); err != nil {
		return err
	}
	p := mirror.Ref(dst)
	p.Mean, p.SD, p.SDObs = dst.Mean, dst.SD, dst.SDObs
	err = average.Predict(p, points, noiseVar)
	dst.Mean, dst.SD, dst.SDObs = p.Mean, p.SD, p.SDObs
	return err
}

// Mean implements Predictor. Under LogTarget, a Range, Binary or Count the mean
// depends on the variance, so it costs as much as Predict.
func (m *Model) Mean(x mat.Matrix) ([]float64, error) {
	average, points, err := m.posterior(x)
	if err != nil {
		return nil, err
	}
	means := make([]float64, len(points)/m.fitted().Set.Dim())
	if err := average.Mean(means, points); err != nil {
		return nil, err
	}
	return means, nil
}

// MeanTo is Mean into dst, which has one element for each row of x. It allocates as PredictTo does.
func (m *Model) MeanTo(dst []float64, x mat.Matrix) error {
	average, points, err := m.posterior(x)
	if err != nil {
		return err
	}
	if rows := len(points) / m.fitted().Set.Dim(); rows != len(dst) {
		return fmt.Errorf("dst has room for %d means, and x has %d rows", len(dst), rows)
	}
	return average.Mean(dst, points)
}

// Slope is the prediction at one point, with its gradients.
type Slope struct {
	// Mean and SD are of the function.
	Mean, SD float64
	// DMean and DSD are zero for categorical inputs, and DSD where SD is lost in rounding.
	DMean, DSD []float64
}

// SlopeTo sets dst to the prediction at x and its gradients with respect to x,
// reusing dst's memory.
func (m *Model) SlopeTo(dst *Slope, x []float64) error {
	if dst == nil {
		return errNilDestination
	}
	average, err := m.posteriorAt(x, x)
	if err != nil {
		return err
	}
	return average.Slope((*model.Slope)(dst), x)
}

// MeanSlope returns the mean at x and sets grad to its gradient. Unlike SlopeTo
// it costs only O(n), wherever Mean is cheap.
func (m *Model) MeanSlope(grad, x []float64) (float64, error) {
	average, err := m.posteriorAt(grad, x)
	if err != nil {
		return 0, err
	}
	if m.fitted().IsLinear() {
		return average.CentreSlope(grad, x)
	}
	s := model.Slope{DMean: grad}
	err = average.Slope(&s, x)
	return s.Mean, err
}

// MedianSlope is MeanSlope, except that under LogTarget it is for the median of a
// new observation.
func (m *Model) MedianSlope(grad, x []float64) (float64, error) {
	if !m.fitted().Spec.LogTarget {
		return m.MeanSlope(grad, x)
	}
	average, err := m.posteriorAt(grad, x)
	if err != nil {
		return 0, err
	}
	return average.MedianSlope(grad, x)
}

// Covariance returns the mean and the joint covariance of the function at the rows of x.
func (m *Model) Covariance(x mat.Matrix) ([]float64, *mat.SymDense, error) {
	average, points, err := m.posterior(x)
	if err != nil {
		return nil, nil, err
	}
	return average.Covariance(points)
}

// Sample returns count draws of the function at the rows of x, one draw to a
// row. More draws from the same seed begin with the same ones. Past 4,096 points, or about
// 1,300 if the model averages, each is drawn given some earlier ones, in linear time and memory.
func (m *Model) Sample(x mat.Matrix, count int, seed uint64) (*mat.Dense, error) {
	average, points, err := m.posterior(x)
	if err != nil {
		return nil, err
	}
	return average.Sample(points, count, func(k int) *rand.Rand { return restarts.Rand(seed, k) })
}
