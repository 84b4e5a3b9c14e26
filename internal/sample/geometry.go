package sample

import (
	"maps"
	"math"
	"slices"
)

// Numeric lists the inputs that are numbers and vary.
func (s *Set) Numeric() (columns []int) {
	for k, scale := range s.Scales.Inputs {
		if scale.Spread > 0 && s.Levels[k] == 0 && !s.IsGroup(k) {
			columns = append(columns, k)
		}
	}
	return columns
}

// Standardised appends some inputs of x, in spreads from their centres. They are
// rounded to a fine grid, so that equal distances stay equal in any units.
func (s *Set) Standardised(dst, x []float64, columns []int) []float64 {
	const grid = 0x1p26
	for _, k := range columns {
		scale := s.Scales.Inputs[k]
		dst = append(dst, math.Round(min(max((x[k]-scale.Centre)/scale.Spread, -grid), grid)*grid)/grid)
	}
	return dst
}

// ByValue gathers the sites that share a value of an input, in its order. It gives
// up, and returns nil, past so many values.
func (s *Set) ByValue(column, most int) (levels [][]int32) {
	sites := map[float64][]int32{}
	for site := range s.Sites() {
		v := s.Site(site)[column]
		sites[v] = append(sites[v], int32(site))
		if len(sites) > most {
			return nil
		}
	}
	for _, v := range slices.Sorted(maps.Keys(sites)) {
		levels = append(levels, sites[v])
	}
	return levels
}
