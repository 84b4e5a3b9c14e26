package validate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
	"github.com/kernfit/kernfit/kernel"
)

// draw makes so many rows, each its inputs and then its target.
func draw(count int, row func(i int) []float64) (rows sample.Rows) {
	for i := range count {
		cells := row(i)
		rows.X, rows.Y = append(rows.X, cells[:len(cells)-1]...), append(rows.Y, cells[len(cells)-1])
	}
	return rows
}

func validated(t *testing.T, spec model.Spec, rows sample.Rows) (*fit.Model, *validate.Validation) {
	t.Helper()
	spec.PlugIn = true
	m, err := fit.Fit(t.Context(), spec, rows, fit.Options{})
	require.NoError(t, err)
	_, v, err := validate.Run(t.Context(), m)
	require.NoError(t, err)
	return m, v
}

func errorOn(t *testing.T, m *fit.Model, fresh sample.Rows) float64 {
	t.Helper()
	var p observe.Prediction
	var score observe.Score
	require.NoError(t, m.Predict(&p, fresh.X, nil))
	score.Add(&p, fresh.Y)
	return score.RMSE()
}

func TestBurstsAreLeftOutTogetherWhetherPredictionsAreExactOrLocal(t *testing.T) {
	for _, limit := range []int{1000, 300} {
		r := rand.New(rand.NewPCG(1, 1))
		bursts := func(places, each int) sample.Rows {
			var a, b, level float64
			return draw(places*each, func(i int) []float64 {
				if i%each == 0 {
					a, b = r.Float64(), r.Float64()
					level = math.Sin(4*a) + b + r.NormFloat64()/2
				}
				return []float64{a + 1e-4*r.NormFloat64(), b + 1e-4*r.NormFloat64(), level + r.NormFloat64()/20}
			})
		}
		m, v := validated(t, model.Spec{Limits: model.Limits{ExactStarts: 100, ExactFit: limit, ExactPredict: limit}}, bursts(120, 5))
		assert.Equal(t, profile.Clusters, v.Kind)
		assert.InEpsilon(t, errorOn(t, m, bursts(300, 1)), v.Score.RMSE(), 0.3)
	}
}

func TestSurveyLinesAtAnAngleAreLeftOutAsLines(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var waves [40][3]float64
	for k := range waves {
		waves[k] = [3]float64{r.NormFloat64() / 25, r.NormFloat64() / 25, 2 * math.Pi * r.Float64()}
	}
	reading := func(along, across float64) []float64 {
		east, north, sum := 0.8*along-0.6*across, 0.6*along+0.8*across, 0.0
		for _, w := range waves {
			sum += math.Cos(w[0]*east + w[1]*north + w[2])
		}
		return []float64{east, north, sum + r.NormFloat64()/20}
	}
	m, v := validated(t, model.Spec{Kernel: kernel.Matern52()}, draw(7*60, func(i int) []float64 { return reading(5*float64(i%60), 50*float64(i/60)) }))
	assert.Equal(t, profile.Clusters, v.Kind)
	assert.Equal(t, 7, v.Blocks)
	assert.Greater(t, v.Score.RMSE(), errorOn(t, m, draw(200, func(int) []float64 { return reading(300*r.Float64(), 300*r.Float64()) })))
}

func TestSeveralSeriesWithACovariateAreForecast(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	spec := model.Spec{Names: []string{"week", "shop", "price"}, Levels: map[string][]string{"shop": {"a", "b", "c"}}}
	_, v := validated(t, spec, draw(3*30, func(i int) []float64 {
		week, shop, price := float64(i/3), float64(i%3), r.Float64()
		return []float64{week, shop, price, math.Sin(week/4) + shop - price + r.NormFloat64()/10}
	}))
	assert.Equal(t, profile.Forecast, v.Kind)
	assert.Equal(t, 3*24, v.LeftOut.Rows[0])
	assert.Len(t, v.LeftOut.Rows, 3*6)
}

func TestDiscountedRowsAreNamedAndScored(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	rows := draw(50, func(int) []float64 {
		a := r.Float64()
		return []float64{a, math.Sin(5*a) + r.NormFloat64()/10}
	})
	rows.Y[17] += 50
	_, v := validated(t, model.Spec{Family: model.Student}, rows)
	assert.Equal(t, []int{17}, v.Discounted)
	assert.InDelta(t, 50/math.Sqrt(50), v.Score.RMSE(), 0.1)
}

func TestFarRowsAreRunsOnlyIfNeighboursAgree(t *testing.T) {
	for want, far := range map[bool][]int{true: {20, 21, 22, 23}, false: {5, 15, 25, 35}} {
		rows := draw(40, func(i int) []float64 { return []float64{float64(i), math.Sin(float64(i * i))} })
		for _, row := range far {
			rows.Y[row] += 30
		}
		m, err := fit.New(t.Context(), model.Spec{}, model.Inference{}, rows, model.Params{"sigma_f": 0.1, "length": 50, "noise": 1}, fit.Options{})
		require.NoError(t, err)
		held, err := m.LeaveOneOut(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, validate.AreRuns(m, held, far))
	}
}
