package tune_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/tune"
)

// A workload is a rippled bowl in some numbers, and perhaps one input with levels.
type workload struct {
	name                  string
	rows, numbers, levels int
	pending, count        int
	failing, log, mixture bool
}

func (w workload) params() (params []tune.Param) {
	for k := range w.numbers {
		params = append(params, tune.Param{Name: "x" + strconv.Itoa(k), High: 1})
	}
	if w.levels > 0 {
		params = append(params, tune.Param{Name: "kind", Levels: levels(w.levels)})
	}
	return params
}

func (w workload) point(rng *rand.Rand) (x []float64) {
	for range w.numbers {
		x = append(x, rng.Float64())
	}
	if w.levels > 0 {
		x = append(x, float64(rng.IntN(w.levels)))
	}
	return x
}

func (w workload) value(x []float64) float64 {
	if w.failing && x[0] > 0.8 {
		return math.NaN()
	}
	sum := 2.0
	for k, v := range x[:w.numbers] {
		v -= 0.3 + 0.4*math.Abs(math.Sin(float64(k)))
		sum += (v*v + 0.05*(1-math.Cos(9*v))) * 4 / float64(k+2)
	}
	if w.levels > 0 {
		sum += 0.3 * math.Sin(x[w.numbers]*x[w.numbers]+1)
	}
	return sum
}

// study is told of random trials, with noise of the given standard deviation.
func (w workload) study(t testing.TB, noise float64) *tune.Study {
	s, rng := newStudy(t, w.params(), tune.Options{}), rand.New(rand.NewPCG(1, 2))
	for range w.rows {
		x := w.point(rng)
		require.NoError(t, s.Tell(x, w.value(x)+noise*rng.NormFloat64()))
	}
	for range w.pending {
		require.NoError(t, s.Expect(w.point(rng)))
	}
	return s
}

// model takes its hyperparameters from the first rows, unless it is a mixture.
func (w workload) model(t testing.TB) tune.Model {
	params, rng := w.params(), rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(w.rows, len(params), nil), make([]float64, w.rows)
	for i := range y {
		x.SetRow(i, w.point(rng))
		y[i] = w.value(x.RawRowView(i)) + 0.02*rng.NormFloat64()
	}
	opts := gp.Options{Restarts: 1, LogTarget: w.log, Levels: map[string][]string{}}
	for _, p := range params {
		opts.Names = append(opts.Names, p.Name)
		if p.Levels != nil {
			opts.Levels[p.Name] = p.Levels
		}
	}
	if w.mixture {
		mixture, err := experts.Fit(t.Context(), x, y, experts.Options{GP: opts, Count: 8})
		require.NoError(t, err)
		return mixture
	}
	first := min(w.rows, 400)
	model, err := gp.Fit(t.Context(), x.Slice(0, first, 0, len(params)), y[:first], opts)
	require.NoError(t, err)
	model, err = gp.New(x, y, model.Params(), opts)
	require.NoError(t, err)
	return model
}

// BenchmarkSuggest is the work of the command: a new study, its trials, and a batch.
func BenchmarkSuggest(b *testing.B) {
	for _, w := range []workload{
		{name: "20-trials", rows: 20, numbers: 6},
		{name: "200-trials", rows: 200, numbers: 6},
		{name: "20000-trials", rows: 20_000, numbers: 6},
		{name: "60-parameters", rows: 200, numbers: 60},
		{name: "1000-levels", rows: 200, numbers: 6, levels: 1000},
		{name: "10000-pending", rows: 200, numbers: 6, pending: 10_000},
		{name: "100-points", rows: 200, numbers: 6, count: 100},
	} {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				ask(b, w.study(b, 0), max(w.count, 1))
			}
		})
	}
}

func BenchmarkMinimize(b *testing.B) {
	for _, w := range []workload{
		{name: "100-trials", rows: 100, numbers: 6},
		{name: "400-trials", rows: 400, numbers: 6},
		{name: "60-parameters", rows: 200, numbers: 60},
		{name: "100-levels", rows: 100, numbers: 6, levels: 100},
		{name: "failing", rows: 300, numbers: 6, failing: true},
	} {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				minimize(b, w.value, w.params(), w.rows, tune.Options{})
			}
		})
	}
}

func BenchmarkBest(b *testing.B) {
	for _, w := range []workload{{name: "200-trials", rows: 200, numbers: 6}, {name: "20000-trials", rows: 20_000, numbers: 6}} {
		b.Run(w.name, func(b *testing.B) {
			s := w.study(b, 0.05)
			repeated := s.Trials()[0]
			require.NoError(b, s.Tell(repeated.X, repeated.Value+0.05))
			for b.Loop() {
				_, err := s.Best(b.Context())
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkOptimum(b *testing.B) {
	for _, w := range []workload{
		{name: "200-rows", rows: 200, numbers: 8},
		{name: "2000-rows", rows: 2000, numbers: 8},
		{name: "16000-rows", rows: 16_000, numbers: 8},
		{name: "60-inputs", rows: 2000, numbers: 60},
		{name: "100-levels", rows: 2000, numbers: 8, levels: 100},
		{name: "log-target", rows: 2000, numbers: 8, log: true},
		{name: "mixture", rows: 2000, numbers: 8, mixture: true},
	} {
		b.Run(w.name, func(b *testing.B) {
			model := w.model(b)
			x, _, _ := model.Data()
			_, err := model.Mean(x.Slice(0, min(w.rows, 500), 0, x.RawMatrix().Cols)) // a model prepares at its first prediction
			require.NoError(b, err)
			for b.Loop() {
				_, err := tune.Optimum(b.Context(), model, tune.OptimumOptions{})
				require.NoError(b, err)
			}
		})
	}
}
