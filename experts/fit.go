package experts

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// Fit splits the rows of x, fits an expert to y in each part, and gates them.
// If ctx ends first, it returns the best mixture so far, if there is one,
// together with the context's error.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts Options) (*Mixture, error) {
	opts.Gate = cmp.Or(opts.Gate, TreeGate)
	if err := opts.check(); err != nil {
		return nil, err
	}
	rows, err := sample.NewRows(x, y, opts.GP.NoiseVar)
	if err != nil {
		return nil, err
	}
	spec, starts := fit.Stated(opts.GP)
	t, err := newTable(spec, fit.WeighGaps(ctx, spec, rows))
	if err != nil {
		return nil, err
	}
	if opts.Count > len(t.Y) && t.copies > 0 {
		return nil, fmt.Errorf("%d experts need as many rows, and there are %d once copies are counted once", opts.Count, len(t.Y))
	}
	if opts.Count > len(t.Y) {
		return nil, fmt.Errorf("%d experts need as many rows, and there are %d", opts.Count, len(t.Y))
	}
	f := &fitter{ctx: ctx, table: t, opts: opts, spec: spec, starts: starts, cores: semaphore.NewWeighted(int64(parallel.Cores(spec.Workers)))}
	tree, fitted, err := f.run()
	if err != nil {
		return nil, err
	}
	experts := make([]Expert, len(fitted))
	for k, e := range fitted {
		m := e.Model
		if !spec.PlugIn && e.effort != inherit {
			if m, err = m.Averaged(ctx); err != nil && ctx.Err() == nil {
				return nil, err
			}
		}
		experts[k] = publish(m, ints(e.rows))
	}
	err = ctx.Err()
	return assemble(experts, tree, modelfile.MixtureRecord{
		Chosen: opts.Count == Auto, AutoKernel: spec.IsAuto(), KeepCopies: spec.KeepCopies, AllLengths: spec.AllLengths,
		Pooled: f.pooled, Copies: t.copies, Evaluations: int(f.evaluations.Load()), Interrupted: err != nil,
	}, spec.Workers), err
}

// fitter is one call of Fit. Its methods fan out freely, and take cores only
// for the work of package fit. They do not fail when ctx ends, but finish the
// mixture with the parameters at hand.
type fitter struct {
	*table
	ctx    context.Context
	opts   Options
	spec   model.Spec
	starts fit.Options
	cores  *semaphore.Weighted
	pooled gp.Params // by the pilot

	evaluations   atomic.Int64
	progress      sync.Mutex
	done, planned int
}

// run returns the experts, and their tree unless the gate is CentroidGate.
func (f *fitter) run() (*node, []*expert, error) {
	pilot, err := f.fit(sample.Thin(f.order, pilotRows), nil, thorough)
	if err != nil {
		return nil, nil, err
	}
	f.pooled = pilot.Inference.Pooled
	if f.opts.Gate == CentroidGate {
		experts, err := f.runs(f.opts.Count, pilot)
		return nil, experts, err
	}
	tree, err := f.grow(part{rows: f.order, count: f.opts.Count, pilot: pilot, partitions: mostPartitions})
	if err != nil {
		return nil, nil, err
	}
	return tree, tree.leaves(nil), nil
}

// each runs task on all the items at once. Of several errors, it returns the first.
func each[In, Out any](items []In, task func(In) (Out, error)) ([]Out, error) {
	const mostGoroutines = 1024
	results, failures := make([]Out, len(items)), make([]error, len(items))
	err := parallel.For(context.Background(), mostGoroutines, len(items), func(_, i int) error {
		results[i], failures[i] = task(items[i])
		return nil
	})
	return results, cmp.Or(cmp.Or(failures...), err)
}

// take waits for so many cores, and returns the function that gives them back.
func (f *fitter) take(workers int) func() {
	_ = f.cores.Acquire(context.Background(), int64(workers)) // fails only if its context ends
	return func() { f.cores.Release(int64(workers)) }
}

func (f *fitter) report(done, planned int) {
	f.progress.Lock()
	defer f.progress.Unlock()
	f.done, f.planned = f.done+done, f.planned+planned
	if f.opts.GP.Progress != nil {
		f.opts.GP.Progress(f.done, f.planned)
	}
}

func ints(rows []int32) []int {
	long := make([]int, len(rows))
	for i, row := range rows {
		long[i] = int(row)
	}
	return long
}
