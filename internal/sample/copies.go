package sample

import (
	"math"
	"slices"
)

// Distinct lists the rows that count in a fit, rising. If rows repeat others far
// more often than chance explains, exactly or but for rounding, each counts once.
func (s *Set) Distinct() []int32 {
	isCopy := s.roundedCopies()
	if s.Sites() < len(s.Y) && s.tiesAreCopies() {
		for site := range s.Sites() {
			rows := s.RowsAt(site)
			for i, row := range rows[1:] {
				isCopy[row] = isCopy[row] || s.Y[row] == s.Y[rows[i]]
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
	// Ties are copies only if they are so many times as common as a like event
	// that chance produces,
	excess = 3
	// and so many more, unless every repeat ties.
	excessTies = 8
	// tieChance is the p-value below which chance does not explain the ties.
	tieChance = 0.01
	// tieSites bounds the sites whose nearest neighbour is searched for.
	tieSites = 200
)

// tiesAreCopies tells copies from real repeats that happen to tie. Those tie
// because the target is rounded or discrete. So they also land on neighbouring
// values of the target, and also tie with the rows of the nearest other site.
func (s *Set) tiesAreCopies() bool {
	values := slices.Compact(slices.Sorted(slices.Values(s.Y)))
	var repeated []int
	var pairs, ties, near float64
	for site := range s.Sites() {
		if len(s.RowsAt(site)) == 1 {
			continue
		}
		counts, rows := s.targetCounts(site), float64(len(s.RowsAt(site)))
		for y, count := range counts {
			ties += count * (count - 1) / 2
			if rank, _ := slices.BinarySearch(values, y); rank > 0 {
				near += count * counts[values[rank-1]]
			}
		}
		repeated, pairs = append(repeated, site), pairs+rows*(rows-1)/2
	}
	// If every repeat ties, the likelihood has no maximum. Where the repeats are few, no
	// test has the power to convict them, and counting each once moves no site's mean.
	if ties == pairs && 2*s.Sites() > len(s.Y) {
		return true
	}
	return (ties == pairs || ties >= excess*near+excessTies) && s.tiesBeatNeighbors(repeated, len(values))
}

func (s *Set) targetCounts(site int) map[float64]float64 {
	counts := map[float64]float64{}
	for _, row := range s.RowsAt(site) {
		counts[s.Y[row]]++
	}
	return counts
}

// tiesBeatNeighbors compares the rate of ties within sites with that between
// neighbouring sites, for a target with so many values. Each site is one trial.
func (s *Set) tiesBeatNeighbors(sites []int, values int) bool {
	trials := min(len(sites), tieSites)
	var within, between float64
	for i := range trials {
		site := sites[i*len(sites)/trials]
		other := s.nearestSite(site)
		counts, rows := s.targetCounts(site), len(s.RowsAt(site))
		var own, shared float64
		for _, row := range s.RowsAt(site) {
			own += counts[s.Y[row]] - 1
		}
		for _, row := range s.RowsAt(other) {
			shared += counts[s.Y[row]] / float64(rows*len(s.RowsAt(other)))
		}
		if rows > values { // some must tie
			shared = max(shared, 1/float64(values))
		}
		within, between = within+own/float64(rows*(rows-1)), between+shared
	}
	within, between = min(within/float64(trials), 1), min(between/float64(trials), 1)
	chance := excess * between / (1 + (excess-1)*between) // at that multiple of the odds
	surprise := func(p, q float64) float64 { return p * math.Log(max(p, math.SmallestNonzeroFloat64)/max(q, 0x1p-52)) }
	chernoff := float64(trials) * (surprise(within, chance) + surprise(1-within, 1-chance))
	return within > chance && chernoff > -math.Log(tieChance)
}

// nearestSite measures in spreads, and returns the site itself if it is alone.
func (s *Set) nearestSite(site int) int {
	const tie = 1 - 1e-9 // goes to the first, so that a grid has the same nearest in any units
	nearest, least, x := site, math.Inf(1), s.Site(site)
	for other := range s.Sites() {
		distance := 0.0
		for k, v := range s.Site(other) {
			if d := s.apart(k, v, x[k]); distance < least {
				distance += d * d
			}
		}
		if other != site && distance < least*tie {
			nearest, least = other, distance
		}
	}
	return nearest
}

// apart is the distance between two values of an input, in spreads.
func (s *Set) apart(column int, a, b float64) float64 {
	spread := s.Scales.Inputs[column].Spread
	switch {
	case a == b || spread == 0:
		return 0
	case s.Levels[column] > 0:
		return 1 / spread
	}
	return math.Abs(a-b) / spread
}
