package infer

import (
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// firstLevel is the length of the first level, and levelGrowth the ratio of the
	// ends of successive ones. A block's size should divide the first.
	firstLevel  = 4 * width
	levelGrowth = 4
)

// Layout is an order of the sites, with their index. The first Terms to use it fills
// it, and others of the same sites, metric and kind of block may then share that work.
type Layout struct {
	// Most, unless it is zero, keeps only a random sample of so many sites.
	Most int

	once  sync.Once
	order []int32
	rare  []int32 // the places of some sites of any rare related level, which has parameters of its own
	index func() *Index
}

// fill orders the sites at random. For blocks, it then cuts that order into ever longer
// levels and sorts each into runs that lie together, so that every spacing has its blocks.
func (l *Layout) fill(set *sample.Set, metric cov.Metric, shape Shape, seed uint64) {
	l.order = ordering(set, seed)
	var rare []int32
	if set.Related != nil {
		rare = slices.Sorted(slices.Values(set.RareSites(*set.Related)))
	}
	isRare := func(site int32) bool { _, is := slices.BinarySearch(rare, site); return is }
	if 0 < l.Most && l.Most < len(l.order) {
		kept := slices.Clone(l.order[:l.Most])
		for _, place := range set.Basis.Spanning(l.order) {
			if place >= l.Most {
				kept = append(kept, l.order[place])
			}
		}
		l.order = append(slices.DeleteFunc(kept, isRare), rare...)
	}
	l.index = sync.OnceValue(func() *Index { return newIndex(set, metric, l.order) })
	n := len(l.order)
	for from, to := 0, firstLevel; shape.Block > 1 && from < n; from, to = to, levelGrowth*to {
		if shape.Neighbors == 0 { // so levels would serve nothing
			to = n
		}
		gather(set, metric, l.order[from:min(to, n)], min(shape.Block, width))
	}
	for place, site := range l.order {
		if isRare(site) {
			l.rare = append(l.rare, int32(place))
		}
	}
}

// gather sorts sites so that runs of the given size, or of firstLevel, lie together.
func gather(set *sample.Set, metric cov.Metric, sites []int32, size int) {
	var apart []int // inputs that part unrelated groups
	for _, g := range metric.Groupings {
		if g.Apart {
			apart = append(apart, g.Columns...)
		}
	}
	d := metric.Dim() + len(apart)
	points := place(set, metric, sites, len(apart))
	for at, site := range sites {
		for k, column := range apart {
			if scale := set.Scales.Inputs[column]; scale.Spread > 0 {
				points[at*d+metric.Dim()+k] = groupGap * (set.Site(int(site))[column] - scale.Centre) / scale.Spread
			}
		}
	}
	sorted := knn.Partition(points, len(sites), d, firstLevel, size)
	for i, at := range sorted {
		sorted[i] = sites[at]
	}
	copy(sites, sorted)
}
