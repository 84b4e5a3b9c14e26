package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// estimateAll predicts every row of x from the global part. Those that need more are then
// predicted again, a neighbourhood at a time. skips, unless nil, has a site for each to leave out.
func (p *Posterior) estimateAll(ctx context.Context, x []float64, skips []int32, keep func(i int, e estimate)) error {
	d, metric := p.Set.Dim(), p.Kernel.Metric(p.At.Theta)
	count := len(x) / d
	var shared []int // inputs that decide a neighbourhood, as its anchor does
	for _, g := range metric.Groupings {
		shared = append(shared, g.Columns...)
	}
	axes := metric.Dim() + len(shared)
	anchors, unresolved := make([]float64, count*axes), make([]bool, count)
	anchorOf := func(i int32) []float64 { return anchors[int(i)*axes:][:axes] }
	err := p.eachTask(ctx, (count+batch-1)/batch, func(s *scratch, task int) error {
		var all [batch]estimate
		n, from := p.predictorOf(s), task*batch
		some := all[:min(batch, count-from)]
		n.dropNeighborhood()
		n.predict(some, x[from*d:])
		for k, e := range some {
			i := from + k
			keep(i, e)
			unresolved[i] = !n.suffices(e)
			if !unresolved[i] {
				continue
			}
			p.finderOf(n).anchor(x[i*d:][:d])
			key := append(anchorOf(int32(i))[:0], n.finder.query...)
			for _, column := range shared {
				key = append(key, x[i*d+column])
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	runs := equalRuns(unresolved, anchorOf)
	if skips != nil {
		runs = slices.Collect(slices.Chunk(slices.Concat(runs...), 1))
	}
	return p.eachTask(ctx, len(runs), func(s *scratch, task int) error {
		n, first, skip := p.predictorOf(s), runs[task][0], -1
		if skips != nil {
			skip = int(skips[first])
		}
		copy(p.finderOf(n).query, anchorOf(first))
		n.sites = n.finder.neighborhood(n.sites[:0], n.reach, x[int(first)*d:][:d], skip)
		if err := n.condition(n.sites); err != nil {
			return err
		}
		var all [batch]estimate
		for some := range slices.Chunk(runs[task], batch) {
			n.inputs = n.inputs[:0]
			for _, i := range some {
				n.inputs = append(n.inputs, x[int(i)*d:][:d]...)
			}
			n.predict(all[:len(some)], n.inputs)
			for k, i := range some {
				keep(int(i), all[k])
			}
		}
		return nil
	})
}

// equalRuns gathers the indexes that are wanted into lists with equal keys.
func equalRuns(wanted []bool, key func(i int32) []float64) (runs [][]int32) {
	var order []int32
	for i, w := range wanted {
		if w {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return slices.Compare(key(a), key(b)) })
	for from, to := 0, 1; from < len(order); to++ {
		if to == len(order) || !floats.Equal(key(order[from]), key(order[to])) {
			runs, from = append(runs, order[from:to]), to
		}
	}
	return runs
}
