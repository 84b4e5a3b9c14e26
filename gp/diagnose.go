package gp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/validate"
)

// Diagnosis says how far a fit can be trusted.
type Diagnosis struct {
	// Findings is empty for a healthy fit.
	Findings []Finding
	// Relevance ranks the inputs, the most relevant first.
	Relevance []Relevance

	// Validation predicts training rows without all that a new point would lack.
	Validation *Validation
	// LeftOut predicts each training row from the others, and Score measures that.
	// With too few rows to leave one out, Score.Rows is zero.
	LeftOut *LeftOut
	Score   Score
	// R2 is the share of the target's variance that those predictions explain.
	// It is zero for a constant target, and NaN for a censored one, whose variance is unknown.
	R2 float64
	// Discounted lists the rows that the Student family all but ignores. The scores count them too.
	Discounted []int

	// Intervals is as Model.Intervals gives, from a sample of a large table. A mixture
	// of several experts has none.
	Intervals map[string]Interval
	// Agreed counts those of the Starts that reached the best optimum. For a
	// mixture they are sums over its experts.
	Starts, Agreed int
}

// Diagnose checks the fit, at a small fraction of its cost. Only the first call does the work.
func (m *Model) Diagnose(ctx context.Context) (*Diagnosis, error) {
	d, err := m.diagnosis.Diagnose(ctx, m.subject)
	return mirror.Of[*Diagnosis](d), err
}

// Findings returns the findings of Diagnose. If that fails, as for lack of
// memory, the first is NotChecked.
func (m *Model) Findings() []Finding { return mirror.Of[[]Finding](m.diagnosis.Findings(m.subject)) }

func (m *Model) subject() diagnose.Subject { return diagnose.Independent([]*fit.Model{m.fitted()}) }

// Relevance is how much the predictions depend on one input, alone or together with others.
type Relevance struct {
	Column string
	// Effect is the standard deviation of the mean as this input alone varies,
	// over the target's. Under LogTarget both are on the log scale.
	Effect float64
	// Share is Effect², as a share of the sum over all inputs.
	Share float64
	// Undecided is whether the model makes little use of it, though the rows cannot rule out an effect.
	Undecided bool
}

// Validation predicts training rows without all that a new point would lack.
type Validation struct {
	// Kind says what was left out together: "rows", "settings", "levels", "clusters",
	// "groups", or "forecast" for the end of a series.
	Kind string
	// Columns are the inputs that define those blocks, if only some do.
	Columns []string
	Blocks  int
	LeftOut *LeftOut
	Score   Score
	// Levels splits the Score by one label, if its levels are related or their errors differ.
	Levels []LevelScore
	// Discounted lists the rows that the Student family all but ignores. The scores count them too.
	Discounted []int

	validation
}

// LevelScore is that of the left-out rows whose Column holds one Level.
type LevelScore struct {
	Column, Level string
	Score         Score
}

type validation = mirror.Box[validate.Validation]

// Describe says in plain words what was left out.
func (v *Validation) Describe() string { return mirror.Ref(v).Describe() }

// LeftOut is a Prediction of training rows that did not see their targets.
type LeftOut struct {
	// Rows are indices into the model's Data, rising, and Y is their targets.
	Rows []int
	Y    []float64
	Prediction
}

// LeaveOneOut predicts each training row from the others in closed form, and
// corrects averaged hyperparameters for having seen it. It skips a row without which the trend cannot be
// estimated. Past 10,000 distinct rows it takes a sample.
func (m *Model) LeaveOneOut(ctx context.Context) (*LeftOut, error) {
	held, err := m.fitted().LeaveOneOut(ctx)
	return mirror.Of[*LeftOut](held), err
}

// Interval is a 95% interval for a hyperparameter.
type Interval struct {
	// Identified is false if the data leave the parameter open by a factor of
	// more than 30 either way, or it lies on a bound. Low and High are then zero.
	Identified bool
	Low, High  float64
}

// Intervals returns an interval for each parameter that is not fixed, from the draws
// that predictions average over, or else from the likelihood's curvature.
func (m *Model) Intervals(ctx context.Context) (map[string]Interval, error) {
	intervals, err := diagnose.Intervals(ctx, m.fitted(), math.MaxInt)
	return mirror.Of[map[string]Interval](intervals), err
}
