package choose

import (
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
)

const logTargetMove, logInputsMove = "log-target", "log-inputs"

func logTarget(c *chooser) []proposal {
	// The targets must span this ratio, for their logarithm to differ from a line. A
	// forecast reaches beyond them, so a series needs less.
	leastRatio := 2.0
	if c.isSeries() {
		leastRatio = math.Sqrt2
	}
	m, low, high := c.current, slices.Min(c.rows.Y), slices.Max(c.rows.Y)
	robust := m.Spec.Family == model.Student
	if !c.open.LogTarget || !c.mayRescale() || m.Spec.LogTarget || !m.Spec.IsGaussian() && !robust || low <= 0 || high <= leastRatio*low {
		return nil
	}
	p := c.proposeScatter(logTargetMove, "the target's logarithm")
	p.spec.LogTarget = true
	factor := c.spreadOnLog(0)
	if robust { // outliers set the spreads, so take the logarithm's slope at the median
		p.spec.Family, p.part = model.Student, linkPart
		factor = 1 / c.medianTarget()
	}
	p.rescale(factor)
	return []proposal{p}
}

// logRobustTarget tries the logarithm again under Student's t. A value that is far too
// small is an outlier only on that scale, and hid its gain.
func logRobustTarget(c *chooser) []proposal {
	if c.current.Spec.Family != model.Student {
		return nil
	}
	return logTarget(c)
}

// spreadOnLog is the targets' spread on the log scale, over that on the current scale.
func (c *chooser) spreadOnLog(offset float64) float64 {
	logs := slices.Clone(c.rows.Y)
	for i, v := range logs {
		logs[i] = math.Log(v + offset)
	}
	return stat.PopStdDev(logs, nil) / c.current.Set.Unit()
}

// positiveInputs lists those that can go on the log scale, and whose sorted values pass a test.
func (c *chooser) positiveInputs(hint func(values []float64) bool) (names []string) {
	m := c.current
	constrained := len(c.given)+len(m.Spec.Bounds)+len(m.Spec.Priors)+len(m.Inference.Pooled) > 0
	if !c.open.LogInputs || len(m.Spec.LogInputs) > 0 || !c.isPlain() || constrained {
		return nil
	}
	for _, k := range m.Set.Numeric() {
		values := mat.Col(nil, k, m.Set.Matrix())
		slices.Sort(values)
		if values[0] > 0 && !m.Spec.IsDate(k) && hint(values) {
			names = append(names, m.Spec.Names[k])
		}
	}
	return names
}

// logInputs takes the inputs that crowd at their low end, and would be more even as logarithms.
func logInputs(c *chooser) []proposal {
	const leastRatio, leastSkew = 20, 1
	names := c.positiveInputs(func(values []float64) bool {
		skew, ratio := stat.Skew(values, nil), values[len(values)-1]/values[0]
		for i, v := range values {
			values[i] = math.Log(v)
		}
		return ratio >= leastRatio && skew > leastSkew && math.Abs(stat.Skew(values, nil)) < skew/2
	})
	if names == nil {
		return nil
	}
	return c.proposeLogs(names)
}

func (c *chooser) proposeLogs(names []string) []proposal {
	p := c.propose(logInputsMove, "the logarithm of "+strings.Join(names, ", "))
	p.takeLogs(names)
	return []proposal{p}
}

// takeLogs puts inputs on the log scale, where their lengths start afresh.
func (p *proposal) takeLogs(names []string) {
	p.spec.LogInputs = names
	for _, t := range p.terms {
		maps.DeleteFunc(t.start, func(name string, _ float64) bool { return slices.Contains(names, columnOf(name)) })
	}
}

// powerLaw takes the logarithms of the target and of the inputs together, which turns a
// product of powers into a plane.
func powerLaw(c *chooser) []proposal {
	// Over less than the least ratio a logarithm is a line. An input that spans more than
	// the most, and does not crowd, is a range that starts at zero.
	const leastRatio, mostRatio = 1.5, 30
	names := c.positiveInputs(func(values []float64) bool {
		ratio := values[len(values)-1] / values[0]
		return leastRatio < ratio && ratio < mostRatio
	})
	if names == nil || c.isSeries() {
		return nil
	}
	if c.current.Spec.LogTarget {
		return c.proposeLogs(names)
	}
	proposals := logTarget(c)
	for i := range proposals {
		proposals[i].Description = "the logarithms of the target and of " + strings.Join(names, ", ")
		proposals[i].takeLogs(names)
	}
	return proposals
}
