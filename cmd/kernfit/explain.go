package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"
)

func explainCommand() *cobra.Command {
	result := resultFlags{sensitivity: true}
	var residuals string
	cmd := &cobra.Command{
		Use:   "explain MODEL",
		Short: "Describe a saved model, and say which inputs matter",
		Long: `Describe a saved model, and say which inputs matter.

It prints the summary of the fit, the trend's coefficients, and Sobol's indices:
the share of the prediction's variance that each input makes, alone and in all,
as the inputs vary independently, each as it does in the table.`,
		Example: `  kernfit explain model.json --report fit.html
  kernfit explain model.json --json --residuals residuals.csv`,
		Args: operands("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := result.checkWith("--residuals", residuals, args...); err != nil {
				return err
			}
			targets, err := loadTargets(cmd, args[0])
			if err != nil {
				return err
			}
			bar := startProgress(cmd, "checks")
			defer bar.stop()
			subjects, err := result.examine(cmd.Context(), targets)
			bar.stop()
			if err != nil {
				return inFile(args[0], err)
			}
			result.stdoutTaken = isStdout(residuals)
			err = result.describe(cmd, subjects)
			if residuals == "" {
				return err
			}
			return errors.Join(err, writeOutput(cmd, residuals, func(w io.Writer) error { return writeResiduals(cmd, w, subjectsOf(subjects)) }))
		},
	}
	jsonFlag(cmd, &result.json)
	reportFlag(cmd, &result.page)
	cmd.Flags().StringVar(&residuals, "residuals", "", "write each training row's line, left-out prediction and error to `TABLE`")
	return cmd
}
