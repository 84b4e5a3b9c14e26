package sample

import (
	"maps"
	"slices"
)

// Distinct lists the rows that count in a fit, rising. If the table shows that rows were
// pasted, exactly or but for rounding, each counts once.
func (s *Set) Distinct() []int32 {
	isCopy := s.roundedCopies()
	if s.Sites() < len(s.Y) && s.tiesAreCopies() {
		for site := range s.Sites() {
			rows := s.RowsAt(site)
			for i, row := range rows[1:] {
				isCopy[row] = isCopy[row] || s.Y[row] == s.Y[rows[i]] && s.Side(int(row)) == 0
			}
		}
	}
	kept := make([]int32, 0, len(s.Y))
	for row, left := range isCopy {
		if !left {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

const (
	// Ties are copies only if they are excess times as common as a like event that chance
	// produces, and excessTies more.
	excess, excessTies = 3, 8
	// A row is seldom pasted more often than mostCopies. More ties are a value that recurs.
	mostCopies = 4
	// A value that more than this share of the distinct rows have, such as zero, ties by chance.
	commonShare = 0.05
	// A target with no more than fewValues is discrete.
	fewValues = 10
)

// repeats describes the rows that share their inputs.
type repeats struct {
	rows      int // of the table, but for those in doubt
	distinct  int // the same, counting ties once
	values    int // of the target
	rareTies  int // rows that repeat another's target, though few other rows have that value
	differing int // steps between a site's targets, in their order
	near      int // those that are the least step that the target takes
}

// tiesAreCopies tells copies from real repeats that happen to tie. Those tie because the target
// is rounded or discrete. So they fall on common values, or also land one step apart.
func (s *Set) tiesAreCopies() bool {
	r := s.countRepeats()
	recur := r.rows > mostCopies*r.distinct
	if r.differing == 0 && r.rows > r.distinct {
		// The likelihood then has no maximum, and counting each once moves no site's mean.
		return !recur || r.values > fewValues && 2*r.values > r.distinct
	}
	return !recur && excess*r.near <= r.differing && r.rareTies >= excess*r.near+excessTies
}

func (s *Set) countRepeats() (r repeats) {
	const leastSteps, slack = 0.05, 1.5 // a quantile, since binary rounding makes a few steps tiny
	sites := map[float64]int{}          // that have each value
	for site := range s.Sites() {
		for y, count := range s.targetCounts(site) {
			sites[y]++
			r.rows, r.distinct = r.rows+count, r.distinct+1
		}
	}
	r.values = len(sites)
	step := gapQuantile(slices.Sorted(maps.Keys(sites)), leastSteps)
	for site := range s.Sites() {
		if len(s.RowsAt(site)) == 1 {
			continue
		}
		counts := s.targetCounts(site)
		values := slices.Sorted(maps.Keys(counts))
		for i, y := range values {
			if float64(sites[y]) <= max(1, commonShare*float64(r.distinct)) {
				r.rareTies += counts[y] - 1
			}
			if i > 0 && y-values[i-1] < slack*step {
				r.near++
			}
		}
		r.differing += max(len(values)-1, 0)
	}
	return r
}

// targetCounts leaves out rows in doubt, whose inputs only seem to be the same.
func (s *Set) targetCounts(site int) map[float64]int {
	counts := map[float64]int{}
	for _, row := range s.RowsAt(site) {
		if s.doubt(int(row)) == 0 {
			counts[s.Y[row]]++
		}
	}
	return counts
}
