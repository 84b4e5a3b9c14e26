package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

func (c *checker) checkBounds(signal bool) {
	for _, m := range c.parts {
		for _, name := range m.History.AtLower {
			c.checkBound(m, name, "lower", signal)
		}
		for _, name := range m.History.AtUpper {
			c.checkBound(m, name, "upper", signal)
		}
	}
}

// checkBound is silent where an automatic bound stands for zero or infinity, and
// that is a proper answer: no noise, a straight line, unrelated categories or phases.
func (c *checker) checkBound(m *fit.Model, name, side string, signal bool) {
	var param cov.Param
	var column string
	var do advice
	at := slices.IndexFunc(m.Kernel.Params, func(p cov.Param) bool { return p.Name == name })
	if at >= 0 {
		param = m.Kernel.Params[at]
	}
	if len(param.Columns) == 1 && param.Role != cov.Amplitude {
		column = c.spec.Names[param.Columns[0]]
	}
	switch value := m.Params[name]; {
	case c.found(IrrelevantInput, column) || c.found(IDLikeInput, column):
		return
	case givenBound(m.Spec.Bounds, value):
		do = advise("the data ask for a value beyond it, so widen the bound unless you mean to hold it there", Remedy{BoundParam, name})
	case !signal || at < 0 || len(c.parts) > 1:
		return
	case param.Role == cov.Period:
		do = advise("no cycle was found, so give its period as a start, or use a kernel that is not periodic", Remedy{StartParam, name})
	case side == "lower" && param.Role == cov.Roughness && repeatsItsPhases(m, param):
		return
	case side == "lower" && (param.Role == cov.Length || param.Role == cov.Roughness) && len(c.spec.Levels[column]) == 0:
		do = advise("rows that differ in that input are treated as unrelated, so if its values are labels say so, and otherwise sample it more densely", Remedy{TakeAsLabels, column})
	case side == "lower" && param.Role == cov.Amplitude && len(c.spec.Kernel.Parts()) > 0:
		do = advise("that term adds nothing, so drop it from the kernel", Remedy{Action: UseKernel})
	case param.Role == cov.Shape && param.Kind == kind.Custom:
		do = advise("widen the range that the kernel declares for it")
	default:
		return
	}
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return len(c.parts) > 1 && f.Code == AtBound && f.Column == column })
	c.add(AtBound, column, nil, fmt.Sprintf("%q ended on its %s bound, %.4g", name, side, m.Params[name]), do)
}

// repeatsItsPhases reports whether each cycle of a periodic kernel has its rows at the same
// phases, as a year has its months. Each phase can then take a level of its own.
func repeatsItsPhases(m *fit.Model, roughness cov.Param) bool {
	const rounding = 0.01 // of a step
	column := roughness.Columns[0]
	at := slices.IndexFunc(m.Kernel.Params, func(p cov.Param) bool {
		return p.Role == cov.Period && p.Leaf == roughness.Leaf && p.Columns[0] == column
	})
	if at < 0 || !m.Set.IsEven(column) {
		return false
	}
	steps := m.Params[m.Kernel.Params[at].Name] / m.Set.Spacing(column)
	return math.Abs(steps-math.Round(steps)) < rounding
}

func givenBound(bounds map[string]model.Bound, value float64) bool {
	const rounding = 1e-9
	for _, b := range bounds {
		if math.Abs(b.Low/value-1) < rounding || math.Abs(b.High/value-1) < rounding {
			return true
		}
	}
	return false
}

// checkOffset finds a zero trend so far from the data that sigma_f, which must
// span the distance, lifts the floor of the noise into view.
func (c *checker) checkOffset() {
	const (
		onFloor      = 1.1       // times the floor
		visible, far = 0.01, 100 // spreads of the target
	)
	if c.spec.Trend != sample.Zero {
		return
	}
	for _, m := range c.parts {
		noise, floor := m.Params["noise"], noiseFloor(m)
		floored := m.Inference.Jitter || noise > 0 && noise < onFloor*floor
		if floored && floor > visible*c.spread && math.Abs(c.modelled(c.rows.Y[0])) > far*c.spread {
			c.note(AtBound, c.spec.Source.Target,
				fmt.Sprintf("%s is so far from zero that the noise cannot fall below %.3g, which blurs the fit", c.target(), floor),
				advise("use a constant trend", Remedy{UseTrend, "constant"}))
		}
	}
}
