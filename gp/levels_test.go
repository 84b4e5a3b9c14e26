package gp_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

var outputNames = []string{"a", "b", "c", "d"}

// stackedOutputs has four related outputs in turn, in the last input. Some rows repeat others' inputs.
func stackedOutputs(seed uint64, rows int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	x, y := mat.NewDense(rows, 3, nil), make([]float64, rows)
	for i := range y {
		level := i % len(outputNames)
		x.SetRow(i, []float64{rng.Float64(), rng.Float64(), float64(level)})
		if i >= 8 && i%7 == 0 {
			x.SetRow(i, x.RawRowView(i-8))
		}
		f := math.Sin(4*x.At(i, 0)) + float64(level+1)*x.At(i, 1)/3 + 0.1*rng.NormFloat64()
		y[i] = []float64{1, -3, 0.2, 5}[level] * (f + float64(level))
	}
	return x, y
}

func stackedOptions() gp.Options {
	return gp.Options{Levels: map[string][]string{"x3": outputNames}, Kernel: kernel.Product(kernel.SE(), kernel.Levels("x3"))}
}

func stackedParams() gp.Params {
	return gp.Params{
		"k1.sigma_f": 1.2, "k1.length.x1": 0.4, "k1.length.x2": 0.9, "k2.scale.b": 2.5, "k2.scale.c": 0.3, "k2.scale.d": 6,
		"k2.coupling.a.b": -1.1, "k2.coupling.a.c": 0.8, "k2.coupling.b.c": -0.4, "k2.coupling.a.d": 1.3, "k2.coupling.b.d": 0.3, "k2.coupling.c.d": 0.6,
		"noise": 0.1, "noise_scale.b": 4, "noise_scale.c": 0.25, "noise_scale.d": 3,
	}
}

func stackedNoise(p gp.Params, level float64) float64 {
	if level == 0 {
		return p["noise"]
	}
	return p["noise"] * p["noise_scale."+outputNames[int(level)]]
}

func stackedOracle(x *mat.Dense, y []float64, p gp.Params, trend objective.Trend) oracle.GP {
	g := oracle.GP{X: x, Y: y, Trend: string(trend), Levels: len(outputNames),
		Kernel: oracle.Stationary("se", "k1.", p).Times(oracle.Levels("k2.", outputNames, p)).Scaled(p["k1.sigma_f"])}
	for i := range y {
		g.NoiseVar = append(g.NoiseVar, math.Pow(stackedNoise(p, x.At(i, 2)), 2))
	}
	return g
}

func TestRelatedLevelsMatchTheOracle(t *testing.T) {
	x, y := stackedOutputs(1, 50)
	points, _ := stackedOutputs(2, 7)
	for _, trend := range []objective.Trend{objective.ZeroTrend, objective.ConstantTrend, objective.LinearTrend} {
		opts, p := stackedOptions(), stackedParams()
		opts.Trend = trend
		m, err := gp.New(x, y, p, opts)
		require.NoError(t, err)
		want := stackedOracle(x, y, p, trend)
		require.InEpsilon(t, want.NLL(false), m.NLL(), 1e-6, trend)

		wantMean, wantJoint := want.Predict(points)
		mean, joint, err := m.Covariance(points)
		require.NoError(t, err)
		require.InDeltaSlice(t, wantMean, mean, 1e-5)
		require.True(t, mat.EqualApprox(wantJoint, joint, 1e-6))
		predicted, err := m.Predict(points)
		require.NoError(t, err)
		parts, err := m.Components(points)
		require.NoError(t, err)
		for i := range mean {
			require.InDelta(t, mean[i], predicted.Mean[i], 1e-9)
			require.InDelta(t, mean[i], mat.Sum(parts.RowView(i)), 1e-9)
			require.InEpsilon(t, math.Hypot(math.Sqrt(wantJoint.At(i, i)), stackedNoise(p, points.At(i, 2))), predicted.SDObs[i], 1e-5)
		}
	}
}

func TestRelatedLevelsHaveTheRightGradient(t *testing.T) {
	x, y := stackedOutputs(3, 50)
	for expression, opts := range map[string]objective.Options{
		"se*levels(x3)":                          {},
		"levels(x3)*matern32 + se(x2)*same(x3)":  {Restricted: true, Trend: objective.LinearTrend},
		"levels(x3)*se(x1) + levels(x3)*rq(x2)":  {Neighbors: 12},
		"(se(x1) + linear(x2))*levels(x3)":       {LeaveOneOut: true},
		"rotated(matern52)*levels(x3) + same":    {NoiseVar: slices.Repeat([]float64{0.01}, len(y)), LearnNoise: true},
		"matern52*levels(x3) + matern12(x1, x3)": {Family: objective.Student},
	} {
		var err error
		opts.Kernel, err = kernel.Parse(expression)
		require.NoError(t, err)
		opts.Levels = stackedOptions().Levels
		obj, err := objective.New(x, y, opts)
		require.NoError(t, err)
		at, rng := obj.Start(), rand.New(rand.NewPCG(4, 4))
		for i := range at {
			at[i] += 0.2 * rng.NormFloat64()
		}
		t.Run(expression, func(t *testing.T) { gradcheck.Assert(t, obj.Problem(), at, gradcheck.Options{}) })
	}
}

func TestRelatedLevelsHaveSlopesAndDrawsInTheirOwnUnits(t *testing.T) {
	x, y := stackedOutputs(5, 40)
	opts := stackedOptions()
	opts.Trend = objective.LinearTrend
	m, err := gp.New(x, y, stackedParams(), opts)
	require.NoError(t, err)
	for level := range outputNames {
		const step = 1e-5
		l := float64(level)
		points := mat.NewDense(3, 3, []float64{0.3, 1.2, l, 0.3 - step, 1.2, l, 0.3 + step, 1.2, l})
		p, err := m.Predict(points)
		require.NoError(t, err)
		var slope gp.Slope
		require.NoError(t, m.SlopeTo(&slope, points.RawRowView(0)))
		require.InEpsilon(t, (p.Mean[2]-p.Mean[1])/(2*step), slope.DMean[0], 1e-5)
		require.InEpsilon(t, (p.SD[2]-p.SD[1])/(2*step), slope.DSD[0], 1e-4)
		grad := make([]float64, 3)
		_, err = m.MeanSlope(grad, points.RawRowView(0))
		require.NoError(t, err)
		require.InDeltaSlice(t, slope.DMean, grad, 1e-9)
	}

	points := mat.NewDense(2, 3, []float64{0.3, 1.2, 2, 0.3, 1.2, 3})
	p, err := m.Predict(points)
	require.NoError(t, err)
	draws, err := m.Sample(points, 2000, 1)
	require.NoError(t, err)
	for i := range p.Mean {
		mean, sd := stat.MeanStdDev(mat.Col(nil, i, draws), nil)
		require.InDelta(t, p.Mean[i], mean, p.SD[i]/10)
		require.InEpsilon(t, p.SD[i], sd, 0.06)
	}
}

func TestEachRelatedLevelHasItsOwnTrend(t *testing.T) {
	x, y := stackedOutputs(6, 40)
	for i := range y {
		level := x.At(i, 2)
		y[i] = 7*level + math.Pow(-10, level)*x.At(i, 0)
	}
	opts := stackedOptions()
	opts.Trend = objective.LinearTrend
	m, err := gp.New(x, y, stackedParams(), opts)
	require.NoError(t, err)
	trend, err := m.Trend(t.Context())
	require.NoError(t, err)
	values := map[string]float64{}
	for _, c := range trend {
		values[c.Name] = c.Value
	}
	for level, name := range outputNames {
		require.InDelta(t, 7*float64(level), values["intercept.x3="+name], 1e-6)
		require.InDelta(t, math.Pow(-10, float64(level)), values["slope.x1.x3="+name], 1e-6)
	}
}

func TestAFitOfRelatedLevelsIgnoresTheirUnits(t *testing.T) {
	for name, opts := range map[string]gp.Options{"gaussian": {}, "student": {Family: objective.Student}, "varying": {VaryingNoise: true}} {
		opts.Levels, opts.Kernel = stackedOptions().Levels, stackedOptions().Kernel
		t.Run(name, func(t *testing.T) { requireAnyUnits(t, opts) })
	}
}

func requireAnyUnits(t *testing.T, opts gp.Options) {
	x, y := stackedOutputs(7, 60)
	points, _ := stackedOutputs(8, 8)
	factors, shifts := []float64{1e9, 1e-6, 1, 30}, []float64{-4e10, 0, 1e3, 0}
	converted := make([]float64, len(y))
	for i := range y {
		converted[i] = factors[i%4]*y[i] + shifts[i%4]
	}
	opts.PlugIn, opts.Restarts = true, 1
	var predictions []*gp.Prediction
	var nlls []float64
	for _, y := range [][]float64{y, converted} {
		m, err := gp.Fit(t.Context(), x, y, opts)
		require.NoError(t, err)
		var file bytes.Buffer
		require.NoError(t, m.Save(&file))
		m, err = gp.Load(&file)
		require.NoError(t, err)
		p, err := m.Predict(points)
		require.NoError(t, err)
		predictions, nlls = append(predictions, p), append(nlls, m.NLL())
	}
	require.InDelta(t, nlls[0]+15*math.Log(floats.Prod(factors)), nlls[1], 0.05)
	plain, other := predictions[0], predictions[1]
	for i := range plain.Mean {
		require.InDelta(t, plain.Mean[i], (other.Mean[i]-shifts[i%4])/factors[i%4], plain.SD[i]/100)
		require.InEpsilon(t, plain.SDObs[i], other.SDObs[i]/factors[i%4], 0.01)
	}
}

func TestALevelWithHardlyAnyRowsKeepsAWideInterval(t *testing.T) {
	x, y := stackedOutputs(9, 60)
	for i := 7; i < len(y); i += 4 { // only row 3 stays in the last level
		x.SetRow(i, x.RawRowView(i-1))
		y[i] = y[i-1] + 0.01
	}
	opts := stackedOptions()
	opts.Levels, opts.PlugIn = map[string][]string{"x3": append(slices.Clone(outputNames), "empty")}, true
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	p, err := m.Predict(mat.NewDense(2, 3, []float64{1 - x.At(3, 0), 1 - x.At(3, 1), 3, 0.5, 0.5, 4}))
	require.NoError(t, err)
	require.Greater(t, slices.Min(p.SD), stat.StdDev(y, nil)/4)
}

func TestLevelsTakesOneLabelOfFewLevels(t *testing.T) {
	x, y := stackedOutputs(10, 20)
	many := map[string][]string{"x3": make([]string, 17)}
	for _, c := range []struct {
		kernel, cause string
		opts          gp.Options
	}{
		{"se*levels", "takes one label", stackedOptions()},
		{"se*levels(x1)", "holds numbers", stackedOptions()},
		{"se*levels(x9)", "no input is named", stackedOptions()},
		{"levels(x1)*levels(x3)", "one label in all", stackedOptions()},
		{"se*levels(x3)", "at most 16 levels", gp.Options{Levels: many}},
		{"se*levels(x3)", "is a group", gp.Options{Levels: stackedOptions().Levels, Group: "x3"}},
	} {
		var err error
		c.opts.Kernel, err = kernel.Parse(c.kernel)
		require.NoError(t, err)
		_, err = gp.Fit(t.Context(), x, y, c.opts)
		require.ErrorContains(t, err, c.cause)
	}
}

func TestKnownNoiseLeavesNoLevelsNoiseToFit(t *testing.T) {
	x, y := stackedOutputs(11, 20)
	opts := stackedOptions()
	opts.NoiseVar = slices.Repeat([]float64{0.01}, len(y))
	obj, err := objective.New(x, y, opts)
	require.NoError(t, err)
	require.Contains(t, obj.Names(), "k2.scale.b")
	require.NotContains(t, obj.Names(), "noise_scale.b")
}

func TestValidationScoresEachLevelWhereTheyDiffer(t *testing.T) {
	levelsOf := func(x *mat.Dense, y []float64, opts gp.Options) []gp.LevelScore {
		opts.PlugIn = true
		m, err := gp.Fit(t.Context(), x, y, opts)
		require.NoError(t, err)
		d, err := m.Diagnose(t.Context())
		require.NoError(t, err)
		for _, f := range d.Findings {
			require.NotEqual(t, gp.Outlier, f.Code, f.Message)
		}
		return d.Validation.Levels
	}
	x, y := stackedOutputs(12, 120)
	for i := 3; i < len(y); i += 4 {
		y[i] *= 1000
	}
	scores := levelsOf(x, y, stackedOptions())
	require.Len(t, scores, 4)
	for level, noise := range []float64{0.1, 0.3, 0.02, 500} {
		require.Equal(t, outputNames[level], scores[level].Level)
		require.Equal(t, 30, scores[level].Score.Rows())
		require.InEpsilon(t, 1.2*noise, scores[level].Score.RMSE(), 0.4)
	}

	plain, rng := gp.Options{Levels: stackedOptions().Levels}, rand.New(rand.NewPCG(1, 3))
	for i := range y {
		y[i] = math.Sin(4*x.At(i, 0)) + 0.05*rng.NormFloat64()
	}
	require.Empty(t, levelsOf(x, y, plain))
	for i := 3; i < len(y); i += 4 {
		y[i] += 0.2 * rng.NormFloat64()
	}
	require.Len(t, levelsOf(x, y, plain), 4)
}

func TestARareLevelInOtherUnitsHasNoOutliers(t *testing.T) {
	x, y := stackedOutputs(13, 120)
	for i := range y {
		x.Set(i, 2, 0)
		y[i] = math.Sin(4*x.At(i, 0)) + 0.02*math.Sin(1e3*float64(i))
		if i%10 == 1 {
			x.Set(i, 2, 1)
			y[i] = 5000 - 800*y[i]
		}
	}
	opts := stackedOptions()
	opts.Levels["x3"], opts.PlugIn = outputNames[:2], true
	outliers := func() (rows []int) {
		m, err := gp.Fit(t.Context(), x, y, opts)
		require.NoError(t, err)
		for _, f := range m.Findings() {
			if f.Code == gp.Outlier {
				rows = append(rows, f.Rows...)
			}
		}
		return rows
	}
	require.Empty(t, outliers())
	y[40] += 5 // which is nothing in the other level's units
	require.Equal(t, []int{40}, outliers())
}

// meshes has runs of a coarse simulator, and then of a fine one that is a multiple of it plus a gentle curve.
func meshes(seed uint64, coarse, fine int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 5))
	x, y := mat.NewDense(coarse+fine, 3, nil), make([]float64, coarse+fine)
	for i := range y {
		a, b := rng.Float64(), rng.Float64()
		x.SetRow(i, []float64{a, b, 0})
		y[i] = math.Cos(8*a)*math.Sin(4*b+1) + b
		if i >= coarse {
			x.Set(i, 2, 1)
			y[i] = 1.5*y[i] - 2*a + a*b
		}
	}
	return x, y
}

func TestTwoTermsFindWhatLevelsShareAndWhatSetsThemApart(t *testing.T) {
	k, err := kernel.Parse("se*levels(x3) + se*levels(x3)")
	require.NoError(t, err)
	points, truth := meshes(0, 0, 100)
	for seed := range uint64(4) {
		x, y := meshes(1+seed, 60, 12)
		m, err := gp.Fit(t.Context(), x, y, gp.Options{Levels: map[string][]string{"x3": {"coarse", "fine"}}, Kernel: k, PlugIn: true})
		require.NoError(t, err)
		mean, err := m.Mean(points)
		require.NoError(t, err)
		require.Less(t, floats.Distance(mean, truth, 2)/10, 0.05)
	}
}

func TestAFewDearRunsAmongManyCheapOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("a large table")
	}
	const coarse, fine = 20_000, 4
	x, y := meshes(3, coarse, fine)
	rng := rand.New(rand.NewPCG(1, 6))
	for i := range coarse {
		y[i] += 0.1 * rng.NormFloat64()
	}
	points, truth := meshes(2, 100, 0)
	for i := range truth {
		points.Set(i, 2, 1)
	}
	for i := coarse; i < len(y); i++ {
		y[i] = -1000 * (math.Cos(8*x.At(i, 0))*math.Sin(4*x.At(i, 1)+1) + x.At(i, 1))
	}
	opts := stackedOptions()
	opts.Levels["x3"] = []string{"coarse", "fine"}
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	mean, err := m.Mean(points)
	require.NoError(t, err)
	floats.Scale(-1.0/1000, mean)
	require.Less(t, floats.Distance(mean, truth, 2)/10, 0.05)
}

func TestAFewTiesDoNotTakeALevelsNoiseAway(t *testing.T) {
	x, y := meshes(1, 40, 20)
	rng := rand.New(rand.NewPCG(1, 7))
	for i := range y {
		y[i] = math.Round(4*y[i] + rng.NormFloat64()/2)
	}
	for i := 55; i < len(y); i++ {
		x.SetRow(i, x.RawRowView(i-5))
		y[i] = y[i-5]
	}
	opts := stackedOptions()
	opts.Levels["x3"], opts.KeepCopies, opts.PlugIn = []string{"coarse", "fine"}, true, true
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	require.Greater(t, m.Params()["noise"]*m.Params()["noise_scale.fine"], 0.1)
}
