package trials

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// lastLine keeps the last line written to it that is not blank. A carriage
// return ends a line too, as in a progress bar.
type lastLine struct{ last, open []byte }

// maxLine is longer than the numbers of any trial.
const maxLine = 4096

func (l *lastLine) Write(p []byte) (int, error) {
	for _, b := range p {
		if b == '\n' || b == '\r' {
			l.end()
		} else if len(l.open) < maxLine {
			l.open = append(l.open, b)
		}
	}
	return len(p), nil
}

func (l *lastLine) end() {
	if len(bytes.TrimSpace(l.open)) > 0 || len(l.open) == maxLine {
		l.last, l.open = l.open, l.last
	}
	l.open = l.open[:0]
}

// values reads count finite numbers, parted by spaces or commas.
func (l *lastLine) values(count int) (values []float64, err error) {
	l.end()
	if len(l.last) == 0 {
		return nil, Failure{errors.New("it printed nothing")}
	}
	text := strings.TrimSpace(string(l.last))
	fields := separator.Split(text, -1)
	for _, field := range fields {
		if v, err := strconv.ParseFloat(field, 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
			values = append(values, v)
		}
	}
	switch {
	case len(values) == count && len(fields) == count && len(l.last) < maxLine:
		return values, nil
	case count == 1:
		return nil, Failure{fmt.Errorf("its last line, %.80q, is not a finite number", text)}
	}
	return nil, Failure{fmt.Errorf("its last line, %.80q, is not %d finite numbers", text, count)}
}

var separator = regexp.MustCompile(`\s*,\s*|\s+`)
