package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

type optimumFlags struct {
	ranges, held, required []string
	options                tune.OptimumOptions
	target                 string
	json                   bool
}

func optimumCommand() *cobra.Command {
	var f optimumFlags
	cmd := &cobra.Command{
		Use:   "optimum MODEL",
		Short: "Find the inputs at which a model's mean is lowest or highest",
		Long: `Find the inputs at which a model's mean is lowest or highest.

An input that no flag names takes any of its levels, or any value in the range
of the training rows. An exposure or a number of trials is held at its median.
sd is that of the function at the optimum. For a model of the target's logarithm,
the median is optimised.

In a file of several targets, --require may bound the others' means.`,
		Example: "  kernfit optimum model.json --maximize --param n=10:400:int --at site=north\n  kernfit optimum both.json --maximize --require 'cost<=3'",
		Args:    operands("MODEL"),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	repeated := func(dst *[]string, name, form, usage string) {
		parsedFlag(cmd, name, form, usage, func(text string) error {
			*dst = append(*dst, text)
			if !strings.Contains(text, "=") {
				return fmt.Errorf("write it as %s, with the input's name and =", form)
			}
			return nil
		})
	}
	repeated(&f.ranges, "param", "RANGE", "where an input may lie (repeatable): "+rangeForms)
	repeated(&f.held, "at", "COL=V", "hold an input at a value (repeatable)")
	listFlag(cmd, &f.required, "require", "RULE", "a bound on another target, or a linear constraint on the inputs (repeatable): 'cost<=3', 'a+2*b<=1'")
	cmd.Flags().StringVar(&f.target, "target", "", "of several targets, the one `COL` to optimise (default: the one that no --require names)")
	completeWith(cmd, "target", cobra.NoFileCompletions)
	relationsFlag(cmd, &f.options.IgnoreRelations)
	cmd.Flags().BoolVar(&f.options.Maximize, "maximize", false, "seek the highest mean, not the lowest")
	seedFlag(cmd, &f.options.Seed)
	jsonFlag(cmd, &f.json)
	return cmd
}

func (f *optimumFlags) run(cmd *cobra.Command, path string) error {
	targets, err := loadTargets(cmd, path)
	if err != nil {
		return err
	}
	model, err := f.require(targets)
	if err != nil {
		return err
	}
	inputs := table.SchemaOf(model.Options()).Inputs
	if err := f.limit(inputs); err != nil {
		return usageError{err}
	}
	best, err := interruptible(cmd.Context(), func() (*tune.Extremum, error) { return tune.Optimum(cmd.Context(), model, f.options) })
	if errors.Is(err, tune.ErrRelations) {
		return fmt.Errorf("%w; %s", err, relationsHint)
	}
	if err != nil {
		return err
	}
	return f.print(cmd, model, inputs, best)
}

// require reads the constraints, and returns the model to optimise. The targets that
// they name become the other outputs.
func (f *optimumFlags) require(targets []kernfit.Target) (model kernfit.Model, err error) {
	var names []string
	for _, t := range targets {
		names = append(append(names, t.Name()), t.Model.Options().Names...)
	}
	slices.Sort(names)
	f.options.Constraints, err = parseRequired(f.required, slices.Compact(names))
	if err != nil {
		return nil, err
	}
	f.options.Outputs = map[string]tune.Model{}
	var free []kernfit.Target
	for _, t := range targets {
		if slices.ContainsFunc(f.options.Constraints, func(c tune.Constraint) bool { return c.Terms[t.Name()] != 0 }) {
			f.options.Outputs[t.Name()] = t.Model
		} else {
			free = append(free, t)
		}
	}
	if f.target != "" {
		chosen, err := targetNamed(targets, f.target)
		if err != nil {
			return nil, usageError{err}
		}
		free = []kernfit.Target{chosen}
	}
	switch {
	case len(free) == 0 || f.options.Outputs[free[0].Name()] != nil:
		return nil, usageError{errors.New("--require bounds the target that is to be optimised; it can bound only the others in a file of several")}
	case len(free) > 1:
		return nil, usageError{fmt.Errorf("optimum needs one target, and the file has %d that no --require bounds: name it with --target", len(free))}
	}
	return free[0].Model, nil
}

// limit reads the ranges and the held values, each as its input spells them.
func (f *optimumFlags) limit(inputs []table.Column) error {
	o, seen := &f.options, map[string]bool{}
	o.Among = map[string][]float64{}
	for i, text := range slices.Concat(f.ranges, f.held) {
		column, rest, err := cutInput(inputs, text)
		if err != nil {
			return err
		}
		if seen[column.Name] {
			return fmt.Errorf("%s is given twice", column.Name)
		}
		seen[column.Name] = true
		p := tune.Param{Levels: []string{rest}}
		if i < len(f.ranges) {
			p, err = parseRange(column, rest)
			if err != nil {
				return fmt.Errorf("--param %s: %w", text, err)
			}
		}
		if p.Levels == nil {
			o.Ranges = append(o.Ranges, p)
		}
		for _, level := range p.Levels {
			v, err := column.Parse(level)
			if err != nil {
				return err
			}
			o.Among[column.Name] = append(o.Among[column.Name], v)
		}
	}
	return nil
}

// cutInput splits NAME=REST, where both parts may hold "=". Letter case in the
// name matters only where it tells two inputs apart.
func cutInput(inputs []table.Column, text string) (table.Column, string, error) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for at := strings.LastIndex(text, "="); at >= 0; at = strings.LastIndex(text[:at], "=") {
			found := slices.DeleteFunc(slices.Clone(inputs), func(c table.Column) bool { return !same(c.Name, strings.TrimSpace(text[:at])) })
			if len(found) == 1 {
				return found[0], text[at+1:], nil
			}
		}
	}
	var names []string
	for _, c := range inputs {
		names = append(names, c.Name)
	}
	name, _, _ := strings.Cut(text, "=")
	return table.Column{}, "", fmt.Errorf("the model has no input %q: its inputs are %s", name, strings.Join(names, ", "))
}
