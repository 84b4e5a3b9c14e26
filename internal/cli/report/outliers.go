package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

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

// findOutliers lists the places in LeftOut of rows that a finding calls outliers, or that are
// farther out than any would be in 19 of 20 such tables. The worst is first.
func (f *fit) findOutliers() (outliers []int) {
	if f.Score.Rows() == 0 {
		return nil
	}
	held, flagged := f.LeftOut, map[int]bool{}
	for _, finding := range f.Findings {
		for _, row := range finding.Rows {
			flagged[row] = flagged[row] || finding.Code == gp.Outlier
		}
	}
	for i, row := range held.Rows {
		if flagged[row] || held.SDObs[i] > 0 && tail(held, i) < (1-level)/float64(len(held.Rows)) {
			outliers = append(outliers, i)
		}
	}
	distance := func(i int) float64 { return math.Abs(held.Y[i]-held.Mean[i]) / held.SDObs[i] }
	slices.SortStableFunc(outliers, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
	return outliers[:min(len(outliers), maxOutliers)]
}

// namedRows lists the rows to be named in plots.
func (t *trainingView) namedRows() []int {
	rows := slices.Clone(t.Discounted[:min(len(t.Discounted), maxOutliers)])
	for _, i := range t.outliers {
		rows = append(rows, t.LeftOut.Rows[i])
	}
	return rows
}

// nameOutliers marks those of them that place can put in the chart.
func (t *trainingView) nameOutliers(c chart, place func(row int) (x, y float64, ok bool)) {
	var list []note
	for _, row := range t.namedRows() {
		if x, y, ok := place(row); ok {
			c.dots([]float64{x}, []float64{y}, orange, markedDot)
			list = append(list, note{x, y, t.subject.nameRows([]int{row})})
		}
	}
	c.annotate(list)
}

func (t *trainingView) outlierTable() []grid {
	if len(t.outliers) == 0 {
		return nil
	}
	noun, held := t.subject.rowNoun(), t.LeftOut
	table := grid{Header: []string{"Outlying " + noun, "Observed", "Predicted from the others", "95% interval"}}
	for _, i := range t.outliers {
		low, high := held.Interval(i, level)
		spell := func(v float64) string { return numberWithin(v, high-low) }
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(t.subject.Line(held.Rows[i])), spell(held.Y[i]), spell(held.Mean[i]), spell(low) + " to " + spell(high),
		})
	}
	return []grid{table}
}
