package experts

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

var _ gp.Predictor = (*Mixture)(nil)

// Predict returns the mixture's distribution at each row of x.
func (m *Mixture) Predict(x mat.Matrix) (*gp.Prediction, error) {
	p := &gp.Prediction{}
	if err := m.PredictTo(p, x, nil); err != nil {
		return nil, err
	}
	return p, nil
}

// PredictTo implements gp.Predictor. Without noiseVar, each expert uses the mean
// known variance of its own rows.
func (m *Mixture) PredictTo(dst *gp.Prediction, x mat.Matrix, noiseVar []float64) error {
	if dst == nil {
		return errors.New("dst is nil")
	}
	points, err := m.points(x, noiseVar)
	if err != nil {
		return err
	}
	claims, predictions, err := askExperts(m, points, func(e Expert, x sample.Rows) (*observe.Prediction, error) { return predict(e.fitted(), x) })
	if err != nil {
		return err
	}
	shares := make([]observe.Share, len(claims))
	for k, c := range claims {
		shares[k] = observe.Share{Points: c.points, Weights: c.weights, Prediction: predictions[k]}
	}
	p := mirror.Ref(dst)
	p.Mean, p.SD, p.SDObs = dst.Mean, dst.SD, dst.SDObs
	observe.Mix(p, len(points.Y), shares)
	dst.Mean, dst.SD, dst.SDObs = p.Mean, p.SD, p.SDObs
	return nil
}

// Mean implements gp.Predictor.
func (m *Mixture) Mean(x mat.Matrix) ([]float64, error) {
	points, err := m.points(x, nil)
	if err != nil {
		return nil, err
	}
	return m.blend(points, func(e Expert, x sample.Rows) ([]float64, error) { return e.Model.Mean(x.Matrix()) })
}

// blend weighs the experts' values at each point.
func (m *Mixture) blend(points sample.Rows, values func(Expert, sample.Rows) ([]float64, error)) ([]float64, error) {
	claims, own, err := askExperts(m, points, values)
	if err != nil {
		return nil, err
	}
	mean := make([]float64, len(points.Y))
	for k, c := range claims {
		for at, i := range c.points {
			mean[i] += c.weights[at] * own[k][at]
		}
	}
	return mean, nil
}

// Weights returns the gate: a row for each row of x, and a column for each
// expert. Each row adds up to 1.
func (m *Mixture) Weights(x mat.Matrix) (*mat.Dense, error) {
	points, err := m.points(x, nil)
	if err != nil {
		return nil, err
	}
	n := len(points.Y)
	if err := memory.Require(8*uint64(n)*uint64(m.Count()), fmt.Sprintf("the gate of %d experts at %d points", m.Count(), n)); err != nil {
		return nil, err
	}
	weights := mat.NewDense(n, m.Count(), nil)
	if centres, plain := m.gate.(centroids); plain { // with the weights that route leaves out
		for i := range n {
			centres.weigh(weights.RawRowView(i), points.Input(i))
		}
		return weights, nil
	}
	for _, c := range m.gate.route(points) {
		for at, i := range c.points {
			weights.Set(i, c.expert, c.weights[at])
		}
	}
	return weights, nil
}

// points checks new inputs. Their targets are zero.
func (m *Mixture) points(x mat.Matrix, noiseVar []float64) (sample.Rows, error) {
	data, rows, columns, err := sample.Flatten(x)
	if err != nil {
		return sample.Rows{}, err
	}
	points := sample.Rows{X: data, Y: make([]float64, rows), NoiseVar: noiseVar}
	if err := cmp.Or(m.experts[0].fitted().CheckPoints(data, columns), sample.CheckNoise(noiseVar, rows)); err != nil {
		return points, err
	}
	if m.experts[0].fitted().Set.Longitude != nil || floats.HasNaN(data) {
		points.X = m.filler().Turn(data)
		points = m.filler().FillRows(points)
	}
	return points, nil
}

// askExperts puts a question to each expert that has weight at any of the points, about those points.
func askExperts[Answer any](m *Mixture, points sample.Rows, ask func(Expert, sample.Rows) (Answer, error)) ([]claim, []Answer, error) {
	const pointsEach = 16 // the fewest that are worth a goroutine
	claims := m.gate.route(points)
	answers, workers := make([]Answer, len(claims)), min(parallel.Cores(m.workers), 1+len(points.Y)/pointsEach)
	return claims, answers, parallel.For(context.Background(), workers, len(claims), func(_, k int) (err error) {
		answers[k], err = ask(m.experts[claims[k].expert], subset(points, claims[k].points).WithGaps())
		return err
	})
}

func subset(points sample.Rows, some []int) sample.Rows {
	return points.Select(sample.Indices(some))
}

func predict(m *fit.Model, points sample.Rows) (*observe.Prediction, error) {
	average, err := m.Average(context.Background())
	if err != nil {
		return nil, err
	}
	p := &observe.Prediction{}
	return p, average.Predict(p, points.X, points.NoiseVar)
}
