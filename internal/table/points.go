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
	Cells       bool // keep each row's own cells, to be written out again
}

// Points streams a table's rows as the inputs of a fitted model.
type Points struct {
	d       decoder
	cells   bool
	numeric []bool // columns whose numbers are respelled for plain CSV
	batch   Batch
	flat    []string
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

	p := &Points{cells: opts.Cells, numeric: make([]bool, r.width)}
	for j := range p.numeric {
		p.numeric[j] = r.mark == ',' && r.csv.Comma != ','
	}
	d := &p.d
	*d = decoder{Reader: r, schema: schema, target: -1, noise: -1, dropMissing: opts.DropMissing}
	for _, column := range schema.Inputs {
		j, err := r.Index(column.Name)
		if err != nil {
			return nil, err
		}
		if k := slices.Index(d.inputs, j); k >= 0 {
			return nil, fmt.Errorf("column %s could be %s or %s; spell it as the model does", quote(r.names[j]), quote(names[k]), quote(column.Name))
		}
		var levels map[string]int
		if len(column.Levels) > 0 {
			levels = make(map[string]int, len(column.Levels))
			for i, name := range column.Levels {
				levels[name] = i
			}
		}
		d.inputs, d.levels, p.numeric[j] = append(d.inputs, j), append(d.levels, levels), levels == nil && !column.Date
	}
	if opts.Target {
		if d.target, err = r.Index(schema.Target); err != nil {
			return nil, err
		}
	}
	if schema.Noise != "" {
		if j, err := r.Index(schema.Noise); err != nil && !errors.Is(err, ErrNoColumn) {
			return nil, err
		} else if err == nil {
			d.noise, p.numeric[j] = j, true
		}
	}
	return p, nil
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
func (p *Points) HasNoise() bool { return p.d.noise >= 0 }

// Next returns between one and n rows, or [io.EOF] after the last. The batch is
// valid until the next call.
func (p *Points) Next(n int) (*Batch, error) {
	b := &p.batch
	b.X, b.Y, b.NoiseVar, b.Lines, b.Cells, p.flat = b.X[:0], b.Y[:0], b.NoiseVar[:0], b.Lines[:0], b.Cells[:0], p.flat[:0]
	for len(b.Lines) < max(n, 1) {
		row, err := p.d.next(&b.Data)
		if errors.Is(err, io.EOF) && len(b.Lines) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		if !p.cells {
			continue
		}
		for j, cell := range row.Cells {
			if p.numeric[j] && (p.d.style(j).mark == ',' || strings.Contains(cell, ",")) {
				cell = p.respell(row, j)
			}
			p.flat = append(p.flat, cell)
		}
		b.Cells = append(b.Cells, slices.Clip(p.flat[len(p.flat)-len(row.Cells):]))
	}
	return b, nil
}

// respell gives a number a decimal point and no grouping, keeping its digits.
func (p *Points) respell(row Row, j int) string {
	cell := row.Cells[j]
	if !strings.ContainsAny(cell, ".,") {
		return cell
	}
	if _, err := p.d.Number(row, j); err == nil {
		if p.d.style(j).mark == ',' {
			return strings.Replace(strings.ReplaceAll(cell, ".", ""), ",", ".", 1)
		}
		return strings.ReplaceAll(cell, ",", "")
	}
	return cell
}

// Dropped counts the rows left out so far for a missing value.
func (p *Points) Dropped() int { return p.d.dropped }
