// Package kernfit fits the hyperparameters of Gaussian processes: quickly, on
// raw data with no tuning, and with an account of whether to trust the fit.
//
// This package chooses a model for a table, and loads a saved one of any kind. The
// work is done by the others:
//
//   - [github.com/kernfit/kernfit/gp] fits one Gaussian process, predicts from
//     it and diagnoses it. Start there.
//   - [github.com/kernfit/kernfit/kernel] describes covariance functions.
//   - [github.com/kernfit/kernfit/experts] fits a mixture of Gaussian processes,
//     for regions that differ.
//   - [github.com/kernfit/kernfit/tune] optimises an expensive function through
//     a fitted model.
//   - [github.com/kernfit/kernfit/objective] is the likelihood and its gradient
//     as a gonum optimize.Problem.
//   - [github.com/kernfit/kernfit/optim], [github.com/kernfit/kernfit/restarts]
//     and [github.com/kernfit/kernfit/gradcheck] search and check any such problem.
//   - [github.com/kernfit/kernfit/benchmarks] compares optimisers.
//
// Everywhere, rows of x are points, every number is in the data's units, the
// zero value of an options struct is the right default, and a fitted model is
// safe for concurrent use. The command in cmd/kernfit does all this on CSV files.
package kernfit

import (
	"context"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/choose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is a fitted model of any kind: a *gp.Model or an *experts.Mixture.
type Model interface {
	gp.Predictor
	// Sample returns count joint draws of the function at the rows of x, one to a row.
	Sample(x mat.Matrix, count int, seed uint64) (*mat.Dense, error)
	// Components splits the mean at each row of x, as Options.ComponentNames lists.
	Components(x mat.Matrix) (*mat.Dense, error)
	// Trend returns the trend's coefficients, and Sensitivity the inputs' Sobol indices.
	Trend(ctx context.Context) ([]gp.Coefficient, error)
	Sensitivity(ctx context.Context) (*gp.Sensitivity, error)
	// Effect returns the expected target at each value of an input, averaged over the rows.
	Effect(ctx context.Context, input string, opts gp.EffectOptions) ([]gp.Effect, error)
	// NLL returns the negative log marginal likelihood, in the data's units.
	NLL() float64
	// Params returns every hyperparameter, and ParamNames their natural order.
	Params() gp.Params
	ParamNames() []string
	// Dims returns the number of training rows that count, and of inputs.
	Dims() (rows, inputs int)
	// Data returns a copy of those rows.
	Data() (x *mat.Dense, y, noiseVar []float64)
	// Record returns how the parameters were found.
	Record() gp.Record
	// Inference returns where the model departs from the plain formula.
	Inference() gp.Inference
	// LeaveOneOut predicts each training row from the others.
	LeaveOneOut(ctx context.Context) (*gp.LeftOut, error)
	// Diagnose says how far the fit can be trusted, and Findings lists what it found.
	Diagnose(ctx context.Context) (*gp.Diagnosis, error)
	Findings() []gp.Finding
}

// Fit chooses the model that the rows call for, and fits it. What opts states stays as it
// is: a Kernel, a Trend, LogInputs, and a Family, a Range, VaryingNoise or LogTarget. The
// model's Record says what was chosen, and gp.Fit with its Options gives the same model.
// If ctx ends first, Fit returns the best model so far, if any, with the context's error.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts gp.Options) (*gp.Model, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return nil, err
	}
	spec, search := fit.Stated(opts)
	fitted, err := choose.Fit(ctx, spec, rows.Clone(), search)
	if fitted == nil {
		return nil, err
	}
	return mirror.Wrap[gp.Model](fitted), err
}

// Load reads a model that its Save method wrote.
// A model with code of your own needs that again: see gp.Code.
func Load(r io.Reader, code ...gp.Code) (Model, error) {
	targets, err := LoadTargets(r, code...)
	if err != nil {
		return nil, err
	}
	if len(targets) > 1 {
		return nil, fmt.Errorf("the file holds the models of %d targets: use kernfit.LoadTargets", len(targets))
	}
	return targets[0].Model, nil
}
