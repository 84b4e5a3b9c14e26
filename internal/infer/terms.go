package infer

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// Shape is what each term of the likelihood holds: the density of Block sites that
// lie together, given Neighbors earlier sites near them, and given the function at
// Inducing sites that all terms share.
type Shape struct{ Block, Neighbors, Inducing int }

func (s Shape) size() int { return s.Block + s.Neighbors }

// Selection says which terms a likelihood takes.
type Selection struct {
	Sites  int // that they should cover
	Seed   uint64
	Layout *Layout // nil for one of their own
}

// Terms are the factors of the nearest-neighbour likelihood. They are drawn, and
// their neighbours found, when first needed.
type Terms struct {
	Shape
	Selection

	process *Process
	theta   []float64
	workers int

	drawOnce sync.Once
	picks    []int32 // the blocks of the layout that are terms
	covered  int     // sites in those
	weight   float64

	mu       sync.Mutex
	lists    [][]int32 // a term's neighbours, and then its own sites
	inducing []int32
}

// NewTerms returns the selected terms. The kernel's parameters theta decide which
// sites are near, and which are inducing.
func (m *Process) NewTerms(theta []float64, shape Shape, selection Selection, workers int) *Terms {
	shape.Block, shape.Inducing = max(shape.Block, 1), wholeTiles(min(shape.Inducing, m.Set.Sites()))
	selection.Layout = cmp.Or(selection.Layout, &Layout{})
	return &Terms{Shape: shape, Selection: selection, process: m, theta: slices.Clone(theta), workers: workers}
}

func wholeTiles(n int) int { return n / width * width }

// Weight scales a subset of the terms up to all the rows.
func (t *Terms) Weight() float64 {
	t.drawOnce.Do(t.draw)
	return t.weight
}

// own returns the own sites of term i, and their place in the order.
func (t *Terms) own(i int) (sites []int32, place int) {
	place = int(t.picks[i]) * t.Block
	return t.Layout.order[place:min(place+t.Block, len(t.Layout.order))], place
}

func (t *Terms) draw() {
	set, size := t.process.Set, t.Block
	t.Layout.once.Do(func() { t.Layout.fill(set, t.process.Kernel.Metric(t.theta), t.Shape, t.Seed) })
	n := len(t.Layout.order)
	t.picks = pickPlaces((n+size-1)/size, (min(t.Sites, n)+size-1)/size, t.Seed)
	for _, place := range slices.Concat(t.Layout.rare, t.trendPlaces()) {
		if pick := place / int32(size); !slices.Contains(t.picks, pick) {
			t.picks = append(t.picks, pick)
		}
	}
	if size == 1 { // these orders suit the cache
		slices.SortFunc(t.picks, func(a, b int32) int { return int(t.Layout.order[a] - t.Layout.order[b]) })
	} else {
		slices.Sort(t.picks)
	}
	rows := 0
	for i := range t.picks {
		sites, _ := t.own(i)
		t.covered += len(sites)
		for _, site := range sites {
			rows += len(set.RowsAt(int(site)))
		}
	}
	t.weight = float64(len(set.Y)) / float64(rows)
}

// trendPlaces lists those of the sites that the trend needs besides the picks.
func (t *Terms) trendPlaces() (places []int32) {
	basis, order := t.process.Set.Basis, t.Layout.order
	if t.Sites >= len(order) {
		return nil
	}
	var picked []int32
	for i := range t.picks {
		own, _ := t.own(i)
		picked = append(picked, own...)
	}
	for _, at := range basis.Spanning(slices.Concat(picked, order)) {
		if at >= len(picked) {
			places = append(places, int32(at-len(picked)))
		}
	}
	return places
}

// pickPlaces picks count of n places at random; a larger count adds to a smaller one's.
func pickPlaces(n, count int, seed uint64) []int32 {
	return sample.Indices(rand.New(rand.NewPCG(seed, 2)).Perm(n)[:count])
}

// find fills the lists, once.
func (t *Terms) find(ctx context.Context) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lists != nil {
		return nil
	}
	t.drawOnce.Do(t.draw)
	lists := make([][]int32, len(t.picks))
	if t.inducing == nil && t.Inducing > 0 {
		if t.inducing, _, err = t.process.chooseInducing(ctx, t.theta, t.Inducing, t.Seed, nil); err != nil {
			return err
		}
	}
	if t.Neighbors == 0 {
		for i := range lists {
			lists[i], _ = t.own(i)
		}
		t.lists = lists
		return nil
	}
	ix := t.Layout.index()
	storage, finders := make([]int32, len(lists)*t.size()), make([]*finder, t.workers)
	err = parallel.For(ctx, t.workers, len(lists), func(worker, i int) error {
		if finders[worker] == nil {
			finders[worker] = ix.newFinder()
		}
		sites, place := t.own(i)
		list := finders[worker].around(storage[i*t.size():][:0:t.size()], sites, place, t.Shape)
		lists[i] = append(list, sites...)
		return nil
	})
	if err == nil {
		t.lists = lists
	}
	return err
}

// around appends to an empty list the neighbours of a block, among the sites before its
// place. Where its members share their nearest, as in few dimensions, the rest come from
// ever earlier levels.
func (f *finder) around(list, block []int32, place int, shape Shape) []int32 {
	count := shape.Neighbors
	if shape.Block == 1 {
		return f.Nearest(list, f.set.Site(int(block[0])), count, place)
	}
	if place <= count {
		return append(list, f.order[:place]...)
	}
	level := min(place, firstLevel/levelGrowth) // becomes where the block's begins
	for levelGrowth*level <= place {
		level *= levelGrowth
	}
	each := min(count, (2*count+len(block)-1)/len(block))
	for before := place; before >= each && len(list) < count; before, level = level, level/levelGrowth {
		list = f.appendByRank(list, block, each, before, count)
	}
	return list
}
