package table

import (
	"fmt"
	"math"
	"regexp"
)

// totals follows the target, since with text or a gap for its first cell a last row of totals would pass for data.
type totals struct {
	rows               int
	sum, last          float64 // the sum is of the rows above the last
	line               int
	label              string
	unlabelled, others int // rows whose first cell is empty, and those above the last whose target is not zero
}

func (t *totals) add(row Row, target float64) {
	t.rows++
	t.sum += t.last
	if t.last != 0 {
		t.others++
	}
	if row.Cells[0] == "" {
		t.unlabelled++
	}
	t.last, t.line, t.label = target, row.Line, row.Cells[0]
}

var totalsLabel = regexp.MustCompile(`(?i)^(grand )?(total[es]?|sum(me)?|gesamt|average|mean):?$`)

func (t *totals) err() error {
	const rounding = 0.01 // of a total, as a spreadsheet shows it
	near := func(v float64) bool { return math.Abs(t.last-v) <= rounding*math.Abs(v) }
	named := totalsLabel.MatchString(t.label) && (near(t.sum) || near(t.sum/float64(t.rows-1)))
	unnamed := t.label == "" && t.unlabelled == 1 && near(t.sum) && t.others > 2
	if t.rows > 2 && (named || unnamed) {
		return fmt.Errorf("line %d, %s, sums up the rows above and is not data; delete it", t.line, quote(t.label))
	}
	return nil
}
