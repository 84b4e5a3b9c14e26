package experts

import (
	"context"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// expert is a model of some of the table's rows.
type expert struct {
	*fit.Model
	rows    []int32 // rising, as in the model
	order   []int32 // as they were given
	effort  effort
	anchor  gp.Params // its own, or if it has few rows those of the region around
	leftOut func() (*model.LeftOut, error)
}

func newExpert(ctx context.Context, m *fit.Model, rows []int32) *expert {
	return &expert{Model: m, rows: rows, leftOut: sync.OnceValues(func() (*model.LeftOut, error) {
		return m.LeaveOneOut(ctx)
	})}
}

// isFinal reports whether e is already the best that can be had of the rows.
func (e *expert) isFinal(rows []int32) bool {
	return e.effort == thorough && len(rows) == len(e.rows) && slices.Equal(sorted(rows), e.rows)
}

// effort is how hard an expert's parameters are searched for.
type effort int

const (
	inherit  effort = iota // not at all: they are its parent's
	polish                 // from its parent's alone
	thorough               // as the options say
)

const (
	// With no more rows than learningRows for each free parameter, an expert
	// inherits them. With fewer distinct rows than steadyRows, a log-normal prior
	// draws them to those of the region around it.
	learningRows = 2
	steadyRows   = 15
	steadyLogSD  = 1.5
)

// fit returns the expert of some rows. The parent is a model of the region
// around them, or nil for the first fit.
func (f *fitter) fit(rows []int32, parent *expert, how effort) (*expert, error) {
	if parent != nil && parent.isFinal(rows) {
		return parent, nil
	}
	rising := sorted(rows)
	// A constant target has no best noise, and to predict it with none is rash.
	if parent != nil && (len(rows) <= learningRows*f.free || f.free == 0 || f.constant(rows)) {
		how = inherit
	}
	m, err := f.search(rising, parent, how)
	if parent != nil && how != inherit && f.ctx.Err() != nil && m == nil {
		m, err = f.search(rising, parent, inherit)
	}
	if m == nil {
		return nil, err
	}
	e := newExpert(f.ctx, m, rising)
	e.order, e.effort, e.anchor = rows, how, m.Params
	if parent != nil && f.unsteady(rows) {
		e.anchor = parent.anchor
	}
	return e, nil
}

func (f *fitter) unsteady(rows []int32) bool { return f.sites(rows) < steadyRows*f.free }

func (f *fitter) search(rows []int32, parent *expert, how effort) (*fit.Model, error) {
	spec, opts := f.describe(rows, parent, how)
	if how == thorough {
		f.report(0, 1)
		defer f.report(1, 0)
	}
	defer f.take(spec.Workers)()
	if how == inherit {
		f.evaluations.Add(1)
		return fit.New(context.Background(), spec, model.Inference{}, f.Select(rows), parent.Params, opts)
	}
	m, err := fit.Fit(f.ctx, spec, f.Select(rows), opts)
	if m != nil {
		f.evaluations.Add(int64(m.History.Evaluations))
	}
	return m, err
}

// describe returns the model of some rows, and its search.
func (f *fitter) describe(rows []int32, parent *expert, how effort) (model.Spec, fit.Options) {
	s, opts := f.spec, f.starts
	s.Scales, s.KeepCopies, s.Workers, opts.Progress = f.scales, true, parallel.Cores(s.Workers), nil
	s.PlugIn = true                                     // while boundaries are sought
	opts.Refit = false                                  // a parent is no earlier model of these rows
	s.AllLengths = s.AllLengths || len(rows) < len(f.Y) // a part's are steadied by those around it
	if len(rows) <= f.coefficients() {
		s.Restricted, s.LeaveOneOut = false, false // the trend would leave no rows over
	}
	if parent == nil || len(rows) == len(f.Y) && how == thorough {
		return s, opts
	}
	s.Workers = (s.Workers*len(rows) + len(f.Y) - 1) / len(f.Y)
	if how == polish || len(s.Start) == 0 {
		s.Start = parent.Params
	}
	if how != thorough {
		opts.Restarts = 1
	}
	if how != thorough && s.IsAuto() {
		s = s.Candidate(parent.Spec.Kernel)
		s.Start = parent.Params
	}
	if how != inherit && f.unsteady(rows) && len(s.Priors) == 0 {
		s.Priors = map[string]model.Prior{}
		for _, p := range parent.Table {
			if v := parent.anchor[p.Name]; v > 0 && !p.Signed {
				s.Priors[p.Name] = model.Prior{Median: v, LogSD: steadyLogSD}
			}
		}
	}
	return s, opts
}

// coefficients is the most that the trend of one expert can have.
func (f *fitter) coefficients() int {
	count := 1 + len(f.spec.Basis)
	if f.spec.Trend == sample.Linear {
		for _, levels := range f.levels {
			count += max(1, levels-1)
		}
	}
	return count
}
