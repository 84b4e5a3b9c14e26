package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// readAhead is more than encoding/csv buffers past a row.
const readAhead = 8 << 10

// splitter is encoding/csv with a limit on a row's length, and errors in a user's terms.
type splitter struct {
	*csv.Reader
	in      io.LimitedReader
	skipped int // lines before the first that it sees
	line    int // where the last row began
}

func newSplitter(in io.Reader, skipped int, delimiter rune) *splitter {
	s := &splitter{in: io.LimitedReader{R: in}, skipped: skipped, line: skipped}
	s.Reader = csv.NewReader(&s.in)
	s.Comma, s.FieldsPerRecord, s.ReuseRecord = delimiter, -1, true
	s.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	return s
}

var errQuote = errors.New(`has a quote out of place; a cell in quotes ends at its closing quote, and a quote inside it is written twice`)

// next returns a row, and its width less the empty cells at its end. The cells
// are valid until the next call.
func (s *splitter) next() (row Row, width int, err error) {
	start := s.InputOffset()
	s.in.N = maxRowBytes + readAhead
	row.Cells, err = s.Read()
	if s.InputOffset()-start > maxRowBytes {
		return row, 0, fmt.Errorf("line %d starts a row or cell longer than the limit of %d MiB; is a quote left open?", s.line+1, maxRowBytes>>20)
	} else if err == nil {
		row.Line, _ = s.FieldPos(0)
	} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		row.Line = bad.StartLine
	} else {
		return row, 0, err
	}
	row.Line += s.skipped
	if s.line = row.Line; err != nil || s.LazyQuotes && slices.ContainsFunc(row.Cells, spansLines) {
		return row, 0, fmt.Errorf("line %d %w", row.Line, errQuote)
	}
	for j, cell := range row.Cells {
		if row.Cells[j] = strings.TrimSpace(cell); row.Cells[j] != "" {
			width = j + 1
		}
	}
	return row, width, nil
}

func spansLines(cell string) bool { return strings.Contains(cell, "\n") }
