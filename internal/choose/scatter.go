package choose

import (
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
)

// proposeScatter returns the current model with even Gaussian noise, for a move to change.
func (c *chooser) proposeScatter(move, description string) proposal {
	p := c.propose(move, description)
	p.part = scatterPart
	p.spec.LogTarget, p.spec.Family, p.spec.VaryingNoise, p.spec.Range = false, "", false, nil
	return p
}

func scatterStep(move, description string) step {
	return step{fit.Step{Move: move, Description: description}, scatterPart}
}

// rescale multiplies the starts that are in the target's units.
func (p *proposal) rescale(factor float64) {
	for _, params := range append([]model.Params{p.start}, p.starts()...) {
		for name := range params {
			if _, family, _ := model.SplitName(name); family == "sigma_f" || family == "noise" || family == "sigma_group" {
				params[name] *= factor
			}
		}
	}
}

func (p *proposal) starts() (all []model.Params) {
	for _, t := range p.terms {
		all = append(all, t.start)
	}
	return all
}

// mayRescale reports whether nothing is said of an amplitude or the noise, which would
// not carry over to another scale or family.
func (c *chooser) mayRescale() bool {
	return !slices.ContainsFunc(c.current.Table, func(p model.Param) bool {
		return p.ScalesTarget() && (p.Fixed && p.Start > 0 || p.Bounded || p.Prior != model.Prior{})
	})
}

func (c *chooser) mayChangeFamily() bool {
	return c.open.Family && c.mayRescale() && c.current.AdmitsFamily() && len(c.current.Inference.Pooled) == 0
}

func (c *chooser) medianTarget() float64 {
	return slices.Sorted(slices.Values(c.rows.Y))[len(c.rows.Y)/2]
}
