package likelihood

import (
	"context"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// Terms are the factors of the nearest-neighbour likelihood: the density of a
// site, given its nearest among those earlier in the ordering.
type Terms struct {
	// Weight scales a subset of the terms up to all the rows.
	Weight    float64
	Neighbors int

	places  []int32 // of the terms' sites in the ordering
	index   func() *Index
	workers int

	mu    sync.Mutex
	lists [][]int32     // a term's neighbours, and then its own site
	sites *sample.Sites // that the lists refer to
}

// NewTerms picks count sites by the seed; a larger count adds to a smaller one's.
// Their neighbours under the metric are found when first needed.
func NewTerms(set *sample.Set, metric cov.Metric, neighbors, count int, seed uint64, workers int) *Terms {
	order, places := ordering(set, seed), slices.Clone(shuffled(set.Sites(), seed, 2)[:count])
	slices.SortFunc(places, func(a, b int32) int { return int(order[a] - order[b]) }) // for the cache
	rows := 0
	for _, at := range places {
		rows += len(set.RowsAt(int(order[at])))
	}
	return &Terms{
		Weight: float64(len(set.Y)) / float64(rows), Neighbors: neighbors, places: places, workers: workers,
		index: func() *Index { return NewIndex(set, metric, seed) },
	}
}

// Len is the number of terms.
func (t *Terms) Len() int { return len(t.places) }

// termsPerTask is the unit of work, and of sums that are added in a fixed order.
const termsPerTask = 64

func (t *Terms) tasks() int { return (t.Len() + termsPerTask - 1) / termsPerTask }

func (t *Terms) task(i int) (from, to int) { return i * termsPerTask, min((i+1)*termsPerTask, t.Len()) }

// find fills the lists, once.
func (t *Terms) find(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lists != nil {
		return nil
	}
	ix, size := t.index(), t.Neighbors+1
	lists, storage, finders := make([][]int32, t.Len()), make([]int32, t.Len()*size), make([]*Finder, t.workers)
	err := parallel.For(ctx, t.workers, t.tasks(), func(worker, task int) error {
		if finders[worker] == nil {
			finders[worker] = ix.NewFinder()
		}
		for i, to := t.task(task); i < to; i++ {
			at := int(t.places[i])
			site, list := ix.order[at], storage[i*size:][:0:size]
			lists[i] = append(finders[worker].Nearest(list, ix.set.Site(int(site)), t.Neighbors, at), site)
		}
		return nil
	})
	if err == nil {
		t.lists, t.sites = lists, compact(ix.set, lists)
	}
	return err
}

// compact copies the sites out in the order that the lists first use them, and
// renumbers the lists. Otherwise most of an evaluation is spent on cache misses.
func compact(set *sample.Set, lists [][]int32) *sample.Sites {
	var used []int32
	number := make([]int32, set.Sites()) // from 1
	for _, list := range lists {
		for i, site := range list {
			if number[site] == 0 {
				used = append(used, site)
				number[site] = int32(len(used))
			}
			list[i] = number[site] - 1
		}
	}
	return set.All().Pick(used)
}
