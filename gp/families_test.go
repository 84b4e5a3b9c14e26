package gp_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/restarts"
	"github.com/kernfit/kernfit/tune"
)

// A family is an observation model, and a way to observe a latent value f at the first input a.
type family struct {
	name      string
	options   gp.Options
	observe   func(rng *rand.Rand, f, a float64) float64
	low, high float64 // of the targets
}

func poisson(rng *rand.Rand, mean float64) float64 {
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func toss(rng *rand.Rand, chance float64) float64 { return math.Floor(chance + rng.Float64()) }

var families = []family{
	{"student", gp.Options{Family: objective.Student}, func(rng *rand.Rand, f, _ float64) float64 {
		return f + 0.2*distuv.StudentsT{Sigma: 1, Nu: 3, Src: rng}.Rand()
	}, math.Inf(-1), math.Inf(1)},
	{"varying", gp.Options{VaryingNoise: true}, func(rng *rand.Rand, f, a float64) float64 {
		return f + 0.05*math.Exp(2.5*a)*rng.NormFloat64()
	}, math.Inf(-1), math.Inf(1)},
	{"wild and uneven", gp.Options{Family: gp.Student, VaryingNoise: true}, func(rng *rand.Rand, f, a float64) float64 {
		return f + 0.05*math.Exp(2*a)*distuv.StudentsT{Sigma: 1, Nu: 4, Src: rng}.Rand()
	}, math.Inf(-1), math.Inf(1)},
	{"range", gp.Options{Range: &objective.Bound{Low: -1, High: 1}}, func(rng *rand.Rand, f, _ float64) float64 {
		return min(max(f+0.2*rng.NormFloat64(), -1), 1)
	}, -1, 1},
	{"ceiling", gp.Options{Range: &objective.Bound{Low: math.Inf(-1), High: 0}}, func(rng *rand.Rand, f, _ float64) float64 {
		return min(0, 0.4-math.Exp(-f+0.2*rng.NormFloat64()))
	}, math.Inf(-1), 0},
	{"count", gp.Options{Family: objective.Count}, func(rng *rand.Rand, f, _ float64) float64 {
		return poisson(rng, math.Exp(1+f))
	}, 0, math.Inf(1)},
	{"binary", gp.Options{Family: objective.Binary}, func(rng *rand.Rand, f, _ float64) float64 {
		return toss(rng, distuv.UnitNormal.CDF(f))
	}, 0, 1},
}

func eachFamily(t *testing.T, test func(t *testing.T, f family)) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.options.Names, f.options.Kernel = []string{"a", "b"}, kernel.SE()
			test(t, f)
		})
	}
}

func wave(a, b float64) float64 { return 1.4*math.Sin(5*a) + b - 0.5 }

// scatterRows returns so many rows at each of some random points of the unit square.
func scatterRows(seed uint64, sites, repeats int, observe func(rng *rand.Rand, a, b float64) float64) (x *mat.Dense, y []float64) {
	rng, x := rand.New(rand.NewPCG(seed, 18)), mat.NewDense(sites*repeats, 2, nil)
	for range sites {
		a, b := rng.Float64(), rng.Float64()
		for range repeats {
			x.SetRow(len(y), []float64{a, b})
			y = append(y, observe(rng, a, b))
		}
	}
	return x, y
}

func (f family) rows(seed uint64, sites, repeats int) (*mat.Dense, []float64) {
	return scatterRows(seed, sites, repeats, func(rng *rand.Rand, a, b float64) float64 { return f.observe(rng, wave(a, b), a) })
}

// assertAlike holds one prediction to another, within a share of its standard deviations.
func assertAlike(t *testing.T, want, got *gp.Prediction, share float64) {
	t.Helper()
	for i := range want.Mean {
		assert.InDelta(t, want.Mean[i], got.Mean[i], share*want.SDObs[i], "mean")
		assert.InDelta(t, want.SD[i], got.SD[i], share*want.SDObs[i], "sd")
		assert.InDelta(t, want.SDObs[i], got.SDObs[i], share*want.SDObs[i], "sd_obs")
	}
}

func TestFamilyGradients(t *testing.T) {
	variants := []struct {
		kernel  string
		options objective.Options
		repeats int
	}{
		{"se", objective.Options{}, 1},
		{"matern12", objective.Options{Trend: objective.ZeroTrend}, 3},
		{"matern52", objective.Options{Trend: objective.LinearTrend, Restricted: true}, 1},
		{"rq", objective.Options{Restricted: true, Levels: map[string][]string{"b": {"p", "q", "r"}}}, 2},
		{"matern32 * periodic(a) + linear", objective.Options{Trend: objective.LinearTrend, Start: gp.Params{"period": 1.3}}, 1},
	}
	eachFamily(t, func(t *testing.T, f family) {
		for seed, v := range variants {
			x, y := f.rows(uint64(seed), 12, v.repeats)
			for i := 0; v.options.Levels != nil && i < len(y); i++ {
				x.Set(i, 1, math.Floor(3*x.At(i, 1)))
			}
			k, err := kernel.Parse(v.kernel)
			require.NoError(t, err)
			o := v.options
			o.Names, o.Kernel = f.options.Names, k
			o.Family, o.VaryingNoise, o.Range = f.options.Family, f.options.VaryingNoise, f.options.Range
			likelihood, err := objective.New(x, y, o)
			require.NoError(t, err)
			gradcheck.Assert(t, likelihood.Problem(), likelihood.Start(), gradcheck.Options{Names: likelihood.Names()})
		}
	})
}

// The default path: predictions average over the hyperparameters.
func TestFamiliesByDefault(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		x, y := f.rows(1, 40, 1)
		m := fitted(t, x, y, f.options)
		xNew, yNew := f.rows(2, 200, 1)
		assert.Greater(t, scoreOf(t, m, xNew, yNew).Coverage(), 0.88)

		points := mat.NewDense(5, 2, []float64{0.62, 0.5, 0.66, 0.4, 0.02, 0.3, 0.55, 0.1, 4, -3})
		p := predicted(t, m, points)
		checkReloaded(t, m, points, p)
		checkDraws(t, m, points, p, f)
		checkSlopes(t, m, []float64{0.6, 0.4})
		for i := range p.Mean {
			for _, v := range []float64{p.Mean[i], p.Quantile(i, 1e-6), p.Quantile(i, 0.5), p.Quantile(i, 1-1e-6)} {
				assert.True(t, f.low <= v && v <= f.high && !math.IsInf(v, 0), "%v at point %d", v, i)
			}
		}
		best, err := tune.Optimum(t.Context(), m, tune.OptimumOptions{Maximize: true})
		require.NoError(t, err)
		assert.InDelta(t, math.Pi/10, best.X[0], 0.15)
		assert.True(t, p.Mean[0]-1e-6 <= best.Mean && best.Mean <= f.high, "the optimum is %v", best.Mean)
	})
}

// checkDraws holds draws to the range, and to the mean and the covariance but for the last, far point.
func checkDraws(t *testing.T, m *gp.Model, points *mat.Dense, p *gp.Prediction, f family) {
	const count = 8000
	draws, err := m.Sample(points, count, 1)
	require.NoError(t, err)
	assert.True(t, f.low <= mat.Min(draws) && mat.Max(draws) <= f.high)
	mean, joint, err := m.Covariance(points)
	require.NoError(t, err)
	for i := range len(mean) - 1 {
		assert.InDelta(t, p.Mean[i], mean[i], 1e-9)
		assert.InDelta(t, p.SD[i], math.Sqrt(joint.At(i, i)), 1e-9)
		own := mat.Col(nil, i, draws)
		assert.InDelta(t, mean[i], stat.Mean(own, nil), 4*p.SD[i]/math.Sqrt(count))
		for j := range i + 1 {
			products := mat.Col(nil, j, draws)
			for k := range products {
				products[k] = (products[k] - mean[j]) * (own[k] - mean[i])
			}
			covariance, sd := stat.MeanStdDev(products, nil)
			assert.InDelta(t, joint.At(i, j), covariance, 4*sd/math.Sqrt(count))
		}
	}
}

func checkSlopes(t *testing.T, m *gp.Model, x []float64) {
	const step = 1e-4
	var slope gp.Slope
	require.NoError(t, m.SlopeTo(&slope, x))
	for k := range x {
		around := mat.NewDense(2, len(x), slices.Concat(x, x))
		around.Set(0, k, x[k]-step)
		around.Set(1, k, x[k]+step)
		p := predicted(t, m, around)
		assert.InDelta(t, (p.Mean[1]-p.Mean[0])/(2*step), slope.DMean[k], 1e-4)
		assert.InDelta(t, (p.SD[1]-p.SD[0])/(2*step), slope.DSD[k], 1e-4)
	}
}

func TestFamiliesIgnoreOrderWorkersAndUnits(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		x, y := f.rows(3, 20, 2)
		points, _ := f.rows(4, 6, 1)
		f.options.Workers, f.options.PlugIn = 1, true
		want := predicted(t, fitted(t, x, y, f.options), points)

		shuffled, yShuffled := mat.DenseCopyOf(x), slices.Clone(y)
		for to, from := range rand.New(rand.NewPCG(1, 1)).Perm(len(y)) {
			shuffled.SetRow(to, x.RawRowView(from))
			yShuffled[to] = y[from]
		}
		f.options.Workers = 3
		assertAlike(t, want, predicted(t, fitted(t, shuffled, yShuffled, f.options), points), 1e-12)

		unit, origin := 1.0, 0.0
		if f.options.Family != objective.Count && f.options.Family != objective.Binary {
			unit, origin = 1e-4, 0.5
		}
		for i := range y {
			y[i] = origin + unit*y[i]
		}
		if f.options.Range != nil {
			f.options.Range = &objective.Bound{Low: origin + unit*f.low, High: origin + unit*f.high}
		}
		for _, inputs := range []*mat.Dense{x, points} {
			inputs.Apply(func(_, k int, v float64) float64 { return []float64{1e6, 1e-3}[k] * (v + 7) }, inputs)
		}
		got := predicted(t, fitted(t, x, y, f.options), points)
		floats.AddConst(-origin, got.Mean)
		for _, list := range [][]float64{got.Mean, got.SD, got.SDObs} {
			floats.Scale(1/unit, list)
		}
		assertAlike(t, want, got, 1e-3)
	})
}

func TestFamiliesAddRowsAndMergeShards(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		x, y := f.rows(5, 30, 1)
		f.options.PlugIn, f.options.Restarts = true, 4
		whole := fitted(t, x, y, f.options)
		var merger gp.Merger
		for index := range 2 {
			o := f.options
			o.Shard = restarts.Shard{Index: index + 1, Count: 2}
			var file bytes.Buffer
			require.NoError(t, fitted(t, x, y, o).Save(&file))
			shard, err := gp.Load(&file)
			require.NoError(t, err)
			require.NoError(t, merger.Add(shard))
		}
		merged, err := merger.Model()
		require.NoError(t, err)
		assert.Equal(t, whole.Params(), merged.Params())

		xMore, yMore := f.rows(6, 30, 1)
		grown, err := whole.Add(xMore, yMore, nil)
		require.NoError(t, err)
		assert.Equal(t, whole.Params(), grown.Params())
		assert.Less(t, scoreOf(t, grown, xMore, yMore).NLPD(), scoreOf(t, whole, xMore, yMore).NLPD())
		assert.InDelta(t, mirror.Inside(whole).Inference.Pivot, mirror.Inside(grown).Inference.Pivot, 0)
		if !math.IsInf(f.high, 1) {
			_, err = whole.Add(xMore.Slice(0, 1, 0, 2), []float64{f.high + 1}, nil)
			assert.ErrorContains(t, err, "the target is")
		}
	})
}

// Rows a hair apart are sites of their own, and must give what collapsed repeats do.
func TestRepeatsCollapseExactly(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		x, y := f.rows(7, 8, 6)
		f.options.PlugIn = true
		fitted := fitted(t, x, y, f.options)
		collapsed, err := gp.New(x, y, fitted.Params(), f.options)
		require.NoError(t, err)
		var apart mat.Dense
		apart.Apply(func(i, _ int, v float64) float64 { return v + 1e-10*float64(i) }, x)
		single, err := gp.New(&apart, y, fitted.Params(), f.options)
		require.NoError(t, err)
		tolerance := 1e-5
		if f.name == "count" { // a site's counts are matched together, which is the closer approximation
			tolerance = 0.03
		}
		assert.InDelta(t, single.NLL(), collapsed.NLL(), tolerance)
		assertAlike(t, predicted(t, single, x), predicted(t, collapsed, x), tolerance)
	})
}

func TestFamiliesOnLargeTables(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		x, y := f.rows(8, 700, 1)
		if f.name == "ceiling" || f.name == "binary" { // a rough kernel needs neighbours besides the global part
			f.options.Kernel = kernel.Matern12()
		}
		xNew, _ := f.rows(9, 50, 1)
		f.options.PlugIn, f.options.Restarts = true, 1
		spec, search := fit.Stated(f.options)
		spec.Limits = model.Limits{ExactStarts: 150, ExactFit: 150, ExactPredict: 150}
		large, err := fit.Fit(t.Context(), spec, sample.Rows{X: x.RawMatrix().Data, Y: y}, search)
		require.NoError(t, err)
		require.False(t, large.IsExact())
		var got observe.Prediction
		require.NoError(t, large.Predict(&got, xNew.RawMatrix().Data, nil))

		exact, err := gp.New(x, y, large.Params, f.options)
		require.NoError(t, err)
		want := predicted(t, exact, xNew)
		assert.Less(t, floats.Distance(want.Mean, got.Mean, 2), 0.2*floats.Norm(want.SD, 2), "mean")
		assert.Less(t, floats.Distance(want.SD, got.SD, 2), 0.05*floats.Norm(want.SD, 2), "sd")
		assert.Less(t, floats.Distance(want.SDObs, got.SDObs, 2), 0.02*floats.Norm(want.SDObs, 2), "sd_obs")
		checkReloaded(t, exact, xNew, want)

		saved, err := large.Snapshot()
		require.NoError(t, err)
		loaded, err := fit.Restore(saved)
		require.NoError(t, err)
		assert.Equal(t, large.Settled(), loaded.Settled(), "loading takes no sweep")
		var again observe.Prediction
		require.NoError(t, loaded.Predict(&again, xNew.RawMatrix().Data, nil))
		assert.Equal(t, got, again)
		saved.Data.Pseudo = saved.Data.Pseudo[1:]
		_, err = fit.Restore(saved)
		require.ErrorContains(t, err, "site approximations")
		assert.InDelta(t, exact.NLL()/float64(len(y)), large.NLL/float64(len(y)), 0.25)
	})
}

func TestFamiliesOnDegenerateTables(t *testing.T) {
	eachFamily(t, func(t *testing.T, f family) {
		for _, rows := range []int{1, 2, 12} {
			x, y := f.rows(10, rows, 1)
			for name, targets := range map[string][]float64{"as drawn": y, "all zero": make([]float64, rows)} {
				m, err := gp.Fit(t.Context(), x, targets, f.options)
				require.NoError(t, err, "%d rows, %s", rows, name)
				p := predicted(t, m, x)
				for i, mean := range p.Mean {
					low, high := p.Quantile(i, 0.025), p.Quantile(i, 0.975)
					assert.True(t, f.low <= low && low <= targets[i]+1e-9 && targets[i]-1e-9 <= high && high <= f.high, "%d rows, %s: %v to %v", rows, name, low, high)
					assert.True(t, f.low <= mean && mean <= f.high && math.Abs(mean-targets[i]) < 10, "%d rows, %s: mean %v", rows, name, mean)
				}
			}
		}
	})
}

func TestFamiliesRefuseWithAReason(t *testing.T) {
	x, unit := mat.NewDense(3, 1, []float64{1, 2, 3}), &objective.Bound{Low: 0, High: 1}
	for _, c := range []struct {
		options gp.Options
		y       float64
		reason  string
	}{
		{gp.Options{Family: "gamma"}, 1, "unknown family"},
		{gp.Options{Family: objective.Count, LogTarget: true}, 1, "the family count does not go with a log target"},
		{gp.Options{Range: unit, VaryingNoise: true}, 1, "a range does not go with varying noise"},
		{gp.Options{Range: &objective.Bound{Low: 1, High: 1}}, 1, "it must rise"},
		{gp.Options{Range: &objective.Bound{Low: math.NaN(), High: 1}}, 1, "it must rise"},
		{gp.Options{Range: &objective.Bound{Low: math.Inf(-1), High: math.Inf(1)}}, 1, "a finite end"},
		{gp.Options{VaryingNoise: true, NoiseVar: []float64{1, 1, 1}}, 1, "known noise"},
		{gp.Options{Family: objective.Student, Fix: gp.Params{"noise": 0}}, 1, "noise can be zero only"},
		{gp.Options{Family: objective.Binary, LeaveOneOut: true}, 1, "even Gaussian noise"},
		{gp.Options{Family: objective.Count}, 1.5, "whole number"},
		{gp.Options{Family: objective.Count}, -1, "whole number"},
		{gp.Options{Range: unit}, 1.01, "the range is 0 to 1"},
	} {
		_, err := gp.Fit(t.Context(), x, []float64{1, c.y, 1}, c.options)
		require.ErrorContains(t, err, c.reason)
		if c.y != 1 {
			var fault *objective.RowError
			require.ErrorAs(t, err, &fault)
			assert.Equal(t, []int{1}, fault.Rows)
		}
	}
	_, err := gp.Fit(t.Context(), x, []float64{0, 1, 2}, gp.Options{Family: objective.Binary})
	require.ErrorContains(t, err, "two classes")
}

func TestAFamilyIsNeitherAdvisedNorTakenWithWhatRulesItOut(t *testing.T) {
	x, y := mat.NewDense(40, 1, nil), make([]float64, 40)
	for i := range y {
		x.Set(i, 0, math.Sqrt(float64(i)))
		y[i] = float64(i / 20)
	}
	m, err := gp.Fit(t.Context(), x, y, gp.Options{LeaveOneOut: true})
	require.NoError(t, err)
	for _, f := range m.Findings() {
		assert.NotEqual(t, gp.TryModel, f.Code, f.Message)
	}
	_, err = objective.New(x, y, objective.Options{Family: objective.Binary, Neighbors: 5})
	require.ErrorContains(t, err, "even Gaussian noise")

	m, err = gp.Fit(t.Context(), x, y, gp.Options{Family: objective.Binary, PlugIn: true})
	require.NoError(t, err)
	require.ErrorContains(t, m.PredictTo(&gp.Prediction{}, x, y), "known noise")
}

func TestStudentOfALogTargetIsStudentOfTheLogarithms(t *testing.T) {
	x, logs := drawRows(restarts.Rand(3, 0), 50, 2, waveAt, 0.1)
	logs[7] += math.Log(100)
	y := make([]float64, len(logs))
	for i, v := range logs {
		y[i] = math.Exp(v)
	}
	opts := gp.Options{Family: objective.Student, PlugIn: true}
	plain, err := gp.Fit(t.Context(), x, logs, opts)
	require.NoError(t, err)
	opts.LogTarget = true
	logged, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	assert.InDelta(t, plain.NLL()+floats.Sum(logs), logged.NLL(), 1e-6)

	var file bytes.Buffer
	require.NoError(t, logged.Save(&file))
	loaded, err := gp.Load(&file)
	require.NoError(t, err)
	want, got, noise := predicted(t, plain, x), predicted(t, loaded, x), plain.Params()["noise"]
	for i := range y {
		assert.InDelta(t, want.Quantile(i, 0.9), math.Log(got.Quantile(i, 0.9)), 1e-6)
		assert.InDelta(t, want.LogDensity(i, logs[i])-logs[i], got.LogDensity(i, y[i]), 1e-6)
		variance := want.SD[i]*want.SD[i] + noise*noise
		assert.InEpsilon(t, math.Exp(want.Mean[i]+variance/2), got.Mean[i], 1e-6)
	}
}
