package infer

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/linalg"
)

const (
	// A neighbourhood is the nearest sites, and then the nearest of ever thinner
	// random samples. Those reach across gaps, and pin down the trend.
	nearSites = 160
	farSites  = 16
	thinning  = 4
	// A prediction takes at least so many near sites for each neighbour of a row in the likelihood.
	nearPerNeighbor = 3

	// localRidge keeps the trend defined where a neighbourhood lacks a category.
	localRidge = 1e-6
)

// Local conditions each prediction on a neighbourhood, of so many near sites or if
// that is zero the usual number. With inducing sites, a global part and the trend come from all the
// sites, and the neighbourhood gives the remainder. Without, it gives the trend too.
func Local(workers int, m Process, at Point, shape Shape, near int, seed uint64) *Posterior {
	if near == 0 {
		near = max(nearSites, nearPerNeighbor*shape.Neighbors/max(shape.Block, 1))
	}
	return &Posterior{
		Process: m, At: at, workers: workers, seed: seed, inducing: wholeTiles(min(shape.Inducing, m.Set.Sites())),
		reach: reach{min(near, m.Set.Sites()), farSites},
		index: sync.OnceValue(func() *Index { return newIndex(m.Set, m.Kernel.Metric(at.Theta), ordering(m.Set, seed)) }),
	}
}

// reach is how many sites a neighbourhood takes from all, and from each thinner sample.
type reach struct{ near, far int }

func (r reach) size(sites int) int {
	size := r.near
	for n := sites; n > farSites; n /= thinning {
		size += r.far
	}
	return size
}

// neighborhood appends to an empty list the sites around the query, which is placed for x, but for skip.
func (f *finder) neighborhood(sites []int32, r reach, x []float64, skip int) []int32 {
	sites = f.nearestToQuery(sites, x, r.near, len(f.order))
	for n := len(f.order); n > farSites; n /= thinning {
		sites = f.nearestToQuery(sites, x, r.far, max(n/thinning, farSites))
	}
	slices.Sort(sites)
	return slices.DeleteFunc(slices.Compact(sites), func(site int32) bool { return int(site) == skip })
}

// local is one goroutine's neighbourhood.
type local struct {
	*fit
	finder *finder
	sites  []int32
}

func (p *Posterior) localOf(s *scratch) *local {
	if s.local == nil {
		size := p.reach.size(p.Set.Sites())
		s.local = &local{fit: p.newFit(size, linalg.NewCholesky(size)), finder: p.index().newFinder()}
	}
	return s.local
}

// near returns the fit that predicts at x without the site skip.
func (p *Posterior) near(s *scratch, x []float64, skip int) (*fit, error) {
	if p.whole != nil {
		return p.whole, nil
	}
	l := p.localOf(s)
	l.finder.metric.Place(l.finder.query, x)
	l.sites = l.finder.neighborhood(l.sites[:0], p.reach, x, skip)
	return l.fit, l.condition(context.Background(), 1, l.sites, max(p.Ridge, localRidge))
}

// anchor places the query for x, and rounds it to a grid so that close points share a
// neighbourhood. The grid is fine against the distance from the nearest site to those
// behind it. So it is coarse only inside data of few dimensions, where maps are drawn.
func (f *finder) anchor(x []float64) {
	const behind = 24
	f.metric.Place(f.query, x)
	f.found = f.searcher.Nearest(f.found[:0], f.query, behind, len(f.order))
	nearest, last := f.searcher.Distances()
	_, exponent := math.Frexp((last - nearest) * math.Sqrt(2/float64(len(f.query))))
	step := math.Ldexp(1, exponent-1)
	for k := 0; last > nearest && k < len(f.query); k++ {
		f.query[k] = step * (math.Floor(f.query[k]/step) + 0.5)
	}
}
