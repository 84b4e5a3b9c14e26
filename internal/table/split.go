package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var newline = []byte("\n")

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

var spaceAfterQuote = regexp.MustCompile(`" +([,;|\t\r\n]|$)`)

// splitLoosely splits a line that is not valid CSV, as with "a" , "b" or 5" pipe.
// It is sound if only spaces were at fault. A quote left open takes the rest of the line.
func splitLoosely(line []byte, delimiter rune) (cells []string, sound bool) {
	line = spaceAfterQuote.ReplaceAll(line, []byte(`"$1`))
	if cells, err := newCSV(bytes.NewReader(line), delimiter).Read(); err == nil {
		return cells, true
	}
	in := newCSV(bytes.NewReader(line), delimiter)
	in.LazyQuotes = true
	cells, _ = in.Read() // with lazy quotes it fails only on an empty line
	return cells, false
}

var errLongRow = errors.New("row too long")

func longRow(line int) error {
	return fmt.Errorf("line %d starts a row or cell longer than the limit of %d MiB; is a quote left open?", line, MaxRowBytes>>20)
}

// window keeps the text that encoding/csv has read but not yet returned as a
// row, and so bounds how much that package buffers.
type window struct {
	in    io.Reader
	text  []byte
	taken int
}

func (w *window) Read(p []byte) (int, error) {
	if len(w.text)-w.taken > MaxRowBytes {
		return 0, errLongRow
	}
	n, err := w.in.Read(p)
	w.text, w.taken = append(w.text[:copy(w.text, w.text[w.taken:])], p[:n]...), 0
	return n, err
}

// take returns the next n bytes, valid until the next Read.
func (w *window) take(n int) []byte {
	w.taken += n
	return w.text[w.taken-n : w.taken]
}

// lineEnds turns a lone CR, which encoding/csv does not take for a line end, into LF.
type lineEnds struct{ in *bufio.Reader }

func (l lineEnds) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		next := rest[i+1:]
		if len(next) == 0 && err == nil {
			next, err = l.in.Peek(1)
		}
		if len(next) == 0 || next[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}
