package profile

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Cycle is a period that the target may have. It is Exact if it is the calendar's, or a whole number of steps.
type Cycle struct {
	Period float64
	Exact  bool
}

const (
	// A period must be seen so many times, and span more than so many steps.
	leastCycles, leastCycleSteps = 2.5, 1.999
	// Two periods are the same if they slip by less than this share of a cycle over the data.
	samePeriod = 0.25
	// mostLag bounds the work on a long series.
	mostLag = 1000
)

// calendar holds a day, a week and a year, in days.
var calendar = []float64{1, 7, 365.25}

// Cycles lists those along an input that the data could show: the calendar's, the lags
// at which changes repeat, and the periodogram's peaks that are no harmonics of those.
func (p *Profile) Cycles(column int) (cycles []Cycle) {
	span, step := p.set.Scales.Inputs[column].Span, p.set.Spacing(column)
	slip := func(a, b float64) float64 { return math.Abs(span/a - span/b) }
	add := func(period float64, exact bool) {
		listed := slices.ContainsFunc(cycles, func(c Cycle) bool {
			if exact {
				return math.Abs(c.Period-period) < step
			}
			return slip(period, c.Period/max(1, math.Round(c.Period/period))) < samePeriod
		})
		if !listed && leastCycleSteps*step < period && leastCycles*period <= span {
			cycles = append(cycles, Cycle{period, exact})
		}
	}
	for k := 0; p.Inputs[column].Date && k < len(calendar); k++ {
		add(calendar[k], true)
	}
	if column == p.Time && p.Even && len(cycles) == 0 {
		step = span / math.Round(span/step) // rounding in the times averages out
		for _, lag := range repeatingLags(p.series(column)) {
			add(float64(lag)*step, p.IsForecast())
		}
	}
	for _, peak := range p.set.Cycles(column) {
		add(peak, false)
	}
	return cycles
}

// series lists the mean target at each value of an input.
func (p *Profile) series(column int) (means []float64) {
	for _, sites := range p.set.ByValue(column, math.MaxInt) {
		rows, sum := p.set.RowsOf(sites), 0.0
		for _, row := range rows {
			sum += p.set.Y[row]
		}
		means = append(means, sum/float64(len(rows)))
	}
	return means
}

// repeatingLags returns the number of steps after which a series' changes are most alike, if
// chance does not explain that. Before it comes the least part of it after which they repeat too.
func repeatingLags(series []float64) []int {
	const standardErrors = 3.5
	n := len(series) - 1
	changes := floats.SubTo(make([]float64, n), series[1:], series[:n])
	clip(changes)
	floats.AddConst(-stat.Mean(changes, nil), changes)
	correlations := make([]float64, min(int(float64(n+1)/leastCycles)+2, mostLag, n))
	for lag := range correlations {
		correlations[lag] = floats.Dot(changes[lag:], changes[:n-lag]) / floats.Dot(changes, changes)
	}
	var peaks []int
	best := 0
	for lag := 2; lag < len(correlations)-1; lag++ {
		if r := correlations[lag]; r > standardErrors/math.Sqrt(float64(n)) && r > correlations[lag-1] && r >= correlations[lag+1] {
			peaks = append(peaks, lag)
			if best == 0 || r > correlations[best] {
				best = lag
			}
		}
	}
	if best == 0 {
		return nil
	}
	part := slices.IndexFunc(peaks, func(lag int) bool { return best%lag == 0 && correlations[lag] > correlations[best]/2 })
	return slices.Compact([]int{peaks[part], best})
}

// clip draws in the values that are far from the rest, lest one jump or wild reading decide all.
func clip(values []float64) {
	const reach = 2 // ranges of the middle four fifths
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[len(sorted)/10], sorted[len(sorted)*9/10]
	for i := 0; low < high && i < len(values); i++ {
		values[i] = min(max(values[i], low-reach*(high-low)), high+reach*(high-low))
	}
}
