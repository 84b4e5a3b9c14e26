package infer

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/knn"
)

// groupGap parts two groups by more than any two places within one, whose
// coordinates have spreads of at most about 1.
const groupGap = 1e9

// groupIndex finds the nearest sites within a point's own group. Its tree has the
// metric's coordinates, and one more for the group.
type groupIndex struct {
	cov.Grouping
	numbers map[string]int32 // of the groups, by key
	groupAt []int32          // of each place in the ordering
	tree    *knn.Tree
}

// key appends what the points of a group have in common.
func (g *groupIndex) key(dst []byte, x []float64) []byte {
	for _, column := range g.Columns {
		v := x[column]
		if v == 0 {
			v = 0 // not −0
		}
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
	}
	return dst
}

// indexGroups takes the places of the sites, in the index's order.
func (ix *Index) indexGroups(places []float64) {
	d := ix.metric.Dim()
	for _, grouping := range ix.metric.Groupings {
		g := groupIndex{Grouping: grouping, numbers: map[string]int32{}}
		points := make([]float64, 0, (len(ix.order)+width)*(d+1)) // the tree pads it
		var key []byte
		for at, site := range ix.order {
			key = g.key(key[:0], ix.set.Site(int(site)))
			number, seen := g.numbers[string(key)]
			if !seen {
				number = int32(len(g.numbers))
				g.numbers[string(key)] = number
			}
			g.groupAt = append(g.groupAt, number)
			points = append(append(points, places[at*d:][:d]...), groupGap*float64(number))
		}
		g.tree = knn.New(points, d+1)
		ix.groups = append(ix.groups, g)
	}
}

// groupFinder searches the groups of an Index for one goroutine.
type groupFinder struct {
	searchers   []*knn.Searcher
	key         []byte
	query       []float64
	found, kept []int32
}

// favourGroups replaces the furthest of the nearest places to x with the nearest of
// its own groups. Those tell a group's offset, and the others tell the rest of the
// function, so each side may have half, unless the other groups tell nothing.
func (f *finder) favourGroups(nearest []int32, x []float64, before int) {
	s := &f.inGroups
	s.kept = s.kept[:0]
	keep := func(at int32) {
		if len(s.kept) < len(nearest) && !slices.Contains(s.kept, at) {
			s.kept = append(s.kept, at)
		}
	}
	for i := range f.groups {
		g := &f.groups[i]
		if i == len(s.searchers) {
			s.searchers = append(s.searchers, g.tree.Searcher())
		}
		s.key = g.key(s.key[:0], x)
		number, seen := g.numbers[string(s.key)]
		if !seen {
			continue
		}
		share := max(1, len(nearest)/(2*len(f.groups)))
		if g.Apart {
			share = len(nearest)
		}
		s.query = append(append(s.query[:0], f.query...), groupGap*float64(number))
		s.found = s.searchers[i].Nearest(s.found[:0], s.query, share, before)
		for _, at := range s.found {
			if g.groupAt[at] == number {
				keep(at)
			}
		}
	}
	for _, at := range nearest {
		keep(at)
	}
	copy(nearest, s.kept)
}
