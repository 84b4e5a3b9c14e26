package profile

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/knn"
)

// clusters links the sites that lie much nearer to one another than a new point
// lies to any, such as a burst of readings or a survey line. It returns nil if
// that is not the rule, or links most of the table.
func (p *Profile) clusters() [][]int32 {
	const (
		probes = 64
		// Sites are clustered if their nearest neighbours are so many times nearer than a new point's.
		nearer = 1.8
		links  = 8
	)
	sites := p.set.Sites()
	points, d := p.places()
	if d == 0 || sites < 2*leastBlocks*blockShare {
		return nil
	}
	at := func(site int) []float64 { return points[site*d:][:d] }
	searcher, rng := knn.New(slices.Clone(points), d).Searcher(), rand.New(rand.NewPCG(0, 3))
	var own, fresh []float64
	var found []int32
	distance := func(x []float64, rank int) float64 {
		found = searcher.Nearest(found[:0], x, rank, sites)
		return floats.Distance(x, at(int(found[rank-1])), 2)
	}
	for range probes { // a new point lies between two rows
		a, between := at(rng.IntN(sites)), make([]float64, d)
		floats.AddScaledTo(between, a, rng.Float64(), floats.SubTo(between, at(rng.IntN(sites)), a))
		own, fresh = append(own, distance(a, 2)), append(fresh, distance(between, 1))
	}
	slices.Sort(own)
	slices.Sort(fresh)
	for reach := fresh[probes/2]; reach > nearer*own[probes/2] && reach > 0; reach /= 2 {
		blocks := connected(sites, func(site int) []int32 {
			found = searcher.Nearest(found[:0], at(site), links, sites)
			return slices.DeleteFunc(found, func(other int32) bool { return floats.Distance(at(site), at(int(other)), 2) > reach })
		})
		if !slices.ContainsFunc(blocks, func(b []int32) bool { return len(b) > sites/blockShare }) {
			return blocks
		}
		if own[probes/2] == 0 {
			break
		}
	}
	return nil
}

// connected returns the connected sets of a graph.
func connected(n int, linked func(i int) []int32) (blocks [][]int32) {
	parent := make([]int32, n)
	for i := range parent {
		parent[i] = int32(i)
	}
	root := func(i int32) int32 {
		for parent[i] != i {
			i, parent[i] = parent[i], parent[parent[i]]
		}
		return i
	}
	for i := range int32(n) {
		for _, j := range linked(int(i)) {
			a, b := root(i), root(j)
			parent[max(a, b)] = min(a, b)
		}
	}
	place := make([]int, n)
	for i := range int32(n) {
		if root(i) == i {
			place[i], blocks = len(blocks), append(blocks, nil)
		}
		blocks[place[root(i)]] = append(blocks[place[root(i)]], i)
	}
	return blocks
}
