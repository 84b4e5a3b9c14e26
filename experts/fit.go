package experts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// Fit splits the rows of x, fits an expert to y in each part, and gates them.
// If ctx ends first, it returns the best mixture so far, if there is one,
// together with the context's error.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts Options) (*Mixture, error) {
	opts.Gate = cmp.Or(opts.Gate, TreeGate)
	if err := opts.check(); err != nil {
		return nil, err
	}
	t, err := newTable(x, y, opts.GP)
	if err != nil {
		return nil, err
	}
	if opts.Count > len(t.Y) && t.copies > 0 {
		return nil, fmt.Errorf("%d experts need as many rows, and there are %d once copies are counted once", opts.Count, len(t.Y))
	} else if opts.Count > len(t.Y) {
		return nil, fmt.Errorf("%d experts need as many rows, and there are %d", opts.Count, len(t.Y))
	}
	f := &fitter{ctx: ctx, table: t, opts: opts, cores: semaphore.NewWeighted(int64(cores(opts.GP)))}
	tree, fitted, err := f.run()
	if err != nil {
		return nil, err
	}
	experts := make([]Expert, len(fitted))
	for k, e := range fitted {
		experts[k] = Expert{Model: e.Model, Rows: convert[int](e.rows)}
	}
	err = ctx.Err()
	m := assemble(experts, tree, history{
		chosen: opts.Count == Auto, autoKernel: opts.GP.Kernel.Kind() == kernel.KindAuto, keepCopies: opts.GP.KeepCopies,
		copies: t.copies, evaluations: int(f.evaluations.Load()), interrupted: err != nil,
	})
	m.opts.Workers = opts.GP.Workers
	return m, err
}

// fitter is one call of Fit. Its methods fan out freely, and take cores only
// for the work of package gp. They do not fail when ctx ends, but finish the
// mixture with the parameters at hand.
type fitter struct {
	*table
	ctx   context.Context
	opts  Options
	cores *semaphore.Weighted

	evaluations   atomic.Int64
	progress      sync.Mutex
	done, planned int
}

// run returns the experts, and their tree unless the gate is CentroidGate.
func (f *fitter) run() (*node, []*expert, error) {
	rows := f.canonical()
	pilot, err := f.pilot(rows, nil)
	if err != nil {
		return nil, nil, err
	}
	if f.opts.Gate == CentroidGate {
		experts, err := f.runs(f.opts.Count, pilot)
		return nil, experts, err
	}
	tree, err := f.grow(part{rows: rows, count: f.opts.Count, pilot: pilot, partitions: mostPartitions})
	if err != nil {
		return nil, nil, err
	}
	return tree, tree.leaves(nil), nil
}

// each runs task on all the items at once. Of several errors, it returns the first.
func each[In, Out any](items []In, task func(In) (Out, error)) ([]Out, error) {
	results, failures := make([]Out, len(items)), make([]error, len(items))
	err := parallel.For(context.Background(), min(len(items), 1024), len(items), func(_, i int) error {
		results[i], failures[i] = task(items[i])
		return nil
	})
	return results, cmp.Or(append(failures, err)...)
}

// expert is a model of some of the table's rows.
type expert struct {
	*gp.Model
	rows    []int32 // rising
	leftOut func() (*gp.LeftOut, error)
}

func newExpert(ctx context.Context, m *gp.Model, rows []int32) *expert {
	return &expert{Model: m, rows: rows, leftOut: sync.OnceValues(func() (*gp.LeftOut, error) { return m.LeaveOneOut(ctx) })}
}

// effort is how hard an expert's parameters are searched for.
type effort int

const (
	inherit  effort = iota // not at all: they are those of another
	polish                 // from those of another alone
	thorough               // as the options say, and from those of another too
)

const (
	// With fewer rows than this for each free parameter, an expert inherits its
	// parameters, and with fewer than steadyRows it is drawn towards them.
	learningRows = 2
	steadyRows   = 15
	// steadyLogSD is the spread of that prior.
	steadyLogSD = 1.5
)

// fit returns the expert of some rows. The parent is a model of the region
// around them, or nil for the first fit.
func (f *fitter) fit(rows []int32, parent *expert, how effort) (*expert, error) {
	// A constant target has no best noise, and to predict it with none is rash.
	if parent != nil && (len(rows) <= learningRows*f.free || f.free == 0 || f.constant(rows)) {
		how = inherit
	}
	rows = sorted(rows)
	data, opts := f.Select(rows), f.options(len(rows), parent, how)
	opts.NoiseVar = data.NoiseVar
	if how != inherit {
		f.report(0, 1)
		defer f.report(1, 0)
	}
	defer f.take(opts.Workers)()
	var m *gp.Model
	var err error
	if how != inherit {
		m, err = gp.Fit(f.ctx, inputs(data), data.Y, opts)
	}
	if m != nil {
		f.evaluations.Add(int64(m.Record().Evaluations))
	}
	if parent != nil && (how == inherit || f.ctx.Err() != nil) {
		opts = f.options(len(rows), parent, inherit)
		opts.NoiseVar = data.NoiseVar
		m, err = gp.New(inputs(data), data.Y, parent.Params(), opts)
		f.evaluations.Add(1)
	}
	if m == nil || err != nil && f.ctx.Err() == nil {
		return nil, err
	}
	return newExpert(f.ctx, m, rows), nil
}

// options describes the model of so many rows.
func (f *fitter) options(rows int, parent *expert, how effort) gp.Options {
	o := f.opts.GP
	if how != thorough {
		chosen := parent.Options()
		o.Kernel, o.Fix, o.Bounds, o.Start = chosen.Kernel, chosen.Fix, chosen.Bounds, nil
		o.Priors = maps.Clone(o.Priors)
		if o.Restarts = 1; o.Kernel.Kind() != kernel.KindRQ && f.opts.GP.Kernel.Kind() == kernel.KindAuto {
			delete(o.Priors, "alpha")
		}
	}
	o.Scales, o.KeepCopies, o.Progress = f.scales, true, nil
	o.Workers = cores(o)
	if parent == nil {
		return o
	}
	o.Workers = (o.Workers*rows + len(f.Y) - 1) / len(f.Y)
	if how == polish || how == thorough && len(o.Start) == 0 {
		o.Start = parent.Params()
	}
	if how != inherit && rows < steadyRows*f.free && len(o.Priors) == 0 {
		o.Priors = map[string]objective.Prior{}
		for name, v := range parent.Params() {
			if v > 0 {
				o.Priors[name] = objective.Prior{Median: v, LogSD: steadyLogSD}
			}
		}
	}
	if o.Trend == objective.LinearTrend && rows <= f.coefficients() || rows == 1 {
		o.Restricted = false // no rows would be left over
	}
	return o
}

// coefficients is the most that the trend of one expert can have.
func (f *fitter) coefficients() int {
	count := 1
	if f.opts.GP.Trend == objective.LinearTrend {
		for _, levels := range f.levels {
			count += max(1, levels-1)
		}
	}
	return count
}

// take waits for so many cores, and returns the function that gives them back.
func (f *fitter) take(workers int) func() {
	_ = f.cores.Acquire(context.Background(), int64(workers)) // fails only if its context ends
	return func() { f.cores.Release(int64(workers)) }
}

func (f *fitter) report(done, planned int) {
	f.progress.Lock()
	defer f.progress.Unlock()
	if f.done, f.planned = f.done+done, f.planned+planned; f.opts.GP.Progress != nil {
		f.opts.GP.Progress(f.done, f.planned)
	}
}

// pilotRows is the most rows on which a split is chosen.
const pilotRows = 500

// pilot fits a sample of the rows.
func (f *fitter) pilot(rows []int32, parent *expert) (*expert, error) {
	return f.fit(thin(rows, pilotRows), parent, thorough)
}
