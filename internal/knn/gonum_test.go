package knn_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/kdtree"
)

// BenchmarkGonum gives the figures in the package comment.
func BenchmarkGonum(b *testing.B) {
	points := kdtree.Points{}
	for p := range slices.Chunk(generate(layouts["uniform"], million, 5), 5) {
		points = append(points, p)
	}
	var tree *kdtree.Tree
	b.Run("New", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			tree = kdtree.New(points, false)
		}
	})
	b.Run("Nearest", func(b *testing.B) {
		if tree == nil {
			tree = kdtree.New(points, false)
		}
		rng := rand.New(rand.NewPCG(1, 2))
		for b.Loop() {
			tree.NearestSet(kdtree.NewNKeeper(30), points[rng.IntN(million)])
		}
	})
}
