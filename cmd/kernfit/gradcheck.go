package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/cli/nllcheck"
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
			check, err := interruptible(cmd.Context(), func() (*nllcheck.Result, error) {
				return nllcheck.Run(cmd.Context(), t.x, t.y, t.options)
			})
			if err != nil {
				return t.locate(err)
			}
			if asJSON {
				err = printJSON(cmd, describeCheck(check))
			} else {
				err = printCheck(cmd, check)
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

func printCheck(cmd *cobra.Command, c *nllcheck.Result) error {
	point := fmt.Sprintf("nll %.10g at", c.NLL)
	for _, name := range c.Names {
		point += fmt.Sprintf(" %s=%.6g", name, c.At[name])
	}
	var rows [][]string
	for line := range strings.SplitSeq(c.String(), "\n") {
		rows = append(rows, []string{line})
	}
	return printRows(cmd, append(rows, []string{point}))
}

type gradcheckJSON struct {
	NLL      jsonFloat                 `json:"nll"`
	Verdict  gradcheck.Verdict         `json:"verdict"`
	Params   map[string]jsonFloat      `json:"params"`
	Gradient map[string]derivativeJSON `json:"gradient"`
	Faults   []string                  `json:"faults,omitempty"`
}

type derivativeJSON struct {
	Analytic jsonFloat         `json:"analytic"`
	Numeric  jsonFloat         `json:"numeric"`
	Error    jsonFloat         `json:"error"`
	Verdict  gradcheck.Verdict `json:"verdict"`
	Reason   string            `json:"reason,omitempty"`
}

func describeCheck(c *nllcheck.Result) gradcheckJSON {
	out := gradcheckJSON{jsonFloat(c.NLL), c.Verdict, jsonParams(c.At), map[string]derivativeJSON{}, c.Faults}
	for _, p := range c.Parameters {
		out.Gradient[p.Name] = derivativeJSON{jsonFloat(p.Analytic), jsonFloat(p.Numeric), jsonFloat(p.Error), p.Verdict, p.Reason}
	}
	return out
}
