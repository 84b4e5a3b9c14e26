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

// Try fits a model on the cheap likelihood, and judges it on the exact one. It descends from
// start, or if that is nil from random starts. Every row counts.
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
	return f.judge(cheap, found.Optima[0])
}

// judge returns the trial at an optimum of a cheap space.
func (f *fitter) judge(cheap *Space, mode restarts.Optimum) (*Trial, error) {
	occam, err := cheap.occamFactor(f.ctx, mode.X)
	if err != nil {
		return nil, err
	}
	exact, nll := cheap, mode.F-cheap.prior.penalty(nil, mode.X)
	if !cheap.Inference.IsExact() {
		if exact, err = NewSpace(f.data, f.spec, cheap.Inference.Exact(), model.Neighborhoods{}); err != nil {
			return nil, err
		}
		value := f.descend(exact, mode.X, optim.Options{MaxEvaluations: 1})
		if value.Err != nil {
			return nil, value.Err
		}
		nll = value.F
	}
	m := &Model{NLL: nll, History: f.history}
	if m.Posterior, err = exact.Condition(exact.Params(mode.X)); err != nil {
		return nil, err
	}
	return &Trial{m, nll + occam}, m.setDraws(nil, 0)
}

// occamFactor is what integrating the parameters out adds to the negative log likelihood at their mode x.
// Those that are solved in closed form count as in the Bayesian information criterion.
func (s *Space) occamFactor(ctx context.Context, x []float64) (float64, error) {
	rows := float64(len(s.Set.Y))
	factor := float64(s.Set.Basis.Len()) * math.Log(rows) / 2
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
