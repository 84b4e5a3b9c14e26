package choose

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/validate"
)

// Advice is a move that would pay, and the model that it leads to.
type Advice struct {
	fit.Step
	Spec model.Spec
	// Scatter is whether it says how the target scatters about the function. A model can take one such.
	Scatter bool
	// Rows is how many the gain was measured on.
	Rows int
}

// A stated model is advised only of a large gain: so many nats, in all and for each row.
const advisedGain, advisedGainPerRow = 10, 0.05

// poorForecast is the coverage below which an input with no time's name may yet have a season.
const poorForecast = 0.8

// Advise returns the moves that would each improve a stated model, best first. To stay within
// a small share of the fit's time, it tries only those that take a clear hint, on a sample.
func Advise(ctx context.Context, m *fit.Model, v *validate.Validation) (all []Advice) {
	open := OpenIn(m.Spec)
	open.Kernel, open.Family = m.Spec.IsStationary(), m.AdmitsFamily() && m.Spec.IsGaussian() && !m.Spec.LogTarget
	c := &chooser{ctx: ctx, open: open, rows: m.Set.Rows, given: m.Spec.Fix, tried: map[string]*fit.Model{}}
	if p, ok := evidentIn(m.Set.Y, false); ok && open.Family {
		spec := m.Spec
		spec.Family, spec.Range = p.spec.Family, p.spec.Range
		return []Advice{{p.Step, spec, true, len(m.Set.Y)}}
	}
	hinted := []move{logInputs, logTarget, boundTarget, addGroupEffect}
	k, _ := m.SeriesInput()
	if v.Kind == model.Forecast && (m.Spec.IsTime(k) || v.Score.Coverage() < poorForecast) {
		hinted = append(hinted, addSeason)
	}
	// The hints of a large table need no fit, so they come before the sample's.
	c.current, c.partition = newCandidate(m, []term{{kernel: m.Spec.Kernel}}), model.Partition{Kind: v.Kind, Columns: v.Columns}
	c.current.results = []*model.LeftOut{v.LeftOut}
	if !slices.ContainsFunc(hinted, func(hint move) bool { return len(hint(c)) > 0 }) {
		return nil
	}
	sites := forSeries(m.Compiled, min(max(m.Set.Sites()/2, leastAdvised), mostAdvised))
	if m.Set.Sites() > sites {
		spec := m.Spec
		spec.Start = m.Params
		m = fit.Trial(ctx, spec, m.Inference.Pooled, subsample(m.Compiled, sites))
	}
	if m == nil {
		return nil
	}
	c.startFrom(m, c.current.terms)
	if c.current.results == nil {
		return nil
	}
	for _, hint := range hinted {
		t, ok := c.best(c.rank(hint(c)))
		if ok && (t.Gain > max(advisedGain, advisedGainPerRow*float64(len(m.Set.Y))) || t.Move == groupMove) {
			all = append(all, Advice{t.Step, t.Spec, t.part == scatterPart, len(m.Set.Y)})
		}
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return all
}

// Advice is tried on half the sites, where an evaluation costs an eighth, within these limits.
const leastAdvised, mostAdvised = 130, 400
