package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
)

func fitCommand() *cobra.Command {
	var flags modelFlags
	var result resultFlags
	cmd := &cobra.Command{
		Use:   "fit DATA",
		Short: "Fit a model to a table, and say whether to trust it",
		Long: `Fit a model to a table, and say whether to trust it.

The last column is the target and the others are inputs, in their own units.
The parameters are sigma_f, length.COLUMN and noise; "length" alone addresses
every column. Ctrl-C ends the search, and shows the best model so far.`,
		Example: `  kernfit fit train.csv -o model.json --report fit.html
  kernfit fit train.csv --target yield --ignore id --kernel auto
  kernfit fit co2.csv --kernel 'se + se*periodic' --fix period=1`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.options.Shard.Count > 0 && result.model == "" {
				return usageError{errors.New("--shard needs -o, to save its part for merge")}
			}
			if err := result.check(args[0]); err != nil {
				return err
			}
			t, err := flags.read(cmd, args[0])
			if err != nil {
				return err
			}
			bar := startProgress(cmd, "starts")
			t.options.Progress = bar.set
			model, err := flags.fit(cmd.Context(), t)
			bar.stop()
			if model == nil {
				return t.explain(err)
			}
			return result.deliver(cmd, model, t.dropped)
		},
	}
	result.register(cmd)
	flags.register(cmd)
	flags.registerSearch(cmd)
	return cmd
}

// fit returns a model, which may be an interrupted one, or else an error.
func (f *modelFlags) fit(ctx context.Context, t *training) (*gp.Model, error) {
	return gp.Fit(ctx, t.x, t.y, t.options)
}
