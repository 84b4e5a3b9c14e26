package report

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"
)

const (
	level    = 0.95     // of every interval that is shown
	normal95 = 1.959964 // standard deviations of a normal distribution hold that
)

func (t *trainingView) predictedAgainstActual(ctx context.Context) (figure, error) {
	c, held := newChart("actual "+t.target(), "predicted from the other rows"), t.Validation.LeftOut
	scale := axisScale(t.opts.LogTarget)
	scale.label(&c.X)
	scale.label(&c.Y)
	places := map[int]plotter.XY{} // by row
	for i, row := range held.Rows {
		places[row] = plotter.XY{X: scale.at(held.Y[i]), Y: scale.at(held.Mean[i])}
	}
	var inside, outside plotter.XYs
	shown := thin(len(held.Y), maxDots)
	for _, i := range shown {
		if tail(held, i) < 1-level {
			outside = append(outside, places[held.Rows[i]])
		} else {
			inside = append(inside, places[held.Rows[i]])
		}
	}
	c.dotsAt(inside, blue, dotSize(len(shown)))
	c.dotsAt(outside, orange, dotSize(len(shown)))
	discounted, err := t.placeDiscounted(ctx, c, scale, places)
	if err != nil {
		return figure{}, err
	}
	t.nameOutliers(c, func(row int) (x, y float64, ok bool) {
		place, ok := places[row]
		return place.X, place.Y, ok
	})
	caption := "A perfect prediction lies on the dashed line. Orange rows fall outside their 95% interval, as one in twenty should." + sampled(len(shown), len(held.Y))
	if len(discounted) > 0 {
		c.dotsAt(discounted, ink, markedDot)
		caption += " Black rows are discounted, and drawn at the edge if they lie far off the scale."
	}
	ends := []float64{min(c.X.Min, c.Y.Min), max(c.X.Max, c.Y.Max)}
	dashed(c.line(ends, ends, grey, 1))
	return c.figure(half, chartHeight, caption), nil
}

// placeDiscounted adds to places the rows that a Student model discounts, and returns a sample of
// them. It keeps them near the chart's other rows, which a gross outlier would squeeze into a corner.
func (t *trainingView) placeDiscounted(ctx context.Context, c chart, scale axisScale, places map[int]plotter.XY) (shown plotter.XYs, err error) {
	held, err := t.subject.EveryLeftOut(ctx)
	if err != nil {
		return nil, err
	}
	low, high := widened(min(c.X.Min, c.Y.Min), max(c.X.Max, c.Y.Max))
	near := func(v float64) float64 { return min(max(scale.at(v), low), high) }
	var all plotter.XYs
	for i, row := range held.Rows {
		if t.subject.IsDiscounted(row) {
			places[row] = plotter.XY{X: near(held.Y[i]), Y: near(held.Mean[i])}
			all = append(all, places[row])
		}
	}
	for _, i := range thin(len(all), maxDots) {
		shown = append(shown, all[i])
	}
	return shown, nil
}

// calibration spreads a row's rank evenly over those that its value shares, or counts
// would make honest intervals look too wide.
func (f *fit) calibration() figure {
	held := f.Validation.LeftOut
	rows, levels := thin(len(held.Y), maxCalibrated), floats.Span(make([]float64, 51), 0, 100)
	n, inside := float64(len(rows)), make([]float64, len(levels))
	for _, i := range rows {
		below, upTo := ranks(held, i)
		for k, nominal := range levels {
			shared := min(upTo, 0.5+nominal/200) - max(below, 0.5-nominal/200)
			if shared >= upTo-below {
				inside[k] += 100 / n
			} else if shared > 0 {
				inside[k] += 100 / n * shared / (upTo - below)
			}
		}
	}
	var low, high []float64
	for _, nominal := range levels {
		margin := normal95 * math.Sqrt(nominal*(100-nominal)/n)
		low, high = append(low, max(0, nominal-margin)), append(high, min(100, nominal+margin))
	}
	c := newChart("level of the interval, %", "rows inside it, %")
	c.band(levels, low, high, faint)
	dashed(c.line(levels, levels, grey, 1))
	c.line(levels, inside, blue, 2)
	return c.figure(half, chartHeight, "Calibration. Honest intervals keep near the grey band: below it they are too narrow, and above it too wide."+
		sampled(len(rows), len(held.Y)))
}
