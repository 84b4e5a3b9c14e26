package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/objective"
)

func gradcheckCommand() *cobra.Command {
	var flags modelFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "gradcheck DATA",
		Short: "Check the likelihood's gradient against finite differences",
		Long: `Check the likelihood's gradient against finite differences.

The check is made at the --start values, completed from the data's scales. Each
derivative is of nll, with respect to the parameter itself. A check that fails
has exit status 1; one that is inconclusive has 0.`,
		Example: `  kernfit gradcheck train.csv --start sigma_f=2 --start length=0.5
  kernfit gradcheck train.csv --start-from model.json --json`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.requireOneLikelihood(cmd); err != nil {
				return err
			}
			t, err := flags.read(cmd, args[0])
			if err != nil {
				return err
			}
			check, err := interruptible(cmd.Context(), func() (*gradientCheck, error) { return checkGradient(cmd.Context(), t) })
			if err != nil {
				return t.explain(err)
			}
			if asJSON {
				err = printJSON(cmd, check.json())
			} else {
				err = writeOutput(cmd, "-", check.text)
			}
			if err == nil && check.Verdict == gradcheck.Fail {
				return errors.New("the gradient check failed")
			}
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	flags.register(cmd)
	seedFlag(cmd, &flags.options.Seed)
	return cmd
}

// gradientCheck holds derivatives with respect to the parameters themselves.
type gradientCheck struct {
	gradcheck.Report
	nll   float64
	names []string
	at    gp.Params
}

func checkGradient(ctx context.Context, t *training) (*gradientCheck, error) {
	options := t.options.Objective()
	if noise, given := options.Start["noise"]; given && noise == 0 {
		// Zero has no logarithm, so a search would start elsewhere.
		options.Fix = gp.Params{"noise": 0}
		maps.Copy(options.Fix, t.options.Fix)
	}
	obj, err := objective.New(t.x, t.y, options)
	if err != nil {
		return nil, err
	}
	x := obj.Start()
	if len(x) == 0 {
		return nil, errors.New("every parameter is fixed, so there is no gradient to check: use --start in place of --fix")
	}
	check := &gradientCheck{names: obj.AllNames(), at: paramsAt(obj, x)}
	if check.nll, err = obj.Value(ctx, check.at); err != nil {
		return nil, fmt.Errorf("at the starting values: %w", err)
	}
	problem := obj.Problem()
	if len(t.options.Priors) == 0 {
		problem = plainProblem(ctx, obj)
	}
	check.Report, err = gradcheck.Check(problem, x, gradcheck.Options{Names: obj.Names()})
	for i := range check.Parameters {
		p := &check.Parameters[i]
		v := check.at[p.Name]
		p.Analytic, p.Numeric, p.Error = p.Analytic/v, p.Numeric/v, p.Error/v
	}
	return check, err
}

// paramsAt is obj.Params without the bounds and the noise floor.
func paramsAt(obj *objective.Objective, x []float64) gp.Params {
	params := maps.Clone(obj.Params(x))
	for i, name := range obj.Names() {
		params[name] = math.Exp(x[i])
	}
	return params
}

// plainProblem is obj.Problem without the bounds and the noise floor, which
// would put a kink in the function or move the point that was asked for.
func plainProblem(ctx context.Context, obj *objective.Objective) optimize.Problem {
	return optimize.Problem{
		Func: func(x []float64) float64 {
			nll, err := obj.Value(ctx, paramsAt(obj, x))
			if err != nil {
				return math.Inf(1)
			}
			return nll
		},
		Grad: func(grad, x []float64) {
			params := paramsAt(obj, x)
			_, gradient, err := obj.Evaluate(params)
			for i, name := range obj.Names() {
				if grad[i] = gradient[name] * params[name]; err != nil {
					grad[i] = math.NaN()
				}
			}
		},
	}
}

func (c *gradientCheck) text(w io.Writer) error {
	fmt.Fprintf(w, "nll %.10g at", c.nll)
	for _, name := range c.names {
		fmt.Fprintf(w, " %s=%.6g", name, c.at[name])
	}
	_, err := fmt.Fprintf(w, "\n%v\n", c.Report)
	return err
}

type gradcheckJSON struct {
	NLL      jsonFloat                 `json:"nll"`
	Verdict  gradcheck.Verdict         `json:"verdict"`
	Params   map[string]jsonFloat      `json:"params"`
	Gradient map[string]derivativeJSON `json:"gradient"`
}

type derivativeJSON struct {
	Analytic jsonFloat         `json:"analytic"`
	Numeric  jsonFloat         `json:"numeric"`
	Error    jsonFloat         `json:"error"`
	Verdict  gradcheck.Verdict `json:"verdict"`
	Reason   string            `json:"reason,omitempty"`
}

func (c *gradientCheck) json() gradcheckJSON {
	out := gradcheckJSON{jsonFloat(c.nll), c.Verdict, jsonParams(c.at), map[string]derivativeJSON{}}
	for _, p := range c.Parameters {
		out.Gradient[p.Name] = derivativeJSON{jsonFloat(p.Analytic), jsonFloat(p.Numeric), jsonFloat(p.Error), p.Verdict, p.Reason}
	}
	return out
}
