// Package trials is the outside world of a tune.Study: tables of earlier trials,
// the log that a run adds to, and the processes that give the values.
package trials

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/tune"
)

// ValueColumn holds the results in a log, and by default in any table of trials.
const ValueColumn = "value"

// NumberColumn holds the trials' numbers, in a log whose command uses them.
const NumberColumn = "trial"

// Max is far past the number of trials for which a Gaussian process is the right way to tune.
const Max = 20_000

// Notef tells the user something that is no error.
type Notef func(format string, args ...any)

// Table is the trials of a file.
type Table struct {
	// Params are those that were given, with the file's other levels as Dropped.
	Params []tune.Param
	Rows   []Row
	// LastNumber is the highest in NumberColumn, or else the number of rows.
	LastNumber int
}

// Row is one trial.
type Row struct {
	Line   int
	X      []float64 // NaN for a blank cell
	State  State
	Values []float64 // of the outputs, if it succeeded; NaN for a blank cell
	// cutShort is set where a trial may have ended before all its parameters were chosen.
	cutShort bool
}

// State is how far a trial has come.
type State int

// The states of a trial.
const (
	Pending State = iota
	Failed
	Succeeded
)

// Counts says what the rows of a table were taken for.
type Counts struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Pending   int `json:"pending"`
}

// String also says how to mark a failure, if one may have been taken for pending.
func (c Counts) String() string {
	text := fmt.Sprintf("%d succeeded, %d failed, %d pending", c.Succeeded, c.Failed, c.Pending)
	if c.Pending > 0 {
		text += ". A blank or NA result is pending: mark a failure as NaN, or from R, which writes NaN as NA, as Inf"
	}
	return text
}

// Counts counts the rows in each state.
func (t *Table) Counts() Counts {
	var in [Succeeded + 1]int
	for _, row := range t.Rows {
		in[row.State]++
	}
	return Counts{in[Succeeded], in[Failed], in[Pending]}
}

// Points lists the rows' points.
func (t *Table) Points() (points [][]float64) {
	for _, row := range t.Rows {
		points = append(points, row.X)
	}
	return points
}

// CutOpeningFailures removes and returns the failures that the table opens with, if
// there are at least so many. They tell of a broken command, not of their points.
func (t *Table) CutOpeningFailures(least int) (cut []tune.Trial) {
	n := slices.IndexFunc(t.Rows, func(row Row) bool { return row.State != Failed })
	if n < 0 {
		n = len(t.Rows)
	}
	if n < least {
		return nil
	}
	for _, row := range t.Rows[:n] {
		cut = append(cut, tune.Trial{X: row.X, Value: math.NaN()})
	}
	t.Rows = t.Rows[n:]
	return cut
}

// Tell hands every row to a study of t.Params.
func (t *Table) Tell(study *tune.Study) error {
	for _, row := range t.Rows {
		var err error
		if row.State == Pending {
			err = study.Expect(row.X)
		} else {
			err = study.TellPartial(row.X, row.Values)
		}
		switch {
		case errors.Is(err, tune.ErrMissingValue) && row.cutShort:
		case errors.Is(err, tune.ErrMissingValue):
			return fmt.Errorf("line %d: %w; fill it in or, if it exists only at some values of another parameter, say so with --when", row.Line, err)
		case err != nil:
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return nil
}
