package experts_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

type table struct {
	x    *mat.Dense
	y    []float64
	opts experts.Options
}

func tables() map[string]table {
	drawn := func(l law, rows, count int) table {
		x, y := l.draw(rows, 2)
		return table{x, y, experts.Options{Count: count}}
	}
	grid := func(side int, l law, opts experts.Options) table {
		x := mat.NewDense(side*side, 2, nil)
		x.Apply(func(i, k int, _ float64) float64 { return float64([]int{i / side, i % side}[k]) / float64(side-1) }, x)
		return table{x, l.observe(x, 3), opts}
	}
	fixed := gp.Options{Fix: gp.Params{"sigma_f": 1, "length": 0.3, "noise": 0.2}}
	return map[string]table{
		"auto":            drawn(twoRegimes, 120, experts.Auto),
		"auto, averaged":  drawn(risingNoise, 100, experts.Auto),
		"given count":     drawn(slanted, 101, 5),
		"tiny experts":    drawn(risingNoise, 23, 11),
		"grid":            grid(9, slanted, experts.Options{Count: 4}),
		"grid, auto":      grid(10, risingNoise, experts.Options{}),
		"fixed, and thin": grid(25, risingNoise, experts.Options{Count: 7, GP: fixed}),
	}
}

func TestUnitsAndOrderChangeNothing(t *testing.T) {
	for name, tt := range tables() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rows, inputs := tt.x.Dims()
			at, _ := law{inputs, twoRegimes.at}.draw(50, 4)
			want := predict(t, fit(t, tt.x, tt.y, tt.opts), at)
			for seed := range uint64(2) {
				rng := rand.New(rand.NewPCG(seed, 0))
				scales, shifts := make([]float64, inputs+1), make([]float64, inputs+1)
				for k := range scales {
					if scales[k] = float64(2*rng.IntN(2) - 1); tt.opts.GP.Fix == nil {
						scales[k] *= math.Pow(10, 12*rng.Float64()-6)
					}
					shifts[k] = scales[k] * 1000 * rng.NormFloat64()
				}
				columns := everyColumn(inputs)
				if tt.opts.GP.Fix != nil { // otherwise the starts depend on their order
					columns = []int{1, 0}
				}
				convert := func(x *mat.Dense) *mat.Dense {
					var moved mat.Dense
					moved.Apply(func(i, k int, _ float64) float64 { return scales[k]*x.At(i, columns[k]) + shifts[k] }, x)
					return &moved
				}
				x, y := pick(convert(tt.x), tt.y, rng.Perm(rows))
				for i := range y {
					y[i] = scales[inputs]*y[i] + shifts[inputs]
				}
				got := predict(t, fit(t, x, y, tt.opts), convert(at))
				for i := range want.Mean {
					require.InDelta(t, want.Mean[i], (got.Mean[i]-shifts[inputs])/scales[inputs], 1e-4, "seed %d", seed)
					require.InDelta(t, want.SDObs[i], got.SDObs[i]/math.Abs(scales[inputs]), 1e-4, "seed %d", seed)
				}
			}
		})
	}
}

func TestTheUnitsOfALogInputChooseNoCut(t *testing.T) {
	for _, unit := range []float64{1e-6, 1e6} {
		x, y := smooth.draw(80, 1)
		for i := range y {
			x.Set(i, 0, unit*math.Exp(x.At(i, 0)))
		}
		fix := gp.Params{"sigma_f": 1, "length": 3, "length.x2": 0.3, "noise": 0.1}
		m := fit(t, x, y, experts.Options{Count: 2, GP: gp.Options{LogInputs: []string{"x1"}, Fix: fix}})
		assert.Equal(t, "x2", m.Experts()[0].Region[0].Input, "unit %g", unit)
	}
}

func everyColumn(count int) (columns []int) {
	for k := range count {
		columns = append(columns, k)
	}
	return columns
}

func TestWorkersChangeNoByte(t *testing.T) {
	for name, tt := range tables() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tt.opts.GP.Workers = 1
			want := saved(t, fit(t, tt.x, tt.y, tt.opts))
			tt.opts.GP.Workers = 5
			assert.Equal(t, want, saved(t, fit(t, tt.x, tt.y, tt.opts)))
		})
	}
}
