package table

import (
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/currency"

	"github.com/kernfit/kernfit/internal/profile"
)

// content is what a column holds.
type content int

const (
	numbers content = iota // or attempts at them, which are errors
	dates
	labels
	identifiers // or remarks: text that is different in most rows, or that most rows lack
)

const (
	cellAdvice   = "correct it, or declare it with --missing"
	targetAdvice = "a target holds no dates or units, so correct it, declare it with --missing, pass --family classes, or choose another with --target or --ignore"
	inputAdvice  = "correct it (no unit, currency or percent sign; dates as 2021-03-04), declare it with --missing, or pass the column to --categorical or --ignore"
)

// manyValues distinct numbers or dates make a column a quantity, however often each comes.
const manyValues = 10

// cellCounts is how often each cell of one kind comes.
type cellCounts map[string]int

func (c cellCounts) total() (cells int) {
	for _, count := range c {
		cells += count
	}
	return cells
}

// count is the number of distinct cells that pass a test.
func (c cellCounts) count(test func(cell string, times int) bool) (passed int) {
	for cell, times := range c {
		if test(cell, times) {
			passed++
		}
	}
	return passed
}

// differs reports whether most of the rows have a cell that no other has.
func (c cellCounts) differs() bool {
	return 2*c.count(func(_ string, times int) bool { return times == 1 }) > c.total()
}

// census is a column's first rows, by kind.
type census struct {
	numbers, dates, texts cellCounts
	empty                 int
}

func (r *Reader) censusOf(j int) census {
	const enough = 1000 // distinct numbers or dates, which no later text would outweigh
	c := census{numbers: cellCounts{}, dates: cellCounts{}, texts: cellCounts{}}
	for i := 0; i < len(r.head) && len(c.numbers)+len(c.dates) < enough; i++ {
		switch cell := r.head[i].Cells[j]; {
		case c.texts[cell] > 0:
			c.texts[cell]++
		case cell == "":
			c.empty++
		case r.format.missing(cell):
		case c.numbers[cell] > 0 || isNumber(cell):
			c.numbers[cell]++
		case isDate(cell) && !yearSpan().MatchString(cell):
			c.dates[cell]++
		default:
			c.texts[cell]++
		}
	}
	return c
}

// contentOf judges column j by the first rows.
func (r *Reader) contentOf(j int) content {
	c := r.censusOf(j)
	values, kind := c.numbers, numbers
	if c.dates.total() > c.numbers.total() {
		values, kind = c.dates, dates
	} else if areCompactDates(c.numbers) {
		kind = dates
	}
	measures := c.texts.count(func(text string, _ int) bool { return isMeasure(text) })
	switch {
	case len(values)+len(c.texts) == 0 && r.headErr != nil && len(r.head) > 1: // all of it is seen
		return identifiers
	case c.texts.count(func(text string, times int) bool { return times > 1 && yearSpan().MatchString(text) }) > 0:
		return labels // and so 2008-09 is no month either
	case len(c.texts) == 0 || isQuantity(values, c.texts):
		return kind
	case 2*measures >= len(c.texts) && (measures >= 2*manyValues || c.texts.differs()):
		return numbers
	case c.texts.differs() && c.texts.total() > values.total(), 2*c.empty > len(r.head):
		return identifiers
	}
	return labels
}

// areCompactDates reports whether too many numbers spell dates for that to be chance. The
// others, such as 20210231, are then slips.
func areCompactDates(numbers cellCounts) bool {
	const (
		// About one number in 8 spells a month, and one in 27 a day.
		leastMonths, leastDays = 6, 3
		slipsIn                = 20
	)
	months, days := 0, 0
	for cell := range numbers {
		switch layout := compactLayout(strings.TrimSuffix(cell, ".0")); {
		case layout == compactDates[6]:
			months++
		case layout != "":
			days++
		}
	}
	most := len(numbers) - len(numbers)/slipsIn
	return months >= max(most, leastMonths) || days >= max(most, leastDays)
}

var (
	word       = lazyPattern(`^\pL{4,}$`)
	yearSpan   = lazyPattern(`^\d{4}-(00|1[3-9]|[2-9]\d)$`) // such as 1960-64
	subdivided = lazyPattern(`^\d+[A-Z]$`)                  // as family 136A is of family 136
)

// isQuantity reports whether a column's text is only slips among its values, and no labels.
func isQuantity(values, texts cellCounts) bool {
	const textsEach = 4 // among more, numbers are names too, as of the cars 626 and 900
	isCode := func(text string, times int) bool { return times > 1 && subdivided().MatchString(text) }
	switch {
	case len(texts) > textsEach*len(values):
		return false
	case values.differs() && len(values) >= len(texts):
		return true
	case len(values) >= manyValues:
		return values.differs() || texts.count(isCode) < len(texts)
	}
	return texts.count(func(text string, times int) bool { return times > 1 || word().MatchString(text) }) == 0
}

// isKey reports whether column j is named as a key, and is different in most rows. Fractions
// and dates measure something, whatever their name.
func (r *Reader) isKey(j int) bool {
	if !profile.IsKeyName(r.names[j]) {
		return false
	}
	c := r.censusOf(j)
	keys := c.texts
	for cell, times := range c.numbers {
		if v, ok := parsePlain(cell); ok && v == math.Trunc(v) {
			keys[cell] = times
		}
	}
	return keys.differs() && 2*len(keys) > len(c.numbers)+len(c.dates)
}

var (
	measureShape = lazyPattern(`(?i)^[^\pL\pN]*\pN[\pN.,' \x{a0}]*([^\s\pN]+[23]?)?$` + // 5 kg, $5, <0.1
		`|^\d+ ?(°|h|min|ft|'|年) ?\d|^\d+\.\d+d[-+]\d+$` + // 1h30m, 5°30'N, Fortran's 1.5D+03
		`|^\d{4}-?[qhw]\d|^\d{8}t\d|^\d+[-/.]\d+[-/.]\d+$` + // 2021-W09, 20210304T1000, 4/13/13
		`|^\pL{0,3}\p{Sc}|^(rs|kr|fr)\.? ?-?\d` + // R$ 5, kr 5
		`|^\pL+\.?,? -?\d+[-/.,:]\d` + // pH 7.2, Thu 4/3/21
		`|^(\d+ )?(\pL+\.?,? |[qhw]\d\d?[-/ ]?|fy)(\d\d?\pL*,? )?(19|20)\d\d\b` + // März 2021, Q1 2021
		`|^(\pL+,? )?(\d+[- ]?)?(jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)(r?uary|ch|il|ust|[eo]?m?ber)?[-/. ]*\d`)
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
