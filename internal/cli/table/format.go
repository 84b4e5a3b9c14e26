// Package table reads delimited text as people save it, and writes plain CSV.
//
// [ReadTraining] reads a whole training set, [OpenPoints] streams new points
// against the columns of a fitted model, and [Open] gives the rows themselves.
// The layout of a file is worked out from its first rows. What they leave
// ambiguous is an error that names the flag, a field of [Format], that settles it.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a table. Each is checked as soon as it can be passed.
const (
	maxColumns  = 10_000
	maxRowBytes = 1 << 20 // of one row, and so of one cell
	MaxLevels   = 1000    // of one categorical column, unless it is the group
)

// Format settles what a file leaves ambiguous. The zero value detects everything.
type Format struct {
	Delimiter string   // --delimiter: comma, semicolon, tab, space, pipe, or the character
	Decimal   string   // --decimal: point or comma, or the character
	DateOrder string   // --date-order: dmy, mdy or ymd
	Skip      int      // --skip: lines to pass over at the top
	Header    bool     // --header: the first row holds the column names
	NoHeader  bool     // --no-header: the first row holds data
	Missing   []string // --missing: more spellings of a missing value
}

var (
	delimiters = map[string]rune{
		"comma": ',', ",": ',', "semicolon": ';', ";": ';', "tab": '\t', "\t": '\t', `\t`: '\t',
		"space": ' ', " ": ' ', "pipe": '|', "|": '|',
	}
	decimals = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}
)

// Validate reports a field that has no meaning. Every reader calls it; a command
// can call it first to tell wrong usage from a bad file.
func (f Format) Validate() error {
	switch {
	case f.Delimiter != "" && delimiters[f.Delimiter] == 0:
		return fmt.Errorf("--delimiter %q is not one of comma, semicolon, tab, space and pipe", f.Delimiter)
	case f.Decimal != "" && decimals[f.Decimal] == 0:
		return fmt.Errorf("--decimal %q is neither point nor comma", f.Decimal)
	case f.DateOrder != "" && orderedDates[f.DateOrder] == nil:
		return fmt.Errorf("--date-order %q is not one of dmy, mdy and ymd", f.DateOrder)
	case f.Skip < 0:
		return fmt.Errorf("--skip %d is negative", f.Skip)
	case f.Header && f.NoHeader:
		return errors.New("--header and --no-header contradict each other")
	}
	for _, spelling := range f.Missing {
		switch {
		case !utf8.ValidString(spelling): // a model file could not hold it
			return fmt.Errorf("--missing %q %w", spelling, errEncoding)
		case isListOfNumbers(spelling):
			return fmt.Errorf("--missing %q is a list: give the flag once for each value", spelling)
		}
	}
	return nil
}

func isListOfNumbers(text string) bool {
	isText := func(part string) bool { return !isNumber(strings.TrimSpace(part)) }
	return strings.Contains(text, ",") && isText(text) && !slices.ContainsFunc(strings.Split(text, ","), isText)
}

// missingCodes returns the spellings of Missing as cells have them, and the numbers among them.
func (f Format) missingCodes() (spellings []string, codes []float64) {
	for _, spelling := range f.Missing {
		spelling = strings.TrimSpace(spelling)
		spellings = append(spellings, spelling)
		if code, ok := parsePlain(spelling); ok {
			codes = append(codes, code)
		} else if code, err := new(numberStyle).parse(spelling); err == nil {
			codes = append(codes, code)
		}
	}
	return spellings, codes
}

// missing reports whether a cell has one of the usual spellings of no value, or one of the user's.
func (f Format) missing(cell string) bool { return Missing(cell) || slices.Contains(f.Missing, cell) }
