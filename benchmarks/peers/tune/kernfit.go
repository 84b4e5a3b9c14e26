package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/tune"
)

func kernfit(p problem, seed uint64, f func([]float64) []float64) (x []float64, seconds float64, err error) {
	ctx, began := context.Background(), cpuSeconds()
	opts := tune.Options{Seed: seed}
	for j := range p.objectives() + len(p.constraints) {
		name := fmt.Sprint("y", j+1)
		opts.Outputs = append(opts.Outputs, tune.Output{Name: name})
		if j >= p.objectives() {
			opts.Constraints = append(opts.Constraints, tune.Constraint{Terms: map[string]float64{name: 1}, Relation: tune.AtMost})
		}
	}
	study, err := tune.NewStudy(p.params, opts)
	if err != nil {
		return nil, 0, err
	}
	err = study.RunOutputs(ctx, func(_ context.Context, _ int, x []float64) ([]float64, error) { return f(x), nil }, p.trials)
	if err != nil || p.objectives() > 1 {
		return nil, cpuSeconds() - began, err
	}
	best, err := study.Best(ctx)
	if errors.Is(err, tune.ErrNoResult) {
		return nil, cpuSeconds() - began, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return best.X, cpuSeconds() - began, nil
}
