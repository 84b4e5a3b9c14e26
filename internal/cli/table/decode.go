package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// field is a column in use.
type field struct {
	Column
	at     int // in the file
	labels bool
	parse  func(cell string) (float64, error)
	advice string // for a cell that is no number
	dst    *[]float64
	known  int // the levels that a fitted model has, if it has any
}

// lacks reports whether a cell has no value. NA and None are fair names for a level.
func (f *field) lacks(cell string) bool { return cell == "" || !f.labels && Missing(cell) }

// decoder turns the rows of a Reader into Data.
type decoder struct {
	*Reader
	fields      []*field // the inputs come first
	data        Data
	dropMissing bool
	keepBlanks  bool // whether a row of empty cells is a row
	notes       Notes
	faults      faults
	totals      totals
}

var errMissing = errors.New("is a missing value; fill it in, or leave such rows out with --drop-missing")

// add takes column j as an input of numbers or dates.
func (d *decoder) add(j int, column Column, advice string) *field {
	f := &field{Column: column, at: j, parse: d.numberStyle(j).parse, advice: advice, dst: &d.data.X}
	if column.Date {
		f.parse = d.dateStyle(j).parse
	}
	d.fields = append(d.fields, f)
	return f
}

func (d *decoder) addTarget(j int, advice string, mayBeCensored bool) *field {
	f := d.add(j, Column{}, advice)
	f.dst = &d.data.Y
	if number := f.parse; mayBeCensored {
		f.parse = func(cell string) (float64, error) {
			side, bound := cutSide(cell)
			if sides := d.data.Censored; side != 0 || sides != nil {
				d.data.Censored = append(append(sides, make([]int, len(d.data.Y)-len(sides))...), side)
			}
			return number(bound)
		}
	}
	return f
}

// cutSide splits a cell such as <0.5 or >= 100 into its side, −1 or 1, and its bound.
// Any other cell has the side 0.
func cutSide(cell string) (side int, bound string) {
	switch sign, size := utf8.DecodeRuneInString(cell); sign {
	case '<', '≤':
		side, bound = -1, cell[size:]
	case '>', '≥':
		side, bound = 1, cell[size:]
	default:
		return 0, cell
	}
	if bound = strings.TrimSpace(strings.TrimPrefix(bound, "=")); !isNumber(bound) {
		return 0, cell
	}
	return side, bound
}

func (d *decoder) addNoise(j int, isSD bool) {
	f := d.add(j, Column{}, cellAdvice)
	number := f.parse
	f.dst = &d.data.NoiseVar
	f.parse = func(cell string) (float64, error) {
		v, err := number(cell)
		switch {
		case v < 0:
			return 0, errors.New("is negative, which no variance or standard deviation is")
		case !isSD:
			return v, err
		case math.IsInf(v*v, 0):
			return 0, errors.New("is too large to square")
		}
		return v * v, err
	}
}

// read adds n rows, or a few more, to the data, or returns io.EOF with those that are left.
// It shows each row to visit. After a fault it reads on, to report the others with it.
func (d *decoder) read(n int, visit func(row Row, kept bool)) error {
	const maxChecked = 1 << 20 // cells past the first fault, so that a huge table is still refused at once
	for end, checked := len(d.data.Lines)+n, 0; len(d.data.Lines) < end || d.faults != nil; {
		if d.faults != nil {
			checked += d.width
		}
		switch row, err := d.Next(); {
		case checked > maxChecked || len(d.faults) == maxListed:
			return errors.Join(d.faults.err(), errors.New("the rest of the table is not checked"))
		case errors.Is(err, errWidth):
			d.faults.addAt(row.Line, errWidth.Error(), err)
		case err == nil:
			// To pass over a row of empty cells would shift the results below it.
			for i := 0; d.keepBlanks && i < row.blanks.count; i++ {
				blank := Row{Line: row.blanks.line + i, Cells: make([]string, d.width)}
				visit(blank, d.decode(blank))
			}
			visit(row, d.decode(row))
		case !errors.Is(err, io.EOF):
			return errors.Join(d.faults.err(), err)
		default:
			return cmp.Or(errors.Join(d.faults.err(), d.totals.err()), io.EOF)
		}
	}
	return nil
}

// decode adds a row to the data, and reports false if it drops the row instead.
func (d *decoder) decode(row Row) bool {
	if slices.ContainsFunc(d.fields, func(f *field) bool { return (d.dropMissing || f.dst == &d.data.Y) && f.lacks(row.Cells[f.at]) }) {
		d.notes.Dropped.add(row.Line)
		return false
	}
	var hasGap, isUnknown bool
	for _, f := range d.fields {
		cell := row.Cells[f.at]
		v, problem := f.parse(cell)
		isGap := (problem != nil || cell == "") && f.lacks(cell)
		if isGap && problem != nil && f.dst == &d.data.X && !f.Size {
			v, problem = math.NaN(), nil
		}
		hasGap = hasGap || isGap
		switch {
		case f.known == 0 || v < float64(f.known) || isGap:
		case f.dst == &d.data.Y:
			d.notes.NewClass.add(row.Line)
		default:
			isUnknown = true
			if d.notes.firstUnknown == "" {
				d.notes.firstUnknown = fmt.Sprintf("%s in column %s", quote(cell), quote(f.Name))
			}
		}
		if problem != nil {
			if isGap {
				problem = errMissing
			} else if errors.Is(problem, errNotNumber) {
				problem = fmt.Errorf("%w; %s", problem, f.advice)
			}
			d.faults.addAt(row.Line, d.names[f.at]+problem.Error(), d.cellError(row, f.at, problem))
		}
		*f.dst = append(*f.dst, v)
	}
	if hasGap {
		d.notes.Gaps.add(row.Line)
	}
	if isUnknown {
		d.notes.Unknown.add(row.Line)
	}
	d.data.Lines = append(d.data.Lines, row.Line)
	if y := d.data.Y; len(y) > 0 {
		d.totals.add(row, y[len(y)-1])
	}
	return true
}
