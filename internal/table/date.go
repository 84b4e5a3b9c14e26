package table

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

const secondsPerDay = 86400

var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006-01",
		"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}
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
	dateShape = regexp.MustCompile(`^(\d{4}-\d\d$|\d\d:\d\d(:[\d.]+)?$|` +
		`(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]\d\d?[-/.]|[- ]\pL{3,9}[- ])\d\d(\d\d)?|\pL{3,9} \d\d?, \d{4})($|,?[T ]\d))`)
)

// isDate reports whether s has the shape of a date or time, valid or not.
func isDate(s string) bool { return dateShape.MatchString(s) }

func parseTime(s string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, s, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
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
	_, dmy := parseTime(date, orderedDates["dmy"][:3])
	_, mdy := parseTime(date, orderedDates["mdy"][:3])
	switch {
	case dmy && !mdy:
		return "dmy"
	case mdy && !dmy:
		return "mdy"
	}
	return ""
}

// Date reads cell j of row as days since 1970-01-01 UTC. Its error is a [*CellError].
func (r *Reader) Date(row Row, j int) (float64, error) {
	v, err := parseDate(row.Cells[j], r.style(j).order)
	return v, r.cellError(row, j, err)
}

func parseDate(s, order string) (float64, error) {
	date, clock := splitClock(s)
	day, ok := time.Unix(0, 0), clock != ""
	if date != "" {
		if day, ok = parseTime(date, orderedDates[order]); !ok {
			day, ok = parseTime(date, plainDates)
		}
	}
	if !ok {
		for _, layouts := range orderedDates {
			if _, ok := parseTime(date, layouts); ok && order == "" {
				return 0, errors.New("does not show the order of day, month and year; set --date-order dmy, mdy or ymd")
			} else if ok {
				return 0, errors.New("is not a date in the order " + order + "; correct it, or set --date-order")
			}
		}
		return 0, errors.New("is not a date such as 2021-03-04 or 2021-03-04T15:30:00")
	}
	seconds := float64(day.Unix())
	if clock != "" {
		t, ok := parseTime(clock, clocks)
		if !ok {
			return 0, errors.New("does not end in a time such as 15:30, 15:30:00 or 15:30:00+01:00")
		}
		seconds += t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds()
	}
	return seconds / secondsPerDay, nil
}
