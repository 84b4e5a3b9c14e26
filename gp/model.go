package gp

import (
	"context"
	"maps"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is a Gaussian process conditioned on its training data.
type Model struct {
	process
	diagnosis diagnose.Once
}

type process = mirror.Box[*fit.Model]

func (m *Model) fitted() *fit.Model { return mirror.Inside(m) }

func newModel(fitted *fit.Model, err error) (*Model, error) {
	if fitted == nil {
		return nil, err
	}
	return mirror.Wrap[Model](fitted), err
}

// Fit finds the hyperparameters of greatest marginal likelihood for y at the
// rows of x. If ctx ends first, it returns the best model so far, if there is
// one, together with the context's error.
//
// On a table with few rows for its inputs, it first pools the lengths that the
// rows cannot support: see Inference.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts Options) (*Model, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return nil, err
	}
	spec, search := fit.Stated(opts)
	return newModel(fit.Fit(ctx, spec, rows.Clone(), search))
}

// New returns the model with the given parameters, which must include all that
// opts does not fix. It counts every row.
func New(x mat.Matrix, y []float64, params Params, opts Options) (*Model, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return nil, err
	}
	spec, search := fit.Stated(opts)
	return newModel(fit.New(context.Background(), spec, model.Inference{}, rows.Clone(), params, search))
}

// Add returns the model with more training rows and the same parameters. Any draws of
// them stay too, weighed by how well they predicted those rows. noiseVar is given if and
// only if the model has known variances.
//
// Under Gaussian noise each row costs O(n²) for each draw, and leaves no work to the next
// prediction. The model is rebuilt if it has another family, a linear or levels kernel,
// gaps or neighbours, or a trend that is collinear or restricted.
func (m *Model) Add(x mat.Matrix, y, noiseVar []float64) (*Model, error) {
	return m.AddCensored(x, y, noiseVar, nil)
}

// AddCensored is Add for rows of which some give only a bound, as in Options.Censored.
func (m *Model) AddCensored(x mat.Matrix, y, noiseVar []float64, censored []int) (*Model, error) {
	if _, err := m.fitted().Points(x); err != nil {
		return nil, err
	}
	more, err := sample.NewCensored(x, y, noiseVar, censored)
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

// Data returns a copy of the training rows that count, in their given order. A gap is NaN.
func (m *Model) Data() (x *mat.Dense, y, noiseVar []float64) {
	rows := m.fitted().Set.Clone().WithGaps()
	return rows.Matrix(), rows.Y, rows.NoiseVar
}
