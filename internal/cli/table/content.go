package table

import (
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

// content is what a column holds.
type content int

const (
	numbers content = iota // or attempts at them, which are errors
	dates
	labels
	remarks // or identifiers: text that hardly ever repeats, or that most rows lack
)

const (
	cellAdvice   = "correct it, or declare it with --missing"
	targetAdvice = "a target holds no labels, dates or units, so correct it, declare it with --missing, or choose another with --target or --ignore"
	inputAdvice  = "correct it (no unit, currency or percent sign; dates as 2021-03-04), declare it with --missing, or pass the column to --categorical or --ignore"
)

// contentOf judges column j by the first rows. One number or date makes the rest slips.
func (r *Reader) contentOf(j int) content {
	const (
		majority  = 20  // numbers or dates that settle it; one of the other kind is an error either way
		nearlyAll = 0.9 // lets an identifier have a few rows that were entered twice
	)
	var numeric, dated, empty, texts, measures int
	distinct := map[string]bool{}
	for _, row := range r.head {
		switch cell := row.Cells[j]; {
		case numeric == majority:
			return numbers
		case dated == majority:
			return dates
		case distinct[cell]:
			texts++
		case cell == "":
			empty++
		case r.format.missing(cell):
		case isNumber(cell):
			numeric++
		case isDate(cell):
			dated++
		default:
			texts++
			distinct[cell] = true
			if isMeasure(cell) {
				measures++
			}
		}
	}
	switch {
	case dated > numeric:
		return dates
	case numeric > 0, measures > 0 && 2*measures >= len(distinct):
		return numbers
	case texts == 0 && (r.headErr == nil || len(r.head) == 1): // too little is seen to call it empty
		return numbers
	case float64(len(distinct)) >= nearlyAll*float64(texts), 2*empty > len(r.head):
		return remarks
	}
	return labels
}

var (
	measureShape = lazyPattern(`(?i)^\PL*\pN` + // 5 kg, $5, <0.1, 2021-W09
		`|^\pL{0,3}\p{Sc}|^(rs|kr|fr)\.? ?-?\d` + // R$ 5, kr 5
		`|^\pL+\.?,? -?\d+[-/.,:]\d` + // pH 7.2, Thu 4/3/21
		`|^(\pL+\.?,? |[qhw]\d\d?[-/ ]?|fy)(\d\d?\pL*,? )?(19|20)\d\d\b` + // März 2021, Q1 2021
		`|^(\pL+,? )?(\d+ )?(jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)(r?uary|ch|il|ust|[eo]?m?ber)?[-/. ]*\d`)
	// Hashes and ordinals start with a digit, but measure nothing.
	codeShape = lazyPattern(`(?i)^([\da-f-]*(\d-?[a-f][\da-f-]*){2}|\d+(st|nd|rd|th))$`)
)

// isMeasure reports whether text that is no number or date is an attempt at one.
// As a label it would lose its order and its distances.
func isMeasure(text string) bool {
	if !strings.ContainsFunc(text, unicode.IsNumber) || codeShape().MatchString(text) {
		return false
	}
	_, notCurrency := currency.ParseISO(strings.TrimRight(text, "0123456789.,'- \u00a0"))
	return notCurrency == nil || measureShape().MatchString(text)
}
