// Package nllcheck checks the likelihood's gradient at a point that a user names,
// and gives it with respect to the parameters themselves, not their logarithms.
package nllcheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Result is a check, and where it was made.
type Result struct {
	gradcheck.Report
	NLL   float64
	At    model.Params
	Names []string // of At, in their natural order
}

// Run checks each free parameter at opts.Start, completed from the data's scales.
func Run(ctx context.Context, x mat.Matrix, y []float64, opts gp.Options) (*Result, error) {
	l, err := likelihood(x, y, opts)
	if err != nil {
		return nil, err
	}
	if len(l.Free) == 0 {
		return nil, errors.New("every parameter is fixed, so there is no gradient to check: use --start in place of --fix")
	}
	values := l.Table.Starts(nil)
	check := &Result{Names: l.Table.AllNames(), At: l.Table.Named(values)}
	check.NLL, err = l.Evaluate(ctx, values, nil)
	if err != nil {
		return nil, fmt.Errorf("at the starting values: %w", err)
	}
	problem := l.Problem()
	if len(opts.Priors) == 0 {
		problem = plainProblem(ctx, l)
	}
	check.Report, err = gradcheck.Check(problem, l.Coordinates().Vector(values), gradcheck.Options{Names: l.Table.Names(l.Free)})
	for i := range check.Parameters {
		p := &check.Parameters[i]
		v := l.Table[l.Free[i]].Step(check.At[p.Name])
		p.Analytic, p.Numeric, p.Error = p.Analytic/v, p.Numeric/v, p.Error/v
	}
	return check, err
}

func likelihood(x mat.Matrix, y []float64, opts gp.Options) (*model.Likelihood, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return nil, err
	}
	spec := model.SpecOf(opts)
	if noise, given := spec.Start["noise"]; given && noise == 0 {
		// Zero has no logarithm, so a search would start elsewhere.
		spec.Fix = model.Params{"noise": 0}
		maps.Copy(spec.Fix, opts.Fix)
	}
	c, err := model.Compile(spec, rows)
	if err == nil {
		c, err = c.With(spec, c.Dearest())
	}
	if err != nil {
		return nil, err
	}
	return c.Likelihood(model.Neighborhoods{})
}

// plainProblem is l.Problem without the bounds and the noise floor, which
// would put a kink in the function or move the point that was asked for.
func plainProblem(ctx context.Context, l *model.Likelihood) optimize.Problem {
	valuesAt := func(x []float64) []float64 {
		values := l.Table.Starts(nil)
		for a, i := range l.Free {
			unbounded := l.Table[i]
			unbounded.Bound = model.Bound{Low: math.Inf(-1), High: math.Inf(1)}
			values[i] = unbounded.ValueAt(x[a])
		}
		return values
	}
	return optimize.Problem{
		Func: func(x []float64) float64 {
			nll, err := l.Evaluate(ctx, valuesAt(x), nil)
			if err != nil {
				return math.Inf(1)
			}
			return nll
		},
		Grad: func(grad, x []float64) {
			values, all := valuesAt(x), slices.Repeat([]float64{math.NaN()}, len(l.Table))
			_, _ = l.Evaluate(ctx, values, all) // NaN says it
			for a, i := range l.Free {
				grad[a] = all[i] * l.Table[i].Step(values[i])
			}
		},
	}
}
