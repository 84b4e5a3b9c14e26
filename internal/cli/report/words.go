package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/kernfit/kernfit/internal/cli/table"
)

// number gives four significant digits, without an exponent at everyday sizes.
func number(v float64) string {
	if size := math.Abs(v); 1000 <= size && size < 1e7 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// numberWithin keeps the digits that place v within a range of that width.
func numberWithin(v, width float64) string {
	if width > 0 && math.Abs(v) > 10*width {
		return fmt.Sprintf("%.*g", min(17, 4+int(math.Log10(math.Abs(v)/width))), v)
	}
	return number(v)
}

// date spells a number of days since 1970, with the time of day if it has one.
func date(days float64) string {
	if days == math.Trunc(days) {
		return table.Time(days).Format(time.DateOnly)
	}
	return table.Time(days).Format("2006-01-02 15:04:05.999")
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// r2 keeps a good fit from being rounded to a perfect one.
func r2(v float64) string {
	if math.IsNaN(v) {
		return "unknown"
	}
	if v > 0.999 {
		return fmt.Sprintf("%.5f", v)
	}
	return fmt.Sprintf("%.3f", v)
}

// Plural spells a number of things, as in "1 row" and "2 rows".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func inWords(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// abridged is inWords for the head of a long list, and a count of the rest.
func abridged(items []string, most int) string {
	return inWords(head(items, most, func(more string) string { return strings.TrimPrefix(more, "and ") }))
}

// printable spells out the characters that would act on a terminal, or reorder
// the text around them.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
