package sample

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
)

// draw makes n rows, each of its inputs and then its target.
func draw(n int, row func(i int, rng *rand.Rand) []float64) (rows Rows) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		cells := row(i, rng)
		rows.X, rows.Y = append(rows.X, cells[:len(cells)-1]...), append(rows.Y, cells[len(cells)-1])
	}
	return rows
}

func numbers(dim int) Layout { return Layout{Levels: make([]int, dim), Trend: Constant} }

func TestOrderIsThatOfAPlainSort(t *testing.T) {
	values := []float64{math.NaN(), -1e100, -2, math.Copysign(0, -1), 0, 1e-300, 1, math.Nextafter(1, 2), 3}
	for _, n := range []int{50, 20_000} {
		rows := draw(n, func(_ int, rng *rand.Rand) []float64 {
			first := values[rng.IntN(len(values))]
			if rng.IntN(2) == 0 {
				first = rng.NormFloat64()
			}
			return []float64{first, values[rng.IntN(len(values))], float64(rng.IntN(5))}
		})
		want := Sequence(n)
		cells := func(row int32) []float64 { return append(slices.Clone(rows.Input(int(row))), rows.Y[row]) }
		slices.SortStableFunc(want, func(a, b int32) int { return slices.Compare(cells(a), cells(b)) })
		assert.Equal(t, want, rows.Order())
	}
}

func TestTheOrderOfRowsChangesNoBit(t *testing.T) {
	rows := draw(200, func(i int, rng *rand.Rand) []float64 {
		a := float64(rng.IntN(9))
		cells := []float64{a, a + float64(rng.IntN(3)), rng.NormFloat64()}
		if i%5 == 0 {
			cells[i%2] = math.NaN()
		}
		return cells
	})
	shuffled := rows.Select(Indices(rand.New(rand.NewPCG(3, 4)).Perm(200)))
	a, b := New(rows, numbers(2)), New(shuffled, numbers(2))
	assert.Equal(t, a.Scales, b.Scales)
	assert.Equal(t, a.All(), b.All())
}

// The density of a site's rows is that of the one they collapse to, times that of their scatter.
func TestRepeatsCollapseExactly(t *testing.T) {
	const signal, noise = 2.0, 0.3
	set := New(Rows{X: make([]float64, 4), Y: []float64{1, 2.5, 0.5, 4}, NoiseVar: []float64{0.1, 0.1, 0.7, 0}}, numbers(1))
	require.Equal(t, 1, set.Sites())
	y, covariance := make([]float64, 4), mat.NewSymDense(4, slices.Repeat([]float64{signal}, 16))
	for row := range y {
		var known float64
		y[row], known = set.Internal(row)
		covariance.SetSym(row, row, signal+noise+known)
	}
	joint, _ := distmv.NewNormal(make([]float64, 4), covariance, nil)
	var o Observation
	set.All().Observe(&o, 0, noise)
	got := o.Y*o.Y/(signal+o.Var) + math.Log(signal+o.Var) + o.Quad + o.LogDet + (1+o.Count)*math.Log(2*math.Pi)
	assert.InDelta(t, -2*joint.LogProb(y), got, 1e-12)
}

func TestAnExtremeCellLeavesTheScaleAlone(t *testing.T) {
	rows := draw(100, func(_ int, rng *rand.Rand) []float64 { return []float64{rng.Float64(), 0} })
	mean, sd := stat.PopMeanStdDev(rows.X[1:], nil)
	rows.X[0] = -9999
	scale := New(rows, numbers(1)).Scales.Inputs[0]
	assert.InDelta(t, mean, scale.Centre, 1e-12)
	assert.InDelta(t, sd, scale.Spread, 1e-12)
}

func BenchmarkPrepareAMillionRows(b *testing.B) {
	for name, first := range map[string]func(*rand.Rand) float64{
		"scattered": (*rand.Rand).Float64, "grid": func(rng *rand.Rand) float64 { return float64(rng.IntN(1000)) },
	} {
		rows := draw(1_000_000, func(_ int, rng *rand.Rand) []float64 {
			return []float64{first(rng), rng.Float64(), rng.Float64(), rng.NormFloat64()}
		})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				New(rows, numbers(3)).Distinct()
			}
		})
	}
}
