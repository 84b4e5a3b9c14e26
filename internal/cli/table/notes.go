package table

import (
	"fmt"
	"strconv"
)

// Tally counts the rows that something befell.
type Tally struct {
	Count int
	lines []int // of the first few
}

func (t *Tally) add(line int) {
	t.Count++
	if len(t.lines) < maxLines {
		t.lines = append(t.lines, line)
	}
}

// sentence is as "dropped 7 rows with a missing value (line 2, 3, 5, 8, 13, and 2 more)".
func (t Tally) sentence(before, after string) string {
	if t.Count == 1 {
		return fmt.Sprintf("%s 1 row %s (line %d)", before, after, t.lines[0])
	}
	lines := abridge(t.lines, maxLines, strconv.Itoa)
	if t.Count > len(t.lines) {
		lines += fmt.Sprintf(", and %d more", t.Count-len(t.lines))
	}
	return fmt.Sprintf("%s %d rows %s (lines %s)", before, t.Count, after, lines)
}

// Notes says what became of the rows that were not plain.
type Notes struct {
	Dropped  Tally // left out, for want of a target or as DropMissing asks
	Gaps     Tally // kept, with a gap in an input
	Unknown  Tally // with a label that the model has not seen
	NewClass Tally // whose target is such a label

	firstUnknown string
}

// TakenAsLabels returns one sentence for all the Labels, or "" if there are none.
func (t *Training) TakenAsLabels() string {
	switch len(t.Labels) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("column %s is taken as labels", quote(t.Labels[0]))
	}
	return fmt.Sprintf("columns %s are taken as labels", list(t.Labels))
}

// LeftOut returns a sentence for each of the Remarks.
func (t *Training) LeftOut() (notes []string) {
	for _, name := range t.Remarks {
		notes = append(notes, fmt.Sprintf("column %q is left out, as an identifier or a remark", name))
	}
	return notes
}

// List returns a sentence for each kind that there is.
func (n Notes) List() (notes []string) {
	if n.Dropped.Count > 0 {
		notes = append(notes, n.Dropped.sentence("dropped", "with a missing value"))
	}
	if n.Gaps.Count > 0 {
		notes = append(notes, n.Gaps.sentence("kept", "with a gap in an input, allowing for what is unknown"))
	}
	if n.Unknown.Count > 0 {
		notes = append(notes, n.Unknown.sentence("predicted", "with an unseen label, such as "+n.firstUnknown+", as of a new level, with a wider interval"))
	}
	if n.NewClass.Count > 0 {
		notes = append(notes, n.NewClass.sentence("counted", "as wrong, for a class that the model has not seen"))
	}
	return notes
}
