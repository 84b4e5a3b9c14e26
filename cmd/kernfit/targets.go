package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/fit"
)

// job is one model's table, with the flags as they apply to it.
type job struct {
	flags modelFlags
	*training
}

// checkTargets finds flags that make no sense for several targets.
func (f *modelFlags) checkTargets() error {
	for k, name := range f.targets {
		switch {
		case name == "":
			return errors.New("--target is given an empty value")
		case slices.Contains(f.targets[:k], name):
			return fmt.Errorf("--target %s is given twice", name)
		}
	}
	switch {
	case len(f.targets) < 2:
		return nil
	case f.columns.NoiseVar != "" || f.columns.NoiseSD != "":
		return errors.New("a column of known noise belongs to one target: fit each target by itself")
	case f.options.Shard.Count > 0:
		return errors.New("--shard divides the starts of one target: fit each target by itself")
	}
	return nil
}

// readJobs checks the flags, and reads the table at path for each target.
func (f *modelFlags) readJobs(cmd *cobra.Command, path string) ([]job, error) {
	if err := errors.Join(f.check(), f.checkTargets()); err != nil {
		return nil, usageError{err}
	}
	if err := oneStdin(path, f.startFrom); err != nil {
		return nil, err
	}
	earlier, err := f.loadStart(cmd)
	if err != nil {
		return nil, err
	}
	return readInput(cmd, path, func(src io.Reader) (jobs []job, err error) {
		columns := max(len(f.targets), 1)
		copies := replay{src: src, left: columns}
		for k := range columns {
			own := f.only(k)
			more, err := own.readTarget(cmd, copies.next(), path, earlier)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, more...)
		}
		return jobs, nil
	})
}

// only returns the flags for target k, to which the other targets are no inputs.
func (f *modelFlags) only(k int) modelFlags {
	own := *f
	if len(f.targets) > 0 {
		own.columns.Target = f.targets[k]
		own.columns.Ignore = slices.Concat(f.columns.Ignore, f.targets[:k], f.targets[k+1:])
	}
	return own
}

// targetNamed picks one target.
func targetNamed(targets []kernfit.Target, name string) (kernfit.Target, error) {
	var names []string
	for _, t := range targets {
		names = append(names, t.Name())
	}
	at, err := indexOfTarget(names, name)
	if err != nil {
		return kernfit.Target{}, err
	}
	return targets[at], nil
}

// modelsNamed picks one target, or the model of each class of one column.
func modelsNamed(targets []kernfit.Target, name string) ([]kernfit.Target, error) {
	if o, err := outcomeNamed(outcomesOf(targets), name); err == nil {
		return o.targets, nil
	}
	one, err := targetNamed(targets, name)
	return []kernfit.Target{one}, err
}

// outcomeNamed picks one column.
func outcomeNamed(outcomes []outcome, name string) (outcome, error) {
	var names []string
	for _, o := range outcomes {
		names = append(names, o.name)
	}
	at, err := indexOfTarget(names, name)
	return outcomes[at], err
}

// indexOfName is −1 if there is none. As with columns, letter case matters only where it tells two apart.
func indexOfName(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func indexOfTarget(names []string, name string) (int, error) {
	at := indexOfName(names, name)
	if at < 0 {
		return 0, fmt.Errorf("the model has the targets %q, so --target must name one of them", names)
	}
	return at, nil
}

// fitAll returns every target's model. If it is interrupted, it returns those that it has, and an error.
func fitAll(ctx context.Context, jobs []job, progress func(done, planned int)) ([]kernfit.Target, error) {
	targets := make([]kernfit.Target, len(jobs))
	err := fit.Several(ctx, len(jobs), len(jobs[0].y), jobs[0].options.Workers, progress, func(ctx context.Context, k, workers int, progress func(done, planned int)) error {
		j := jobs[k]
		j.options.Workers, j.options.Progress = workers, progress
		model, err := j.flags.fit(ctx, j.training)
		switch {
		case model != nil:
			targets[k] = j.target(model)
			return nil
		case len(jobs) > 1:
			return inFile(j.path, fmt.Errorf("target %q: %w", j.options.Source.Target, atLines(j.lines, err)))
		}
		return j.locate(err)
	})
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	// Some of a column's classes would pass for all of them.
	lacking := map[string]bool{}
	for k, t := range targets {
		if column := jobs[k].options.Source.ClassOf; t.Model == nil && column != "" {
			lacking[column] = true
		}
	}
	return slices.DeleteFunc(targets, func(t kernfit.Target) bool { return t.Model == nil || lacking[t.Model.Options().Source.ClassOf] }), err
}
