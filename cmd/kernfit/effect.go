package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
)

// effectFlags are those of the command effect.
type effectFlags struct {
	at             []string
	level          float64
	target, output string
}

func effectCommand() *cobra.Command {
	var f effectFlags
	cmd := &cobra.Command{
		Use:   "effect MODEL INPUT",
		Short: "Say how much an input changes the target, with intervals",
		Long: `Say how much an input changes the target, with intervals.

The output is CSV, with a row for each value of INPUT. mean is the expected target
with the input set to that value, averaged over the training rows, and change is
its difference from the first row. Each has an interval.`,
		Example: `  kernfit effect model.json treatment
  kernfit effect model.json dose --at 0 --at 10 --level 0.9`,
		Args: operands("MODEL", "INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the effects to `TABLE` (default: standard output)")
	parsedFlag(cmd, "at", "V", "a value of the input; repeatable (default: each level, or a grid over its range)", func(text string) error {
		f.at = append(f.at, text)
		return nil
	})
	levelFlag(cmd, &f.level)
	cmd.Flags().StringVar(&f.target, "target", "", "of several targets, the one `COL` to describe (default: all)")
	completeWith(cmd, "target", cobra.NoFileCompletions)
	return cmd
}

func (f *effectFlags) run(cmd *cobra.Command, path, input string) error {
	output := cmp.Or(f.output, "-")
	if err := checkOutput(output, path); err != nil {
		return err
	}
	targets, err := loadTargets(cmd, path)
	if err != nil {
		return err
	}
	if f.target != "" {
		if targets, err = modelsNamed(targets, f.target); err != nil {
			return usageError{err}
		}
	}
	results := []string{"mean", "lower", "upper", "change", "change_lower", "change_upper"}
	if len(targets) > 1 {
		results = slices.Insert(results, 0, "target")
	}
	var column table.Column
	var text []byte
	for _, t := range targets {
		var effects []gp.Effect
		if column, effects, err = f.measure(cmd, t.Model, input); err != nil {
			return err
		}
		for _, e := range effects {
			cells := []string{column.Format(e.At)}
			if len(targets) > 1 {
				cells = append(cells, t.Name())
			}
			text = table.AppendRow(text, cells, e.Mean, e.Lower, e.Upper, e.Change, e.ChangeLower, e.ChangeUpper)
		}
	}
	header := table.AppendHeader(nil, withResults(cmd, []string{column.Name}, results))
	return writeOutput(cmd, output, func(w io.Writer) error {
		_, err := w.Write(append(header, text...))
		return err
	})
}

// measure finds an input's column in a model, and its effects.
func (f *effectFlags) measure(cmd *cobra.Command, model kernfit.Model, input string) (table.Column, []gp.Effect, error) {
	o := model.Options()
	k := indexOfName(o.Names, input)
	if k < 0 {
		return table.Column{}, nil, usageError{fmt.Errorf("the model has no input %q: its inputs are %q", input, o.Names)}
	}
	column, opts := table.SchemaOf(o).Inputs[k], gp.EffectOptions{Level: f.level}
	for _, text := range f.at {
		value, err := column.Parse(text)
		if err != nil {
			return column, nil, usageError{fmt.Errorf("--at %q: %w", text, err)}
		}
		opts.At = append(opts.At, value)
	}
	effects, err := interruptible(cmd.Context(), func() ([]gp.Effect, error) { return model.Effect(cmd.Context(), column.Name, opts) })
	return column, effects, err
}
