package choose

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/kernel"
)

const relatedMove, differenceMove = "related-levels", "level-difference"

const (
	// Up to fewLevels may be outputs or fidelities.
	fewLevels = 8
	// Each needs so many distinct rows, for a scale and a noise of its own.
	leastLevelSites = 4
	// Levels whose spreads are unlikeSpreads times apart may be in other units.
	unlikeSpreads = 2
)

// relateLevels fits a covariance among the levels of a label. It also tries that with a
// smooth difference between them, since neither may pay without the other.
func relateLevels(c *chooser, m *candidate) (all []design) {
	if !c.open.terms || m.has(differenceMove) || len(m.Set.Numeric()) == 0 {
		return nil
	}
	if column := m.Set.Related; column != nil {
		return m.withDifference(m.design, *column)
	}
	if !m.isPlain() && kind.Of(m.terms[0].kernel) != kind.Rotated {
		return nil
	}
	for column := range m.Set.Dim() {
		if m.mayRelate(column) {
			d := m.related(column)
			all = append(append(all, d), m.withDifference(d, column)...)
		}
	}
	return all
}

// mayRelate reports whether an input is a label of few levels, which differ by more than
// the noise or have unlike spreads. Others do as well with one length for the label.
func (m *candidate) mayRelate(column int) bool {
	levels := m.Set.Levels[column]
	if levels < 2 || levels > fewLevels || m.Set.IsGroup(column) || !m.supports(relationParams(levels)) {
		return false
	}
	var spreads []float64
	for _, sites := range m.Set.ByValue(column, levels) {
		if len(sites) < leastLevelSites {
			return false
		}
		var targets []float64
		for _, row := range m.Set.RowsOf(sites) {
			targets = append(targets, m.Set.Modelled(int(row)).Y)
		}
		spreads = append(spreads, stat.PopStdDev(targets, nil))
	}
	first := m.terms[0].start
	difference := first["k1.sigma_f"] / first["k1.length."+m.Spec.Names[column]]
	if m.Set.Latent != nil { // whose unit stands for the noise
		return difference > 1
	}
	return difference > m.start["noise"] || slices.Max(spreads) > unlikeSpreads*slices.Min(spreads)
}

// relationParams counts the scales and couplings among so many levels.
func relationParams(levels int) int { return (levels - 1) * (levels + 2) / 2 }

// levelsCharge grows with the levels, since any one of them may differ by chance.
func (m *candidate) levelsCharge(column int) float64 {
	return clearGain * float64(m.Set.Levels[column]-1)
}

// related starts afresh, since a model of levels in other units may have fitted little but
// their means. A second scale, which every level would share, goes too.
func (m *candidate) related(column int) design {
	label := m.Spec.Names[column]
	d := m.with(newStep(relatedMove, "a covariance among the levels of "+label, m.levelsCharge(column)))
	d.terms = slices.DeleteFunc(d.terms, func(t term) bool { return len(t.steps) > 0 && t.steps[0].Move == scaleMove })
	d.terms[0].kernel, d.terms[0].start = kernel.Product(d.terms[0].kernel, kernel.Levels(label)), fit.Relative{}
	delete(d.start, "noise")
	return d
}

// withDifference adds a second term to a design with related levels, if the rows can support it.
func (m *candidate) withDifference(d design, column int) []design {
	if !m.supports(m.Set.Dim() + relationParams(m.Set.Levels[column])) {
		return nil
	}
	label := m.Spec.Names[column]
	smooth := term{kernel: kernel.Product(kernel.SE(), kernel.Levels(label)), start: fit.Relative{}}
	description := "a smooth difference between the levels of " + label
	if m.Set.Related == nil { // so the two steps have one gain
		description = "in the same step, " + description
	}
	return []design{d.plus(newStep(differenceMove, description, m.levelsCharge(column)), smooth)}
}
