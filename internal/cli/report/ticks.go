package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"

	"github.com/kernfit/kernfit/internal/cli/table"
)

// An axisScale places values along an axis, as they are or by their logarithms.
type axisScale bool

const linear, logarithmic axisScale = false, true

func (s axisScale) at(v float64) float64 {
	if s == logarithmic {
		return math.Log10(v)
	}
	return v
}

func (s axisScale) all(values []float64) []float64 {
	placed := make([]float64, len(values))
	for i, v := range values {
		placed[i] = s.at(v)
	}
	return placed
}

func (s axisScale) label(axis *plot.Axis) {
	if s == logarithmic {
		axis.Tick.Marker = plot.TickerFunc(decadeTicks)
	}
}

// roundStep is the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}

// multiples puts a tick at each multiple of step.
func multiples(low, high, step float64, label func(float64) string) (ticks []plot.Tick) {
	first := math.Ceil(low / step)
	for i := 0.0; i < 20 && (first+i)*step <= high; i++ {
		v := (first + i) * step
		ticks = append(ticks, plot.Tick{Value: v, Label: label(v)})
	}
	return ticks
}

// numberTicks are round numbers, with the digits that tell them apart. Unlike
// plot.DefaultTicks, they stay legible at any size and offset.
func numberTicks(low, high float64) []plot.Tick {
	step, size := roundStep((high-low)/7), max(-low, high)
	// Long labels need more room.
	if size > 1e3*step && size >= 1e7 || size > 1e6*step {
		step = roundStep((high - low) / 2.6)
	} else if size > 1e4*step || size >= 1e5 || step < 1e-3 {
		step = roundStep((high - low) / 5)
	}
	place := int(math.Floor(math.Log10(step) + 1e-9))
	return multiples(low, high, step, func(v float64) string {
		if size < 1e7 && size > 1e-4 {
			return strconv.FormatFloat(v, 'f', max(0, -place), 64)
		}
		return strconv.FormatFloat(v, 'g', int(math.Floor(math.Log10(size)))-place+1, 64)
	})
}

// decadeTicks label an axis that holds logarithms to base ten.
func decadeTicks(low, high float64) []plot.Tick {
	label := func(v float64) string { return number(math.Pow(10, v)) }
	if high-low > 2.5 {
		return multiples(low, high, max(1, roundStep((high-low)/7)), label)
	}
	var ticks []plot.Tick
	for v := roundStep(math.Pow(10, low)); math.Log10(v) <= high && v > 0; v = roundStep(1.5 * v) {
		ticks = append(ticks, plot.Tick{Value: math.Log10(v), Label: number(v)})
	}
	if len(ticks) < 3 {
		ticks = numberTicks(math.Pow(10, low), math.Pow(10, high))
		for i := range ticks {
			ticks[i].Value = math.Log10(ticks[i].Value)
		}
	}
	return ticks
}

const (
	secondsPerDay = 86400
	dateIntervals = 4 // the most between ticks on an axis of dates, whose labels are long
)

// dateTicks label an axis of days since 1970, at round dates.
func dateTicks(low, high float64) []plot.Tick {
	const monthsFrom = 100 // days
	if high-low > monthsFrom {
		return monthTicks(low, high)
	}
	for _, seconds := range []float64{1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600} {
		switch step := seconds / secondsPerDay; {
		case high-low > dateIntervals*step:
		case seconds < 60:
			return multiples(low, high, step, dateAs(time.TimeOnly))
		default:
			return multiples(low, high, step, dateAs("Jan 2 15:04"))
		}
	}
	return multiples(low, high, math.Ceil((high-low)/dateIntervals), dateAs(time.DateOnly))
}

// monthTicks are a round number of years apart, or a number of months that divides a year.
func monthTicks(low, high float64) (ticks []plot.Tick) {
	const yearIntervals = 6 // since a year is a shorter label
	months, label := int(math.Ceil((high-low)/30/dateIntervals)), dateAs("2006-01")
	if months > 6 {
		months, label = 12*int(roundStep(max(1, (high-low)/365/yearIntervals))), dateAs("2006")
	} else if months == 5 {
		months = 6
	}
	start := table.Time(low)
	for month := (12*start.Year() + int(start.Month()) - 1) / months * months; ; month += months {
		days := float64(time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).Unix()) / secondsPerDay
		if days > high {
			return ticks
		}
		if days >= low {
			ticks = append(ticks, plot.Tick{Value: days, Label: label(days)})
		}
	}
}

func dateAs(layout string) func(days float64) string {
	return func(days float64) string { return table.Time(days).Format(layout) }
}
