package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

// studyFlags describe a study.
type studyFlags struct {
	params  []tune.Param
	options tune.Options
	// These are read once all the names are known.
	conditions, outputs, required []string
	maximize                      bool
}

func (f *studyFlags) register(cmd *cobra.Command) {
	parsedFlag(cmd, "param", "RANGE", "a parameter (repeatable): "+rangeForms, func(text string) error {
		name, values, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("write it as " + rangeForms)
		}
		p, err := parseRange(table.Column{Name: strings.TrimSpace(name)}, values)
		f.params = append(f.params, p)
		return err
	})
	listFlag(cmd, &f.conditions, "when", "CONDITION", "a parameter that exists only at some values of another (repeatable): gamma:model=svm,krr or 'width2:layers>=2'")
	listFlag(cmd, &f.outputs, "outputs", "A,B:max", "the numbers that a trial gives; those that no --require names are objectives")
	listFlag(cmd, &f.required, "require", "RULE", "a bound on an output, or a linear constraint on parameters (repeatable): 'cost<=3', 'a+b+c=1'")
	cmd.Flags().BoolVar(&f.maximize, "maximize", false, "seek the highest value, not the lowest")
	seedFlag(cmd, &f.options.Seed)
}

// resolve reads the flags that name one another, and returns a study with no
// trials. Without --outputs, the results are in the column named target.
func (f *studyFlags) resolve(cmd *cobra.Command, target string) (*tune.Study, error) {
	if len(f.params) == 0 {
		return nil, usageError{errors.New("give at least one --param: " + rangeForms)}
	}
	if len(f.outputs) == 0 && slices.Contains(trials.Names(f.params), target) {
		return nil, usageError{fmt.Errorf("%q is the column of results, so a parameter needs another name", target)}
	}
	for _, text := range f.conditions {
		if err := f.addCondition(text); err != nil {
			return nil, usageError{fmt.Errorf("--when %q: %w", text, err)}
		}
	}
	if err := f.addOutputs(); err != nil {
		return nil, usageError{fmt.Errorf("--outputs: %w", err)}
	}
	constraints, err := parseRequired(f.required, slices.Concat(trials.Names(f.params), trials.OutputNames(f.options.Outputs)))
	if err != nil {
		return nil, err
	}
	f.options.Constraints = constraints
	study, err := tune.NewStudy(f.params, f.options)
	if err != nil {
		return nil, usageError{err}
	}
	for _, p := range f.params {
		if p.WantsLog() {
			notef(cmd, "%s spans %v to %v, and a linear search will hardly try its small values: add :log to its range, unless only the large ones matter", p.Name, p.Low, p.High)
		}
	}
	return study, nil
}

// addCondition reads NAME:PARENT=a,b or NAME:PARENT>=N, where either name may hold a colon.
func (f *studyFlags) addCondition(text string) error {
	for k := range f.params {
		p := &f.params[k]
		rest, isNamed := strings.CutPrefix(strings.TrimSpace(text), p.Name+":")
		when, ok := parseCondition(rest, f.params)
		switch {
		case !isNamed || !ok:
			continue
		case p.When.Param != "":
			return fmt.Errorf("%s has a condition already", p.Name)
		}
		p.When = when
		return nil
	}
	return fmt.Errorf("write it as NAME:OTHER=a,b for levels, or NAME:OTHER>=N or <=N for whole numbers, with two of the parameters %q", trials.Names(f.params))
}

func parseCondition(text string, params []tune.Param) (when tune.Condition, ok bool) {
	name, list, _ := strings.Cut(text, "=")
	for _, parent := range params {
		when.Param = parent.Name
		if levels, err := parseLevels(list); err == nil && parent.Levels != nil && strings.TrimSpace(name) == parent.Name {
			when.Levels = levels
			return when, true
		}
		if c, err := trials.ParseConstraints(text, []string{parent.Name}); err == nil && len(c) == 1 && c[0].Terms[parent.Name] == 1 {
			when.Relation, when.Bound = c[0].Relation, c[0].Bound
			return when, true
		}
	}
	return when, false
}

// addOutputs lets --maximize decide for each output that has neither :max nor :min.
func (f *studyFlags) addOutputs() error {
	if len(f.outputs) == 0 {
		f.options.Maximize = f.maximize
		return nil
	}
	words, err := parseLevels(strings.Join(f.outputs, ","))
	for _, word := range words {
		name, direction, directed := strings.Cut(word, ":")
		if directed && direction != "max" && direction != "min" || strings.ContainsAny(name, "\r\n") {
			return fmt.Errorf("write %q as NAME, NAME:max or NAME:min", word)
		}
		f.options.Outputs = append(f.options.Outputs, tune.Output{Name: strings.TrimSpace(name), Maximize: direction == "max" || !directed && f.maximize})
	}
	return err
}
