package choose_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/arith"
)

// scatter draws rows in the unit cube. The target also gets a standard normal number.
func scatter(seed uint64, rows, inputs int, target func(x []float64, z float64) float64) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	x, y := mat.NewDense(rows, inputs, nil), make([]float64, rows)
	for i := range y {
		for k := range inputs {
			x.Set(i, k, rng.Float64())
		}
		y[i] = target(x.RawRowView(i), rng.NormFloat64())
	}
	return x, y
}

func chosen(t *testing.T, x mat.Matrix, y []float64, opts gp.Options) *gp.Model {
	t.Helper()
	m, err := kernfit.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	return m
}

// forecast chooses a model of so many steps with unit noise, and returns its error over the next few.
func forecast(t *testing.T, opts gp.Options, steps, ahead int, level func(step int) float64) (m *gp.Model, rmse float64) {
	t.Helper()
	x, y := scatter(2, steps+ahead, 1, func(_ []float64, z float64) float64 { return z })
	truth := make([]float64, len(y))
	for i := range y {
		x.Set(i, 0, float64(i))
		truth[i] = level(i)
		y[i] += truth[i]
	}
	m = chosen(t, x.Slice(0, steps, 0, 1), y[:steps], opts)
	mean := predictionOf(t, m, x.Slice(steps, steps+ahead, 0, 1)).Mean
	return m, floats.Distance(mean, truth[steps:], 2) / math.Sqrt(float64(ahead))
}

var monthly = gp.Options{Names: []string{"month"}}

func TestRowsAfterAShiftAreSignal(t *testing.T) {
	t.Parallel()
	m, rmse := forecast(t, monthly, 130, 3, func(step int) float64 {
		return 300 + 6*math.Cos(math.Pi*float64(step)/6) + 50*float64(step/125)
	})
	assert.NotContains(t, movesOf(m), "student")
	assert.Less(t, rmse, 4.0)
}

func TestAPeakInEveryCycleIsSignal(t *testing.T) {
	t.Parallel()
	m, rmse := forecast(t, monthly, 160, 20, func(step int) float64 { return 40 + 60*float64(step%20/19) })
	assert.NotContains(t, movesOf(m), "student")
	assert.Less(t, rmse, 1.5)
}

func TestOneWildLastReadingIsAnOutlier(t *testing.T) {
	t.Parallel()
	m, rmse := forecast(t, monthly, 90, 3, func(step int) float64 {
		if step == 89 {
			return 9999
		}
		return 50 + 0.3*float64(step)
	})
	assert.Contains(t, movesOf(m), "student")
	assert.Less(t, rmse, 1.5)
}

func TestAStatedTimeMakesAForecast(t *testing.T) {
	t.Parallel()
	m, _ := forecast(t, gp.Options{Names: []string{"batch"}, Time: "batch"}, 30, 3, func(step int) float64 { return float64(step) })
	d, err := m.Diagnose(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "forecast", d.Validation.Kind)

	_, err = kernfit.Fit(t.Context(), mat.NewDense(2, 1, []float64{1, 2}), []float64{1, 2}, gp.Options{Time: "when"})
	assert.ErrorContains(t, err, `the time "when" must be`)
}

func TestTooManyOddRowsStayInTheModel(t *testing.T) {
	t.Parallel()
	row := 0
	x, y := scatter(3, 200, 1, func(x []float64, z float64) float64 {
		row++
		return x[0] + z/5 + 30*float64(row%8/7)
	})
	m := chosen(t, x, y, gp.Options{})
	assert.NotContains(t, movesOf(m), "student")
	assert.InDelta(t, 0.5+30.0/8, predictionOf(t, m, mat.NewDense(1, 1, []float64{0.5})).Mean[0], 1.5)
}

func TestASkewedTargetTakesItsLogarithmAndNotHeavyTails(t *testing.T) {
	t.Parallel()
	x, y := scatter(4, 120, 1, func(x []float64, z float64) float64 { return math.Exp(2*x[0] + 2*z) })
	assert.Equal(t, []string{"log-target"}, movesOf(chosen(t, x, y, gp.Options{})))
}

func TestCountsInProportionToASizeGetTheirFamily(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(5, 5))
	x, y := scatter(5, 150, 2, func(x []float64, z float64) float64 {
		x[1] = math.Exp(2.5 + 1.3*z)
		return distuv.Poisson{Lambda: x[1] * (0.3 + x[0]), Src: rng}.Rand()
	})
	m := chosen(t, x, y, gp.Options{})
	assert.Subset(t, movesOf(m), []string{"count", "log-inputs"})
	assert.InEpsilon(t, 80.0, predictionOf(t, m, mat.NewDense(1, 2, []float64{0.5, 100})).Mean[0], 0.15)
}

func TestOutliersAndUnevenNoiseAreFoundTogether(t *testing.T) {
	t.Parallel()
	x, y := scatter(6, 200, 1, func(x []float64, z float64) float64 { return math.Cos(5*x[0]) + 0.02*math.Pow(20, x[0])*z })
	y[4], y[90] = y[4]+9, y[90]-9
	assert.Subset(t, movesOf(chosen(t, x, y, gp.Options{PlugIn: true})), []string{"student", "varying-noise"})
}

func TestAFunctionWithoutNoiseIsInterpolated(t *testing.T) {
	t.Parallel()
	wave := func(x []float64, _ float64) float64 { return math.Sin(11 * x[0]) }
	x, y := scatter(7, 120, 2, wave)
	fresh, want := scatter(8, 50, 2, wave)
	assert.InDeltaSlice(t, want, predictionOf(t, chosen(t, x, y, gp.Options{}), fresh).Mean, 1e-3)
}

func TestFewRunsOfASmoothSurfacePutItsPeakBetweenThem(t *testing.T) {
	t.Parallel()
	const star = math.Sqrt2
	x := mat.NewDense(13, 2, slices.Concat([]float64{-1, -1, -1, 1, 1, -1, 1, 1, star, 0, -star, 0, 0, star, 0, -star}, make([]float64, 10)))
	_, y := scatter(9, 13, 1, func(_ []float64, z float64) float64 { return z / 10 })
	for i := range y {
		a, b := x.At(i, 0), x.At(i, 1)
		y[i] += 20 - (a-0.4)*(a-0.4) - (b+0.3)*(b+0.3)
	}
	mean := predictionOf(t, chosen(t, x, y, gp.Options{}), mat.NewDense(2, 2, []float64{0, 0, 0.4, -0.3})).Mean
	assert.Greater(t, mean[1], mean[0])
}

func TestAGridGetsAKernelThatHoldsBetweenItsLines(t *testing.T) {
	t.Parallel()
	surface := func(x []float64, _ float64) float64 {
		return arith.Square(9*x[1]-12*x[0]*x[0]+4*x[0]) + 6*math.Cos(10*x[0])
	}
	x, y := mat.NewDense(36, 2, nil), make([]float64, 36)
	for i := range y {
		x.SetRow(i, []float64{float64(i/6) / 5, float64(i%6) / 5})
		y[i] = surface(x.RawRowView(i), 0)
	}
	fresh, want := scatter(10, 200, 2, surface)
	var score gp.Score
	require.NoError(t, score.Add(predictionOf(t, chosen(t, x, y, gp.Options{}), fresh), want))
	assert.Greater(t, score.Coverage(), 0.85)
}
