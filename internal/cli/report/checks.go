package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

const (
	level    = 0.95     // of every interval that is shown
	normal95 = 1.959964 // standard deviations of a normal distribution hold that
)

func (t *trainingView) predictedAgainstActual() figure {
	c, held := newChart("actual "+t.target(), "predicted from the other rows"), t.Validation.LeftOut
	t.scale.label(&c.X)
	t.scale.label(&c.Y)
	place := func(i int) plotter.XY { return plotter.XY{X: t.scale.at(held.Y[i]), Y: t.scale.at(held.Mean[i])} }
	var inside, outside plotter.XYs
	shown := thin(len(held.Y), maxDots)
	for _, i := range shown {
		switch below, upTo := ranks(held, i); {
		case t.subject.IsDiscounted(held.Rows[i]):
		case 2*min(upTo, 1-below) < 1-level:
			outside = append(outside, place(i))
		default:
			inside = append(inside, place(i))
		}
	}
	c.dotsAt(inside, blue, dotSize(len(shown)))
	c.dotsAt(outside, orange, dotSize(len(shown)))
	// A gross outlier would squeeze the other rows into a corner.
	low, high := widened(min(c.X.Min, c.Y.Min), max(c.X.Max, c.Y.Max))
	near := func(row int) (x, y float64, ok bool) {
		i, ok := slices.BinarySearch(held.Rows, row)
		at := place(min(i, len(held.Rows)-1))
		return min(max(at.X, low), high), min(max(at.Y, low), high), ok
	}
	t.nameOutliers(c, near)
	caption := "A perfect prediction lies on the dashed line. Orange rows fall outside their 95% interval, as one in twenty should." + sampled(len(shown), len(held.Y))
	for _, i := range thin(len(t.Discounted), maxMapDots) {
		if x, y, ok := near(t.Discounted[i]); ok {
			c.dots([]float64{x}, []float64{y}, ink, markedDot)
		}
	}
	if len(t.Discounted) > 0 {
		caption += " Black rows are discounted, and drawn at the edge if they lie far off the scale."
	}
	ends := []float64{min(c.X.Min, c.Y.Min), max(c.X.Max, c.Y.Max)}
	dashed(c.line(ends, ends, grey, 1))
	return c.figure(half, chartHeight, caption)
}

// ranks are the chances of less than left-out row i, and of no more. They differ for a whole number, or on a bound.
func ranks(held *gp.LeftOut, i int) (below, upTo float64) {
	upTo = held.CDF(i, held.Y[i])
	return 2*observe.Rank(mirror.Ref(&held.Prediction), i, held.Y[i]) - upTo, upTo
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

// nameOutliers marks the first few rows that findings call outliers, if place can put them in the chart.
func (t *trainingView) nameOutliers(c chart, place func(row int) (x, y float64, ok bool)) {
	var list []note
	for _, f := range t.Findings {
		for _, row := range f.Rows {
			if x, y, ok := place(row); ok && f.Code == gp.Outlier && len(list) < maxOutliers {
				c.dots([]float64{x}, []float64{y}, orange, markedDot)
				list = append(list, note{x, y, t.subject.nameRows([]int{row})})
			}
		}
	}
	c.annotate(list)
}
