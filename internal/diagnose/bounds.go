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
	for _, m := range c.Parts {
		c.checkOffset(m)
		for _, name := range m.History.AtLower {
			c.checkBound(m, name, "lower", signal)
		}
		for _, name := range m.History.AtUpper {
			c.checkBound(m, name, "upper", signal)
		}
	}
}

// checkBound is silent where an automatic bound stands for zero or infinity, and
// that is a proper answer: no noise, a straight line, unrelated categories, phases or pairs of values.
func (c *checker) checkBound(m *fit.Model, name, side string, signal bool) {
	var param cov.Param
	var column string
	var do advice
	at := slices.IndexFunc(m.Kernel.Params, func(p cov.Param) bool { return p.Name == name })
	if at >= 0 {
		param = m.Kernel.Params[at]
	}
	if len(param.Columns) == 1 && param.Role != cov.Amplitude {
		column = c.Spec.Names[param.Columns[0]]
	}
	switch value := m.Params[name]; {
	case c.found(IrrelevantInput, column) || c.found(IDLikeInput, column):
		return
	case givenBound(m.Spec.Bounds, value):
		do = advise("the data ask for a value beyond it, so widen the bound unless you mean to hold it there", Remedy{BoundParam, name})
	case !signal || at < 0 || len(c.Parts) > 1 || c.History.Chosen && len(c.Spec.Kernel.Parts()) > 0: // whose terms the evidence called for
		return
	case param.Role == cov.Period:
		do = advise("no cycle was found, so give its period as a start, or use a kernel that is not periodic", Remedy{StartParam, name})
	case side == "lower" && param.Role == cov.Length && len(param.Columns) == 1 && len(c.Spec.Levels[column]) == 0 && m.Set.ByValue(param.Columns[0], 2) == nil:
		do = advise("rows that differ in that input are treated as unrelated, so sample it more densely")
		if m.Set.ByValue(param.Columns[0], len(m.Set.Y)/3) != nil { // labels repeat
			do = advise(do.text+", or say so if its values are labels", Remedy{TakeAsLabels, column})
		}
	case side == "lower" && param.Role == cov.Amplitude && len(c.Spec.Kernel.Parts()) > 0:
		do = advise("that term adds nothing, so drop it from the kernel", Remedy{Action: UseKernel})
	case param.Role == cov.Shape && param.Kind == kind.Custom:
		do = advise("widen the range that the kernel declares for it")
	default:
		return
	}
	if len(c.Parts) == 1 || !c.found(AtBound, column) {
		c.add(AtBound, column, nil, fmt.Sprintf("%q ended on its %s bound, %.4g", name, side, m.Params[name]), do)
	}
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
func (c *checker) checkOffset(m *fit.Model) {
	const visible = 0.01 // of the target's spread
	if floor := noiseFloor(m); m.Spec.Trend == sample.Zero && floor > visible*c.spread && math.Sqrt(m.NoiseVar()) < nearFloor*floor {
		c.note(AtBound, c.Spec.Source.Target,
			fmt.Sprintf("%s is so far from zero that the noise cannot fall below %.3g, which blurs the fit", c.target(), floor),
			advise("use a constant trend", Remedy{UseTrend, "constant"}))
	}
}
