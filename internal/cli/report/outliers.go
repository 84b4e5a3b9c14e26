package report

import (
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

// maxOutliers is how many rows a page names.
const maxOutliers = 8

// ranks are the chances of less than left-out row i, and of no more. They differ for a whole number, or on a bound.
func ranks(held *gp.LeftOut, i int) (below, upTo float64) {
	upTo = held.CDF(i, held.Y[i])
	return 2*observe.Rank(mirror.Ref(held), i, held.Y[i]) - upTo, upTo
}

// tail is the chance of a value at least as far out as left-out row i, on either side.
func tail(held *gp.LeftOut, i int) float64 {
	below, upTo := ranks(held, i)
	return 2 * min(upTo, 1-below)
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
