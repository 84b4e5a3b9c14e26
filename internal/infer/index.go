package infer

import (
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/sample"
)

// Index finds the sites nearest to a point, among the first so many of a
// seeded random ordering.
type Index struct {
	set    *sample.Set
	order  []int32
	metric cov.Metric
	tree   *knn.Tree
	groups []groupIndex
}

// ordering is the sites in a seeded random order.
func ordering(set *sample.Set, seed uint64) []int32 {
	order, rng := make([]int32, set.Sites()), rand.New(rand.NewPCG(seed, 1))
	for i := range order {
		j := rng.IntN(i + 1)
		order[i], order[j] = order[j], int32(i)
	}
	return order
}

// newIndex indexes some sites, as the metric places them.
func newIndex(set *sample.Set, metric cov.Metric, order []int32) *Index {
	ix, points := &Index{set: set, order: order, metric: metric}, place(set, metric, order, 0)
	ix.indexGroups(points)
	ix.tree = knn.New(points, metric.Dim())
	return ix
}

// place returns the sites' coordinates, end to end, each followed by so many zeros.
func place(set *sample.Set, metric cov.Metric, sites []int32, spare int) []float64 {
	d, stride := set.Dim(), metric.Dim()+spare
	points, inputs := make([]float64, len(sites)*stride, (len(sites)+width)*stride), make([]float64, 0, batch*d) // a tree pads it
	next := points
	for some := range slices.Chunk(sites, batch) {
		inputs = set.AppendSites(inputs[:0], some)
		for x := range slices.Chunk(inputs, d) {
			metric.Place(next[:stride], x)
			next = next[stride:]
		}
	}
	return points
}

// finder searches an Index for one goroutine.
type finder struct {
	*Index
	searcher *knn.Searcher
	query    []float64
	inGroups groupFinder
	found    []int32
}

func (ix *Index) newFinder() *finder {
	return &finder{Index: ix, searcher: ix.tree.Searcher(), query: make([]float64, ix.metric.Dim())}
}

// Nearest appends to sites the k nearest to x, among the first before.
func (f *finder) Nearest(sites []int32, x []float64, k, before int) []int32 {
	f.metric.Place(f.query, x)
	return f.nearestToQuery(sites, x, k, before)
}

// nearestToQuery is Nearest once the query is placed, at x or close by.
func (f *finder) nearestToQuery(sites []int32, x []float64, k, before int) []int32 {
	from := len(sites)
	sites = f.searcher.Nearest(sites, f.query, k, before)
	if len(f.groups) > 0 {
		f.favourGroups(sites[from:], x, before)
	}
	for i, at := range sites[from:] {
		sites[from+i] = f.order[at]
	}
	return sites
}

// appendByRank fills a list up to most sites, from among the first before: each block
// member's nearest, then each one's second nearest, and so on down so many ranks.
func (f *finder) appendByRank(list, block []int32, ranks, before, most int) []int32 {
	f.found = f.found[:0]
	for _, site := range block {
		f.found = f.Nearest(f.found, f.set.Site(int(site)), ranks, before)
	}
	for rank := range ranks {
		for at := rank; at < len(f.found) && len(list) < most; at += ranks {
			if !slices.Contains(list, f.found[at]) {
				list = append(list, f.found[at])
			}
		}
	}
	return list
}
