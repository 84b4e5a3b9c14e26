package kernfit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// scatter draws rows in the unit cube, and a target for each from a standard normal z.
func scatter(seed uint64, rows, inputs int, target func(x []float64, z float64) float64) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	x, y := mat.NewDense(rows, inputs, nil), make([]float64, rows)
	for i := range y {
		for k := range inputs {
			x.Set(i, k, rng.Float64())
		}
		if target != nil {
			y[i] = target(x.RawRowView(i), rng.NormFloat64())
		}
	}
	return x, y
}

func twoWaves(x []float64, z float64) float64 { return math.Sin(6*x[0]) + math.Cos(9*x[1])/2 + z/5 }

// localModel has the large-table posterior, on few enough rows to be quick.
func localModel(t *testing.T, x *mat.Dense, y []float64, params gp.Params, opts gp.Options) *gp.Model {
	t.Helper()
	spec, search := fit.Stated(opts)
	spec.Limits = model.Limits{ExactStarts: 100, ExactFit: 100, ExactPredict: 100}
	m, err := fit.New(t.Context(), spec, model.Inference{}, sample.Rows{X: x.RawMatrix().Data, Y: y}, params, search)
	require.NoError(t, err)
	require.False(t, m.IsExact())
	return mirror.Wrap[gp.Model](m)
}

// everyKind has a model of twoWaves for each way of predicting.
func everyKind(t *testing.T) map[string]kernfit.Model {
	t.Helper()
	models, sum := map[string]kernfit.Model{}, kernel.Sum(kernel.SE("x1"), kernel.Matern52("x2"))
	for name, c := range map[string]struct {
		opts gp.Options
		link func(float64) float64
	}{
		"averaged":     {gp.Options{}, func(v float64) float64 { return v + 10 }},
		"log":          {gp.Options{LogTarget: true, PlugIn: true}, math.Exp},
		"logged input": {gp.Options{LogInputs: []string{"x1"}, Trend: objective.LinearTrend, PlugIn: true}, func(v float64) float64 { return v }},
		"student":      {gp.Options{Family: objective.Student, PlugIn: true}, func(v float64) float64 { return v }},
		"varying":      {gp.Options{VaryingNoise: true, PlugIn: true}, func(v float64) float64 { return v }},
		"range":        {gp.Options{Range: &objective.Bound{Low: 0, High: 1}, PlugIn: true}, func(v float64) float64 { return min(max(v/2+0.5, 0), 1) }},
		"count":        {gp.Options{Family: objective.Count, PlugIn: true}, func(v float64) float64 { return math.Round(5 * math.Exp(v)) }},
		"binary":       {gp.Options{Family: objective.Binary, PlugIn: true}, func(v float64) float64 { return max(0, math.Copysign(1, v)) }},
	} {
		x, y := scatter(1, 50, 2, func(x []float64, z float64) float64 { return c.link(twoWaves(x, z)) })
		c.opts.Kernel, c.opts.Restarts = sum, 1
		m, err := gp.Fit(t.Context(), x, y, c.opts)
		require.NoError(t, err, name)
		models[name] = m
	}
	x, y := scatter(2, 120, 2, twoWaves)
	mixture, err := experts.Fit(t.Context(), x, y, experts.Options{Count: 2, GP: gp.Options{Kernel: sum, Restarts: 1}})
	require.NoError(t, err)
	models["mixture"] = mixture

	x, y = scatter(3, 600, 2, twoWaves)
	rough := gp.Options{Kernel: kernel.Sum(kernel.SE("x1"), kernel.Matern12()), Trend: objective.LinearTrend}
	params := gp.Params{"sigma_f": 0.6, "length": 0.3, "noise": 0.2}
	models["large"] = localModel(t, x, y, params, rough)
	rough.Neighbors = 10
	models["neighbours"] = localModel(t, x, y, params, rough)
	return models
}

func TestEveryKindOfModelIsExplained(t *testing.T) {
	const count = 4000
	at, _ := scatter(4, 12, 2, nil)
	for name, m := range everyKind(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := m.Predict(at)
			require.NoError(t, err)
			parts, err := m.Components(at)
			require.NoError(t, err)
			draws, err := m.Sample(at, count, 1)
			require.NoError(t, err)
			for i, mean := range p.Mean {
				assert.Len(t, parts.RawRowView(i), 3)
				assert.InDelta(t, mean, floats.Sum(parts.RawRowView(i)), 1e-7)
				drawn, sd := stat.MeanStdDev(mat.Col(nil, i, draws), nil)
				assert.InDelta(t, mean, drawn, 4*p.SD[i]/math.Sqrt(count))
				kurtosis := stat.ExKurtosis(mat.Col(nil, i, draws), nil)
				assert.InEpsilon(t, p.SD[i], sd, 4*math.Sqrt((2+kurtosis)/(4*count)))
			}
			if one, ok := m.(*gp.Model); ok {
				_, want, err := one.Covariance(at)
				require.NoError(t, err)
				var got mat.SymDense
				stat.CovarianceMatrix(&got, draws, nil)
				for i := range p.SD {
					for j := range i {
						assert.InDelta(t, want.At(i, j), got.At(i, j), 0.1*p.SD[i]*p.SD[j]) // 4.5 standard errors or more
					}
				}
			}
			fewer, err := m.Sample(at, 20, 1)
			require.NoError(t, err)
			assert.True(t, mat.Equal(fewer, draws.Slice(0, 20, 0, len(p.Mean))))
			trend, err := m.Trend(t.Context())
			require.NoError(t, err)
			assert.Contains(t, trend[0].Name, "intercept")
			assert.True(t, trend[0].Low < trend[0].Value && trend[0].Value < trend[0].High)
		})
	}
}

// Joint draws at every row give the effect's distribution by another road.
func TestEffectsAgreeWithDraws(t *testing.T) {
	const count = 2000
	for name, m := range everyKind(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			effects, err := m.Effect(t.Context(), "x1", gp.EffectOptions{At: []float64{0.3, 0.7}})
			require.NoError(t, err)
			x, y, _ := m.Data()
			var both mat.Dense
			both.Stack(x, x)
			for i := range y {
				both.Set(i, 0, 0.3)
				both.Set(len(y)+i, 0, 0.7)
			}
			means, err := m.Mean(&both)
			require.NoError(t, err)
			e := effects[1]
			assert.InDelta(t, stat.Mean(means[len(y):], nil), e.Mean, 1e-6)
			assert.InDelta(t, e.Mean-stat.Mean(means[:len(y)], nil), e.Change, 1e-6)

			draws, err := m.Sample(&both, count, 1)
			require.NoError(t, err)
			var levels, changes []float64
			for draw := range slices.Chunk(draws.RawMatrix().Data, 2*len(y)) {
				level := stat.Mean(draw[len(y):], nil)
				levels, changes = append(levels, level), append(changes, level-stat.Mean(draw[:len(y)], nil))
			}
			agree := func(drawn []float64, low, high float64) {
				slices.Sort(drawn)
				from, to := drawn[count/40], drawn[count-count/40]
				assert.InDeltaSlice(t, []float64{from, to}, []float64{low, high}, (to-from)/5)
			}
			agree(levels, e.Lower, e.Upper)
			agree(changes, e.ChangeLower, e.ChangeUpper)
		})
	}
}

func TestComponentsRecoverTheTerms(t *testing.T) {
	x, y := scatter(5, 200, 2, twoWaves)
	m, err := gp.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.Sum(kernel.SE("x1"), kernel.SE("x2"))})
	require.NoError(t, err)
	assert.Equal(t, []string{"trend", "se(x1)", "se(x2)"}, m.Options().ComponentNames())
	parts, err := m.Components(x)
	require.NoError(t, err)
	var first, second []float64
	for i := range y {
		first, second = append(first, parts.At(i, 1)-math.Sin(6*x.At(i, 0))), append(second, parts.At(i, 2)-math.Cos(9*x.At(i, 1))/2)
	}
	assert.Less(t, max(stat.StdDev(first, nil), stat.StdDev(second, nil)), 0.06)
}

// With next to no signal, the trend is ordinary least squares at a known noise.
func TestTrendIsLeastSquares(t *testing.T) {
	const rows, noise = 300, 0.5
	x, y := scatter(6, rows, 2, func(x []float64, z float64) float64 {
		x[0], x[1] = 100+10*x[0], math.Floor(3*x[1])
		return 7 - 2*x[0] + x[1]*x[1] + noise*z
	})
	h := mat.NewDense(rows, 4, nil)
	for i := range y {
		h.SetRow(i, []float64{1, x.At(i, 0), x.At(i, 1) * (2 - x.At(i, 1)), math.Floor(x.At(i, 1) / 2)})
	}
	var want mat.VecDense
	var covariance mat.Dense
	require.NoError(t, want.SolveVec(h, mat.NewVecDense(rows, y)))
	covariance.Mul(h.T(), h)
	require.NoError(t, covariance.Inverse(&covariance))

	opts := gp.Options{Names: []string{"a", "site"}, Levels: map[string][]string{"site": {"p", "q", "r"}}, Trend: objective.LinearTrend}
	params := gp.Params{"sigma_f": 1e-5, "length": 1, "noise": noise}
	exact, err := gp.New(x, y, params, opts)
	require.NoError(t, err)
	large := localModel(t, x, y, params, opts)
	opts.Neighbors = 5
	for _, m := range []*gp.Model{exact, large, localModel(t, x, y, params, opts)} {
		trend, err := m.Trend(t.Context())
		require.NoError(t, err)
		require.Len(t, trend, 4)
		for k, name := range []string{"intercept", "slope.a", "offset.site=q", "offset.site=r"} {
			assert.Equal(t, name, trend[k].Name)
			assert.InEpsilon(t, want.AtVec(k), trend[k].Value, 1e-6)
			assert.InEpsilon(t, 1.959964*noise*math.Sqrt(covariance.At(k, k)), trend[k].High-trend[k].Value, 1e-5)
		}
	}
}

func ishigami(x []float64) float64 {
	return math.Sin(x[0])*(1+0.1*math.Pow(x[2], 4)) + 7*math.Pow(math.Sin(x[1]), 2)
}

// ishigamisIndices are exact, as each input takes its values in the rows. The function is a·b + c.
func ishigamisIndices(x *mat.Dense) (first, total []float64) {
	var a, b, c []float64
	for row := range slices.Chunk(x.RawMatrix().Data, 3) {
		a, b, c = append(a, math.Sin(row[0])), append(b, 1+0.1*math.Pow(row[2], 4)), append(c, 7*math.Pow(math.Sin(row[1]), 2))
	}
	meanA, varA := stat.PopMeanVariance(a, nil)
	meanB, varB := stat.PopMeanVariance(b, nil)
	first = []float64{varA * meanB * meanB, stat.PopVariance(c, nil), varB * meanA * meanA}
	total = []float64{first[0] + varA*varB, first[1], first[2] + varA*varB}
	whole := floats.Sum(first) + varA*varB
	floats.Scale(1/whole, first)
	floats.Scale(1/whole, total)
	return first, total
}

func TestIshigamisIndices(t *testing.T) {
	x, y := scatter(7, 300, 3, func(x []float64, _ float64) float64 {
		floats.Scale(2*math.Pi, x)
		floats.AddConst(-math.Pi, x)
		return ishigami(x)
	})
	m, err := gp.Fit(t.Context(), x, y, gp.Options{})
	require.NoError(t, err)
	s, err := m.Sensitivity(t.Context())
	require.NoError(t, err)
	assert.Empty(t, s.Caveat)
	first, total := ishigamisIndices(x)
	for k, index := range s.Indices {
		assert.InDelta(t, first[k], index.First, 0.02)
		assert.InDelta(t, total[k], index.Total, 0.02)
		assert.Less(t, max(index.FirstError, index.TotalError), 0.03)
	}
}

// On a noisy plane, the error of a share is about that of least squares, by the delta method.
func TestErrorsOfIndicesAllowForTheModelsDoubt(t *testing.T) {
	const tables, rows, noise, share = 4, 30, 0.25, 2.0 / 3
	mean := 0.0
	for seed := range uint64(tables) {
		x, y := scatter(20+seed, rows, 2, func(x []float64, z float64) float64 { return math.Sqrt2*x[0] + x[1] + noise*z })
		m, err := gp.Fit(t.Context(), x, y, gp.Options{})
		require.NoError(t, err)
		s, err := m.Sensitivity(t.Context())
		require.NoError(t, err)
		mean += s.Indices[0].TotalError / tables
	}
	ofSlope := noise * math.Sqrt(12.0/rows)
	assert.InEpsilon(t, 2*share*(1-share)*math.Hypot(ofSlope/math.Sqrt2, ofSlope), mean, 0.35)
}

func TestOneExtremeRowDoesNotDecideTheIndices(t *testing.T) {
	x, y := scatter(13, 150, 2, func(x []float64, z float64) float64 { return math.Sqrt2*x[0] + x[1] + z/50 })
	x.Set(0, 1, 3)
	y[0] = math.Sqrt2*x.At(0, 0) + 3
	m, err := gp.Fit(t.Context(), x, y, gp.Options{PlugIn: true})
	require.NoError(t, err)
	s, err := m.Sensitivity(t.Context())
	require.NoError(t, err)
	own, other := 2*stat.Variance(mat.Col(nil, 0, x), nil), stat.Variance(mat.Col(nil, 1, x), nil)
	assert.InDelta(t, own/(own+other), s.Indices[0].First, 0.02)
}

func TestDependentInputsGetACaveat(t *testing.T) {
	for want, tie := range map[string]func(x []float64){
		`"x1" and "x3" depend on each other`: func(x []float64) { x[2] = x[0] + x[2]/2 },
		"No training row is near":            func(x []float64) { x[2] = math.Cos(2 * math.Pi * x[0]) },
	} {
		x, y := scatter(8, 400, 3, func(x []float64, z float64) float64 {
			tie(x)
			return twoWaves(x, z)
		})
		m, err := gp.New(x, y, gp.Params{"sigma_f": 1, "length": 0.4, "noise": 0.2}, gp.Options{})
		require.NoError(t, err)
		s, err := m.Sensitivity(t.Context())
		require.NoError(t, err)
		assert.Contains(t, s.Caveat, want)
	}
}

// Past 4,096 points no joint covariance is formed. Draws must still have it, between
// neighbours, which shows their roughness, and between far points.
func TestDrawsOnALargeMap(t *testing.T) {
	const side, count = 70, 1000
	grid := mat.NewDense(side*side, 2, nil)
	for i := range side * side {
		grid.SetRow(i, []float64{1.2 * float64(i%side) / side, 1.2 * float64(i/side) / side})
	}
	var watched []int
	for i := 0; i < side*side-1; i += 163 {
		watched = append(watched, i, i+1)
	}
	some := mat.NewDense(len(watched), 2, nil)
	for at, i := range watched {
		some.SetRow(at, grid.RawRowView(i))
	}
	for name, c := range map[string]struct {
		kernel kernel.Kernel
		noise  float64
		local  bool
	}{
		"smooth": {kernel.SE(), 1e-4, false}, "rough": {kernel.Matern12(), 0.2, false},
		"large table": {kernel.Matern32(), 0.2, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, y := scatter(9, 300, 2, func(x []float64, z float64) float64 { return twoWaves(x, 5*c.noise*z) })
			params, opts := gp.Params{"sigma_f": 1, "length": 0.2, "noise": c.noise}, gp.Options{Kernel: c.kernel}
			m, err := gp.New(x, y, params, opts)
			require.NoError(t, err)
			if c.local {
				m = localModel(t, x, y, params, opts)
			}
			mean, want, err := m.Covariance(some)
			require.NoError(t, err)
			draws, err := m.Sample(grid, count, 1)
			require.NoError(t, err)
			const reach = 4.5 // standard errors, for some 2,000 comparisons
			for a, i := range watched {
				own := mat.Col(nil, i, draws)
				assert.InDelta(t, mean[a], stat.Mean(own, nil), reach*math.Sqrt(want.At(a, a)/count))
				assert.InEpsilon(t, want.At(a, a), stat.Variance(own, nil), reach*math.Sqrt(2.0/count))
				for b, j := range watched[:a] {
					apart := mat.Col(nil, j, draws)
					floats.Sub(apart, own)
					assert.InEpsilon(t, want.At(a, a)+want.At(b, b)-2*want.At(a, b), stat.Variance(apart, nil), reach*math.Sqrt(2.0/count))
				}
			}
		})
	}
}

func TestSeveralTargetsShareAFile(t *testing.T) {
	x, first := scatter(10, 30, 2, twoWaves)
	y := mat.NewDense(30, 2, nil)
	y.SetCol(0, first)
	for i := range first {
		y.Set(i, 1, math.Exp(x.At(i, 1)))
	}
	targets, err := kernfit.FitTargets(t.Context(), x, y, []string{"a", "b"}, gp.Options{PlugIn: true})
	require.NoError(t, err)
	alone, err := kernfit.Fit(t.Context(), x, first, gp.Options{PlugIn: true})
	require.NoError(t, err)
	for i := range first {
		targets[0].Lines = append(targets[0].Lines, 3+i+i/20)
	}
	var file strings.Builder
	require.NoError(t, kernfit.SaveTargets(&file, targets...))
	assert.Contains(t, file.String(), `"lines":[2,20,1,10]`)

	loaded, err := kernfit.LoadTargets(strings.NewReader(file.String()))
	require.NoError(t, err)
	assert.Equal(t, alone.Params(), loaded[0].Model.Params())
	assert.Equal(t, targets[0].Lines, loaded[0].Lines)
	assert.Equal(t, "b", loaded[1].Name())
	_, err = kernfit.Load(strings.NewReader(file.String()))
	require.ErrorContains(t, err, "2 targets")
	_, err = kernfit.LoadTargets(strings.NewReader(strings.Replace(file.String(), `"y":[`, `"y":[1,`, 1)))
	require.ErrorContains(t, err, "checksum")
	require.ErrorContains(t, kernfit.SaveTargets(&file, targets[0], targets[0]), "two targets")
}

// A new group's offset is shared across the map, and a repeated point has one value.
func TestLargeDrawsKeepGroupsAndRepeats(t *testing.T) {
	const points, count = 5000, 600
	byGroup := func(first float64) func([]float64, float64) float64 {
		return func(x []float64, z float64) float64 {
			x[1] = first + math.Floor(10*x[1])
			return z
		}
	}
	x, y := scatter(11, 100, 2, byGroup(0))
	m, err := gp.New(x, y, gp.Params{"sigma_f": 1, "length": 0.1, "sigma_group": 1, "noise": 0.3}, gp.Options{Group: "x2"})
	require.NoError(t, err)
	at, _ := scatter(12, points, 2, byGroup(10))
	at.SetRow(points-1, at.RawRowView(0))
	draws, err := m.Sample(at, count, 1)
	require.NoError(t, err)
	assert.Equal(t, mat.Col(nil, 0, draws), mat.Col(nil, points-1, draws))
	_, want, err := m.Covariance(at.Slice(0, 20, 0, 2))
	require.NoError(t, err)
	var got mat.SymDense
	stat.CovarianceMatrix(&got, draws.Slice(0, count, 0, 20), nil)
	assert.InDeltaSlice(t, mat.DenseCopyOf(want).RawMatrix().Data, mat.DenseCopyOf(&got).RawMatrix().Data, 0.3)
}

func predictionOf(t *testing.T, m *gp.Model, x mat.Matrix) *gp.Prediction {
	t.Helper()
	p, err := m.Predict(x)
	require.NoError(t, err)
	return p
}
