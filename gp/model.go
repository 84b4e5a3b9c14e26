package gp

import (
	"maps"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/objective"
)

// Model is a Gaussian process conditioned on its training data.
type Model struct {
	opts   Options // without NoiseVar, which is with the data
	names  []string
	levels []int
	params Params
	nll    float64
	record Record

	likelihood *objective.Objective // never evaluated, so it holds no matrices
	posterior  *posterior.Posterior
	knownVar   float64 // the rows' mean, in internal units

	diagnosis atomic.Pointer[Diagnosis] // once asked for
}

// Params returns every hyperparameter, the fixed ones too.
func (m *Model) Params() Params { return maps.Clone(m.params) }

// ParamNames lists the keys of Params in their natural order.
func (m *Model) ParamNames() []string { return slices.Clone(m.names) }

// NLL returns the negative log marginal likelihood, or the restricted one, of
// the rows that count. It is in the data's units, and leaves out any priors.
// Record says whether it is approximate.
func (m *Model) NLL() float64 { return m.nll }

// Options returns the model's options, with the inputs' names and the chosen
// kernel filled in. NoiseVar is left to Data.
func (m *Model) Options() Options { return m.opts.clone() }

// Dims returns the number of training rows that count, and of inputs.
func (m *Model) Dims() (rows, inputs int) { return len(m.posterior.Set.Y), len(m.levels) }

// Data returns a copy of the training rows that count, in their given order.
func (m *Model) Data() (x *mat.Dense, y, noiseVar []float64) {
	rows := m.posterior.Set.Concat(sample.Rows{})
	return mat.NewDense(len(rows.Y), rows.Dim(), rows.X), rows.Y, rows.NoiseVar
}

// points checks new inputs, and returns them end to end.
func (m *Model) points(x mat.Matrix) (data []float64, rows int, err error) {
	data, rows, columns, err := sample.Flatten(x)
	if err != nil {
		return nil, 0, err
	}
	return data, rows, sample.CheckPoints(data, columns, m.opts.Names, m.levels)
}
