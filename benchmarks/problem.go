package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/restarts"
)

// Problem is a function to minimise, with its starts. Function and Likelihood
// make the usual kinds.
type Problem struct {
	Name string
	// Source makes the searches. Long evaluations should stop when ctx ends.
	Source func(ctx context.Context) restarts.Source
	// Lower and Upper are bounds, or nil.
	Lower, Upper []float64
	// WellScaled is as in optim.Options. A likelihood is.
	WellScaled bool
	// Least is the least value known beforehand, or nil. Hits are judged by it,
	// unless a method finds less.
	Least *float64
	// Workers is how many searches may run at once. The default is one, so that
	// a function need not be safe for concurrent calls.
	Workers int

	scale float64 // turns a job's values into those reported
}

// firstJob gives the problem's functions, for calls outside any search.
func (p Problem) firstJob(ctx context.Context) restarts.Job {
	return p.Source(ctx)(0, restarts.Rand(0, 0))
}

func (p Problem) unit() float64 { return cmp.Or(p.scale, 1) }

// Function is p, with starts drawn uniformly from within spread of centre in
// each coordinate. The searches themselves are not bounded.
func Function(name string, p optimize.Problem, centre []float64, spread float64) Problem {
	source := func(_ int, rng *rand.Rand) restarts.Job {
		start := make([]float64, len(centre))
		for k, c := range centre {
			start[k] = c + spread*(2*rng.Float64()-1)
		}
		return restarts.Job{Problem: p, Starts: [][]float64{start}}
	}
	return Problem{Name: name, Source: func(context.Context) restarts.Source { return source }}
}

func checkProblems(problems []Problem) error {
	if len(problems) == 0 || slices.ContainsFunc(problems, func(p Problem) bool { return p.Source == nil }) {
		return errors.New("a comparison needs at least one problem, and each needs a Source")
	}
	return nil
}

func distinctNames(problems []Problem) error {
	seen := map[string]bool{}
	for _, p := range problems {
		if seen[p.Name] {
			return fmt.Errorf("two problems are named %q, so an outside optimiser could not tell them apart", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}
