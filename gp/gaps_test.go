package gp_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/restarts"
)

// blanked has a gap in the first input of every so many rows.
func blanked(x *mat.Dense, every int) *mat.Dense {
	x = mat.DenseCopyOf(x)
	for i := 0; i < x.RawMatrix().Rows; i += every {
		x.Set(i, 0, math.NaN())
	}
	return x
}

func scoreAt(t *testing.T, m *gp.Model, x *mat.Dense, y []float64) (score gp.Score) {
	t.Helper()
	p, err := m.Predict(x)
	require.NoError(t, err)
	require.NoError(t, score.Add(p, y))
	return score
}

// A filled row that counted in full would pass for noise, and widen every interval.
func TestGapsWidenOnlyTheirOwnIntervals(t *testing.T) {
	for name, tt := range map[string]struct {
		opts gp.Options
		rows int
	}{
		"gaussian": {rows: 120}, "student": {gp.Options{Family: gp.Student}, 120},
		"count": {gp.Options{Family: gp.Count}, 120}, "neighbours": {gp.Options{Neighbors: 20}, 400},
	} {
		rng := restarts.Rand(1, 0)
		observe := func(n int) (*mat.Dense, []float64) {
			x, y := drawRows(rng, n, 2, waveAt, 0.1)
			for i := 0; tt.opts.Family == gp.Count && i < n; i++ {
				y[i] = distuv.Poisson{Lambda: 30 * math.Exp(waveAt(x.RawRowView(i))), Src: rng}.Rand()
			}
			return x, y
		}
		x, y := observe(tt.rows)
		newX, newY := observe(300)
		tt.opts.PlugIn = true
		whole, m := fitted(t, x, y, tt.opts), fitted(t, blanked(x, 5), y, tt.opts)
		assert.InDelta(t, scoreAt(t, whole, newX, newY).NLPD(), scoreAt(t, m, newX, newY).NLPD(), 0.1, name)
		assert.InDelta(t, 0.95, scoreAt(t, m, blanked(newX, 1), newY).Coverage(), 0.035, name)
	}
}

func TestAPredictionAtAGapAveragesOverWhatItHides(t *testing.T) {
	x, y := drawRows(restarts.Rand(2, 0), 300, 2, waveAt, 0.05)
	m := fitted(t, x, y, gp.Options{PlugIn: true})
	at := mat.NewDense(2, 2, []float64{math.NaN(), 0.5, 0.25, 0.5})
	p, err := m.Predict(at)
	require.NoError(t, err)
	mean, meanSquare := (1-math.Cos(6))/6, 0.5-math.Sin(12)/24 // of sin 6u, for a uniform u
	assert.InDeltaSlice(t, []float64{0.25 + mean, 0.25 + math.Sin(1.5)}, p.Mean, 0.08)
	assert.InDeltaSlice(t, []float64{math.Sqrt(meanSquare - mean*mean), 0}, p.SD, 0.05)

	means, err := m.Mean(at)
	require.NoError(t, err)
	assert.InDeltaSlice(t, p.Mean, means, 1e-9)
	_, joint, err := m.Covariance(at)
	require.NoError(t, err)
	draws, err := m.Sample(at, 4000, 1)
	require.NoError(t, err)
	var drawn mat.SymDense
	stat.CovarianceMatrix(&drawn, draws, nil)
	for i, sd := range p.SD {
		assert.InEpsilon(t, sd*sd, joint.At(i, i), 0.03)
		assert.InEpsilon(t, sd*sd, drawn.At(i, i), 0.08)
	}
	parts, err := m.Components(at)
	require.NoError(t, err)
	assert.InDelta(t, p.Mean[0], floats.Sum(parts.RawRowView(0)), 1e-9)
}

func TestGapsSurviveTheFileAndMoreRows(t *testing.T) {
	x, y := drawRows(restarts.Rand(3, 0), 60, 3, waveAt, 0.1)
	for i := range y {
		x.Set(i, 2, []float64{0, 1, math.NaN()}[i%3])
		y[i] += float64(i % 3)
	}
	x = blanked(x, 7)
	opts := gp.Options{Levels: map[string][]string{"x3": {"a", "b"}}, PlugIn: true}
	m := fitted(t, x, y, opts)
	assert.Equal(t, []string{"a", "b", "(missing)"}, m.Options().Levels["x3"])

	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	loaded, err := gp.Load(&file)
	require.NoError(t, err)
	kept, _, _ := loaded.Data()
	assert.True(t, floats.Same(x.RawMatrix().Data, kept.RawMatrix().Data))

	first, err := gp.New(x.Slice(0, 50, 0, 3), y[:50], m.Params(), opts)
	require.NoError(t, err)
	grown, err := first.Add(x.Slice(50, 60, 0, 3), y[50:], nil)
	require.NoError(t, err)
	want, err := m.Predict(x)
	require.NoError(t, err)
	assert.InDelta(t, y[2], want.Mean[2], 0.3)
	for _, other := range []*gp.Model{loaded, grown} {
		got, err := other.Predict(x)
		require.NoError(t, err)
		assert.InDeltaSlice(t, want.Mean, got.Mean, 1e-6)
		assert.InDeltaSlice(t, want.SD, got.SD, 1e-6)
	}
}

func TestANewLevelLiesAmongTheOthersWithAWiderInterval(t *testing.T) {
	x, y := drawRows(restarts.Rand(4, 0), 80, 3, waveAt, 0.1)
	for i := range y {
		x.Set(i, 2, float64(i%4))
		y[i] += []float64{-3, 1, 0, 2}[i%4]
	}
	for _, opts := range []gp.Options{{}, {Trend: gp.LinearTrend}} {
		opts.Levels = map[string][]string{"x3": {"a", "b", "c", "d"}}
		p, err := fitted(t, x, y, opts).Predict(mat.NewDense(2, 3, []float64{0.5, 0.5, 0, 0.5, 0.5, 4}))
		require.NoError(t, err)
		assert.InDelta(t, waveAt([]float64{0.5, 0.5}), p.Mean[1], 0.7, opts.Trend)
		assert.Greater(t, p.SD[1], 1.0, opts.Trend)
		assert.Less(t, p.SD[0], 0.2, opts.Trend)
	}
}

func TestALogInputTakesAZeroControl(t *testing.T) {
	response := func(dose float64) float64 { return dose / (dose + 1) }
	rng := restarts.Rand(5, 0)
	x, y := []float64{0}, []float64{0}
	for range 60 {
		dose := math.Pow(10, 5*rng.Float64()-3)
		x, y = append(x, dose), append(y, response(dose)+0.01*rng.NormFloat64())
	}
	m := fitted(t, mat.NewVecDense(len(x), x), y, gp.Options{LogInputs: []string{"x1"}})
	p, err := m.Predict(mat.NewVecDense(3, []float64{0, 1, -1}))
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0, 0.5}, p.Mean[:2], 0.02)
	assert.Greater(t, p.SD[2], 0.1)
}

func TestALongitudeMayBeInTheOtherConvention(t *testing.T) {
	x, y := drawRows(restarts.Rand(6, 0), 40, 2, waveAt, 0.05)
	for i := range y {
		x.Set(i, 0, 240+50*x.At(i, 0))
	}
	for name, turns := range map[string]bool{"lon": true, "length": false} {
		m := fitted(t, x, y, gp.Options{Names: []string{name, "lat"}, PlugIn: true})
		means, err := m.Mean(mat.NewDense(2, 2, []float64{250, 0.5, -110, 0.5}))
		require.NoError(t, err)
		assert.Equal(t, turns, means[0] == means[1], name)
	}
}
