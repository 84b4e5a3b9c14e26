package objective_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/restarts"
)

func seeded(seed int) *rand.Rand { return restarts.Rand(uint64(seed), 0) }

func parse(t *testing.T, expression string) kernel.Kernel {
	k, err := kernel.Parse(expression)
	require.NoError(t, err)
	return k
}

func build(t *testing.T, x mat.Matrix, y []float64, opts objective.Options) *objective.Objective {
	t.Helper()
	obj, err := objective.New(x, y, opts)
	require.NoError(t, err)
	return obj
}

// near returns coordinates near the start.
func near(rng *rand.Rand, start []float64) []float64 {
	for i := range start {
		start[i] += rng.Float64() - 0.7
	}
	return start
}

// repeat gives a third of the rows the inputs of others, and returns known variances.
func repeat(rng *rand.Rand, x *mat.Dense) []float64 {
	n, _ := x.Dims()
	known := make([]float64, n)
	for i := range known {
		if known[i] = 0.01 * float64(1+rng.IntN(3)); i%3 == 2 {
			x.SetRow(i, x.RawRowView(rng.IntN(i)))
		}
	}
	return known
}

func noises(known []float64, n int, noise float64) []float64 {
	all := slices.Repeat([]float64{noise * noise}, n)
	for i, v := range known {
		all[i] += v
	}
	return all
}
