package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// PointOptions says what to read besides the inputs and the noise.
type PointOptions struct {
	Target      bool // require the target, and fill Y
	DropMissing bool // leave out rows with a missing value
	KeepBlanks  bool // take a row of empty cells as a point, as Cells does too
	Cells       bool // keep each row's own cells, to be written out again in the same positions
}

// Points streams a table's rows as the inputs of a fitted model.
type Points struct {
	d        decoder
	cells    bool
	hasNoise bool
	numeric  []bool // columns whose numbers are respelled for plain CSV
}

// Batch is consecutive rows of a table.
type Batch struct {
	Data
	// Cells has each row's cells if they were asked for, with decimal commas as points.
	Cells [][]string
}

// OpenPoints matches a table's columns to a schema by name. The noise column is
// optional: see [Points.HasNoise].
func OpenPoints(src io.Reader, f Format, schema Schema, opts PointOptions) (*Points, error) {
	var names []string
	for _, column := range schema.Inputs {
		names = append(names, column.Name)
	}
	names = append(names, schema.Target)
	f.Missing = slices.Concat(f.Missing, schema.Missing)
	r, err := Open(src, f, append(names, schema.Noise)...)
	if err != nil {
		return nil, err
	}
	// Order is a guess unless the user vouches for it, or there is only one.
	if r.headless && !r.hasInOrder(schema.Inputs) {
		if n := len(schema.Inputs); r.width != n && r.width != n+1 || r.width > 1 && !f.NoHeader {
			return nil, fmt.Errorf("the table has no header; add one, or pass --no-header if its columns are %s in that order (the last is only needed to score)", list(names))
		}
		r.header, r.names = names[:r.width], names[:r.width]
		r.indexNames()
	}

	p := &Points{d: decoder{Reader: r, dropMissing: opts.DropMissing, keepBlanks: opts.Cells || opts.KeepBlanks}, cells: opts.Cells}
	d := &p.d
	for _, column := range schema.Inputs {
		d.addKnown(column)
	}
	if opts.Target {
		j, err := r.Index(schema.Target)
		d.faults.add(err)
		target := d.addTarget(j, cellAdvice, schema.Classes == nil)
		if schema.Classes != nil {
			target.takeClasses(schema.Classes)
		}
	}
	if j, err := r.Index(schema.Noise); schema.Noise != "" && !errors.Is(err, ErrNoColumn) {
		d.faults.add(err)
		d.addNoise(j, schema.NoiseIsSD)
		p.hasNoise = true
	}
	p.numeric = slices.Repeat([]bool{r.mark == ',' && r.rows.Comma != ','}, r.width)
	for _, f := range d.fields {
		p.numeric[f.at] = !f.labels && !f.Date
	}
	return p, d.faults.err()
}

// addKnown finds a model's input by its name, and takes it as the model did.
func (d *decoder) addKnown(column Column) {
	j, err := d.Index(column.Name)
	switch k := slices.IndexFunc(d.fields, func(f *field) bool { return f.at == j }); {
	case err != nil:
		d.faults.add(err)
	case k >= 0:
		d.faults.add(fmt.Errorf("column %s could be %s or %s; spell it as the model does", quote(d.names[j]), quote(d.fields[k].Name), quote(column.Name)))
	case len(column.Levels) == 0:
		d.add(j, column, cellAdvice)
	default:
		d.addLabels(j, column, matchLevels(column.Levels))
	}
}

func (r *Reader) hasInOrder(inputs []Column) bool {
	last := -1
	for _, column := range inputs {
		j, err := r.Index(column.Name)
		if err != nil || j <= last {
			return false
		}
		last = j
	}
	return true
}

// Header returns the names of all the table's columns, as [Reader.Header] does.
func (p *Points) Header() []string { return p.d.Header() }

// HasNoise reports whether the table has the schema's noise column.
func (p *Points) HasNoise() bool { return p.hasNoise }

// Next returns one row or more, up to about n, or [io.EOF] after the last.
func (p *Points) Next(n int) (*Batch, error) {
	d, room := &p.d, min(n, len(p.d.head))
	d.data = Data{X: make([]float64, 0, room*len(d.fields))}
	var cells []string
	if p.cells {
		cells = make([]string, 0, room*d.width)
	}
	err := d.read(max(n, 1), func(row Row, kept bool) {
		for j := 0; p.cells && kept && j < d.width; j++ {
			cells = append(cells, p.plain(j, row.text(j)))
		}
	})
	if err != nil && (!errors.Is(err, io.EOF) || len(d.data.Lines) == 0) {
		return nil, err
	}
	return &Batch{d.data, slices.Collect(slices.Chunk(cells, d.width))}, nil
}

// plain gives a number a decimal point and no grouping, keeping its digits.
func (p *Points) plain(j int, cell string) string {
	if p.numeric[j] && (p.d.numberStyle(j).mark == ',' || strings.Contains(cell, ",")) {
		if text, err := p.d.numberStyle(j).respell(new(scratch)[:0], cell); err == nil && strings.ContainsAny(cell, ".,") {
			return string(text)
		}
	}
	return cell
}

// Notes is of the rows so far.
func (p *Points) Notes() Notes { return p.d.notes }

// Trailing counts the rows of empty cells at the end, once it is reached. They shift nothing.
func (p *Points) Trailing() int { return p.d.rows.blanks.count }
