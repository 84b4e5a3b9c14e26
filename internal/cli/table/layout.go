package table

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// sampleRows is how many rows are examined to find the delimiter and the header.
const sampleRows = 200

// record is a row of the sample.
type record struct {
	Row
	raw     string // as in the file, less the space around it
	filled  int    // cells that are not empty
	values  int    // cells that are numbers or dates
	isValue []bool
}

func newRecord(row Row, raw string) record {
	rec := record{Row: row, raw: raw, isValue: make([]bool, row.width)}
	for j, cell := range row.Cells[:row.width] {
		rec.filled += min(len(cell), 1)
		if isValue(cell) {
			rec.isValue[j] = true
			rec.values++
		}
	}
	return rec
}

// sample is the top of a file, split at one candidate delimiter.
type sample struct {
	*splitter // ready for the row after the records
	format    Format
	records   []record
	err       error  // what ended them early
	width     int    // the commonest among rows with values
	rows      int    // of that width
	values    int    // numbers and dates in those rows
	numeric   []bool // for each column, whether over a third of it is numbers or dates
}

// newSample reads no further than the file's top, so that others can follow.
func (f file) newSample(delimiter rune, stamps bool) *sample {
	s := &sample{splitter: newSplitter(io.MultiReader(strings.NewReader(f.top), f.rest), f.Skip, delimiter), format: f.Format}
	s.stamps = stamps
	s.readRecords(f.top)
	for i, rec := range s.records {
		if strings.HasPrefix(rec.raw, "#") && rec.values == 0 {
			s.records[i] = s.splitComment(rec)
		}
	}
	return s
}

// readRecords also finds the table's width, and its numeric columns.
func (s *sample) readRecords(top string) {
	votes, values := map[int]int{}, map[int]int{} // by width
	for start := int64(0); len(s.records) < sampleRows && start < maxRowBytes; start = s.InputOffset() {
		row, err := s.next()
		raw := strings.TrimSpace(top[start:s.InputOffset()])
		if errors.Is(err, errQuote) && !spansLines(raw) {
			row.Cells, row.width, row.err = []string{raw}, 1, err
		} else if err != nil {
			s.err = err
			break
		} else if row.width == 0 {
			continue
		}
		row.Cells = slices.Clone(row.Cells)
		rec := newRecord(row, raw)
		votes[rec.width] += 1 + min(rec.values, 1)*sampleRows // one row with values outweighs any number of titles
		if !s.loose {
			values[rec.width] += rec.values
		}
		if votes[rec.width] >= votes[s.width] {
			s.width = rec.width
		}
		s.records = append(s.records, rec)
	}
	s.rows, s.values = votes[s.width]/(sampleRows+1), values[s.width]
	for j := range s.width {
		s.numeric = append(s.numeric, s.isNumeric(j))
	}
}

func (s *sample) isNumeric(j int) bool {
	var values, words int
	for _, rec := range s.records {
		switch {
		case rec.width != s.width || rec.values == 0:
		case rec.isValue[j]:
			values++
		case !s.format.missing(rec.Cells[j]):
			words++
		}
	}
	return 2*values > words
}

// splitComment finds a name for each column in a comment, which NumPy writes as it
// was typed, whatever separates the cells below.
func (s *sample) splitComment(rec record) record {
	if s.Comma != ' ' && rec.width > 1 {
		return rec
	}
	for _, delimiter := range ",;\t" + string(s.Comma) {
		row, err := newSplitter(strings.NewReader(rec.raw[1:]), rec.Line-1, delimiter).next()
		if err == nil && row.width == s.width && s.width > 1 {
			return newRecord(row, rec.raw)
		}
	}
	return rec
}

// bestSample chooses the delimiter that lays bare the most numbers and dates.
// The comma loses ties, since it is also a decimal mark.
func (f file) bestSample(expected map[string]bool) *sample {
	best := f.newSample(cmp.Or(delimiters[f.Delimiter], '\t'), false)
	if f.Delimiter == "" && !best.isOneColumn(expected) {
		for _, delimiter := range ";|, " {
			if !strings.ContainsRune(f.top, delimiter) || delimiter == ' ' && best.width > 1 {
				continue
			}
			s := f.newSample(delimiter, false)
			splits := s.width > 1 || s.countExpected(expected) > best.countExpected(expected) // rows may end in empty cells
			better := s.isEmpty() || s.values > best.values || s.values == best.values && splits && best.width <= 1
			if delimiter == ' ' { // spaces are common in text and dates, so they must do far better
				better = s.values > max(s.rows, 2*best.values)
			}
			if better {
				best = s
			}
		}
	}
	// R's write.table leaves timestamps unquoted, which makes rows outgrow their header.
	header := slices.IndexFunc(best.records, func(rec record) bool { return rec.values > 0 }) - 1
	if best.Comma == ' ' && header >= 0 && slices.ContainsFunc(best.records[header:], func(rec record) bool {
		return rec.width > best.records[header].width && timestamp.MatchString(rec.raw)
	}) {
		return f.newSample(' ', true)
	}
	return best
}

// countExpected counts the cells that are expected names.
func (s *sample) countExpected(expected map[string]bool) (count int) {
	for _, rec := range s.records {
		for _, cell := range rec.Cells {
			if expected[fold(cell)] {
				count++
			}
		}
	}
	return count
}

func (s *sample) isEmpty() bool {
	return len(s.records) == 0 && (s.err == nil || errors.Is(s.err, io.EOF))
}

// isOneColumn reports whether lines such as 0,5 are known to be one number each.
func (s *sample) isOneColumn(expected map[string]bool) bool {
	i := slices.IndexFunc(s.records, func(rec record) bool { return rec.isValue[0] })
	if s.width != 1 || i < 0 || s.rows < len(s.records)-i {
		return false
	}
	if i > 0 && expected[fold(s.records[i-1].Cells[0])] {
		return true
	}
	return decimals[s.format.Decimal] == ',' && (i == 0 || !strings.Contains(s.records[i-1].raw, ","))
}
