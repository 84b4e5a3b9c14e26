package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/objective"
)

// A chart of a series spans at most maxTimes of its times, so that each cycle stays visible.
// The forecast adds a fifth, which is about what the backtest holds out.
const maxTimes, forecastShare = 500, 0.2

func (t *trainingView) isSeries() bool {
	return t.Validation.Kind == profile.Forecast && t.isCurve()
}

// times lists the distinct ones, rising.
func (t *trainingView) times() []float64 {
	return slices.Compact(slices.Sorted(slices.Values(mat.Col(nil, t.inputs[0].index, t.x))))
}

// seriesSections draws the forecast, and its components.
func (t *trainingView) seriesSections() ([]section, error) {
	in, times := t.inputs[0], t.times()
	recent := times[max(0, len(times)-maxTimes):]
	at := forecastTimes(recent)
	c, err := t.slice(in, at)
	if err != nil {
		return nil, err
	}
	t.drawRows(c, recent[0], in.high)
	c.divide(in.high)
	caption := t.bands() + " Dots are rows, and the forecast begins at the dashed line."
	if len(times) > maxTimes {
		caption += fmt.Sprintf(" These are the last %d of %d times.", maxTimes, len(times))
	}
	sections := []section{{Title: "The forecast", Figures: []figure{c.wide(280, caption)}}}
	parts, err := t.components(at)
	if len(parts) > 1 {
		sections = append(sections, section{Title: "Its components", Note: "These add up to the mean, but for a constant.", Figures: parts})
	}
	return sections, err
}

// forecastTimes spans some times and the forecast, at their usual step if it can. Between
// regular readings the uncertainty swells, which concerns nobody.
func forecastTimes(times []float64) []float64 {
	gaps := floats.SubTo(make([]float64, len(times)-1), times[1:], times[:len(times)-1])
	slices.Sort(gaps)
	first, span := times[0], times[len(times)-1]-times[0]
	steps := min(math.Round(span/gaps[len(gaps)/2]), 2*maxTimes)
	if gaps[len(gaps)-1] < 1.5*gaps[0] { // as for months
		steps = float64(len(gaps))
	}
	all := math.Ceil((1 + forecastShare) * steps)
	return floats.Span(make([]float64, int(all)+1), first, first+span*all/steps)
}

// drawRows adds those between two values of the one input.
func (t *trainingView) drawRows(c chart, from, to float64) {
	along := func(row int) float64 { return t.x.At(row, t.inputs[0].index) }
	within := func(row int) bool { return from <= along(row) && along(row) <= to }
	rows := slices.DeleteFunc(allIndices(len(t.y)), func(row int) bool { return !within(row) })
	var x, y []float64
	for _, i := range thin(len(rows), maxDots) {
		x, y = append(x, along(rows[i])), append(y, t.y[rows[i]])
	}
	c.dots(x, y, ink, 0.8*dotSize(len(x)))
	t.nameOutliers(c, func(row int) (float64, float64, bool) { return along(row), t.y[row], within(row) })
}

func (t *trainingView) components(at []float64) (figures []figure, err error) {
	in := t.inputs[0]
	parts, err := t.model.Components(t.through(in, at))
	if err != nil {
		return nil, err
	}
	for k, name := range t.opts.ComponentNames() {
		if k == 0 && t.opts.Trend != objective.LinearTrend {
			continue
		}
		caption := fmt.Sprintf("Term %d: %s.", k, name)
		if k == 0 {
			caption = "The trend."
		}
		c := newChart(in.name, t.predicted())
		c.line(at, mat.Col(nil, k, parts), hue(len(figures)), 1.2)
		c.divide(in.high)
		in.label(&c.X)
		figures = append(figures, c.figure(half, 150, caption))
	}
	return figures, nil
}

// backtest draws the forecast of the last rows from those before them.
func (t *trainingView) backtest() figure {
	in, held, times := t.inputs[0], t.Validation.LeftOut, t.times()
	along := func(i int) float64 { return t.x.At(held.Rows[i], in.index) }
	order := allIndices(len(held.Rows))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(along(a), along(b)) })
	first, _ := slices.BinarySearch(times, along(order[0]))
	count := min(len(times)-first, maxTimes)
	from, to := times[max(0, first-count/2)], times[first+count-1]
	order = slices.DeleteFunc(order, func(i int) bool { return along(i) > to })

	var x, mean, low, high []float64
	for _, at := range thin(len(order), maxTimes) {
		i := order[at]
		a, b := held.Interval(i, level)
		x, mean = append(x, along(i)), append(mean, held.Mean[i])
		low, high = append(low, a), append(high, b)
	}
	c := newChart(in.name, t.predicted())
	c.band(x, low, high, tint(blue, 0.13))
	c.line(x, mean, blue, 1.4)
	c.Y.Min, c.Y.Max = t.clip(c.Y.Min, c.Y.Max)
	t.drawRows(c, from, to)
	c.divide(times[max(first-1, 0)])
	in.label(&c.X)
	caption := "The backtest: a forecast from the rows before the dashed line, with its 95% band. Dots are what happened."
	if first+count < len(times) {
		caption += fmt.Sprintf(" These are its first %d of %d times.", count, len(times)-first)
	}
	return c.wide(230, caption)
}
