package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// countKinds counts the values and the words that rec has in numeric columns.
func (s *sample) countKinds(rec record) (values, words int) {
	for j, cell := range rec.Cells[:min(rec.width, s.width)] {
		switch {
		case !s.numeric[j]:
		case rec.isValue[j]:
			values++
		case !s.format.missing(cell):
			words++
		}
	}
	return values, words
}

// locate returns the index of the first record that is not a title, and whether
// it is a header. Whatever might be data counts as data, so that a faulty row is
// reported and not passed over.
func (s *sample) locate(expected map[string]bool) (top int, header bool, err error) {
	if s.format.Header || s.format.NoHeader {
		return 0, s.format.Header, nil
	}
	data := slices.IndexFunc(s.records, func(rec record) bool {
		values, words := s.countKinds(rec)
		return values > 0 && words == 0 && len(rec.Cells) >= s.width
	})
	if data < 0 {
		data = len(s.records)
	}
	if i := s.mostNamed(data, expected); i >= 0 {
		return i, true, nil
	}
	if !slices.Contains(s.numeric, true) {
		return slices.IndexFunc(s.records, func(rec record) bool { return rec.width >= s.width }), true, nil
	}
	for i := data - 1; i >= 0; i-- {
		if s.isHeader(i) {
			return i, true, s.rivalHeader(i)
		}
	}
	for top = data; top > 0; top-- {
		rec := s.records[top-1]
		if values, words := s.countKinds(rec); words > 0 && (values == 0 || len(rec.Cells) < s.width) {
			if rec.filled > 1 && !s.isProse(top-1) {
				return 0, false, fmt.Errorf("line %d has %d names but the rows below have %d cells; if it is a title, pass --skip %[1]d",
					rec.Line, rec.width, s.width)
			}
			break
		}
	}
	top = min(top, len(s.records)-1)
	header, err = isNumberedHeader(s.records[top])
	return top, header, err
}

// isNumberedHeader reports whether a first record is 0,1,2, as pandas heads columns that have no names.
func isNumberedHeader(first record) (bool, error) {
	counted := first.Cells[:first.width]
	if counted[0] == "" {
		counted = counted[1:]
	}
	for j, cell := range counted {
		if cell != strconv.Itoa(j) {
			return false, nil
		}
	}
	if first.Cells[0] == "" || first.width == 1 {
		return first.Cells[0] == "", nil
	}
	return false, fmt.Errorf("line %d, %s, is either data or numbered column names; pass --no-header or --header",
		first.Line, quote(first.raw))
}

// mostNamed returns the record, up to the first of data, with the most expected names, or -1.
func (s *sample) mostNamed(data int, expected map[string]bool) int {
	best, most := -1, 0
	for i, rec := range s.records[:min(data+1, len(s.records))] {
		hits := 0
		for j, cell := range rec.Cells[:rec.width] {
			if expected[fold(unescape(cell, true))] && (i < data || rec.isValue[j]) {
				hits++
			}
		}
		tie := hits == most && hits > 0 && i < data
		if (hits > most || tie && (rec.filled > s.records[best].filled || s.isHeader(i))) && rec.width >= s.width-1 {
			best, most = i, hits
		}
	}
	return best
}

// isHeader reports whether record i has words where the rows have values, and spans them.
func (s *sample) isHeader(i int) bool {
	rec := s.records[i]
	if s.hasRowLabels(i) {
		return rec.values == 0
	}
	values, words := s.countKinds(rec)
	paddedTitle := rec.width == 1 && s.width > 1
	return words > 0 && values == 0 && len(rec.Cells) >= s.width && !paddedTitle
}

// isProse reports whether record i is punctuated as a comment or a sentence, unlike the next.
func (s *sample) isProse(i int) bool {
	rec, spaced := s.records[i], string(s.Comma)+" "
	return rec.raw[0] == '#' || strings.HasSuffix(rec.Cells[0], ":") ||
		strings.Contains(rec.raw, spaced) && i+1 < len(s.records) && !strings.Contains(s.records[i+1].raw, spaced)
}

// rivalHeader is an error if the line above header i would make as good a header.
func (s *sample) rivalHeader(i int) error {
	if i == 0 || !s.isHeader(i-1) || s.isProse(i-1) {
		return nil
	}
	above, rec := s.records[i-1], s.records[i]
	if above.Line+1 < rec.Line || above.filled < rec.filled {
		return nil
	}
	return fmt.Errorf("line %d, %s, and line %d, %s, could each be the header; pass --skip %[1]d for the second, or delete it if it holds units or faulty data",
		above.Line, quote(above.raw), rec.Line, quote(rec.raw))
}

// hasRowLabels reports whether record i is a header as R's write.table makes it:
// one name short, above rows that start with a label of their own.
func (s *sample) hasRowLabels(i int) bool {
	rows := s.records[i+1:]
	if len(s.records[i].Cells) != s.width-1 || len(rows) == 0 {
		return false
	}
	// Unquoted whole numbers are as likely to be 0,5 or 1 000 cut in two.
	sure := s.Comma != ',' && s.Comma != ' ' || rows[0].raw[0] == '"'
	seen := map[string]bool{}
	for _, rec := range rows {
		label := rec.Cells[0]
		if _, err := strconv.Atoi(label); seen[label] || rec.isValue[0] && err != nil {
			return false
		}
		seen[label] = true
		sure = sure || strings.Contains(rec.raw, ".")
	}
	return sure && len(rows[0].Cells) == s.width && rows[0].values > 0
}
