package kernfit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/simd"
)

// The functions here give the seconds that parts of a job need on one core. Each
// is a count times the rate of a bare primitive, measured in the same run.

// least times a primitive, at its best of several tries.
func least(calls int, primitive func()) float64 {
	best := math.Inf(1)
	for range 7 {
		began := time.Now()
		for range calls {
			primitive()
		}
		best = min(best, time.Since(began).Seconds()/float64(calls))
	}
	return best
}

// filled is written to, since untouched pages all alias one, which is slow to read.
func filled(count int) []float64 {
	data := simd.Floats(count)
	copy(data, uniform(count))
	return data
}

var flop = sync.OnceValue(func() float64 {
	const depth = 128
	c, p := (*simd.Tile)(simd.Floats(simd.Area)), filled(depth*simd.Width)
	best := math.Inf(1)
	for range 100 { // for a second, since every job is judged by it and a core can be slow for a while
		best = min(best, least(2000, func() { simd.MulSub(c, p, p) }))
	}
	return best / (2 * simd.Area * depth)
})

// flops are at the micro-kernel's peak.
func flops(count float64) float64 { return count * flop() }

// covariances takes squared distances of d inputs, and their exponentials.
func covariances(count float64, d int) float64 {
	tile, points := filled(simd.Area), filled(d*simd.Width)
	return count / simd.Area * least(1000, func() {
		simd.Distances(tile, points, points, nil)
		simd.Exp(tile, tile, -0.5)
	})
}

// derivatives weighs covariances by the squared difference in each input.
func derivatives(count float64, d int) float64 {
	tile, points, sums := filled(simd.Area), filled(d*simd.Width), filled(d*simd.Width)
	return covariances(count, d) + count/simd.Area*least(1000, func() { simd.Moments(sums, tile, points, points, points, points, nil) })
}

// pivots each wait for a root and a division.
func pivots(count float64) float64 {
	x := 2.0
	return count / 100 * least(100, func() {
		for range 100 {
			x = 3 - 1/math.Sqrt(x)
		}
	})
}

// reading streams floats from whichever cache, or memory, holds that many.
func reading(floats float64) float64 {
	var sum simd.Row
	data := filled(int(floats) / simd.Width * simd.Width)
	return least(1+1e6/(1+len(data)), func() { simd.VecMulSub(&sum, data, 0, data) })
}

func uniform(count int) []float64 {
	values, rng := make([]float64, count), rand.New(rand.NewPCG(1, 1))
	for i := range values {
		values[i] = rng.Float64()
	}
	return values
}

// sorting is the standard library's, of plain floats.
func sorting(count int) float64 {
	values := uniform(count)
	return least(1, func() { slices.Sort(slices.Clone(values)) })
}

// spelling and parsing are strconv's, of numbers with all their digits.
func spelling(count float64) float64 {
	values, text := uniform(1000), make([]byte, 32)
	return count / 1000 * least(3, func() {
		for _, v := range values {
			strconv.AppendFloat(text[:0], v, 'g', -1, 64)
		}
	})
}

func parsing(count float64) float64 {
	var words []string
	for _, v := range uniform(1000) {
		words = append(words, strconv.FormatFloat(v, 'g', -1, 64))
	}
	return count / 1000 * least(3, func() {
		for _, word := range words {
			_, _ = strconv.ParseFloat(word, 64)
		}
	})
}

// searching finds the k nearest of the rows, for so many points, in a built tree.
// Package knn's own benchmarks set it beside gonum's.
func searching(count float64, rows, d, k int) float64 {
	const queries = 500
	all, found := uniform((rows+queries)*d), make([]int32, k)
	searcher := knn.New(slices.Clone(all[:rows*d]), d).Searcher()
	return count / queries * least(1, func() {
		for point := range slices.Chunk(all[rows*d:], d) {
			searcher.Nearest(found[:0], point, k, rows)
		}
	})
}

// stepping is gonum's BFGS over p coordinates, for each value of a function that costs nothing.
func stepping(values float64, p int) float64 {
	f, taken := functions.ExtendedRosenbrock{}, 0
	return values * least(1, func() {
		result, _ := optimize.Minimize(optimize.Problem{Func: f.Func, Grad: f.Grad}, make([]float64, p), &optimize.Settings{FuncEvaluations: 20}, &optimize.BFGS{})
		taken = result.FuncEvaluations
	}) / float64(taken)
}

// factoring fills and factors the covariance of n rows, and solves for q columns.
func factoring(n float64, d, q int) float64 {
	return covariances(n*n/2, d) + flops(n*n*n/3+n*n*float64(q)) + pivots(n)
}

// differentiating follows factoring, for the exact likelihood.
func differentiating(n float64, d, q int) float64 {
	return flops(2*n*n*n/3+2*n*n*float64(q)) + derivatives(n*n/2, d)
}

// predicting gives the mean and sd at many points.
func predicting(points, n float64, d int) float64 {
	return covariances(points*n, d) + flops(points*n*n)
}
