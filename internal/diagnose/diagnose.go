// Package diagnose validates a fitted model, and says how far it can be trusted.
package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/validate"
)

// Diagnosis says how far a fit can be trusted.
type Diagnosis struct {
	// Findings is empty for a healthy fit.
	Findings []Finding
	// Relevance ranks the inputs, the most relevant first.
	Relevance []Relevance

	Validation *validate.Validation
	// LeftOut predicts each training row from the others, and Score measures that.
	// With too few rows to leave one out, Score.Rows is zero.
	LeftOut *model.LeftOut
	Score   observe.Score
	// R2 is the share of the target's variance that those predictions explain.
	// It is zero for a constant target, and NaN for a censored one, whose variance is unknown.
	R2 float64

	// Discounted lists the rows that Student's t all but ignores. The scores count them too.
	Discounted []int

	// Intervals is estimated from a sample of a large table. A mixture of several
	// experts has none.
	Intervals map[string]Interval
	// Agreed counts those of the Starts that reached the best optimum. For a
	// mixture they are sums over its experts.
	Starts, Agreed int
}

// Subject is a model that is made of Gaussian processes.
type Subject struct {
	effect.Model
	History fit.History
	// Parts hold each of the Rows once between them, and RowOf finds a part's row among those.
	Parts  []*fit.Model
	RowOf  func(part, row int) int
	Shared bool // whether they have the same parameters
	// LeaveOneOut predicts some or all of the rows without their targets. One part
	// needs none, and can also leave out blocks.
	LeaveOneOut func(context.Context) (*model.LeftOut, error)
}

// Once diagnoses a subject when first asked, and keeps the result.
type Once struct{ diagnosis atomic.Pointer[Diagnosis] }

// Diagnose checks the subject, at a small fraction of its fit's cost.
func (o *Once) Diagnose(ctx context.Context, subject func() Subject) (*Diagnosis, error) {
	if d := o.diagnosis.Load(); d != nil {
		return d, nil
	}
	d, err := run(ctx, subject())
	if err != nil {
		return nil, err
	}
	o.diagnosis.CompareAndSwap(nil, d)
	return o.diagnosis.Load(), nil
}

// Findings returns those of Diagnose. If that fails, as for lack of memory, it
// says so, with the findings that need no work.
func (o *Once) Findings(subject func() Subject) []Finding {
	d, err := o.Diagnose(context.Background(), subject)
	if err == nil {
		return slices.Clone(d.Findings)
	}
	c := &checker{Diagnosis: &Diagnosis{}, Subject: subject()}
	c.note(NotChecked, "", fmt.Sprintf("The fit could not be checked (%v)", err), advise("test it on other rows"))
	c.checkConvergence()
	c.checkMethod()
	return c.Findings
}

// curvatureTerms is enough of a nearest-neighbour likelihood's terms to estimate
// its curvature, which sets only the widths of the intervals.
const curvatureTerms = 8000

func run(ctx context.Context, s Subject) (_ *Diagnosis, err error) {
	d := &Diagnosis{}
	if len(s.Parts) > 1 {
		if d.LeftOut, err = s.LeaveOneOut(ctx); err != nil {
			return nil, err
		}
		d.Validation = validate.SingleRows(d.LeftOut)
	} else if d.LeftOut, d.Validation, err = validate.Run(ctx, s.Parts[0]); err != nil {
		return nil, err
	} else if d.Intervals, err = Intervals(ctx, s.Parts[0], curvatureTerms); err != nil && !errors.Is(err, model.ErrSingular) {
		return nil, err
	}
	return d, cmp.Or(newChecker(s, d).check(ctx), ctx.Err())
}
