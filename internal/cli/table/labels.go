package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var errEncoding = errors.New("is not UTF-8 text; save the file as CSV in UTF-8")

// addLabels takes column j as a categorical input. A label that is not among the
// column's levels becomes one, if admit has no objection.
func (d *decoder) addLabels(j int, column Column, admit func(label string) error) *field {
	index := map[string]int{}
	for i, label := range column.Levels {
		index[label] = i
	}
	f := d.add(j, column, "")
	f.labels = true
	f.parse = func(cell string) (float64, error) {
		i, known := index[cell]
		if known {
			return float64(i), nil
		}
		label := norm.NFC.String(strings.Clone(cell)) // not to keep its whole row alive
		i, known = index[label]
		switch {
		case known:
			return float64(i), nil
		case label == "":
			return 0, errMissing
		case !utf8.ValidString(label):
			return 0, errEncoding
		}
		if err := admit(label); err != nil {
			return 0, err
		}
		index[label] = len(f.Levels)
		f.Levels = append(f.Levels, label)
		return float64(index[label]), nil
	}
	return f
}

// admitLevels returns the test of a training column's new labels. Unless exact, it
// refuses one that differs from another only as retyped text does.
func admitLevels(declared, exact bool, limit int) func(string) error {
	levels := map[string]string{}
	return func(label string) error {
		key := label
		if !exact {
			key = fold(norm.NFKC.String(strings.Map(visible, label)))
			key = strings.TrimRight(strings.TrimSuffix(key, ".0"), ".")
		}
		switch other, taken := levels[key]; {
		case taken:
			return fmt.Errorf("looks like the level %s; spell them alike, or keep them apart with --exact-levels", quote(other))
		case !declared && isValue(label):
			return errors.New("is a number or date below rows of text; " + inputAdvice)
		case len(levels) == limit:
			return fmt.Errorf("passes the limit of %d levels; leave a column of identifiers out with --ignore, or pass it to --group", limit)
		}
		levels[key] = label
		return nil
	}
}

// visible drops characters, such as NUL, that make two labels differ unseen.
func visible(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return -1
}
