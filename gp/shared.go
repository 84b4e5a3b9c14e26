package gp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/sample"
)

// Table is one of several data sets with the same columns. NoiseVar is nil, or
// each row's known noise variance.
type Table struct {
	X           mat.Matrix
	Y, NoiseVar []float64
}

// Shared is the models of independent tables that have the same hyperparameters.
type Shared struct {
	models    []*Model
	diagnosis diagnose.Once
}

// FitShared finds the one set of hyperparameters that best explains all the tables,
// each as a function of its own, with its own trend coefficients. An evaluation
// costs what the tables' separate exact ones do. It is otherwise as Fit.
func FitShared(ctx context.Context, tables []Table, opts Options) (*Shared, error) {
	if opts.NoiseVar != nil {
		return nil, errors.New("in a shared fit, known noise goes in each Table, and not in the Options")
	}
	if opts.Censored != nil {
		return nil, errors.New("a shared fit needs even Gaussian noise, and no censored target")
	}
	var all []sample.Rows
	for i, t := range tables {
		rows, err := sample.NewRows(t.X, t.Y, t.NoiseVar)
		if err != nil {
			return nil, fmt.Errorf("table %d: %w", i, err)
		}
		all = append(all, rows.Clone())
	}
	spec, search := fit.Stated(opts)
	fitted, err := fit.Shared(ctx, spec, all, search)
	if fitted == nil {
		return nil, err
	}
	s := &Shared{}
	for _, m := range fitted {
		s.models = append(s.models, mirror.Wrap[Model](m))
	}
	return s, err
}

// Models returns the model of each table. They predict from the shared
// hyperparameters alone.
func (s *Shared) Models() []*Model { return slices.Clone(s.models) }

// Params returns every hyperparameter.
func (s *Shared) Params() Params { return s.models[0].Params() }

// NLL returns the sum of the models'.
func (s *Shared) NLL() (sum float64) {
	for _, m := range s.models {
		sum += m.NLL()
	}
	return sum
}

// Record returns how the parameters were found.
func (s *Shared) Record() Record { return s.models[0].Record() }

// Diagnose checks the fit on the rows of all the tables, in their order. It is
// otherwise as Model.Diagnose.
func (s *Shared) Diagnose(ctx context.Context) (*Diagnosis, error) {
	d, err := s.diagnosis.Diagnose(ctx, s.subject)
	return mirror.Of[*Diagnosis](d), err
}

// Findings returns the findings of Diagnose.
func (s *Shared) Findings() []Finding { return mirror.Of[[]Finding](s.diagnosis.Findings(s.subject)) }

func (s *Shared) subject() diagnose.Subject {
	var parts []*fit.Model
	for _, m := range s.models {
		parts = append(parts, m.fitted())
	}
	return diagnose.Independent(parts)
}
