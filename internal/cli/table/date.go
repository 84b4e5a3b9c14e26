package table

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
)

const hoursPerDay, secondsPerDay = 24, 86400

// Time is the moment that a value of a date column stands for, to the millisecond.
func Time(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
}

var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006-01",
		"2 January 2006", "2 Jan 2006", "2-Jan-2006", "January 2, 2006", "Jan 2, 2006",
	}
	// compactDates have only digits, by their number.
	compactDates = map[int]string{6: "200601", 8: "20060102", 10: "2006010215", 12: "200601021504", 14: "20060102150405"}
	// In each list the layouts with a full year come first.
	orderedDates = map[string][]string{
		"dmy": {"2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "2.1.06", "2-1-06", "2-Jan-06"},
		"mdy": {"1/2/2006", "1.2.2006", "1-2-2006", "1/2/06", "1.2.06", "1-2-06"},
		"ymd": {"06/1/2", "06.1.2", "06-1-2"},
	}
	clocks = []string{
		"15:04:05", "15:04:05Z07:00", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07",
		"15:04:05 Z07:00", "15:04:05 Z0700", "15:04:05 UTC", "3:04:05 PM", "3:04 PM",
	}
	dateShape = lazyPattern(`^(?:\d{4}-\d\d$|\d\d?:\d\d(?::[\d.]+)?(?: [AP]M|Z|[-+]\d\d:\d\d)?$|\d+:\d\d:[\d.]+$|` +
		`(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:[-/.]\d\d?[-/.]|[- ]\pL{3,9}[- ])\d\d(?:\d\d)?|\pL{3,9} \d\d?, \d{4})(?:$|T\d|,? \d\d?:))`)
)

// lazyPattern keeps the cost of compiling a pattern from commands that never use it.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isDate reports whether s has the shape of a date or time, valid or not.
func isDate(s string) bool {
	return s != "" && ('0' <= s[0] && s[0] <= '9' || strings.Contains(s, ", ")) && dateShape().MatchString(s)
}

// compactLayout returns that of digits such as 20210104, if they spell a date of this century or the last.
func compactLayout(s string) string {
	if layout := compactDates[len(s)]; layout != "" && (strings.HasPrefix(s, "19") || strings.HasPrefix(s, "20")) {
		return fitting(s, []string{layout})
	}
	return ""
}

// fitting returns the first of the layouts that s has, or "".
func fitting(s string, layouts []string) string {
	for _, layout := range layouts {
		if _, err := time.Parse(layout, s); err == nil {
			return layout
		}
	}
	return ""
}

// splitClock separates a date from its time of day. Either may be empty.
func splitClock(s string) (date, clock string) {
	hour, _, found := strings.Cut(s, ":")
	if !found {
		return s, ""
	}
	date = strings.TrimRight(hour, "0123456789")
	return strings.TrimRight(date, "T ,"), s[len(date):]
}

// orderOf returns the order of day and month, if s is a date under just one.
// A two-digit year could itself come first, so it shows nothing.
func orderOf(s string) string {
	if len(s) < len("1/2/2006") || !strings.ContainsAny(s[1:3], "/.-") || !strings.ContainsAny(s[3:6], "/.-") {
		return ""
	}
	date, _ := splitClock(s)
	switch dmy, mdy := fitting(date, orderedDates["dmy"][:3]), fitting(date, orderedDates["mdy"][:3]); {
	case dmy != "" && mdy == "":
		return "dmy"
	case mdy != "" && dmy == "":
		return "mdy"
	}
	return ""
}

// dateStyle is how one column spells its dates.
type dateStyle struct {
	order  string // empty if it is not known
	layout string // of the last cell, which the next is likely to share
}

// dateStyle takes column j's order from the flag, else from the first cell that shows it.
func (r *Reader) dateStyle(j int) *dateStyle {
	s := &dateStyle{r.format.DateOrder, time.RFC3339}
	for i := 0; i < len(r.head) && s.order == ""; i++ {
		s.order = orderOf(r.head[i].Cells[j])
	}
	return s
}

// parse reads a cell as days since 1970-01-01 UTC.
func (s *dateStyle) parse(cell string) (float64, error) {
	if whole, cut := strings.CutSuffix(cell, ".0"); cut && compactLayout(whole) != "" { // as pandas writes a column with gaps
		cell = whole
	}
	t, err := time.ParseInLocation(s.layout, cell, time.UTC)
	if err != nil || s.layout == "" {
		// A spreadsheet's elapsed time, such as 36:15:00, can have any number of hours.
		hours, rest := digits(cell)
		if whole, _ := parsePlain(hours); whole >= hoursPerDay && strings.Count(rest, ":") == 2 && rest[0] == ':' {
			days, err := s.parse("0" + rest)
			return whole/hoursPerDay + days, err
		}
		s.layout, err = layoutOf(cell, s.order)
		if err == nil {
			t, err = time.ParseInLocation(s.layout, cell, time.UTC)
		}
	}
	if t.Year() == 0 { // a time with no date
		t = t.AddDate(1970, 0, 0)
	}
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay, err
}

func layoutOf(s, order string) (string, error) {
	if layout := compactLayout(s); layout != "" {
		return layout, nil
	}
	date, clock := splitClock(s)
	dateLayout, clockLayout := cmp.Or(fitting(date, orderedDates[order]), fitting(date, plainDates)), fitting(clock, clocks)
	if dateLayout == "" && (date != "" || clock == "") {
		for _, layouts := range orderedDates {
			switch fits := fitting(date, layouts) != ""; {
			case fits && order == "":
				return "", errors.New("does not show the order of day, month and year; set --date-order dmy, mdy or ymd")
			case fits:
				return "", errors.New("is not a date in the order " + order + "; correct it, or set --date-order")
			}
		}
		return "", errors.New("is not a date such as 2021-03-04 or 2021-03-04T15:30:00")
	}
	if clockLayout == "" && clock != "" {
		return "", errors.New("does not end in a time such as 15:30, 15:30:00 or 15:30:00+01:00")
	}
	return dateLayout + s[len(date):len(s)-len(clock)] + clockLayout, nil
}
