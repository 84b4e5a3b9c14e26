package knn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/knn"
)

// A layout gives coordinate j of row i.
type layout func(rng *rand.Rand, i, j int) float64

var layouts = map[string]layout{
	"uniform":   func(rng *rand.Rand, _, _ int) float64 { return rng.Float64() },
	"flat axes": func(rng *rand.Rand, _, j int) float64 { return rng.NormFloat64() * math.Pow(0.5, float64(j*j)) },
	"grid":      func(rng *rand.Rand, _, _ int) float64 { return 0.1 * float64(rng.IntN(5)) },
	"one point": func(*rand.Rand, int, int) float64 { return 7 },
	"sorted":    func(_ *rand.Rand, i, j int) float64 { return 1e9 + float64(i/(j+1)) },
	"overflow":  func(rng *rand.Rand, _, _ int) float64 { return rng.NormFloat64() * 1e154 },
}

func generate(l layout, n, dim int) []float64 {
	rng := rand.New(rand.NewPCG(uint64(n), uint64(dim)))
	points := make([]float64, n*dim)
	for i := range points {
		points[i] = l(rng, i/dim, i%dim)
	}
	return points
}

func bruteForce(points, q []float64, k, before int) []int32 {
	order, distance := make([]int32, before), make([]float64, before)
	for i := range order {
		order[i] = int32(i)
		for j := range q {
			d := points[i*len(q)+j] - q[j]
			distance[i] += float64(d * d)
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	return order[:min(k, before)]
}

func TestNearestMatchesBruteForce(t *testing.T) {
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			for _, dim := range []int{0, 1, 2, 5, 30} {
				for _, n := range []int{0, 1, 2, 96, 97, 193, 600, 4000} {
					points := generate(l, n+1, dim) // the last row is outside the tree
					s := knn.New(slices.Clone(points[:n*dim]), dim).Searcher()
					for _, before := range []int{0, min(n, 1), n / 36, n / 6, min(n, n/6+1), rng.IntN(n + 1), n} {
						for _, k := range []int{0, 1, 30, 255} {
							q := points[rng.IntN(n+1)*dim:][:dim]
							require.Equal(t, bruteForce(points, q, k, before), s.Nearest([]int32{}, q, k, before),
								"dim %d, n %d, k %d, before %d", dim, n, k, before)
						}
					}
				}
			}
		})
	}
}

func TestLargeTreeServesManyGoroutines(t *testing.T) {
	const n, dim = 20_000, 3
	points := generate(layouts["uniform"], n, dim)
	tree := knn.New(slices.Clone(points), dim)
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			s := tree.Searcher()
			for i := g; i < n; i += 1999 {
				q := points[i*dim:][:dim]
				assert.Equal(t, bruteForce(points, q, 30, i), s.Nearest([]int32{}, q, 30, i))
			}
		})
	}
	wg.Wait()
}

func TestNearestAppendsAndStopsAtTheLastRow(t *testing.T) {
	s := knn.New([]float64{5, 1, 3}, 1).Searcher()
	assert.Equal(t, []int32{9, 1, 2, 0}, s.Nearest([]int32{9}, []float64{0}, 10, 10))
}

func TestNonFinitePointsStillGiveKNeighbors(t *testing.T) {
	values := []float64{0, 1, math.NaN(), math.Inf(1), math.Inf(-1)}
	points := generate(func(rng *rand.Rand, _, _ int) float64 { return values[rng.IntN(len(values))] }, 1000, 2)
	s := knn.New(points, 2).Searcher()
	for _, v := range values {
		assert.Len(t, s.Nearest(nil, []float64{v, 0}, 30, 500), 30)
	}
}

func TestNearestDoesNotAllocateOnceWarm(t *testing.T) {
	s := knn.New(generate(layouts["uniform"], 2000, 2), 2).Searcher()
	q := []float64{0.5, 0.5}
	dst := s.Nearest(nil, q, 100, 2000)
	assert.Zero(t, testing.AllocsPerRun(10, func() { dst = s.Nearest(dst[:0], q, 100, 1500) }))
}

const million = 1_000_000

func BenchmarkNew(b *testing.B) {
	for _, name := range []string{"uniform", "grid", "sorted"} {
		b.Run(name, func(b *testing.B) {
			points := generate(layouts[name], million, 5)
			owned := make([]float64, len(points))
			b.ReportAllocs()
			for b.Loop() {
				copy(owned, points)
				knn.New(owned, 5)
			}
		})
	}
}

// BenchmarkNearest conditions a row below the given one on the rows before it.
func BenchmarkNearest(b *testing.B) {
	for _, c := range []struct {
		layout           string
		n, dim, k, below int
	}{
		{"uniform", million, 5, 30, million},
		{"uniform", million, 5, 30, 1000},
		{"uniform", million, 5, 255, million},
		{"uniform", million, 2, 30, million},
		{"uniform", million, 8, 30, million},
		{"uniform", 100_000, 30, 30, 100_000},
		{"flat axes", 100_000, 30, 30, 100_000},
		{"grid", million, 5, 30, million},
		{"one point", million, 5, 30, million},
	} {
		b.Run(fmt.Sprintf("%s/dim=%d/k=%d/below=%d", c.layout, c.dim, c.k, c.below), func(b *testing.B) {
			points := generate(layouts[c.layout], c.n, c.dim)
			s := knn.New(slices.Clone(points), c.dim).Searcher()
			rng := rand.New(rand.NewPCG(1, 2))
			var dst []int32
			for b.Loop() {
				i := rng.IntN(c.below)
				dst = s.Nearest(dst[:0], points[i*c.dim:][:c.dim], c.k, i)
			}
		})
	}
}
