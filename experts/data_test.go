package experts_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

// law draws inputs from the unit cube, and a normal target at them.
type law struct {
	inputs int
	at     func(x []float64) (mean, sd float64)
}

var (
	twoRegimes = law{1, func(x []float64) (float64, float64) {
		if x[0] < 0.7 {
			return math.Sin(4 * x[0]), 0.02
		}
		return 2 + math.Sin(120*x[0]), 0.2
	}}
	// The regime changes along the third input, and the fourth is irrelevant.
	thirdInput = law{4, func(x []float64) (float64, float64) {
		if x[2] < 0.4 {
			return math.Sin(3*x[0]) + x[1], 0.03
		}
		return math.Sin(12*x[0]) * math.Sin(5*x[1]), 0.25
	}}
	risingNoise = law{2, func(x []float64) (float64, float64) { return math.Sin(5 * x[0]), 0.02 + 0.5*x[1]*x[1] }}
	slanted     = law{2, func(x []float64) (float64, float64) {
		if x[0]+x[1]/2 < 0.75 {
			return math.Sin(3 * x[0]), 0.03
		}
		return 1 + math.Sin(9*x[1]), 0.2
	}}
	smooth = law{3, func(x []float64) (float64, float64) { return math.Sin(6*x[1]) + x[0]*x[0], 0.1 }}
)

func (l law) draw(rows int, seed uint64) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	x := mat.NewDense(rows, l.inputs, nil)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	return x, l.observe(x, seed)
}

func (l law) observe(x *mat.Dense, seed uint64) []float64 {
	rng := rand.New(rand.NewPCG(seed, 2))
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		mean, sd := l.at(x.RawRowView(i))
		y[i] = mean + sd*rng.NormFloat64()
	}
	return y
}

// score measures a model on fresh draws.
func (l law) score(t testing.TB, m gp.Predictor) (s gp.Score) {
	x, y := l.draw(1000, 99)
	require.NoError(t, s.Add(predict(t, m, x), y))
	return s
}

// read takes a table whose last column is the target.
func read(t testing.TB, path string) (*mat.Dense, []float64) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	inputs := len(records[0]) - 1
	all := mat.NewDense(len(records)-1, inputs+1, nil)
	all.Apply(func(i, k int, _ float64) float64 {
		v, err := strconv.ParseFloat(records[i+1][k], 64)
		require.NoError(t, err)
		return v
	}, all)
	return mat.DenseCopyOf(all.Slice(0, len(records)-1, 0, inputs)), mat.Col(nil, inputs, all)
}

func pick(x *mat.Dense, y []float64, rows []int) (*mat.Dense, []float64) {
	some, targets := mat.NewDense(len(rows), x.RawMatrix().Cols, nil), make([]float64, len(rows))
	for i, row := range rows {
		some.SetRow(i, x.RawRowView(row))
		targets[i] = y[row]
	}
	return some, targets
}

func fit(t testing.TB, x mat.Matrix, y []float64, opts experts.Options) *experts.Mixture {
	m, err := experts.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	return m
}

func fitOne(t testing.TB, x mat.Matrix, y []float64) *gp.Model {
	m, err := gp.Fit(t.Context(), x, y, gp.Options{})
	require.NoError(t, err)
	return m
}

func predict(t testing.TB, m gp.Predictor, x mat.Matrix) *gp.Prediction {
	p, err := m.Predict(x)
	require.NoError(t, err)
	return p
}

func saved(t testing.TB, m gp.Predictor) []byte {
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	return file.Bytes()
}
