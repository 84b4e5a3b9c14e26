package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	rows "github.com/kernfit/kernfit/internal/sample"
)

var errEncoding = errors.New("is not UTF-8 text; save the file as CSV in UTF-8")

// addLabels takes column j as a categorical input. A label that is not among the column's
// levels is shown to admit, which returns the level that it stands for: itself, if it is a new one.
func (d *decoder) addLabels(j int, column Column, admit func(label string) (string, error)) *field {
	index := map[string]int{}
	for i, label := range column.Levels {
		index[label] = i
	}
	column.Levels = slices.Clip(column.Levels)
	f := d.add(j, column, "")
	f.labels, f.known = true, len(column.Levels)
	f.parse = func(cell string) (float64, error) {
		cell = cmp.Or(cell, rows.GapLevel)
		if i, known := index[cell]; known {
			return float64(i), nil
		}
		if !utf8.ValidString(cell) {
			return 0, errEncoding
		}
		cell = strings.Clone(cell) // not to keep its whole row alive
		level := norm.NFC.String(cell)
		if _, known := index[level]; !known {
			var err error
			if level, err = admit(level); err != nil {
				return 0, err
			}
		}
		if _, known := index[level]; !known {
			index[level] = len(f.Levels)
			f.Levels = append(f.Levels, level)
		}
		index[cell] = index[level]
		return float64(index[level]), nil
	}
	return f
}

// spelling is the same for labels that differ only as retyped text does.
func spelling(label string) string {
	key := fold(norm.NFKC.String(strings.Map(visible, label)))
	return strings.TrimRight(strings.TrimSuffix(key, ".0"), ".")
}

// admitLevels returns the test of a training column's new labels. Unless exact, it
// refuses a respelling of another.
func admitLevels(exact bool, limit int) func(string) (string, error) {
	levels := map[string]string{}
	return func(label string) (string, error) {
		key := label
		if !exact {
			key = spelling(label)
		}
		switch other, taken := levels[key]; {
		case taken:
			return "", fmt.Errorf("looks like the level %s; spell them alike, or keep them apart with --exact-levels", quote(other))
		case len(levels) == limit:
			return "", fmt.Errorf("passes the limit of %d levels; leave a column of identifiers out with --ignore, or pass it to --group", limit)
		}
		levels[key] = label
		return label, nil
	}
}

var paddedNumber = lazyPattern(`^\+?(-?)0*(\d+?)(?:\.0*|(\.\d*[1-9])0*)?$`)

// matchLevels returns the test of a new point's labels. A respelling of a level stands for it,
// as does a number that a spreadsheet has padded or stripped, or another word for a gap.
func matchLevels(levels []string) func(string) (string, error) {
	key := func(label string) string {
		if Missing(label) {
			return rows.GapLevel
		}
		return paddedNumber().ReplaceAllString(spelling(label), "$1$2$3")
	}
	var alike map[string][]string // made only if it is needed
	return func(label string) (string, error) {
		if alike == nil {
			alike = map[string][]string{}
			for _, level := range levels {
				alike[key(level)] = append(alike[key(level)], level)
			}
		}
		switch found := alike[key(label)]; len(found) {
		case 0:
			return label, nil
		case 1:
			return found[0], nil
		default:
			return "", fmt.Errorf("could be any of the levels %s; spell it as the model does", list(found))
		}
	}
}

// visible drops characters, such as NUL, that make two labels differ unseen.
func visible(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return -1
}
