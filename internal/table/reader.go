package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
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
	window        *window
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
	in := bufio.NewReaderSize(lineEnds{bufio.NewReader(transform.NewReader(src, unicode.BOMOverride(transform.Nop)))}, bufferSize)
	text, err := r.top(in)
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

	r.lines += bytes.Count(text[:start], newline)
	r.lastLine, r.window = r.lines, &window{in: io.MultiReader(bytes.NewReader(text[start:]), in)}
	r.csv = newCSV(bufio.NewReaderSize(r.window, bufferSize), s.delimiter)
	r.readHead()
	r.nameColumns()
	return r, nil
}

// top obeys Excel's sep= line and the lines to skip, and returns enough of what
// follows to hold a header and a row.
func (r *Reader) top(in *bufio.Reader) ([]byte, error) {
	start, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if line, _, _ := bytes.Cut(start, newline); r.format.Skip == 0 && bytes.IndexByte(line, 0) >= 0 {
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
	return io.ReadAll(io.LimitReader(in, 2*MaxRowBytes))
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
		offset := r.csv.InputOffset()
		cells, err := r.csv.Read()
		raw := r.window.take(int(r.csv.InputOffset() - offset))
		if errors.Is(err, errLongRow) || len(raw) > MaxRowBytes {
			return Row{}, longRow(r.lastLine + 1)
		}
		var line int
		if err == nil {
			line, _ = r.csv.FieldPos(0)
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			line = bad.StartLine
			// Only within one line: an open quote must not swallow the rows below.
			if cells, _ = splitLoosely(raw, r.csv.Comma); bad.Line != line || strings.HasSuffix(cells[len(cells)-1], "\n") {
				return Row{}, fmt.Errorf("line %d has a quote that is not closed properly", r.lines+line)
			}
		} else {
			return Row{}, err
		}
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
