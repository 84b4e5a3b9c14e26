package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

type optimumFlags struct {
	ranges, held, required []string
	options                tune.OptimumOptions
	json                   bool
}

func optimumCommand() *cobra.Command {
	var f optimumFlags
	cmd := &cobra.Command{
		Use:   "optimum MODEL",
		Short: "Find the inputs at which a model's mean is lowest or highest",
		Long: `Find the inputs at which a model's mean is lowest or highest.

An input that no flag names takes any of its levels, or any value in the range
of the training rows. sd is that of the function at the optimum. For a model of
the target's logarithm, the median is optimised.`,
		Example: "  kernfit optimum model.json --maximize --param n=10:400:int --at site=north",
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
	listFlag(cmd, &f.required, "require", "RULE", "a linear constraint on the inputs (repeatable), such as 'a+2*b<=1'")
	relationsFlag(cmd, &f.options.IgnoreRelations)
	cmd.Flags().BoolVar(&f.options.Maximize, "maximize", false, "seek the highest mean, not the lowest")
	seedFlag(cmd, &f.options.Seed)
	jsonFlag(cmd, &f.json)
	return cmd
}

func (f *optimumFlags) run(cmd *cobra.Command, path string) error {
	model, err := loadModel(cmd, path)
	if err != nil {
		return err
	}
	inputs := schemaOf(model.Options()).Inputs
	if err := f.limit(inputs); err != nil {
		return usageError{err}
	}
	f.options.Constraints, err = parseRequired(f.required, model.Options().Names)
	if err != nil {
		return err
	}
	best, err := interruptible(cmd.Context(), func() (*tune.Extremum, error) { return tune.Optimum(cmd.Context(), model, f.options) })
	if errors.Is(err, tune.ErrRelations) {
		return fmt.Errorf("%w; %s", err, relationsHint)
	}
	if err != nil {
		return err
	}
	relations := noteRelations(cmd, best.Relations)
	if !f.json {
		return printRows(cmd, optimumRows(best, inputs, model.Options().LogTarget))
	}
	return printJSON(cmd, optimumJSON{
		X: pointJSON(inputs, best.X), Mean: jsonFloat(best.Mean), SD: jsonFloat(best.SD), Median: jsonFloat(best.Median),
		Relations: relations, Findings: append([]gp.Finding{}, best.Findings...),
	})
}

type optimumJSON struct {
	X         map[string]cellJSON `json:"x"`
	Mean      jsonFloat           `json:"mean"`
	SD        jsonFloat           `json:"sd"`
	Median    jsonFloat           `json:"median"`
	Relations []string            `json:"relations"`
	Findings  []gp.Finding        `json:"findings"`
}

func optimumRows(best *tune.Extremum, inputs []table.Column, withMedian bool) (rows [][]string) {
	if withMedian {
		rows = append(rows, []string{"median", fmt.Sprintf("%.10g", best.Median)})
	}
	rows = append(rows, []string{"mean", fmt.Sprintf("%.10g", best.Mean)}, []string{"sd", fmt.Sprintf("%.3g", best.SD)})
	rows = append(rows, pointRows("at", inputs, best.X)...)
	for _, finding := range best.Findings {
		rows = append(rows, []string{""}, []string{finding.Code + ": " + finding.Message})
	}
	return rows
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
