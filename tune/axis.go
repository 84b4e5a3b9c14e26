package tune

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// An axis is a parameter with its coordinate, which is what models and searches
// see: 0 to 1 across a range, or the index of a level. Each value of a grid has a
// cell of the range, and lies in the middle of it. Whole numbers are a grid.
type axis struct {
	Param
	origin, span float64   // of the range, on its own scale
	decimals     int       // of the values of a grid
	numbers      []float64 // what the levels stand for, if they are all numbers

	parent   int                       // the axis that When names
	enabled  func(parent float64) bool // nil if there is no condition
	isParent bool
}

// gridSlack is the share of a step that rounding may put a value off its grid.
const gridSlack = 1e-9

func newAxis(p Param) axis {
	p.Levels, p.Dropped = slices.Clone(p.Levels), slices.Clone(p.Dropped)
	if p.Int {
		p.Low, p.Step = math.Ceil(p.Low), max(p.Step, 1)
	}
	a := axis{Param: p, decimals: max(decimalsOf(p.Low), decimalsOf(p.Step)), numbers: numbersOf(p.allLevels())}
	if a.categorical() {
		a.High = float64(len(a.Levels) - 1)
	}
	if a.Step > 0 {
		a.High = a.onGrid(a.High)
		if a.High > p.High+gridSlack*a.Step {
			a.High = a.onGrid(a.High - a.Step)
		}
	}
	first := a.Low - a.Step/2
	if a.Log {
		first = max(first, a.Low/2)
	}
	a.origin = a.scaled(first)
	a.span = a.scaled(a.High+a.Step/2) - a.origin
	return a
}

func decimalsOf(v float64) int {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
	return len(fraction)
}

// numbersOf returns nil unless every level is a finite number.
func numbersOf(levels []string) (numbers []float64) {
	for _, level := range levels {
		v, err := strconv.ParseFloat(level, 64)
		if err != nil || !finite(v) {
			return nil
		}
		numbers = append(numbers, v)
	}
	return numbers
}

// maxDecimals is the most digits that any float64 needs after its first.
const maxDecimals = 16

// rounded returns v as it reads back from strconv.FormatFloat.
func rounded(v float64, format byte, precision int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, format, precision, 64), 64) // it was just written
	return short
}

// onGrid is the nearest value of the unbounded grid: 0.15, and not 3 × 0.05.
func (a *axis) onGrid(v float64) float64 {
	v = a.Low + a.Step*math.Round((v-a.Low)/a.Step)
	// A quotient of exact whole numbers is the float nearest to the decimal, at a
	// fraction of the cost of writing that out.
	const exactPower, exactWhole = 1e22, 1 << 50
	power := math.Pow10(a.decimals)
	if power <= exactPower && math.Abs(v*power) < exactWhole {
		return math.Round(v*power) / power
	}
	return rounded(v, 'f', a.decimals)
}

func (a *axis) scaled(v float64) float64 {
	if a.Log {
		return math.Log(v)
	}
	return v
}

func (a *axis) discrete() bool { return a.Step > 0 || a.categorical() }

// ordered reports whether the axis has a range with more than one value.
func (a *axis) ordered() bool { return !a.categorical() && a.count() > 1 }

// count is the number of values.
func (a *axis) count() float64 {
	switch {
	case a.Step > 0:
		return math.Round((a.High-a.Low)/a.Step) + 1
	case a.categorical():
		return a.High - a.Low + 1
	case a.span == 0 || a.Low == a.High:
		return 1
	}
	return math.Inf(1)
}

// absent is the coordinate of a parameter that does not exist at a point. It is
// the same at all such points, so the axis does not tell them apart.
func (a *axis) absent() float64 {
	if a.ordered() {
		return 0.5
	}
	return 0
}

func (a *axis) coordinate(v float64) float64 {
	switch {
	case math.IsNaN(v):
		return a.absent()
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

// rate is the derivative of relaxed, at the value v.
func (a *axis) rate(v float64) float64 {
	if a.Log {
		return a.span * v
	}
	return a.span
}

// nearest is the allowed value nearest to v.
func (a *axis) nearest(v float64) float64 {
	switch {
	case a.categorical():
		v = math.Round(v)
	case a.Step > 0:
		v = a.onGrid(v)
	}
	return min(max(v, a.Low), a.High) + 0 // never −0
}

// value is the allowed value nearest to coordinate u.
func (a *axis) value(u float64) float64 {
	switch {
	case !a.discrete() && u <= 0:
		return a.Low + 0
	case !a.discrete() && u >= 1:
		return a.High + 0
	}
	return a.nearest(a.relaxed(u))
}

// snap moves a coordinate to that of an allowed value.
func (a *axis) snap(u float64) float64 {
	if finite(a.count()) {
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

// tidyDigits is how many decimal digits of its range a proposed number has. No
// model resolves more, people have to type them, and spreadsheets lose them.
const tidyDigits = 7

// tidy drops the digits of v past tidyDigits.
func (a *axis) tidy(v float64) float64 {
	if a.discrete() || v == a.Low || v == a.High || v == 0 {
		return v
	}
	width := a.span
	if a.Log {
		width = min(width, 1) * v
	}
	decimals := math.Floor(math.Log10(math.Abs(v))) - math.Floor(math.Log10(width)-tidyDigits)
	return a.nearest(rounded(v, 'e', int(min(max(decimals, 0), maxDecimals))))
}
