package choose

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/kernel"
)

// Advice is a step that would pay, and the model that it leads to, which starts at its optimum.
type Advice struct {
	fit.Step
	Spec model.Spec
	// Scatter is whether it says how the target scatters about the function. A model can take one such.
	Scatter bool
	// Rows is how many the gain was measured on.
	Rows int
}

const (
	// A stated model is advised only of a large gain: so many nats, in all and for each row.
	advisedGain, advisedGainPerRow = 10, 0.05
	// Advice is tried on so many sites, to stay within a small share of the fit's time.
	// A series takes more, so as to see several of its cycles.
	advisedSites, advisedSeriesSites = 200, 600
)

// Advise returns the steps that would each improve a stated model, best first.
func Advise(ctx context.Context, m *fit.Model) (all []Advice) {
	unstated, sites := m.Spec, advisedSites
	unstated.Kernel = kernel.Kernel{}
	if unstated.Family == model.Gaussian {
		unstated.Family = ""
	}
	open := openIn(unstated, m.Compiled)
	open.terms = open.terms && m.Spec.IsStationary()
	if m.Profile().Time != profile.None {
		sites = advisedSeriesSites
	}
	c := newChooser(ctx, m.Compiled, open, sites)
	unstated.AverageKernels = false
	stated := design{spec: unstated, terms: []term{{kernel: m.Spec.Kernel}}}.startingAt(m)
	scatters := c.scatters(stated)
	if outright := scatters[0]; len(outright.steps) > 0 {
		spec, _ := outright.build()
		return []Advice{{fit.Step{Move: outright.steps[0].Move, Description: outright.name}, spec, true, len(m.Set.Y)}}
	}
	current := &candidate{design: stated, Trial: &fit.Trial{Model: m}}
	proposals := slices.Concat(scatters[1:], logInputs(c, current), addGroupEffect(c, current), addSeason(c, current))
	proposals = slices.DeleteFunc(proposals, func(d design) bool { return len(d.allSteps()) > 1 })
	if len(proposals) == 0 || len(m.Inference.Pooled) > 0 {
		return nil
	}
	fitted := c.try(current, stated)
	if len(fitted) == 0 {
		return nil
	}
	for _, t := range c.try(fitted[0], proposals...) {
		s := *t.allSteps()[0]
		listed := slices.ContainsFunc(all, func(a Advice) bool { return a.Move == s.Move })
		if min(s.Gain, fitted[0].score-t.score+clearGain) > max(advisedGain, advisedGainPerRow*float64(len(c.rows.Y))) && !listed {
			spec := t.Spec
			spec.Start, spec.Family = t.Params, cmp.Or(spec.Family, m.Spec.Family)
			all = append(all, Advice{s.Step, spec, isScatter(s), len(c.rows.Y)})
		}
	}
	return all
}
