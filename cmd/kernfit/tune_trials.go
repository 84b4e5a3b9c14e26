package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernfit/kernfit/internal/table"
	"github.com/kernfit/kernfit/tune"
)

// valueColumn holds the results in a log, and by default in any table of trials.
const valueColumn = "value"

// trialTable is a table of trials, matched to a study's parameters.
type trialTable struct {
	*table.Reader
	params  []tune.Param
	columns []int // of the parameters
	target  int   // −1 if there is none, so that every row is pending

	succeeded, failed, pending int
	hasBlank                   []bool // for each column, whether any trial leaves it empty
}

// openTrials finds the parameters' columns. The caller sets target.
func openTrials(src io.Reader, format table.Format, params []tune.Param, target string) (*trialTable, error) {
	reader, err := table.Open(src, format, append(paramNames(params), target)...)
	if err != nil {
		return nil, err
	}
	t := &trialTable{Reader: reader, params: params, hasBlank: make([]bool, len(reader.Header()))}
	for _, p := range params {
		j, err := reader.Index(p.Name)
		if err != nil {
			return nil, err
		} else if slices.Contains(t.columns, j) {
			return nil, fmt.Errorf("two parameters would share the column %q", reader.Header()[j])
		}
		t.columns = append(t.columns, j)
	}
	return t, nil
}

// tell hands every row to the study.
func (t *trialTable) tell(study *tune.Study) error {
	if slices.Contains(t.columns, t.target) {
		return fmt.Errorf("the column %q cannot be both a parameter and the result", t.Header()[t.target])
	}
	for {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := t.tellRow(study, row); err != nil {
			return err
		}
	}
}

func (t *trialTable) tellRow(study *tune.Study, row table.Row) error {
	result := ""
	if t.target >= 0 {
		result = row.Cells[t.target]
	}
	if result == "" && !slices.ContainsFunc(t.columns, func(j int) bool { return row.Cells[j] != "" }) {
		return nil // only a remark, or a run number written out in advance
	}
	if t.succeeded+t.failed+t.pending >= maxTrials {
		return fmt.Errorf("line %d: there are more than the limit of %d trials", row.Line, maxTrials)
	}
	for j, cell := range row.Cells {
		t.hasBlank[j] = t.hasBlank[j] || cell == ""
	}
	x, err := t.point(row)
	if err != nil {
		return err
	}
	value, err := strconv.ParseFloat(strings.TrimLeft(result, "+-"), 64)
	switch {
	case err == nil && (math.IsNaN(value) || math.IsInf(value, 0)):
		t.failed++
		err = study.Tell(x, math.NaN())
	case table.Missing(result):
		t.pending++
		err = study.Expect(x)
	default:
		if value, err = t.Number(row, t.target); err != nil {
			return fmt.Errorf("%w; leave a pending trial blank, and write NaN for one that failed", err)
		}
		t.succeeded++
		err = study.Tell(x, value)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", row.Line, err)
	}
	return nil
}

// maxTrials is far past where a Gaussian process is the right way to tune.
const maxTrials = 20_000

func (t *trialTable) point(row table.Row) (x []float64, err error) {
	x = make([]float64, len(t.params))
	for k, p := range t.params {
		if len(p.Levels) > 0 {
			x[k], err = t.level(row, t.columns[k], p)
		} else {
			x[k], err = t.Number(row, t.columns[k])
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// level finds a cell among the levels. A spreadsheet may have turned true into
// TRUE, or 0.10 into 0,1.
func (t *trialTable) level(row table.Row, j int, p tune.Param) (float64, error) {
	cell := row.Cells[j]
	i := slices.Index(p.Levels, cell)
	if i < 0 {
		number, notNumber := t.Number(row, j)
		i = onlyMatch(p.Levels, func(level string) bool {
			v, err := strconv.ParseFloat(level, 64)
			return strings.EqualFold(norm.NFC.String(level), norm.NFC.String(cell)) || err == nil && notNumber == nil && v == number
		})
	}
	if i < 0 {
		return 0, &table.CellError{Line: row.Line, Column: p.Name, Cell: cell, Problem: "is not in the list that --param gives"}
	}
	return float64(i), nil
}

func (t *trialTable) String() string {
	return fmt.Sprintf("%d succeeded, %d failed, %d pending", t.succeeded, t.failed, t.pending)
}
