package choose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// A period must be seen so many times, and span so many steps.
	leastCycles, leastSteps = 2.5, 2
	// Two periods are the same if they slip by less than this share of a cycle over the data.
	samePeriod = 0.25
	// rounding is how far a ratio of times may be from a whole number.
	rounding = 1e-3
	// PeriodDigits keep a season in step over thousands of cycles.
	PeriodDigits = 7
)

// calendar holds a day, a week and a year, in days.
var calendar = []float64{1, 7, 365.25}

// period is one to try. A fixed one is the calendar's, or a whole number of steps.
type period struct {
	length float64
	fixed  bool
}

// likelyPeriods lists the calendar's, the lag at which changes repeat, and the periodogram's
// peak, as far as the data can show them and they are not the known period or its harmonics.
func (c *chooser) likelyPeriods(column int, known float64) (periods []period) {
	set := c.current.Set
	span, step := set.Scales.Inputs[column].Span, set.Spacing(column)
	same := func(a, b float64) bool { return math.Abs(span/a-span/b) < samePeriod }
	add := func(length float64, fixed bool) {
		harmonic := known > 0 && length < known*(1+samePeriod) && same(length, known/math.Round(known/length))
		listed := slices.ContainsFunc(periods, func(p period) bool { return same(p.length, length) })
		if leastCycles*length <= span && length > leastSteps*step*(1-rounding) && !listed && !(harmonic && (!fixed || same(length, known))) {
			periods = append(periods, period{roundedTo(PeriodDigits, length), fixed})
		}
	}
	if c.current.Spec.IsDate(column) {
		for _, length := range calendar {
			add(length, true)
		}
	}
	even := c.isSeries() && set.IsEven(column)
	peak, seen := set.Cycle(column)
	if even {
		step = span / math.Round(span/step) // rounding in the times averages out
		if lag := c.repeatingLag(known > 0); lag > 0 {
			// A true period a little off whole steps would slip further than the peak allows.
			length := float64(lag) * step
			if near := peak * math.Round(length/peak); !seen || same(near, length) || math.Abs(near-length) > step {
				add(length, true)
			}
		}
	}
	if seen {
		add(peak, false)
		if !even {
			add(2*peak, false) // in case that is a harmonic
		}
	}
	return periods
}

// repeatingLag is the number of steps after which a series' changes, or else the current
// model's errors, are most alike, if chance does not explain that.
func (c *chooser) repeatingLag(ofErrors bool) int {
	m := c.current
	values := make([]float64, len(m.Set.Y))
	if ofErrors {
		for i, row := range m.results[0].Rows {
			values[row] = validate.Miss(m.Model, m.results[0], i)
		}
	} else {
		for row, y := range m.Set.Y {
			values[row] = m.Law.Link(y)
		}
	}
	var series []float64
	for site := range m.Set.Sites() {
		series = append(series, values[m.Set.RowsAt(site)[0]])
	}
	if !ofErrors {
		series = floats.SubTo(make([]float64, len(series)-1), series[1:], series[:len(series)-1])
	}
	floats.AddConst(-stat.Mean(series, nil), series)
	n := len(series)
	correlations := make([]float64, int(float64(n+1)/leastCycles)+2)
	for lag := range correlations {
		correlations[lag] = floats.Dot(series[lag:], series[:n-lag]) / floats.Dot(series, series)
	}
	const standardErrors = 3.5
	best, highest := 0, standardErrors/math.Sqrt(float64(n))
	for lag := leastSteps; lag < len(correlations)-1; lag++ {
		if r := correlations[lag]; r > highest && r > correlations[lag-1] && r >= correlations[lag+1] {
			best, highest = lag, r
		}
	}
	return best
}

// otherCycle is the periodogram's highest peak that a known period's harmonics do not explain.
func (c *chooser) otherCycle(column int, known float64) (length float64, ok bool) {
	const sideLobes = 3 // cycles over the data, on each side of a peak
	set := c.current.Set
	if _, seen := set.Cycle(column); !seen {
		return 0, false
	}
	span := set.Scales.Inputs[column].Span
	for _, length := range set.Periods(column) {
		cycles, knownCycles := span/length, span/known
		harmonic := math.Abs(cycles-knownCycles*math.Round(known/length)) < 2*samePeriod
		if cycles >= leastCycles && !harmonic && math.Abs(cycles-knownCycles) > sideLobes && length != 2*known {
			return length, true
		}
	}
	return 0, false
}
