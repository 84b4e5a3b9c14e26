package gp_test

import (
	"io"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/restarts"
)

func waveAt(x []float64) float64 { return math.Sin(6*x[0]) + x[1]*x[1] }

// drawRows observes f at random points of the unit cube.
func drawRows(rng *rand.Rand, n, d int, f func(x []float64) float64, noise float64) (*mat.Dense, []float64) {
	x, y := uniform(rng, n, d), make([]float64, n)
	for i := range y {
		y[i] = f(x.RawRowView(i)) + noise*rng.NormFloat64()
	}
	return x, y
}

func TestTiesThatChanceExplainsAreReal(t *testing.T) {
	for name, tt := range map[string]struct {
		doses, trials int
		chance        func(dose float64) float64
	}{
		"rare":       {6, 50, func(d float64) float64 { return 0.02 + 0.08*d }},
		"steep":      {6, 50, func(d float64) float64 { return 1 / (1 + math.Exp(8-16*d)) }},
		"certain":    {2, 30, math.Round},
		"two a dose": {100, 2, func(d float64) float64 { return 1 / (1 + math.Exp(8-16*d)) }},
	} {
		for seed := range uint64(5) {
			rng := restarts.Rand(seed, 0)
			var x, y []float64
			for i := range tt.doses * tt.trials {
				dose := float64(i/tt.trials) / float64(tt.doses-1)
				x, y = append(x, dose), append(y, math.Floor(rng.Float64()+tt.chance(dose)))
			}
			assert.Zero(t, fitted(t, mat.NewVecDense(len(x), x), y, gp.Options{Restarts: 1}).Record().Copies, name)
		}
	}
}

func TestAFewCopiesCountOnceThoughANeighbourTiesToo(t *testing.T) {
	x, y := drawRows(restarts.Rand(5, 0), 100, 4, waveAt, 0.5)
	for _, row := range []int{1, 2, 3} {
		x.SetRow(row, x.RawRowView(0))
		y[row] = y[0]
	}
	x.Set(3, 3, x.At(3, 3)+0.01)
	m := fitted(t, x, y, gp.Options{})
	assert.Equal(t, 2, m.Record().Copies)
	assert.InEpsilon(t, 0.5, m.Params()["noise"], 0.3)
}

func TestRoundedCopiesCountOnce(t *testing.T) {
	spelled := func(format byte, digits, bits int) func(float64) float64 {
		return func(v float64) float64 {
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, format, digits, bits), 64)
			return rounded
		}
	}
	const n = 120
	for name, round := range map[string]func(float64) float64{
		"6 decimals": spelled('f', 6, 64), "3 decimals": spelled('f', 3, 64), "5 digits": spelled('g', 5, 64),
		"float32": func(v float64) float64 { return float64(float32(v)) }, "printed float32": spelled('g', -1, 32),
	} {
		x, y := drawRows(restarts.Rand(1, 0), n, 2, waveAt, 0.1)
		want := fitted(t, x, y, gp.Options{}).Params()["noise"]
		for _, repeated := range []int{n, 10} {
			more, moreY := slices.Clone(x.RawMatrix().Data), slices.Clone(y)
			for i := range repeated {
				more, moreY = append(more, round(x.At(i, 0)), round(x.At(i, 1))), append(moreY, round(y[i]))
			}
			m := fitted(t, mat.NewDense(n+repeated, 2, more), moreY, gp.Options{})
			assert.Equal(t, repeated, m.Record().Copies, name)
			assert.InEpsilon(t, want, m.Params()["noise"], 1e-3, name)
		}
	}
}

func TestADenseRoundedSeriesHasNoCopies(t *testing.T) {
	for _, noise := range []float64{0, 0.01} {
		rng := restarts.Rand(2, 0)
		x, y := make([]float64, 400), make([]float64, 400)
		for i := range x {
			x[i] = float64(i) / 1000
			y[i] = math.Round(1000*(min(x[i], 0.2)+noise*rng.NormFloat64())) / 1000
		}
		assert.Zero(t, fitted(t, mat.NewVecDense(len(x), x), y, gp.Options{Restarts: 1}).Record().Copies)
	}
}

func TestAnExtremeCellSetsNoScale(t *testing.T) {
	rng := restarts.Rand(3, 0)
	xTest, yTest := drawRows(rng, 300, 2, waveAt, 0.1)
	for _, fill := range []float64{9.96921e36, -9999, 1e20} {
		x, y := drawRows(rng, 150, 2, waveAt, 0.1)
		x.Set(10, 0, fill)
		x.Set(20, 0, fill)
		assert.Less(t, scoreOf(t, fitted(t, x, y, gp.Options{}), xTest, yTest).RMSE(), 0.12, "%g in an input", fill)

		x, y = drawRows(rng, 150, 2, waveAt, 0.1)
		known := slices.Repeat([]float64{0.01}, len(y))
		y[7], known[7] = fill, fill*fill
		score := scoreOf(t, fitted(t, x, y, gp.Options{NoiseVar: known}), xTest, yTest)
		assert.Less(t, score.RMSE(), 0.12, "a row of sd %g", fill)
		assert.Less(t, score.NLPD(), -0.6, "a row of sd %g", fill)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestAnEndlessModelFileIsRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	_, err := gp.Load(io.MultiReader(strings.NewReader(`{"gp":{"data":{"x":[`), endless{}))
	require.ErrorContains(t, err, "endless")
}

func TestMissingShardsAreListedBriefly(t *testing.T) {
	x, y := drawRows(restarts.Rand(4, 0), 10, 2, waveAt, 0.1)
	var merger gp.Merger
	require.NoError(t, merger.Add(fitted(t, x, y, gp.Options{Restarts: 1e6, Shard: restarts.Shard{Index: 3, Count: 1e6}})))
	_, err := merger.Model()
	require.ErrorContains(t, err, "missing shards 1,2,4-1000000 of")
}
