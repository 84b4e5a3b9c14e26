package table

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Writer writes comma-separated UTF-8. Text that a spreadsheet would run as a
// formula gets a leading apostrophe, which this package's readers remove.
// Errors are held until Flush.
type Writer struct {
	out  *bufio.Writer
	line []byte
}

// NewWriter returns a Writer that buffers its output to w.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriter(w)} }

// Header writes a row of column names.
func (w *Writer) Header(names []string) { w.write(names, nil, true) }

// Row writes a row of cells, followed by numbers in the fewest digits that read back exactly.
func (w *Writer) Row(cells []string, numbers ...float64) { w.write(cells, numbers, false) }

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) write(cells []string, numbers []float64, header bool) {
	b := w.line[:0]
	for _, cell := range cells {
		if needsEscape(cell, header) {
			cell = "'" + cell
		}
		if needsQuotes(cell) || len(cells)+len(numbers) == 1 && strings.Contains(cell, " ") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		b = append(append(b, cell...), ',')
	}
	for _, v := range numbers {
		b = append(appendFloat(b, v), ',')
	}
	w.line = append(b[:max(len(b)-1, 0)], '\n')
	_, _ = w.out.Write(w.line) // bufio keeps the error for Flush
}

// needsQuotes counts other delimiters too, for programs that guess at them.
func needsQuotes(cell string) bool {
	for i := range len(cell) {
		switch cell[i] {
		case ',', '"', '\n', '\r', ';', '\t', '|':
			return true
		}
	}
	return false
}

// appendFloat avoids an exponent where people would, as in timestamps.
func appendFloat(b []byte, v float64) []byte {
	if a := math.Abs(v); a >= 1e-4 && a < 1e16 {
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'g', -1, 64)
}

// needsEscape reports whether text would be taken for a formula or, in a header,
// for data. It looks past apostrophes, so that escaping can always be undone.
func needsEscape(text string, header bool) bool {
	if !header && text != "" && '0' <= text[0] && text[0] <= '9' {
		return false
	}
	bare := strings.TrimSpace(strings.TrimLeft(text, "'"))
	switch first, _ := utf8.DecodeRuneInString(bare); first {
	case '=', '@', '＝', '＠', '＋', '－':
		return true
	case '+', '-':
		return header || !isNumber(bare)
	}
	return header && bare != "" && (isValue(bare) || Missing(bare) || bare[0] == '#' || strings.HasPrefix(fold(bare), "sep="))
}

func unescape(cell string, header bool) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsEscape(rest, header) {
		return rest
	}
	return cell
}
