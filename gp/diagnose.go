package gp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/model"
)

// Finding is something about a fit that its user should know: its Code, the
// Column that it concerns if any, a Message that says what was found and what to
// do, and those changes as Remedies, each with an Action and a Value. Its Rows, if
// any, are indices into the model's Data.
type Finding = diagnose.Finding

// The codes of findings.
const (
	ConstantTarget  = diagnose.ConstantTarget
	NoSignal        = diagnose.NoSignal
	FewRows         = diagnose.FewRows
	Outlier         = diagnose.Outlier
	IDLikeInput     = diagnose.IDLikeInput
	ConstantInput   = diagnose.ConstantInput
	IrrelevantInput = diagnose.IrrelevantInput
	CollinearInputs = diagnose.CollinearInputs
	TryLog          = diagnose.TryLog
	TryModel        = diagnose.TryModel
	PoorCoverage    = diagnose.PoorCoverage
	NotConverged    = diagnose.NotConverged
	NotConfirmed    = diagnose.NotConfirmed
	AtBound         = diagnose.AtBound
	RivalOptimum    = diagnose.RivalOptimum
	CopiedRows      = diagnose.CopiedRows
	Jitter          = diagnose.Jitter
	Approximate     = diagnose.Approximate
	NotChecked      = diagnose.NotChecked
)

// Diagnosis says how far a fit can be trusted:
//
//   - Findings is empty for a healthy fit.
//   - Relevance ranks the inputs, each with its Column, Effect and Share.
//   - Validation predicts training rows without all that a new point would lack. Its
//     Kind, Columns and Blocks say what was left out together, and it has a Score.
//   - LeftOut predicts each training row from the others. Score measures that, and R2 is
//     the share of the target's variance that it explains.
//   - Discounted lists the rows that the Student family all but ignores. The scores
//     leave them out.
//   - Intervals is as Model.Intervals gives. A mixture of several experts has none.
//   - Agreed counts those of the Starts that reached the best optimum.
type Diagnosis = diagnose.Diagnosis

// Diagnose checks the fit, at a small fraction of its cost. It does so once:
// every call returns the same Diagnosis, which must not be changed.
func (m *Model) Diagnose(ctx context.Context) (*Diagnosis, error) {
	return (*diagnose.Model)(m).Diagnose(ctx)
}

// Findings returns the findings of Diagnose. If that fails, as for lack of
// memory, the first is NotChecked.
func (m *Model) Findings() []Finding { return (*diagnose.Model)(m).Findings() }

// LeftOut is a Prediction of training rows that did not see their targets. Its Rows
// are indices into the model's Data, rising, and Y is their targets.
type LeftOut = model.LeftOut

// LeaveOneOut predicts each training row from the others in closed form, and
// corrects averaged hyperparameters for having seen it. It skips a row without which the trend cannot be
// estimated. Past 10,000 distinct rows it takes a sample.
func (m *Model) LeaveOneOut(ctx context.Context) (*LeftOut, error) {
	return m.fitted().LeaveOneOut(ctx)
}

// Interval is a 95% interval for a hyperparameter, from Low to High. It is not
// Identified, and they are zero, if the data leave the parameter open by a factor
// of more than 30 either way, or it lies on a bound.
type Interval = diagnose.Interval

// Intervals returns an interval for each parameter that is not fixed, from the draws
// that predictions average over, or else from the likelihood's curvature.
func (m *Model) Intervals(ctx context.Context) (map[string]Interval, error) {
	return diagnose.Intervals(ctx, m.fitted(), math.MaxInt)
}
