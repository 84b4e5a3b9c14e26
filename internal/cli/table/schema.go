package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Column describes an input: how its cells become numbers.
type Column struct {
	Name   string
	Date   bool     // values are days since 1970-01-01 UTC
	Levels []string // if categorical; a value is an index into them, or past them for a new label
	Group  bool     // whether rows that share a level share an offset
	Size   bool     // whether it holds exposures or trials, and so can have no gap
}

// Parse reads a value that a user typed, such as a flag's: a level, an ISO date
// or a number with a decimal point.
func (c Column) Parse(text string) (float64, error) {
	text = strings.TrimSpace(text)
	v, ok := parsePlain(text)
	var err error
	switch {
	case len(c.Levels) > 0:
		v = float64(slices.Index(c.Levels, norm.NFC.String(text)))
		if v < 0 {
			err = fmt.Errorf("is not one of the column's known levels: %s", list(c.Levels))
		}
	case c.Date:
		v, err = new(dateStyle).parse(text)
	case !ok:
		err = errNotFinite
	}
	if err != nil {
		return 0, fmt.Errorf("column %s: %s %w", quote(c.Name), quote(text), err)
	}
	return v, nil
}

// Format is the inverse of [Column.Parse]. It rounds times to the millisecond.
func (c Column) Format(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v >= 0 && v < float64(len(c.Levels)):
		return c.Levels[int(v)]
	case c.Date && v == math.Trunc(v):
		return Time(v).Format(time.DateOnly)
	case c.Date:
		return Time(v).Format(time.RFC3339Nano)
	}
	return FormatNumber(v)
}

// Schema says which columns a model was fitted to.
type Schema struct {
	Inputs    []Column
	Target    string
	Classes   []string // the labels that the target's 0, 1 and so on stand for, if any
	Noise     string   // the column of known noise, if any
	NoiseIsSD bool     // that column holds standard deviations, not variances
	Missing   []string // the training table's Format.Missing, which holds for new points too
}

// Data is rows of a table, as numbers.
type Data struct {
	X        []float64 // row-major, one column for each input; NaN at a gap
	Y        []float64 // nil if the target is not read
	NoiseVar []float64 // nil without a noise column
	Censored []int     // for each target, −1 if its cell is such as <0.5, and 1 if such as >100; nil if none is
	Lines    []int     // of each row in the file
}
