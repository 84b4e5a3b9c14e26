package objective_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/objective"
)

// wavy draws n noisy rows of a smooth function of d inputs.
func wavy(rng *rand.Rand, n, d int) (*mat.Dense, []float64) {
	x, y := mat.NewDense(n, d, nil), make([]float64, n)
	for i := range y {
		y[i] = 5 + 0.1*rng.NormFloat64()
		for k := range d {
			x.Set(i, k, rng.Float64())
			y[i] += math.Sin(5*x.At(i, k)) / float64(k+1)
		}
	}
	return x, y
}

func benchmarkEvaluation(b *testing.B, n, d int) {
	x, y := wavy(rand.New(rand.NewPCG(1, 1)), n, d)
	obj, err := objective.New(x, y, objective.Options{})
	require.NoError(b, err)
	p, at, grad := obj.Problem(), obj.Start(), make([]float64, len(obj.Names()))
	p.Grad(grad, at)
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N { // b.Loop would ignore the first -cpu
		p.Func(at)
		p.Grad(grad, at)
	}
	b.ReportMetric(math.Pow(float64(n), 3)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}

func BenchmarkValueAndGradient(b *testing.B) {
	for _, size := range [][2]int{{100, 8}, {500, 8}, {1000, 8}, {2000, 8}, {2000, 50}, {4000, 8}} {
		b.Run(fmt.Sprintf("n=%d/d=%d", size[0], size[1]), func(b *testing.B) {
			benchmarkEvaluation(b, size[0], size[1])
		})
	}
}
