package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

// Model is a fitted model that knows its training rows, as a *gp.Model, an
// *experts.Mixture and a kernfit.Model all do.
type Model interface {
	gp.Predictor
	Data() (x *mat.Dense, y, noiseVar []float64)
}

// OptimumOptions say where Optimum looks. An input that they do not name takes
// any of its levels, or any value in the range of the training rows. An exposure or
// a number of trials is held at its median.
type OptimumOptions struct {
	Maximize bool
	// Ranges gives numeric inputs other bounds, or a grid.
	Ranges []Param
	// At holds inputs at values, and Among limits them to lists of values. A
	// level is given as its index.
	At    map[string]float64
	Among map[string][]float64
	// Constraints are linear ones on the numeric inputs, or bounds on Outputs.
	Constraints []Constraint
	// Outputs holds models of other outputs, by name. They find their inputs and
	// levels among the optimised model's by name, and a level that one of them lacks
	// is not searched. A bound is on the mean, or on the median where Optimum
	// would go by that.
	Outputs map[string]Model
	// IgnoreRelations lets the point break the Relations of the training rows.
	IgnoreRelations bool
	// Seed and Workers are as in Options.
	Seed    uint64
	Workers int
}

// Extremum is where a model's mean is best, or its median: see Optimum.
type Extremum struct {
	// X has a value for each of the model's inputs.
	X []float64
	// Mean and SD are the prediction of the function there.
	Mean, SD float64
	// Median is that of a new observation there.
	Median float64
	// Outputs has the prediction there, as point 0, of each of OptimumOptions.Outputs.
	Outputs map[string]*gp.Prediction
	// Relations are those of the training rows, which X keeps.
	Relations []Constraint
	// Findings have the code gp.AtBound, Extrapolated or Unsupported.
	Findings []gp.Finding
}

// ErrRelations is wrapped, beside ErrInfeasible, if the rows' relations were among the constraints.
var ErrRelations = errors.New("the point must keep what every training row obeys")

// Optimum returns the minimum, or the maximum, of a model's posterior mean. It goes
// by the median where the mean would reward ignorance: under gp.Options.LogTarget,
// and towards the open end of a count or a range. It descends from the best of the
// training rows and of many random points.
func Optimum(ctx context.Context, model Model, opts OptimumOptions) (*Extremum, error) {
	if model == nil || slices.Contains(slices.Collect(maps.Values(opts.Outputs)), nil) {
		return nil, errors.New("an optimum needs a model, and one for each other output")
	}
	if opts.Workers < 0 {
		return nil, fmt.Errorf("%d workers: the number cannot be negative", opts.Workers)
	}
	d, err := newDomain(model, opts)
	if err != nil {
		return nil, err
	}
	objective, linear, err := newPenalised(d, opts)
	if err != nil {
		return nil, err
	}
	var relations []Constraint
	if !opts.IgnoreRelations {
		relations = d.relations(linear)
	}
	var u []float64
	err = d.constrain(slices.Concat(linear, relations))
	if err == nil {
		u, err = objective.minimize(ctx, d.candidates(opts), opts.Workers)
	}
	if errors.Is(err, ErrInfeasible) && len(relations) > 0 {
		return nil, fmt.Errorf("%w; %w: %q", err, ErrRelations, relations)
	}
	if err != nil {
		return nil, err
	}
	return d.extremum(d.inputs(u, (*axis).value), relations)
}

// extremum describes the point x.
func (d *domain) extremum(x []float64, relations []Constraint) (*Extremum, error) {
	p, err := d.optimised.predict(x)
	if err != nil {
		return nil, err
	}
	found := &Extremum{X: x, Mean: p.Mean[0], SD: p.SD[0], Median: p.Quantile(0, 0.5), Relations: relations}
	if len(d.others) > 0 {
		found.Outputs = map[string]*gp.Prediction{}
	}
	for name, other := range d.others {
		found.Outputs[name], err = other.predict(x)
		if err != nil {
			return nil, err
		}
	}
	found.Findings, err = d.findings(x, p)
	return found, err
}
