package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// maxWhole bounds integer parameters, so that float64 tells neighbours apart
// in every coordinate system used here.
const maxWhole = 1e12

// Param is one thing to choose: a number from Low to High, both included, or
// one of some Levels. In a point, a level appears as its index.
type Param struct {
	Name      string
	Low, High float64
	// Log searches on a logarithmic scale, and Int takes whole numbers only.
	Log, Int bool
	// Levels, if there are any, are the choices, and have no order.
	Levels []string
}

// Validate reports a parameter that describes no values.
func (p Param) Validate() error {
	var problem string
	switch sorted := slices.Sorted(slices.Values(p.Levels)); {
	case p.Name == "":
		return errors.New("a parameter needs a name")
	case p.categorical() && (p.Low != 0 || p.High != 0 || p.Log || p.Int):
		problem = "it cannot have both levels and a range"
	case len(slices.Compact(sorted)) < len(p.Levels):
		problem = "a level is listed twice"
	case !finite(p.High - p.Low):
		problem = "its range must be finite"
	case p.Low > p.High:
		problem = fmt.Sprintf("its range, %v to %v, is reversed", p.Low, p.High)
	case p.Log && p.Low <= 0:
		problem = "a logarithmic range must be above zero"
	case p.Int && math.Ceil(p.Low) > p.High:
		problem = fmt.Sprintf("there is no whole number from %v to %v", p.Low, p.High)
	case p.Int && max(-p.Low, p.High) > maxWhole:
		problem = fmt.Sprintf("whole numbers are limited to ±%g", maxWhole)
	default:
		return nil
	}
	return fmt.Errorf("parameter %q: %s", p.Name, problem)
}

func (p Param) categorical() bool { return len(p.Levels) > 0 }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// An axis is a parameter with its coordinate, which is what models and searches
// see: 0 to 1 across a range, or the index of a level. Each whole number has a
// cell of the range, and lies in the middle of it.
type axis struct {
	Param
	origin, span float64 // of the range, on its own scale
}

func newAxis(p Param) axis {
	margin := 0.0
	if p.Levels = slices.Clone(p.Levels); p.categorical() {
		p.High = float64(len(p.Levels) - 1)
	} else if p.Int {
		p.Low, p.High, margin = math.Ceil(p.Low), math.Floor(p.High), 0.5
	}
	a := axis{Param: p}
	a.origin = a.scaled(p.Low - margin)
	a.span = a.scaled(p.High+margin) - a.origin
	return a
}

func (a *axis) scaled(v float64) float64 {
	if a.Log {
		return math.Log(v)
	}
	return v
}

func (a *axis) discrete() bool { return a.Int || a.categorical() }

// count is the number of values.
func (a *axis) count() float64 {
	if a.discrete() || a.span == 0 {
		return math.Floor(a.High-a.Low) + 1
	}
	return math.Inf(1)
}

func (a *axis) coordinate(v float64) float64 {
	switch {
	case a.categorical():
		return v
	case a.span == 0: // only a trial from another range can differ
		return math.Tanh((v - a.Low) / max(math.Abs(a.Low), math.Abs(v), math.SmallestNonzeroFloat64))
	}
	const far = 1e6 // as good as any further, and its square is finite
	return min(max((a.scaled(v)-a.origin)/a.span, -far), far)
}

// relaxed inverts coordinate, with no rounding and no bounds.
func (a *axis) relaxed(u float64) float64 {
	switch {
	case a.categorical():
		return u
	case a.span == 0:
		return a.Low
	case a.Log:
		return math.Exp(a.origin + u*a.span)
	}
	return a.origin + u*a.span
}

// value is the allowed value nearest to coordinate u.
func (a *axis) value(u float64) float64 {
	v := a.relaxed(u)
	switch {
	case a.discrete():
		v = math.Round(v)
	case u <= 0:
		v = a.Low
	case u >= 1:
		v = a.High
	}
	return min(max(v, a.Low), a.High) + 0 // never −0
}

// snap moves a coordinate to that of an allowed value.
func (a *axis) snap(u float64) float64 {
	if a.discrete() || a.span == 0 {
		return a.coordinate(a.value(u))
	}
	return min(max(u, 0), 1)
}

// quantile spreads t, from 0 to 1, evenly over the allowed coordinates.
func (a *axis) quantile(t float64) float64 {
	if a.categorical() {
		t = t*a.count() - 0.5
	}
	return a.snap(t)
}

// tidy drops the digits of v below a ten-millionth of the range. No model
// resolves them, people have to type them, and spreadsheets lose them.
func (a *axis) tidy(v float64) float64 {
	if a.discrete() || v == a.Low || v == a.High || v == 0 {
		return v
	}
	width := a.span
	if a.Log {
		width = min(width, 1) * v
	}
	decimals := math.Floor(math.Log10(math.Abs(v))) - math.Floor(math.Log10(width)-7)
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', int(min(max(decimals, 0), 16)), 64), 64)
	return min(max(short, a.Low), a.High)
}
