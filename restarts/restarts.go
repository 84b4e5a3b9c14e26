// Package restarts runs many searches from seeded random starts, in parallel.
//
// Start i depends only on the seed and i, and a start is compared only with
// those of earlier, fixed batches. So the number of workers never changes the
// result, and more starts never make it worse.
package restarts

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/optim"
)

// Job is one search.
type Job struct {
	Problem optimize.Problem
	// Starts holds the start, or several candidates of which the lowest is taken.
	Starts [][]float64
	// Done, if set, is called when the search has ended.
	Done func()
}

// Source makes job i, drawing only on rng. It is called from many goroutines.
type Source func(i int, rng *rand.Rand) Job

// Shard picks the starts i with i mod Count = Index − 1. The zero value is all.
type Shard struct{ Index, Count int }

// Options adjust a run. The zero value of each field is its default.
type Options struct {
	// Search adjusts every search. Its Rand and Abandon are set by Run.
	Search optim.Options
	// Refine, if positive, is a finer tolerance, for a few more steps of each
	// start that no earlier batch has bettered.
	Refine float64
	// Count is the number of starts, each searched to its end. By default, batches
	// of starts run until the best optimum is confirmed, and a start is abandoned
	// when it nears an optimum of an earlier batch.
	Count int
	// Agreeing, if positive, ends such a run as soon as so many starts come within twenty
	// tolerances of the best value. By default three must, and at least six run.
	Agreeing int
	// Shard runs a share of the Count starts.
	Shard Shard
	Seed  uint64
	// Workers limits the searches that run at once. The default is GOMAXPROCS.
	Workers int
	// Distance tells optima apart: points within 0.5 are the same, if their values
	// are within 0.02. For a well-scaled Search, the default is the largest
	// difference of a coordinate. For any other it does not depend on units: the
	// range of the starts and the searches' resolution say what is the same.
	Distance func(a, b []float64) float64
	// Progress is told, one call at a time, how many starts have ended and how
	// many are planned so far.
	Progress func(done, planned int)
}

// Start is the outcome of one search.
type Start struct {
	Index int
	optim.Result

	origin []float64 // its first candidate
}

// Result lists every start by index, and the distinct optima, best first.
type Result struct {
	Starts []Start
	Optima []Optimum
}

// Cost adds up the starts' costs.
func (r Result) Cost() optim.Cost {
	var total optim.Cost
	for _, s := range r.Starts {
		total = total.Plus(s.Cost)
	}
	return total
}

// MaxCount is the most starts of one run.
const MaxCount = 1_000_000

// Run searches from every start. A failed start never wins and never stops the
// others; it is an error only if all fail. If ctx ends, Run returns what it has
// found so far with the context's error.
func Run(ctx context.Context, source Source, opts Options) (Result, error) {
	if err := opts.Check(); err != nil {
		return Result{}, err
	}
	var r Result
	for batch := opts.nextBatch(r); len(batch) > 0 && ctx.Err() == nil; batch = opts.nextBatch(r) {
		r.Starts = append(r.Starts, opts.runBatch(ctx, source, batch, r)...)
		r.Optima = opts.metric(r.Starts).group(r.Starts)
	}
	if err := ctx.Err(); err != nil || len(r.Optima) > 0 {
		return r, err
	}
	return r, fmt.Errorf("all %d starts failed: %w", len(r.Starts), r.Starts[0].Err)
}

// Check reports options that Run would refuse.
func (o Options) Check() error {
	switch s := o.Shard; {
	case o.Count < 0 || o.Count > MaxCount:
		return fmt.Errorf("%d restarts: the number must be from 1 to %d", o.Count, MaxCount)
	case o.Workers < 0:
		return fmt.Errorf("%d workers: the number cannot be negative", o.Workers)
	case s == Shard{}:
		return nil
	case s.Index < 1 || s.Index > s.Count:
		return fmt.Errorf("there is no shard %d of %d: shards count from 1", s.Index, s.Count)
	case s.Count > o.Count:
		return errors.New("shards need a given number of restarts, at least one for each shard")
	}
	return nil
}

// Rand returns the generator that start i is given.
func Rand(seed uint64, i int) *rand.Rand {
	// Mixed, because PCG streams with neighbouring seeds begin alike.
	const golden = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG((seed+1)*golden, (uint64(i)+1)*golden))
}
