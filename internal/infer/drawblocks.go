package infer

import (
	"context"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// An exact posterior draws up to firstPoints, picked at random, jointly. Each later round doubles the
	// points, in compact blocks, and a block is drawn given some of the points before it.
	firstPoints = 1024
	drawBlock   = 32
	nearParents = 112
	farParents  = 8 // from each of ever thinner samples

	// blockRidge, relative to each point's variance, keeps the parents' own small
	// errors from growing where the function is smooth.
	blockRidge = 1e-6
	// blocksAtOnce are factored in parallel, which bounds the memory.
	blocksAtOnce = 32
)

// drawInBlocks turns standard normal values, a row for each draw, into draws at the rows of x.
func (p *Posterior) drawInBlocks(x []float64, draws *mat.Dense) error {
	_, count := draws.Dims()
	points := sample.New(sample.Rows{X: x, Y: make([]float64, count)},
		sample.Layout{Levels: p.Set.Levels, Groups: p.Set.Groups, Trend: sample.Zero, Scales: p.Set.Scales})
	index, ends := p.roundsOf(points)
	finders, steps := make([]*finder, p.cores()), make([]*drawStep, blocksAtOnce)
	for done := 0; done+1 < len(ends); done += blocksAtOnce {
		some := steps[:min(blocksAtOnce, len(ends)-1-done)]
		err := parallel.For(context.Background(), p.cores(), len(some), func(worker, b int) (err error) {
			if finders[worker] == nil {
				finders[worker] = index.newFinder()
			}
			some[b], err = p.blockStep(finders[worker], ends[done+b], ends[done+b+1])
			return err
		})
		if err != nil {
			return err
		}
		for _, step := range some {
			step.apply(draws)
		}
	}
	for draw := range draws.RawMatrix().Rows {
		values := draws.RawRowView(draw)
		for site := range points.Sites() {
			for _, row := range points.RowsAt(site)[1:] {
				values[row] = values[points.RowsAt(site)[0]]
			}
		}
	}
	return nil
}

// roundsOf indexes the points in the order of their drawing, and lists where blocks begin and end.
func (p *Posterior) roundsOf(points *sample.Set) (*Index, []int) {
	metric, order := p.Kernel.Metric(p.At.Theta), ordering(points, p.seed)
	rounds := bits.Len(uint(len(order) / firstPoints))
	ends := []int{0, len(order) >> rounds}
	for left := rounds; left > 0; left-- {
		round := order[len(order)>>left : len(order)>>(left-1)]
		shuffled := slices.Clone(round)
		for i, at := range knn.Partition(place(points, metric, round, 0), len(round), metric.Dim(), drawBlock, drawBlock) {
			round[i] = shuffled[at]
		}
		for block := range slices.Chunk(round, drawBlock) {
			ends = append(ends, ends[len(ends)-1]+len(block))
		}
	}
	return newIndex(points, metric, order), ends
}

func (p *Posterior) blockStep(f *finder, from, to int) (*drawStep, error) {
	block := f.order[from:to]
	parents := f.parentsOf(block, from)
	sites := slices.Concat(parents, block)
	columns := make([]int32, len(sites))
	for i, site := range sites {
		columns[i] = f.set.RowsAt(int(site))[0]
	}
	return p.newDrawStep(f.set.AppendSites(nil, sites), columns, len(parents), blockRidge)
}

// parentsOf takes a block's nearest among the first before, and among thinner samples
// of those, which carry what is shared over long distances.
func (f *finder) parentsOf(block []int32, before int) (parents []int32) {
	const ranks = 16
	if before == 0 {
		return nil
	}
	parents = f.appendByRank(parents, block, ranks, before, nearParents)
	for n := before / thinning; n >= farParents; n /= thinning {
		parents = f.Nearest(parents, f.set.Site(int(block[0])), farParents, n)
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}
