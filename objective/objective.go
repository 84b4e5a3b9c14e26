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
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// ErrSingular reports a covariance matrix that cannot be factored.
var ErrSingular = linalg.ErrSingular

// Objective is the likelihood of one table. It is safe for concurrent use.
type Objective struct {
	holder                         //nolint:unused // likelihood.Of calls its method
	model        *likelihood.Model // the holder's
	params       []param           // the kernel's, and then the noise
	free         []int
	kernelParams []int // the indices of all but the noise
	jitter       bool
	neighbors    int
	pool         *pool
}

type holder = likelihood.Holder //nolint:unused // keeps the embedded field private

// New prepares the likelihood of y at the rows of x. It keeps a copy of both.
func New(x mat.Matrix, y []float64, opts Options) (*Objective, error) {
	data, _, dim, err := sample.Flatten(x)
	if err != nil {
		return nil, err
	}
	rows := sample.Rows{X: data, Y: y, NoiseVar: opts.NoiseVar}
	names, levels, err := opts.columns(dim)
	if len(data)/dim != len(y) { // says more than a wrong number of names
		names, levels, err = make([]string, dim), nil, nil
	}
	if err == nil {
		err = rows.Check(names, levels, opts.LogTarget)
	}
	if err != nil {
		return nil, err
	}
	trend, err := opts.check(dim)
	if err != nil {
		return nil, err
	}
	set := sample.New(rows.Concat(sample.Rows{}), levels, trend, opts.LogTarget, opts.Scales.Clone())
	names = slices.Concat(names, []string{"the target"})
	for k, scale := range append(slices.Clone(set.Scales.Inputs), set.Scales.Target) {
		if 0 < scale.Spread && scale.Spread < 1/sample.Largest {
			return nil, fmt.Errorf("%s varies by only %.1g: rescale it to vary by more than 1e-150", names[k], scale.Spread)
		}
	}
	return build(set, opts)
}

// With returns the objective of the same data under other options, without
// preparing the data again. It ignores the options that describe the data:
// Trend, LogTarget, NoiseVar and Scales. Names and Levels must be the same.
func (o *Objective) With(opts Options) (*Objective, error) {
	if _, err := opts.check(o.model.Set.Dim()); err != nil {
		return nil, err
	}
	return build(o.model.Set, opts)
}

func build(set *sample.Set, opts Options) (*Objective, error) {
	names, levels, err := opts.columns(set.Dim())
	if err != nil {
		return nil, err
	}
	inputs := make([]cov.Input, len(names))
	for k, scale := range set.Scales.Inputs {
		inputs[k] = cov.Input{Name: names[k], Levels: levels[k], Centre: scale.Centre, Spread: scale.Spread}
	}
	k, err := cov.New(opts.Kernel, inputs)
	if err != nil {
		return nil, err
	}
	o := &Objective{jitter: opts.Jitter}
	process := likelihood.Of(o)
	process.Model, process.At = likelihood.Model{Set: set, Kernel: k, Restricted: opts.Restricted}, o.at
	o.model, o.pool = &process.Model, &pool{model: &process.Model, cores: parallel.Cores(opts.Workers)}
	if err := o.defineParams(opts); err != nil {
		return nil, err
	}
	if opts.Restricted && len(set.Y) <= set.Basis.Len() {
		return nil, fmt.Errorf("the restricted likelihood needs more rows than the trend's %d coefficients", set.Basis.Len())
	}
	if noise := o.noise(); noise.fixed {
		if err := o.conflict(noise.start); err != nil {
			return nil, err
		}
	}
	if err := o.chooseTerms(opts); err != nil {
		return nil, err
	}
	if err := o.pool.require(); err != nil {
		return nil, err
	}
	return o, nil
}

// conflict reports rows that cannot both be right at that noise.
func (o *Objective) conflict(noise float64) error {
	if noise*noise > 0 {
		return nil
	}
	if a, b, found := o.model.Set.Conflict(); found {
		return &RowError{Rows: []int{a, b}, Cause: "the inputs are the same and the targets differ, " +
			"which cannot happen without noise: let the noise be learned, or fix it above zero"}
	}
	return nil
}

func (o *Objective) chooseTerms(opts Options) error {
	sites := o.Distinct()
	if opts.Neighbors == 0 && opts.ExactLimit > 0 && sites > opts.ExactLimit {
		opts.Neighbors, opts.Subset = DefaultNeighbors, DefaultSubset
	}
	if o.neighbors = opts.Neighbors; o.neighbors == 0 {
		return nil
	}
	values := o.values(nil)
	err := assign(o, opts.NeighborsAt, func(p *param, v float64) error {
		values[p.index] = v
		return p.check(v)
	})
	count := min(cmp.Or(opts.Subset, sites), sites)
	o.model.Terms = likelihood.NewTerms(o.model.Set, o.model.Kernel.Metric(values), min(opts.Neighbors, sites-1), count, opts.Multiscale, opts.Seed, o.pool.cores)
	return err
}

// Neighbors returns the number of neighbours, and of the terms that are
// evaluated. Both are zero for the exact likelihood.
func (o *Objective) Neighbors() (neighbors, terms int) {
	if o.model.Terms == nil {
		return 0, 0
	}
	return o.neighbors, o.model.Terms.Len()
}

// Names lists the free parameters, in the order of a Problem's coordinates.
func (o *Objective) Names() []string {
	names := make([]string, len(o.free))
	for i, p := range o.free {
		names[i] = o.params[p].Name
	}
	return names
}

// AllNames lists every parameter, the fixed ones too.
func (o *Objective) AllNames() []string {
	names := make([]string, len(o.params))
	for i, p := range o.params {
		names[i] = p.Name
	}
	return names
}

// Distinct is the number of rows with distinct inputs, which decides the cost.
func (o *Objective) Distinct() int { return o.model.Set.Sites() }

// Scales returns the scales of the data, for Options.Scales.
func (o *Objective) Scales() *Scales {
	scales := o.model.Set.Scales.Clone()
	for k := range scales.Inputs {
		scales.Inputs[k].Spacing = o.model.Set.Spacing(k)
	}
	return scales
}

// LearnsNoise reports whether all the noise is learned: none is known or fixed.
func (o *Objective) LearnsNoise() bool { return !o.noise().fixed && o.model.Set.NoiseVar == nil }

// Evaluate returns the negative log likelihood at the given parameters, and its
// derivative with respect to each parameter itself. Those that are fixed may be
// left out. It is the plain formula: bounds, priors and the noise floor play no part.
func (o *Objective) Evaluate(params Params) (nll float64, gradient Params, err error) {
	values, err := o.complete(params)
	if err != nil {
		return 0, nil, err
	}
	e := o.pool.take(nil)
	defer o.pool.give(e)
	if nll, err = o.value(context.Background(), e, values, plain); err == nil {
		err = o.gradient(context.Background(), e)
	}
	if err != nil {
		return 0, nil, err
	}
	gradient = Params{}
	for i, p := range o.params {
		if gradient[p.Name] = 0; values[i] > 0 {
			gradient[p.Name] = e.grad[i] / values[i]
		}
	}
	return nll, gradient, nil
}

// Value is Evaluate without the gradient, at a third of the cost.
func (o *Objective) Value(ctx context.Context, params Params) (float64, error) {
	values, err := o.complete(params)
	if err != nil {
		return 0, err
	}
	e := o.pool.take(nil)
	defer o.pool.give(e)
	return o.value(ctx, e, values, plain)
}

// at is the holder's Process.At.
func (o *Objective) at(params map[string]float64) (likelihood.Point, map[string]float64, error) {
	values, err := o.complete(params)
	if err != nil {
		return likelihood.Point{}, nil, err
	}
	return o.point(nil, values), o.named(values), nil
}

var errNotFinite = errors.New("the likelihood is not finite at these parameters")
