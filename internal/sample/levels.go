package sample

import (
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
)

// Where a label's levels are Related, each level's targets may have an internal unit and
// origin of their own, so that outputs in any units can be stacked.

// MostRelated bounds those levels, whose couplings grow as the square of their number.
const MostRelated = 16

// RelatedLevels is how many there are, or zero.
func (l *Layout) RelatedLevels() int {
	if l.Related == nil {
		return 0
	}
	return l.Levels[*l.Related]
}

// LevelAt is the level of a point. It is RelatedLevels if the level is new, or if there are none.
func (l *Layout) LevelAt(x []float64) int {
	if l.Related == nil {
		return 0
	}
	return LevelOf(x[*l.Related], l.RelatedLevels())
}

// LevelOf returns the index that a cell holds, or count if it is of none of so many levels.
func LevelOf(cell float64, count int) int {
	if 0 <= cell && cell < float64(count) {
		return int(cell)
	}
	return count
}

// measureLevels returns the target's scale in each level, and then in the whole table.
// That also serves a new level, and levels without OwnUnits.
func (s *Set) measureLevels() []Scale {
	count, whole := s.RelatedLevels(), s.Scales.Target
	if len(s.Scales.Levels) == count && s.OwnUnits {
		return append(s.Scales.Levels[:count:count], whole)
	}
	values := make([][]float64, count+1)
	for at := 0; s.OwnUnits && at < len(s.order); at++ {
		row := int(s.order[at])
		level := s.LevelAt(s.Input(row))
		values[level] = append(values[level], s.Modelled(row).Y)
	}
	scales := make([]Scale, count+1)
	for level := range scales {
		scales[level] = whole
		if len(values[level]) > 0 {
			scales[level] = s.targetScale(values[level])
		}
	}
	return scales
}

// shift is taken off a level's targets before they are scaled.
func (s *Set) shift(level int) float64 {
	if s.Trend == Zero {
		return 0
	}
	return s.levels[level].Centre
}

// Origin returns the first level's shift, and the middle of its targets.
func (s *Set) Origin() (shift, centre float64) { return s.shift(0), s.levels[0].Centre }

// asFirstLevel is a Modelled row, converted so that one noise can serve every level.
func (s *Set) asFirstLevel(i int) Row {
	row := s.Modelled(i)
	if s.OwnUnits {
		y, known := s.Internal(i)
		row.Y, row.Known = s.shift(0)+y*s.Unit(), known*arith.Square(s.Unit())
	}
	return row
}

// UnitOf is the size of an internal unit of a level's target, or of its logarithm.
func (s *Set) UnitOf(level int) float64 { return s.levels[level].Spread }

// UnitAt is UnitOf the level of a point.
func (s *Set) UnitAt(x []float64) float64 { return s.UnitOf(s.LevelAt(x)) }

// EvenSites lists at most limit sites, rising and evenly spaced. Each Related level has
// an equal share, so that a rare one is not missed.
func (s *Set) EvenSites(limit int) (some []int32) {
	levels := make([][]int32, max(1, s.RelatedLevels()))
	for site := range s.Sites() {
		level := s.LevelAt(s.Site(site))
		levels[level] = append(levels[level], int32(site))
	}
	for _, sites := range levels {
		count := min(limit/len(levels), len(sites))
		for i := range count {
			some = append(some, sites[(2*i+1)*len(sites)/(2*count)])
		}
	}
	slices.Sort(some)
	return some
}

// HasTiedRepeats reports whether two rows of a site have the same target.
func (s *Set) HasTiedRepeats() bool {
	for site := range s.Sites() {
		rows := s.RowsAt(site)
		for i, row := range rows[1:] {
			if s.Y[row] == s.Y[rows[i]] { // they are in order
				return true
			}
		}
	}
	return false
}

// RareSites lists a few sites of each level that a sample of some thousands might all but
// miss, as it would a simulator's dear runs.
func (s *Set) RareSites(label int) (some []int32) {
	const rareShare, most = 100, 64
	levels := s.ByValue(label, s.Levels[label])
	for _, sites := range levels {
		if len(sites)*rareShare < s.Sites() {
			some = append(some, Thin(sites, max(1, most/len(levels)))...)
		}
	}
	return some
}

// Scatter adds up what lies Within sites: in all, and for each level's noise.
type Scatter struct {
	Within
	Levels [MostRelated]Within
}

// Add accumulates that of one site.
func (s *Scatter) Add(site Within) {
	s.Within.Add(site)
	s.Levels[site.Level].Add(site)
}

// Join accumulates another sum.
func (s *Scatter) Join(other *Scatter) {
	s.Within.Add(other.Within)
	for level, part := range &other.Levels {
		s.Levels[level].Add(part)
	}
}

// Parts yields the levels that have any.
func (s *Scatter) Parts(yield func(Within) bool) {
	for level, part := range &s.Levels {
		part.Level = level
		if part.Count > 0 && !yield(part) {
			return
		}
	}
}
