package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// noiseScaleLogSD is that of the prior on a level's noise. It is wide, since one level
// may be measured and another computed. Where repeats tie, as rounded targets do, it is
// narrow: a few ties in one level would otherwise take all its noise away.
const noiseScaleLogSD, tiedNoiseScaleLogSD = 3.0, 0.5

// relatedLabels lists the inputs of k's leaves of kind Levels.
func relatedLabels(k kernel.Kernel) (names []string) {
	if kind.Of(k) == kind.Levels {
		return k.Columns()
	}
	for _, part := range k.Parts() {
		names = append(names, relatedLabels(part)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// related returns the input whose levels have a covariance, or nil.
func (s Spec) related() *int {
	for _, name := range relatedLabels(s.Kernel) {
		if len(s.Levels[name]) > 0 {
			return new(slices.Index(s.Names, name))
		}
	}
	return nil
}

// hasOwnUnits reports whether each related level has its own internal units. A link or
// a range ties the process to one scale.
func (s Spec) hasOwnUnits() bool {
	additive := cmp.Or(s.family(), Gaussian) == Gaussian || s.family() == Student
	return s.related() != nil && additive && s.Range == nil
}

// relatesAs reports whether rows were prepared for the same related levels.
func (s Spec) relatesAs(set *sample.Set) bool {
	column := s.related()
	if column == nil || set.Related == nil {
		return column == set.Related
	}
	return *column == *set.Related && s.hasOwnUnits() == set.OwnUnits
}

func (s Spec) checkRelated() error {
	switch names := relatedLabels(s.Kernel); {
	case len(names) > 1:
		return fmt.Errorf("kernel levels takes one label in all, and has %q: join them in one column", names)
	case len(names) == 1 && len(s.Levels[names[0]]) > sample.MostRelated:
		return fmt.Errorf("kernel levels takes at most %d levels, and %q has %d: use same for it", sample.MostRelated, names[0], len(s.Levels[names[0]]))
	}
	return nil
}

// relatedLevels describes those levels, given the size of each one's internal unit.
func (s Spec) relatedLevels(unitOf func(level int) float64) (levels []cov.Level) {
	if column := s.related(); column != nil {
		for l, name := range s.Levels[s.Names[*column]] {
			levels = append(levels, cov.Level{Name: name, Unit: unitOf(l) / unitOf(0)})
		}
	}
	return levels
}

// noiseScales lists a parameter for each level's noise but the first's. They follow "noise".
func (s Spec) noiseScales(levels []cov.Level, tied bool) (params []cov.Param) {
	logSD := noiseScaleLogSD
	if tied {
		logSD = tiedNoiseScaleLogSD
	}
	for l := 1; l < len(levels) && s.IsGaussian(); l++ {
		p := levels[l].Ratio("noise_scale", logSD)
		p.Leaf = -1
		params = append(params, p)
	}
	return params
}

// noiseOf is a level's noise variance, for parameters in internal units.
func (c *Compiled) noiseOf(theta []float64, level int) float64 {
	noise := c.noiseIn(theta)
	if 0 < level && level <= c.noiseScales {
		noise *= theta[c.noise+level] * c.Set.Unit() / c.Set.UnitOf(level)
	}
	return arith.Square(noise)
}

// gaussianSites is the Gaussian noise, for parameters in internal units.
func (c *Compiled) gaussianSites(theta []float64) observe.Sites {
	noise := observe.GaussianSites{Related: c.Set.Related, Levels: c.Set.RelatedLevels()}
	for level := range 1 + c.noiseScales {
		noise.Variances[level] = c.noiseOf(theta, level)
	}
	return noise
}
