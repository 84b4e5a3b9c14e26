package gp_test

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

type savedDraw struct {
	Weight float64
	Kernel string
	Params gp.Params
}

func savedDraws(t *testing.T, m *gp.Model) (file []byte, draws []savedDraw) {
	t.Helper()
	var b bytes.Buffer
	require.NoError(t, m.Save(&b))
	var content struct{ GP struct{ Draws []savedDraw } }
	require.NoError(t, json.Unmarshal(b.Bytes(), &content))
	return b.Bytes(), content.GP.Draws
}

func predicted(t *testing.T, m gp.Predictor, x mat.Matrix) *gp.Prediction {
	t.Helper()
	p, err := m.Predict(x)
	require.NoError(t, err)
	return p
}

// split draws a table of known rows and of fresh ones, from one function.
func (r dice) split(known, fresh, inputs int, f func([]float64) float64, noise float64) (s, rest trial) {
	all, rows := r.observe(r.scatter(known+fresh, inputs), f, noise), r.Perm(known+fresh)
	return all.pick(rows[:known]), all.pick(rows[known:])
}

func (s trial) coverage(t *testing.T, m *gp.Model) float64 {
	var score gp.Score
	require.NoError(t, score.Add(predicted(t, m, s.x), s.y))
	return score.Coverage()
}

func TestIntervalsHoldOnFewRows(t *testing.T) {
	const tables = 40
	for name, trend := range map[string]objective.Trend{"constant": objective.ConstantTrend, "linear": objective.LinearTrend} {
		averaged, plugged := 0.0, 0.0
		for seed := range tables {
			r := newDice(seed)
			s, fresh := r.split(12, 100, 2, r.bowl(2), 0.2)
			s.opts.Trend = trend
			averaged += fresh.coverage(t, s.fit(t)) / tables
			s.opts.PlugIn = true
			plugged += fresh.coverage(t, s.fit(t)) / tables
		}
		assert.InDelta(t, 0.945, averaged, 0.035, name)
		assert.Less(t, plugged, 0.85, name)
	}
}

func TestPredictionsAreTheMixtureOfTheDraws(t *testing.T) {
	r := newDice(2)
	s, fresh := r.split(20, 5, 2, r.waves(2), 0.1)
	s.opts.Kernel = kernel.Auto()
	m := s.fit(t)
	_, draws := savedDraws(t, m)

	mean, squares, weights, kernels := make([]float64, 5), make([]float64, 5), 0.0, map[string]bool{}
	for _, d := range draws {
		opts := gp.Options{Kernel: m.Options().Kernel}
		if d.Kernel != "" {
			var err error
			opts.Kernel, err = kernel.Parse(d.Kernel)
			require.NoError(t, err)
		}
		one, err := gp.New(s.x, s.y, d.Params, opts)
		require.NoError(t, err)
		p := predicted(t, one, fresh.x)
		for i := range mean {
			mean[i] += d.Weight * p.Mean[i]
			squares[i] += d.Weight * (p.Mean[i]*p.Mean[i] + p.SD[i]*p.SD[i])
		}
		weights, kernels[d.Kernel] = weights+d.Weight, true
	}
	assert.InDelta(t, 1, weights, 1e-12)
	assert.Greater(t, len(kernels), 1, "auto averages over kernels")

	p := predicted(t, m, fresh.x)
	_, covariance, err := m.Covariance(fresh.x)
	require.NoError(t, err)
	samples, err := m.Sample(fresh.x, 4000, 1)
	require.NoError(t, err)
	for i := range mean {
		sd := math.Sqrt(squares[i] - mean[i]*mean[i])
		assert.InDelta(t, mean[i], p.Mean[i], 1e-8)
		assert.InEpsilon(t, sd, p.SD[i], 1e-6)
		assert.InEpsilon(t, sd*sd, covariance.At(i, i), 1e-6)
		assert.InEpsilon(t, sd, stat.StdDev(mat.Col(nil, i, samples), nil), 0.08)
	}
}

func TestDrawsKeepToWhatWasStated(t *testing.T) {
	r := newDice(3)
	s, _ := r.split(15, 1, 2, r.waves(2), 0.1)
	s.opts.Fix, s.opts.Bounds = gp.Params{"noise": 0.07}, map[string]objective.Bound{"length.x1": {Low: 0.3, High: 0.5}}
	_, draws := savedDraws(t, s.fit(t))
	require.NotEmpty(t, draws)
	for _, d := range draws {
		assert.Empty(t, d.Kernel)
		assert.InEpsilon(t, 0.07, d.Params["noise"], 1e-12)
		assert.InDelta(t, 0.4, d.Params["length.x1"], 0.1+1e-12)
	}
}

func TestPlugInIsThePlainFormulaAtTheSameParameters(t *testing.T) {
	r := newDice(4)
	s, fresh := r.split(15, 5, 2, r.waves(2), 0.1)
	averaged := s.fit(t)
	s.opts.PlugIn = true
	plugged := s.fit(t)
	assert.Equal(t, averaged.Params(), plugged.Params())
	given, err := gp.New(s.x, s.y, plugged.Params(), gp.Options{})
	require.NoError(t, err)
	assert.InEpsilonSlice(t, predicted(t, given, fresh.x).SD, predicted(t, plugged, fresh.x).SD, 1e-9)
	assert.Greater(t, floats.Sum(predicted(t, averaged, fresh.x).SD), floats.Sum(predicted(t, plugged, fresh.x).SD))
}

func TestAnAverageSurvivesSavingAndAdding(t *testing.T) {
	r := newDice(5)
	s, fresh := r.split(14, 5, 2, r.waves(2), 0.1)
	m := s.fit(t)
	file, draws := savedDraws(t, m)
	loaded, err := gp.Load(bytes.NewReader(file))
	require.NoError(t, err)
	assert.InEpsilonSlice(t, predicted(t, m, fresh.x).SDObs, predicted(t, loaded, fresh.x).SDObs, 1e-9)

	more, err := m.Add(fresh.x, fresh.y, nil)
	require.NoError(t, err)
	_, kept := savedDraws(t, more)
	assert.Len(t, kept, len(draws))
	assert.Less(t, floats.Sum(predicted(t, more, fresh.x).SD), floats.Sum(predicted(t, m, fresh.x).SD))
}

func TestAveragingFadesOutAsRowsGrow(t *testing.T) {
	var counts []int
	for _, rows := range []int{60, 100, 130, 160} {
		r := newDice(6)
		_, draws := savedDraws(t, r.observe(r.scatter(rows, 1), r.waves(1), 0.1).fit(t))
		counts = append(counts, len(draws))
	}
	assert.IsDecreasing(t, counts)
	assert.Zero(t, counts[3])
}

func TestTheNoiseIntervalHoldsTheTruthOnFewRows(t *testing.T) {
	const tables, noise = 30, 0.2
	held, missed := 0, 0
	for seed := range tables {
		r := newDice(seed)
		s := r.observe(r.scatter(12, 2), r.waves(2), 0)
		for i := range s.y {
			s.y[i] += noise * r.NormFloat64()
		}
		intervals, err := s.fit(t).Intervals(t.Context())
		require.NoError(t, err)
		if v := intervals["noise"]; v.Low <= noise && noise <= v.High {
			held++
		} else if v.Identified {
			missed++
		}
	}
	assert.Greater(t, held, tables/2)
	assert.LessOrEqual(t, missed, tables/10, "an interval holds the truth, or says that the rows leave it open")
}

func TestAWideTableWithALinearTrendIsCovered(t *testing.T) {
	r := newDice(7)
	s, fresh := r.split(80, 300, 40, r.bowl(40), 0.1)
	s.opts.Trend = objective.LinearTrend
	assert.GreaterOrEqual(t, fresh.coverage(t, s.fit(t)), 0.88)
}

func TestALogModelsMeanStaysNearItsPlugInFarFromTheRows(t *testing.T) {
	far := mat.NewDense(1, 2, []float64{30, -30})
	for seed := range 5 {
		r := newDice(seed)
		s := r.observe(r.scatter(25, 2), r.bowl(2), 0.2)
		for i, y := range s.y {
			s.y[i] = math.Exp(y)
		}
		s.opts.LogTarget, s.opts.Kernel = true, kernel.Matern32()
		averaged := predicted(t, s.fit(t), far).Mean[0]
		s.opts.PlugIn = true
		assert.Less(t, averaged, 10*predicted(t, s.fit(t), far).Mean[0], seed)
	}
}
