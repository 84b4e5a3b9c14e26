package gp

import (
	"context"
	"maps"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is a Gaussian process conditioned on its training data.
type Model diagnose.Model

func (m *Model) fitted() *fit.Model { return (*diagnose.Model)(m).Fitted() }

func newModel(fitted *fit.Model, err error) (*Model, error) {
	return (*Model)(diagnose.New(fitted)), err
}

// Fit finds the hyperparameters of greatest marginal likelihood for y at the
// rows of x. If ctx ends first, it returns the best model so far, if there is
// one, together with the context's error.
//
// On a table with few rows for its inputs, it first pools the lengths that the
// rows cannot support: see Inference.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts Options) (*Model, error) {
	rows, err := sample.NewRows(x, y, opts.NoiseVar)
	if err != nil {
		return nil, err
	}
	spec, search := opts.Spec()
	return newModel(fit.Fit(ctx, spec, rows.Clone(), search))
}

// New returns the model with the given parameters, which must include all that
// opts does not fix. It counts every row.
func New(x mat.Matrix, y []float64, params Params, opts Options) (*Model, error) {
	rows, err := sample.NewRows(x, y, opts.NoiseVar)
	if err != nil {
		return nil, err
	}
	spec, search := opts.Spec()
	return newModel(fit.New(context.Background(), spec, model.Inference{}, rows.Clone(), params, search))
}

// Add returns the model with more training rows and the same parameters, as New
// would. noiseVar is given if and only if the model has known variances. Each
// row costs O(n²). The model is rebuilt if it has a linear kernel, jitter or
// neighbours, or a linear trend that is collinear or restricted.
func (m *Model) Add(x mat.Matrix, y, noiseVar []float64) (*Model, error) {
	if _, err := m.fitted().Points(x); err != nil {
		return nil, err
	}
	more, err := sample.NewRows(x, y, noiseVar)
	if err != nil {
		return nil, err
	}
	return newModel(m.fitted().Add(context.Background(), more))
}

// Params returns every hyperparameter, the fixed ones too.
func (m *Model) Params() Params { return maps.Clone(m.fitted().Params) }

// ParamNames lists the keys of Params in their natural order.
func (m *Model) ParamNames() []string { return m.fitted().Table.AllNames() }

// NLL returns the negative log marginal likelihood, or the restricted one, of
// the rows that count. It is in the data's units, and leaves out any priors.
// Inference says whether it is approximate.
func (m *Model) NLL() float64 { return m.fitted().NLL }

// Dims returns the number of training rows that count, and of inputs.
func (m *Model) Dims() (rows, inputs int) { return len(m.fitted().Set.Y), m.fitted().Set.Dim() }

// Data returns a copy of the training rows that count, in their given order.
func (m *Model) Data() (x *mat.Dense, y, noiseVar []float64) {
	rows := m.fitted().Set.Clone()
	return rows.Matrix(), rows.Y, rows.NoiseVar
}

// Inference is where a model departs from the plain formula:
//
//   - Pooled holds the lengths of a wide table that were not fitted one by one.
//     They are one multiple of their inputs' spreads, or objective.Unused.
//   - Jitter is whether objective.NoiseFloor·sigma_f² was added to the diagonal.
//   - Neighbors is zero if the likelihood is exact. Terms is how many of its terms
//     were evaluated if that was not all of them, so that NLL is an estimate.
//   - Block is how many rows share their neighbours, and Inducing how many carry the
//     global part. Both are zero if Options.Neighbors was given.
type Inference = model.Inference

// Inference returns that of the model.
func (m *Model) Inference() Inference { return m.fitted().Inference.Clone() }

// Record tells how a model's parameters were found:
//
//   - Searches holds the search of each kernel that was tried, the best first, and
//     Auto is whether kernel.Auto chose among them. Each Search has its Kernel, its
//     Score (the best NLL plus 1 for each free parameter), its Starts and its Optima.
//   - Evaluations counts the values of the likelihood that were taken.
//   - Interrupted is whether the context ended the fit.
//   - AtLower and AtUpper name the parameters that ended on a bound.
//   - Chosen is whether kernfit.Fit chose the model. Each of its Steps has a Move, a
//     Description, and the Gain in likelihood.
//   - Copies is the number of rows left out as copies of others.
type Record = fit.History

// Start is where one search ended: its Index, NLL, Params, Stop, Error, Cost and
// Trace, and the number of its Optimum, from 0 for the best, or −1 if it failed.
type Start = fit.Start

// Record returns how the parameters were found.
func (m *Model) Record() Record { return fit.CloneHistory(m.fitted().History) }
