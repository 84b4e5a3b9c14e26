package table

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// AppendHeader appends a line of column names, as [AppendRow] does cells.
func AppendHeader(b []byte, names []string) []byte { return appendLine(b, names, nil, true) }

// AppendRow appends a line of comma-separated cells, followed by numbers in the
// fewest digits that read back exactly. Text that a spreadsheet would run as a
// formula gets a leading apostrophe, which this package's readers remove.
func AppendRow(b []byte, cells []string, numbers ...float64) []byte {
	return appendLine(b, cells, numbers, false)
}

// ExtendRow adds cells to the line that b ends with.
func ExtendRow(b []byte, cells []string) []byte {
	if len(cells) == 0 {
		return b
	}
	b[len(b)-1] = ','
	return AppendRow(b, cells)
}

func appendLine(b []byte, cells []string, numbers []float64, header bool) []byte {
	start := len(b)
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
	return append(b[:max(len(b)-1, start)], '\n')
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

// FormatNumber spells a number as [AppendRow] does.
func FormatNumber(v float64) string { return string(appendFloat(nil, v)) }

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
