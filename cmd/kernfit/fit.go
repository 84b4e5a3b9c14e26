package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

func fitCommand() *cobra.Command {
	var flags modelFlags
	var result resultFlags
	cmd := &cobra.Command{
		Use:   "fit DATA",
		Short: "Fit a model to a table, and say whether to trust it",
		Long: `Fit a model to a table, and say whether to trust it.

With no model flags, the model is chosen from the data; --kernel se states the plain one.
The last column is the target and the others are inputs, in their own units.
A column of text is labels, or is left out if it differs in most rows.
A row with a gap in an input is kept.
The parameters are sigma_f, length.COLUMN and noise; "length" alone addresses
every column. Ctrl-C ends the search, and shows the best model so far.`,
		Example: `  kernfit fit train.csv -o model.json --report fit.html
  kernfit fit train.csv --target yield --ignore id --kernel auto
  kernfit fit train.csv --target yield --target cost -o both.json
  kernfit fit co2.csv --kernel 'se + se*periodic' --fix period=1`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return runFit(cmd, &flags, &result, args[0]) },
	}
	result.register(cmd)
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.auto, "auto", false, "choose the parts of the model that no flag states (the default, with no model flags)")
	flags.registerSearch(cmd)
	return cmd
}

func runFit(cmd *cobra.Command, flags *modelFlags, result *resultFlags, path string) error {
	if flags.options.Shard.Count > 0 && result.model == "" {
		return usageError{errors.New("--shard needs -o, to save its part for merge")}
	}
	// A refit may replace the model that it starts from, but a page may not.
	if err := cmp.Or(result.check(path), checkOutput(result.page, flags.startFrom)); err != nil {
		return err
	}
	flags.auto = flags.auto || !statesModel(cmd)
	jobs, err := flags.readJobs(cmd, path)
	if err != nil {
		return err
	}
	unit := "starts"
	if flags.mixture || flags.auto {
		unit = "fits"
	}
	bar := startProgress(cmd, unit)
	defer bar.stop()
	ended := noteSlowStop(cmd, bar)
	targets, err := fitAll(cmd.Context(), jobs, bar.set)
	ended()
	switch {
	case len(targets) == 0:
		return err
	case len(targets) < len(jobs):
		bar.stop()
		notef(cmd, "only %d of the %d targets have a model so far", len(targets), len(jobs))
		return result.finishInterrupted(cmd, targets)
	}
	return result.finish(cmd, bar, targets...)
}

// fit returns a model, which may be an interrupted one, or else an error.
func (f *modelFlags) fit(ctx context.Context, t *training) (kernfit.Model, error) {
	if f.auto {
		stated := t.options
		stated.NoTransform = f.transform == "none"
		if f.mixture { // experts need even Gaussian noise
			stated.Family = cmp.Or(stated.Family, gp.Gaussian)
		}
		chosen, err := kernfit.Fit(ctx, t.x, t.y, stated)
		if chosen == nil {
			return nil, err
		}
		if !f.mixture || err != nil {
			return chosen, err
		}
		t.options = withStructure(t.options, chosen.Options(), func(string) bool { return false })
	}
	if f.mixture {
		f.experts.GP = t.options
		mixture, err := experts.Fit(ctx, t.x, t.y, f.experts)
		if mixture == nil {
			return nil, err
		}
		return mixture, err
	}
	model, err := gp.Fit(ctx, t.x, t.y, t.options)
	if model == nil {
		return nil, err
	}
	return f.recordAdopted(model), err
}
