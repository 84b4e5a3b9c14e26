package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headRows   = 10_000 // read ahead, within MaxRowBytes, to learn how columns spell their values
	bufferSize = 64 << 10
)

// Row is one non-empty row: a trimmed cell for each column.
type Row struct {
	Line  int
	Cells []string
}

// Reader streams the rows of a table.
type Reader struct {
	format        Format
	source        *source
	csv           *csv.Reader
	lines         int // before the first that csv sees
	lastLine      int
	width         int
	header        []string         // as in the file
	names         []string         // to look up by: unique to each unnamed column
	exact, folded map[string][]int // positions by name
	headless      bool
	expected      []string
	mark          byte // decimal mark of the file as a whole
	styles        []style
	head          []Row
	headBytes     int64
	headErr       error // what ended head, to be returned in its turn
	served        int   // rows of head
}

var sepLine = regexp.MustCompile(`^"?(?i:sep)=([,;|\t ])"?[,;\t]*\r?\n`)

// Open finds the layout of a table and reads its header. Names that the header is
// expected to hold help to tell it from titles and data. A file with nothing in it
// gives [ErrEmpty].
func Open(src io.Reader, f Format, expected ...string) (*Reader, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	r := &Reader{format: f, expected: expected}
	r.source = &source{in: bufio.NewReaderSize(transform.NewReader(src, unicode.BOMOverride(transform.Nop)), bufferSize)}
	text, err := r.top()
	if err != nil {
		return nil, err
	}
	folded := map[string]bool{}
	for _, name := range expected {
		folded[fold(name)] = name != ""
	}
	s := bestSample(text, r.lines, r.format, folded)
	if len(s.records) == 0 {
		return nil, ErrEmpty
	}
	top, hasHeader, err := s.locate(f, folded)
	if err != nil {
		return nil, err
	}
	first := s.records[top]
	if len(first.Cells) > MaxColumns {
		return nil, fmt.Errorf("line %d has more than the limit of %d columns", first.Line, MaxColumns)
	}
	if first.end-first.start > MaxRowBytes {
		return nil, longRow(first.Line)
	}
	start := first.start
	r.header, r.headless = make([]string, len(first.Cells)), !hasHeader
	if hasHeader {
		start = first.end
		for j, cell := range first.Cells {
			r.header[j] = unescape(cell, true)
		}
		if s.hasRowLabels(top) {
			r.header = slices.Insert(r.header, 0, "")
		} else if s.delimiter == ' ' && r.header[0] == "#" && first.width > s.width { // NumPy's savetxt
			r.header = r.header[1:]
		}
	}
	// Separators that end every line make no column.
	r.width = trim(r.header)
	for _, rec := range s.records[top:] {
		if rec.start >= start {
			r.width = max(r.width, min(rec.width, len(r.header)))
		}
	}
	r.header, r.styles = r.header[:r.width], make([]style, r.width)

	r.lines += bytes.Count(text[:start], []byte("\n"))
	r.lastLine, r.source.pending = r.lines, text[start:]
	r.csv = newCSV(bufio.NewReaderSize(r.source, bufferSize), s.delimiter)
	r.readHead()
	r.nameColumns()
	return r, nil
}

// top obeys Excel's sep= line and the lines to skip, and returns enough of what
// follows to hold a header and a row.
func (r *Reader) top() ([]byte, error) {
	r.source.budget = math.MaxInt
	in := bufio.NewReaderSize(r.source, bufferSize)
	start, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if line, _, _ := bytes.Cut(start, []byte("\n")); r.format.Skip == 0 && bytes.IndexByte(line, 0) >= 0 {
		return nil, errors.New("the file is not text (a workbook, an archive, or UTF-16 with no byte-order mark?); save it as CSV in UTF-8")
	}
	if m := sepLine.FindSubmatch(start); m != nil {
		r.format.Delimiter, r.format.Skip = cmp.Or(r.format.Delimiter, string(m[1])), max(r.format.Skip, 1)
	}
	for r.lines < r.format.Skip {
		if _, err := in.ReadSlice('\n'); err == nil {
			r.lines++
		} else if errors.Is(err, io.EOF) {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(in, 2*MaxRowBytes))
	rest, _ := in.Peek(in.Buffered())
	return append(text, rest...), err
}

func (r *Reader) readHead() {
	var votes markVotes
	for r.headErr == nil && len(r.head) < headRows && r.headBytes < MaxRowBytes {
		var row Row
		if row, r.headErr = r.read(); r.headErr != nil {
			break
		}
		r.head, r.headBytes = append(r.head, Row{row.Line, slices.Clone(row.Cells)}), r.csv.InputOffset()
		for j := 0; j < r.width && votes.point+votes.comma < sampleRows; j++ {
			votes.add(row.Cells[j])
		}
	}
	// Semicolons come from countries where 1.234 is a thousand and more.
	if r.mark = votes.winner(0); r.mark == 0 && r.csv.Comma != ';' {
		r.mark = '.'
	}
}

// Next returns the next row, or [io.EOF]. Its cells are valid until the next call.
func (r *Reader) Next() (Row, error) {
	if r.served < len(r.head) {
		r.served++
		return r.head[r.served-1], nil
	}
	if r.headErr != nil {
		return Row{}, r.headErr
	}
	return r.read()
}

func (r *Reader) read() (Row, error) {
	for {
		r.source.budget = MaxRowBytes + 2*bufferSize
		offset := r.csv.InputOffset()
		cells, err := r.csv.Read()
		if errors.Is(err, errBudget) || r.csv.InputOffset()-offset > MaxRowBytes {
			return Row{}, longRow(r.lastLine + 1)
		}
		if err != nil {
			if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				err = fmt.Errorf(`line %d has a stray or unclosed quote; a cell that holds " goes in quotes, with its own doubled`, r.lines+bad.StartLine)
			}
			return Row{}, err
		}
		line, _ := r.csv.FieldPos(0)
		r.lastLine = r.lines + line
		width := trim(cells)
		if width == 0 {
			continue
		}
		if width > r.width || len(cells) < r.width {
			return Row{}, fmt.Errorf("line %d, %s, has %d cells where the table has %d columns; correct it, or check --delimiter and --skip",
				r.lastLine, quote(strings.Join(cells, string(r.csv.Comma))), len(cells), r.width)
		}
		for j, cell := range cells {
			if cell != "" && cell[0] == '\'' {
				cells[j] = unescape(cell, false)
			}
		}
		return Row{r.lastLine, cells[:r.width]}, nil
	}
}

// cellError places a problem, if there is one, at cell j of row.
func (r *Reader) cellError(row Row, j int, problem error) error {
	if problem == nil {
		return nil
	}
	e := &CellError{row.Line, r.names[j], row.Cells[j], problem.Error()}
	if r.headless && row.Line == r.head[0].Line && !isValue(e.Cell) {
		e.Problem += "; if this line holds the column names, pass --header"
	}
	return e
}

func newCSV(src io.Reader, delimiter rune) *csv.Reader {
	in := csv.NewReader(src)
	in.Comma, in.FieldsPerRecord, in.ReuseRecord = delimiter, -1, true
	in.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	return in
}

// trim removes the space around cells, and counts them up to the last that is not empty.
func trim(cells []string) (width int) {
	for j, cell := range cells {
		if cells[j] = strings.TrimSpace(cell); cells[j] != "" {
			width = j + 1
		}
	}
	return width
}

var errBudget = errors.New("row too long")

func longRow(line int) error {
	return fmt.Errorf("line %d starts a row or cell longer than the limit of %d MiB; is a quote left open?", line, MaxRowBytes>>20)
}

// source gives encoding/csv two things that it lacks: lines that end in a lone
// CR, and a bound on how much it buffers for one row.
type source struct {
	in      *bufio.Reader
	pending []byte // read already, to be read again
	budget  int
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.budget <= 0 {
		return 0, errBudget
	}
	defer func() { s.budget -= n }()
	if len(s.pending) > 0 {
		n = copy(p, s.pending)
		s.pending = s.pending[n:]
		return n, nil
	}
	n, err = s.in.Read(p)
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		next := rest[i+1:]
		if len(next) == 0 && err == nil {
			next, err = s.in.Peek(1)
		}
		if len(next) == 0 || next[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}
