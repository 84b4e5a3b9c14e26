// Package objective turns a Gaussian process's negative log marginal
// likelihood, and its analytic gradient, into a gonum optimize.Problem.
//
//	K   = sigma_f²·k(x, x') + diag(known variances) + noise²·I
//	r   = y − trend,  α = K⁻¹r
//	nll = ½·rᵀα + ½·log|K| + (n/2)·log 2π
//	∂nll/∂θ = ½·tr((K⁻¹ − ααᵀ)·∂K/∂θ)
//
// Every number that goes in or comes out is in the data's units. Every row
// counts; rows that share their inputs cost no more than one.
package objective

import (
	"context"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// ErrSingular reports a covariance matrix that cannot be factored.
var ErrSingular = model.ErrSingular

// Objective is the likelihood of one table. It is safe for concurrent use.
type Objective struct{ likelihood *model.Likelihood }

// New prepares the likelihood of y at the rows of x. It keeps a copy of both.
func New(x mat.Matrix, y []float64, opts Options) (*Objective, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return nil, err
	}
	spec := model.SpecOf(opts)
	c, err := model.Inference{Neighbors: opts.Neighbors}.Compile(spec, fit.WeighGaps(context.Background(), spec, rows.Clone()))
	if err != nil {
		return nil, err
	}
	l, err := c.Likelihood(model.Neighborhoods{})
	if err != nil {
		return nil, err
	}
	return &Objective{l}, nil
}

// Names lists the free parameters, in the order of a Problem's coordinates.
func (o *Objective) Names() []string { return o.likelihood.Table.Names(o.likelihood.Free) }

// Problem returns the negative log likelihood, plus any priors' penalty, with a
// logarithmic coordinate for each of Names. Its value at x is that of Params(x),
// or +Inf where the covariance is singular. A coordinate past a bound is smoothly
// folded back inside, so a search that overshoots finds its way. Within a factor of e³
// above its floor the noise eases into it, so that there is no kink, and below it
// the value rises by half the squared distance. Hess is an approximation,
// the average-information matrix. The functions are safe for concurrent calls.
func (o *Objective) Problem() optimize.Problem { return o.likelihood.Problem() }

// Start returns the coordinates of Options.Start, completed from the data's scales.
func (o *Objective) Start() []float64 {
	c := o.likelihood.Coordinates()
	return c.Unease(c.Vector(c.Table.Starts(nil)))
}

// Params returns every parameter at the coordinates x, held within its bounds
// and the noise floor. It returns nil if x has the wrong length.
func (o *Objective) Params(x []float64) Params {
	if len(x) != len(o.likelihood.Free) {
		return nil
	}
	c := o.likelihood.Coordinates()
	x, _ = c.Fold(x)
	return c.Table.Named(c.ValuesAt(c.Ease(x), 1))
}

// Vector returns the coordinates of params, which must give every free parameter.
func (o *Objective) Vector(params Params) ([]float64, error) {
	values, err := o.likelihood.Values(params)
	if err != nil {
		return nil, err
	}
	c := o.likelihood.Coordinates()
	return c.Unease(c.Vector(values)), nil
}

// Evaluate returns the negative log likelihood at the given parameters, and its
// derivative with respect to each parameter itself. Those that are fixed may be
// left out. It is the plain formula: bounds, priors and the noise floor play no part.
func (o *Objective) Evaluate(params Params) (nll float64, gradient Params, err error) {
	values, err := o.likelihood.Values(params)
	if err != nil {
		return 0, nil, err
	}
	grad := make([]float64, len(values))
	if nll, err = o.likelihood.Evaluate(context.Background(), values, grad); err != nil {
		return 0, nil, err
	}
	return nll, o.likelihood.Table.Named(grad), nil
}

// Value is Evaluate without the gradient, at a third of the cost.
func (o *Objective) Value(ctx context.Context, params Params) (float64, error) {
	values, err := o.likelihood.Values(params)
	if err != nil {
		return 0, err
	}
	return o.likelihood.Evaluate(ctx, values, nil)
}
