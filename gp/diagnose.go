package gp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/objective"
)

// Finding is something about a fit that its user should know.
type Finding struct {
	// Code is one of the constants below.
	Code string `json:"code"`
	// Column is the input or target that it concerns, if any.
	Column string `json:"column"`
	// Message says what was found and what to do.
	Message string `json:"message"`
}

// The codes of findings.
const (
	ConstantTarget  = "constant-target"
	NoSignal        = "no-signal"
	FewRows         = "few-rows"
	Outlier         = "outlier"
	IDLikeInput     = "id-like-input"
	ConstantInput   = "constant-input"
	IrrelevantInput = "irrelevant-input"
	TryLog          = "try-log"
	PoorCoverage    = "poor-coverage"
	NotConverged    = "not-converged"
	AtBound         = "at-bound"
	RivalOptimum    = "rival-optimum"
	CopiedRows      = "copied-rows"
	Jitter          = "jitter"
	Approximate     = "approximate"
)

// Diagnosis says how far a fit can be trusted.
type Diagnosis struct {
	// Findings is empty for a healthy fit.
	Findings []Finding
	// Relevance ranks the inputs, the most relevant first.
	Relevance []Relevance

	// LeftOut predicts training rows from the others, and Score measures that.
	// With too few rows to leave one out, Score.Rows is zero.
	LeftOut *LeftOut
	Score   Score
	// R2 is the share of the target's variance that those predictions explain.
	// It is zero for a constant target.
	R2 float64

	// Intervals is as Model.Intervals gives, but estimated from a sample of a
	// large table. A mixture of several experts has none.
	Intervals map[string]Interval
	// Agreed counts those of the Starts that reached the best optimum. For a
	// mixture they are sums over its experts.
	Starts, Agreed int
}

// Diagnose checks the fit, at a small fraction of its cost. It does so once:
// every call returns the same Diagnosis, which must not be changed.
func (m *Model) Diagnose(ctx context.Context) (*Diagnosis, error) {
	if d := m.diagnosis.Load(); d != nil {
		return d, nil
	}
	held, err := m.LeaveOneOut(ctx)
	if err != nil {
		return nil, err
	}
	d, err := Assess(ctx, m, held, []*Model{m})
	if err != nil {
		return nil, err
	}
	m.diagnosis.CompareAndSwap(nil, d)
	return m.diagnosis.Load(), nil
}

// Findings returns the findings of Diagnose. If that fails, as for lack of
// memory, it returns those that can be read from the Record.
func (m *Model) Findings() []Finding {
	if d, err := m.Diagnose(context.Background()); err == nil {
		return slices.Clone(d.Findings)
	}
	e := &exam{Diagnosis: &Diagnosis{}, opts: m.opts, record: m.record, parts: []*Model{m}}
	e.checkConvergence()
	e.checkMethod()
	return e.Findings
}

// Fitted is a model of any kind, with what it was fitted to and how.
type Fitted interface {
	Predictor
	Data() (x *mat.Dense, y, noiseVar []float64)
	Record() Record
}

// Assess is Diagnose for a model that is made of Gaussian
// processes. held predicts some or all rows of its Data without their targets,
// and parts are the processes, which hold each row once between them.
func Assess(ctx context.Context, model Fitted, held *LeftOut, parts []*Model) (*Diagnosis, error) {
	var intervals map[string]Interval
	var group errgroup.Group
	// On a small table neither task can keep two cores busy.
	if model.Options().Workers == 1 || parts[0].posterior.Set.Sites() > 1000 {
		group.SetLimit(1)
	}
	var e *exam
	if len(parts) == 1 {
		group.Go(func() (err error) {
			if intervals, err = parts[0].thinned().Intervals(ctx); errors.Is(err, objective.ErrSingular) {
				return nil
			}
			return err
		})
	}
	group.Go(func() error {
		e = newExam(model, held, parts)
		return e.check(ctx)
	})
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	e.Intervals = intervals
	return e.Diagnosis, nil
}

// curvatureTerms is enough of a nearest-neighbour likelihood's terms to estimate
// its curvature, which sets only the widths of the intervals.
const curvatureTerms = 8000

// thinned returns the model with at most that many terms.
func (m *Model) thinned() *Model {
	record := m.record
	if record.Neighbors > 0 && cmp.Or(record.Terms, m.posterior.Set.Sites()) > curvatureTerms {
		record.Terms = curvatureTerms
	}
	return m.withRecord(record)
}
