package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Missing reports whether a cell of a numeric or date column says that it has no value.
func Missing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "NULL", "null", "None":
		return true
	}
	return false
}

// parsePlain reads a finite number with the given decimal mark and ungrouped digits.
func parsePlain(s string, mark byte) (float64, bool) {
	if mark == ',' {
		if strings.Contains(s, ".") || strings.HasSuffix(s, ",") {
			return 0, false
		}
		s = strings.Replace(s, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(s, 64)
	// ParseFloat takes Go's 1_000 too, but in a table 2021_03 is a label.
	return v, err == nil && math.Abs(v) <= math.MaxFloat64 && strings.IndexByte(s, '_') < 0
}

var (
	groupedNumber = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,'’\pZ]\d{3})+(\.\d+)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.'’\pZ]\d{3})+(,\d+)?$`),
	}
	notDigit = regexp.MustCompile(`[^-\d]`)
)

// parseNumber is parsePlain that also takes thousands separators and the typographic minus.
func parseNumber(s string, mark byte) (v float64, grouped, ok bool) {
	s = strings.Replace(s, "−", "-", 2)
	if v, ok = parsePlain(s, mark); ok || !groupedNumber[mark].MatchString(s) {
		return v, false, ok
	}
	whole, fraction, _ := strings.Cut(s, string(mark))
	v, ok = parsePlain(notDigit.ReplaceAllString(whole, "")+"."+fraction, '.')
	return v, true, ok
}

// markOf returns the decimal mark that s is a number under, if there is just one.
func markOf(s string) (mark byte, grouped bool) {
	if !strings.ContainsAny(s, ".,") {
		return 0, false
	}
	_, pointGrouped, point := parseNumber(s, '.')
	_, commaGrouped, comma := parseNumber(s, ',')
	switch {
	case point && !comma:
		return '.', pointGrouped
	case comma && !point:
		return ',', commaGrouped
	}
	return 0, false
}

func isNumber(s string) bool {
	_, _, ok := parseNumber(s, '.')
	if !ok {
		_, _, ok = parseNumber(s, ',')
	}
	return ok
}

// isValue reports whether s could be a number or a date, under any convention.
func isValue(s string) bool { return isNumber(s) || isDate(s) }

// style is how one column spells its values. Zero fields are not known yet.
type style struct {
	settled bool
	mark    byte
	grouped bool // 1,234 is known to be a thousand and more
	order   string
}

// markVotes counts the cells that show each decimal mark.
type markVotes struct {
	point, comma int
	grouped      bool
}

func (v *markVotes) add(cell string) {
	mark, grouped := markOf(cell)
	v.grouped = v.grouped || grouped
	switch mark {
	case '.':
		v.point++
	case ',':
		v.comma++
	}
}

// winner is the commoner mark, or fallback if no cell showed one.
func (v *markVotes) winner(fallback byte) byte {
	switch {
	case v.comma > v.point:
		return ','
	case v.point > 0:
		return '.'
	}
	return fallback
}

// style works out column j's conventions: from the flags, else from its own
// first cells, else from the other columns.
func (r *Reader) style(j int) *style {
	s := &r.styles[j]
	if s.settled {
		return s
	}
	var votes markVotes
	s.settled, s.order = true, r.format.DateOrder
	for _, row := range r.head {
		cell := row.Cells[j]
		if votes.point+votes.comma < sampleRows {
			votes.add(cell)
		}
		if s.order == "" {
			s.order = orderOf(cell)
		}
	}
	s.mark, s.grouped = votes.winner(r.mark), votes.grouped
	if mark := decimals[r.format.Decimal]; mark != 0 {
		s.mark, s.grouped = mark, true
	}
	return s
}

// Number reads cell j of row as a finite number. Its error is a [*CellError].
func (r *Reader) Number(row Row, j int) (float64, error) {
	s := r.style(j)
	if s.mark != 0 {
		if v, ok := parsePlain(row.Cells[j], s.mark); ok {
			return v, nil
		}
	}
	v, err := s.number(row.Cells[j])
	return v, r.cellError(row, j, err)
}

func (s *style) number(cell string) (float64, error) {
	shown, _ := markOf(cell)
	if s.mark == 0 {
		s.mark = shown
	}
	point, pointGrouped, pointOK := parseNumber(cell, '.')
	comma, commaGrouped, commaOK := parseNumber(cell, ',')
	switch {
	case !pointOK && !commaOK:
		if v, _ := strconv.ParseFloat(cell, 64); math.IsInf(v, 0) || math.IsNaN(v) {
			return 0, errors.New("is not a finite number")
		}
		return 0, errors.New("is not a number")
	case shown != 0 && shown != s.mark:
		return 0, errors.New("does not have the decimal mark of the other numbers; correct it, or set --decimal point or --decimal comma")
	case s.mark != ',' && shown == 0 && point == comma, s.mark == '.' && (shown != 0 || !pointGrouped || s.grouped):
		return point, nil
	case s.mark == ',' && (shown != 0 || !commaGrouped || s.grouped || point == comma):
		return comma, nil
	}
	return 0, errors.New("has either a decimal mark or a thousands separator; name the decimal mark with --decimal point or --decimal comma")
}
