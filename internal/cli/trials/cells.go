package trials

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

// result takes a trial for failed if any output is, and for pending if all are missing.
// Otherwise those that are missing are NaN.
func (r *reader) result(row table.Row) (State, []float64, error) {
	values := slices.Repeat([]float64{math.NaN()}, len(r.outputs))
	failed, measured := false, false
	for i, j := range r.outputs {
		cell := row.Cells[j]
		value, err := strconv.ParseFloat(strings.TrimLeft(cell, "+-"), 64)
		if err == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
			failed = true
		} else if !table.Missing(cell) {
			values[i], err = r.Number(row, j)
			if err != nil {
				return Pending, nil, fmt.Errorf("%w; leave a pending trial blank, and write NaN for one that failed", err)
			}
			measured = true
		}
	}
	switch {
	case failed:
		return Failed, nil, nil
	case !measured:
		return Pending, nil, nil
	}
	return Succeeded, values, nil
}

func (r *reader) point(row table.Row) (x []float64, err error) {
	x = make([]float64, len(r.Params))
	for k, j := range r.columns {
		switch p := &r.Params[k]; {
		case len(p.Levels) > 0:
			x[k], err = r.level(row, j, p)
		case table.Missing(row.Cells[j]):
			x[k] = math.NaN()
		default:
			x[k], err = r.Number(row, j)
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// level finds a cell among the levels, or adds it to the dropped ones. A
// spreadsheet may have turned true into TRUE, or 0.10 into 0,1.
func (r *reader) level(row table.Row, j int, p *tune.Param) (float64, error) {
	cell, levels := row.Cells[j], slices.Concat(p.Levels, p.Dropped)
	if i := slices.Index(levels, cell); i >= 0 {
		return float64(i), nil
	}
	number, notNumber := r.Number(row, j)
	alike := func(level string) bool {
		v, err := strconv.ParseFloat(level, 64)
		return strings.EqualFold(norm.NFC.String(level), norm.NFC.String(cell)) || err == nil && notNumber == nil && v == number
	}
	i := slices.IndexFunc(levels, alike)
	switch {
	case i >= 0 && !slices.ContainsFunc(levels[i+1:], alike):
		return float64(i), nil
	case i < 0 && table.Missing(cell):
		return math.NaN(), nil
	// Numbers under a list of words mean another parameter, not a dropped level.
	case i >= 0, len(levels) >= table.MaxLevels, notNumber == nil && !slices.ContainsFunc(p.Levels, isNumber):
		return 0, &table.CellError{Line: row.Line, Column: p.Name, Cell: cell, Problem: "is not in the list that --param gives"}
	case notNumber == nil:
		cell = table.FormatNumber(number)
	}
	p.Dropped = append(slices.Clip(p.Dropped), cell)
	return float64(len(levels)), nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}
