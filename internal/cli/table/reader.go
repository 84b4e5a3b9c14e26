package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The first rows are read ahead, to learn what columns hold and how they spell it.
const (
	headRows  = 10_000
	headCells = 1 << 20
	headBytes = 8 << 20
)

// Row is one non-empty row: a trimmed cell for each column.
type Row struct {
	Line  int
	Cells []string // empty where Format.Missing says so

	written []string // the cells before that, if any was emptied
	width   int      // cells in the file, less empty ones at the end
	blanks  blanks   // the rows of empty cells just above it
	err     error    // its quotes or its width are wrong, which in a title does no harm
}

// text is cell j as the file has it.
func (row Row) text(j int) string {
	if row.written != nil {
		return row.written[j]
	}
	return row.Cells[j]
}

// Reader streams the rows of a table.
type Reader struct {
	format    Format
	rows      *splitter
	width     int
	header    []string         // as in the file
	names     []string         // to look up by: unique to each unnamed column
	positions map[string][]int // by folded name
	headless  bool
	expected  map[string]bool
	mark      byte           // the decimal mark of the file as a whole
	numbers   []*numberStyle // each is nil until it is needed
	codes     []float64      // the numbers among format.Missing
	head      []Row
	headErr   error // what ended head, to be returned in its turn
	served    int   // rows of head
}

// Open finds the layout of a table and reads its header. Names that the header is
// expected to hold help to tell it from titles and data. A file with nothing in it
// gives [ErrEmpty].
func Open(src io.Reader, f Format, expected ...string) (*Reader, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	r, folded := &Reader{format: f, expected: map[string]bool{}}, map[string]bool{}
	for _, name := range expected {
		r.expected[name], folded[fold(name)] = true, name != ""
	}
	r.format.Missing, r.codes = f.missingCodes()
	file, err := openFile(src, r.format)
	if err != nil {
		return nil, err
	}
	s := file.bestSample(folded)
	if s.isEmpty() {
		return nil, ErrEmpty
	}
	if len(s.records) == 0 {
		return nil, s.err
	}
	top, hasHeader, err := s.locate(folded)
	// Where no header shows that the table starts below it, a faulty line may be data.
	for i := top; i == top || i >= 0 && !hasHeader; i-- {
		err = cmp.Or(s.records[i].err, err)
	}
	if err != nil {
		return nil, err
	}
	if first := s.records[top]; len(first.Cells) > maxColumns {
		return nil, fmt.Errorf("line %d has more than the limit of %d columns", first.Line, maxColumns)
	}
	r.rows = s.splitter
	r.readHead(r.takeHeader(s, top, hasHeader), s.err)
	r.nameColumns()
	return r, nil
}

// takeHeader sets the columns of a table that starts at record top, and returns its records of data.
func (r *Reader) takeHeader(s *sample, top int, hasHeader bool) []record {
	first, rows := s.records[top], s.records[top:]
	r.header, r.headless, r.width = make([]string, len(first.Cells)), !hasHeader, first.width
	if hasHeader {
		rows = rows[1:]
		for j, cell := range first.Cells {
			r.header[j] = unescape(cell, true)
		}
		if s.hasRowLabels(top) {
			r.header, r.width = slices.Insert(r.header, 0, ""), r.width+1
		}
	}
	// Separators that end every line make no column.
	for _, rec := range rows {
		r.width = max(r.width, min(rec.width, len(r.header)))
	}
	r.header = r.header[:r.width]
	r.numbers = make([]*numberStyle, r.width)
	return rows
}

// readHead takes the sample's rows, which ended with err, and reads on.
func (r *Reader) readHead(sampled []record, err error) {
	for _, rec := range sampled {
		if rec.err != nil {
			err = rec.err
			break
		}
		r.head = append(r.head, r.shape(rec.Row))
	}
	for err == nil && len(r.head) < min(headRows, headCells/r.width) && r.rows.InputOffset() < headBytes {
		var row Row
		row, err = r.read()
		if err == nil {
			row.Cells = slices.Clone(row.Cells)
			r.head = append(r.head, row)
		}
	}
	r.headErr = err
	r.mark = r.shownStyle(0, r.width).mark
	// Semicolons come from countries where 1.234 is a thousand and more.
	if r.mark == 0 && r.rows.Comma != ';' {
		r.mark = '.'
	}
}

// Next returns the next row, or [io.EOF]. Its cells are valid until the next call.
func (r *Reader) Next() (row Row, err error) {
	switch {
	case r.served < len(r.head):
		row = r.head[r.served]
		r.served++
	case r.headErr != nil:
		err = r.headErr
	default:
		row, err = r.read()
	}
	if len(r.format.Missing) > 0 && err == nil {
		row.written, row.Cells = row.Cells, slices.Clone(row.Cells)
		for j, cell := range row.Cells {
			v, notNumber := r.numberStyle(j).parse(cell)
			if slices.Contains(r.format.Missing, cell) || notNumber == nil && slices.Contains(r.codes, v) {
				row.Cells[j] = ""
			}
		}
	}
	return row, cmp.Or(err, row.err)
}

func (r *Reader) read() (Row, error) {
	for {
		row, err := r.rows.next()
		if err != nil {
			return Row{}, err
		}
		if row.width > 0 {
			return r.shape(row), nil
		}
	}
}

var errWidth = errors.New("correct it, or check --delimiter and --skip")

// shape gives a row the table's width, and undoes what AppendRow escaped.
func (r *Reader) shape(row Row) Row {
	if row.width > r.width || len(row.Cells) < r.width {
		row.err = fmt.Errorf("line %d, %s, has %d cells where the table has %d columns; %w",
			row.Line, quote(strings.Join(row.Cells, string(r.rows.Comma))), len(row.Cells), r.width, errWidth)
		row.Cells = make([]string, r.width)
	}
	row.Cells = row.Cells[:r.width]
	for j, cell := range row.Cells {
		if cell != "" && cell[0] == '\'' {
			row.Cells[j] = unescape(cell, false)
		}
	}
	return row
}

// cellError places a problem, if there is one, at cell j of row.
func (r *Reader) cellError(row Row, j int, problem error) error {
	if problem == nil {
		return nil
	}
	e := &CellError{row.Line, r.names[j], row.text(j), problem.Error()}
	if r.headless && row.Line == r.head[0].Line && !isValue(e.Cell) {
		e.Problem += "; if this line holds the column names, pass --header"
	}
	return e
}
