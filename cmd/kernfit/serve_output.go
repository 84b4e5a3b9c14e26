package main

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/parallel"
)

// query is a request, for one target.
type query struct {
	request
	model      kernfit.Model
	classifier *kernfit.Classifier // if the target is of classes
	x          *mat.Dense
	noiseVar   []float64
	lines      []int
}

// output returns some lists that have a value for each point. A list may come in pieces.
type output func(query) ([][]float64, error)

// outputs are what a request may ask for.
var outputs = map[string]output{
	"mean": inBatches(func(q query) ([][]float64, error) {
		mean, err := q.model.Mean(q.x)
		return [][]float64{mean}, err
	}),
	"sd": inBatches(func(q query) ([][]float64, error) {
		p, err := q.predict()
		return [][]float64{p.Mean, p.SD}, err
	}),
	"sd_obs": inBatches(func(q query) ([][]float64, error) {
		p, err := q.predict()
		return [][]float64{p.Mean, p.SDObs}, err
	}),
	"interval":   inBatches(query.interval),
	"chances":    inBatches(query.chances),
	"covariance": query.covariance,
	"draws":      query.draws,
}

// inBatches spreads an output that is not joint over the cores. That also bounds its memory,
// since a whole distribution is far larger than the numbers that are taken from it.
func inBatches(compute output) output {
	return func(q query) (pieces [][]float64, err error) {
		rows, inputs := q.x.Dims()
		batches := make([][][]float64, (rows+batchRows-1)/batchRows)
		err = parallel.For(context.Background(), parallel.Cores(0), len(batches), func(_, k int) (err error) {
			part, from, to := q, k*batchRows, min((k+1)*batchRows, rows)
			part.x = q.x.Slice(from, to, 0, inputs).(*mat.Dense)
			if q.noiseVar != nil {
				part.noiseVar = q.noiseVar[from:to]
			}
			batches[k], err = compute(part)
			return atLines(q.lines[from:to], err)
		})
		if err != nil {
			return nil, err
		}
		for list := range batches[0] {
			for _, lists := range batches {
				pieces = append(pieces, lists[list])
			}
		}
		return pieces, nil
	}
}

func (q query) predict() (p gp.Prediction, err error) {
	err = q.model.PredictTo(&p, q.x, q.noiseVar)
	return p, err
}

func (q query) interval() ([][]float64, error) {
	p, err := q.predict()
	if err != nil {
		return nil, err
	}
	lower, upper := make([]float64, len(p.Mean)), make([]float64, len(p.Mean))
	for i := range p.Mean {
		lower[i], upper[i] = p.Interval(i, q.Level)
	}
	return [][]float64{lower, upper}, nil
}

// chances gives a list for each class.
func (q query) chances() ([][]float64, error) {
	chances, err := q.classifier.Probabilities(q.x)
	if err != nil {
		return nil, err
	}
	return matrixRows(mat.DenseCopyOf(chances.T())), nil
}

// covariance gives the rows of the matrix, and then the mean.
func (q query) covariance() ([][]float64, error) {
	single, ok := q.model.(*gp.Model)
	if !ok {
		return nil, errors.New("a mixture of experts gives no joint covariance; estimate it from draws")
	}
	mean, covariance, err := single.Covariance(q.x)
	if err != nil {
		return nil, err
	}
	return append(matrixRows(mat.DenseCopyOf(covariance)), mean), nil
}

func (q query) draws() ([][]float64, error) {
	draws, err := q.model.Sample(q.x, q.Count, q.Seed)
	if err != nil {
		return nil, err
	}
	return matrixRows(draws), nil
}

func matrixRows(m *mat.Dense) (rows [][]float64) {
	for i := range m.RawMatrix().Rows {
		rows = append(rows, m.RawRowView(i))
	}
	return rows
}
