package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Trial is a model that is only being tried, at the mode of its parameters' posterior. It has no draws.
type Trial struct {
	*Model
	// Evidence is the negative logarithm of the rows' density under the model, with its
	// parameters integrated out by Laplace's approximation.
	Evidence float64

	mode []float64 // until it is Judged
}

// Relative holds parameters in no units, so that they carry over to a model on other scales:
// an amplitude or a noise in spreads of the target, a length in those of its input, and a
// related level's multiple of the first in the ratio of their spreads.
type Relative map[string]float64

func relativeUnit(p *model.Param) float64 {
	if p.Unit > 0 && (p.ScalesTarget() || p.Role == cov.Length || p.PriorSD > 0 && !p.Signed) {
		return p.Unit
	}
	return 1
}

// Relative returns the model's parameters in that form.
func (m *Model) Relative() Relative {
	relative := Relative{}
	for i, v := range m.Values {
		relative[m.Table[i].Name] = v / relativeUnit(&m.Table[i])
	}
	return relative
}

// trialSearch finds a gain to well within what would decide a choice among models of so many rows.
func trialSearch(rows int) optim.Options {
	const least, perRow, values = 0.02, 2e-4, 40
	return optim.Options{Tolerance: least + perRow*float64(rows), MaxEvaluations: values}
}

// Try fits a model on the cheap likelihood, which also gives its NLL and Evidence. It descends
// from start, or if that is nil from random starts. Every row counts.
func Try(ctx context.Context, spec model.Spec, rows sample.Rows, start Relative) (*Trial, error) {
	spec.Start, spec.Neighbors, spec.Exact, spec.LeaveOneOut, spec.Restricted = nil, 0, false, false, false
	data, err := model.Compile(spec, rows)
	if err != nil {
		return nil, err
	}
	f := &fitter{ctx: ctx, spec: spec, data: data}
	a, run := f.cheap(attempt{spec: spec, start: model.Params{}}), f.once(trialSearch(f.rows()))
	for i := range data.Table {
		if v, given := start[data.Table[i].Name]; given {
			a.start[data.Table[i].Name] = v * relativeUnit(&data.Table[i])
		}
	}
	a.near = model.Near(a.start, 0)
	if start == nil {
		run = f.starts(restarts.Options{Search: trialSearch(f.rows()), Agreeing: agreeingWithRefit})
	}
	cheap, err := a.space(data)
	if err != nil {
		return nil, err
	}
	found, err := run(cheap)
	if err != nil {
		return nil, err
	}
	mode := found.Optima[0]
	occam, err := cheap.occamFactor(ctx, mode.X)
	if err != nil {
		return nil, err
	}
	t := &Trial{Model: &Model{NLL: mode.F - cheap.prior.penalty(nil, mode.X), History: f.history}, mode: mode.X}
	t.Evidence = t.NLL + occam
	exact, err := data.With(spec, cheap.Inference.Exact())
	if err != nil {
		return nil, err
	}
	if cheap.Inference.IsExact() {
		t.mode = nil
	}
	return t, t.condition(exact, cheap.Params(mode.X))
}

func (t *Trial) condition(c *model.Compiled, params model.Params) (err error) {
	if t.Posterior, err = c.Condition(params); err != nil {
		return err
	}
	return t.setDraws(nil, 0)
}

// Judge takes the NLL and the Evidence from the exact likelihood. Cheap ones differ in their blocks,
// and so compare only roughly.
func (t *Trial) Judge(ctx context.Context) error {
	if t.mode == nil {
		return nil
	}
	exact, err := NewSpace(t.Compiled, t.Spec, t.Inference, model.Neighborhoods{})
	if err != nil {
		return err
	}
	f := &fitter{ctx: ctx}
	value := f.descend(exact, t.mode, optim.Options{MaxEvaluations: 1})
	if value.Err != nil {
		return value.Err
	}
	t.Evidence, t.NLL, t.mode = t.Evidence+value.F-t.NLL, value.F, nil
	return t.condition(t.Compiled, exact.Params(value.X))
}

// occamFactor is what integrating the parameters out adds to the negative log likelihood at their mode x.
// Those that are solved in closed form count as in the Bayesian information criterion.
func (s *Space) occamFactor(ctx context.Context, x []float64) (float64, error) {
	rows := float64(len(s.Set.Y))
	factor := s.formCharge() + float64(s.Set.Basis.Len())*math.Log(rows)/2
	if s.Pinned >= 0 {
		factor += math.Log(2*rows*otherSD*otherSD) / 2
	}
	if len(x) == 0 {
		return factor, nil
	}
	w, curvature := s.Take(x), mat.NewSymDense(len(x), nil)
	defer s.Give(w)
	w.Warm = true
	if err := s.Curvature(ctx, w, curvature, x); err != nil {
		return 0, err
	}
	s.prior.curve(curvature)
	var chol mat.Cholesky
	if !chol.Factorize(curvature) {
		return 0, model.ErrNotFinite
	}
	return factor + s.prior.penalty(nil, x) + chol.LogDet()/2, nil
}
