package tune_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/tune"
)

// rows samples f over a from 1 to 11, b from 1e9 to 1e9 + 1000, and three levels of c.
func rows(n int, f func(a, b, c float64) float64) (*mat.Dense, []float64, gp.Options) {
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, 3, nil), make([]float64, n)
	for i := range n {
		a, b, c := 1+10*rng.Float64(), rng.Float64(), float64(i%3)
		x.SetRow(i, []float64{a, 1e9 + 1000*b, c})
		y[i] = f(a, b, c) + 0.01*rng.NormFloat64()
	}
	return x, y, gp.Options{Names: []string{"a", "b", "c"}, Levels: map[string][]string{"c": {"p", "q", "r"}}, Restarts: 1}
}

func waves(a, b, c float64) float64 {
	return 4 + math.Sin(a+c/3) + a/10 + 2*(b-0.4)*(b-0.4) + c*(c-1.4)/4
}

func fitted(t *testing.T, f func(a, b, c float64) float64, log bool) *gp.Model {
	x, y, opts := rows(90, f)
	opts.LogTarget = log
	model, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	return model
}

func grid(t *testing.T, model tune.Model, as, bs, cs []float64) []float64 {
	var points []float64
	for _, a := range as {
		for _, b := range bs {
			for _, c := range cs {
				points = append(points, a, b, c)
			}
		}
	}
	p, err := model.Predict(mat.NewDense(len(points)/3, 3, points))
	require.NoError(t, err)
	for i := range p.Mean {
		if model.Options().LogTarget {
			p.Mean[i] = p.Quantile(i, 0.5)
		}
	}
	return p.Mean
}

func span(n int, low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }

func TestOptimumBeatsAGrid(t *testing.T) {
	x, y, opts := rows(120, waves)
	mixture, err := experts.Fit(t.Context(), x, y, experts.Options{GP: opts, Count: 2})
	require.NoError(t, err)
	for name, model := range map[string]tune.Model{"plain": fitted(t, waves, false), "log": fitted(t, waves, true), "mixture": mixture} {
		x, _, _ := model.Data()
		as, bs := mat.Col(nil, 0, x), mat.Col(nil, 1, x)
		means := grid(t, model, span(60, floats.Min(as), floats.Max(as)), span(20, floats.Min(bs), floats.Max(bs)), span(3, 0, 2))

		low, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{})
		require.NoError(t, err)
		reached := func(e *tune.Extremum) float64 { return grid(t, model, e.X[:1], e.X[1:2], e.X[2:])[0] }
		assert.LessOrEqual(t, reached(low), floats.Min(means), name)
		assert.InDelta(t, floats.Min(means), reached(low), 0.01, name)
		assert.Empty(t, low.Findings, name)
		near := grid(t, model, span(3, low.X[0]-1e-4, low.X[0]+1e-4), span(3, low.X[1]-0.02, low.X[1]+0.02), low.X[2:])
		assert.Equal(t, 4, floats.MinIdx(near), name)
		p, err := model.Predict(mat.NewDense(1, 3, low.X))
		require.NoError(t, err)
		assert.Equal(t, []float64{p.Mean[0], p.SD[0]}, []float64{low.Mean, low.SD}, name)

		high, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{Maximize: true})
		require.NoError(t, err)
		assert.GreaterOrEqual(t, reached(high), floats.Max(means)-1e-9, name)
		assert.Equal(t, floats.Max(bs), high.X[1], name)
		require.Len(t, high.Findings, 1, name)
		assert.Equal(t, []string{gp.AtBound, "b"}, []string{high.Findings[0].Code, high.Findings[0].Column})
	}
}

func TestOptimumWithinLimits(t *testing.T) {
	model := fitted(t, waves, false)
	find := func(opts tune.OptimumOptions) *tune.Extremum {
		best, err := tune.Optimum(t.Context(), model, opts)
		require.NoError(t, err)
		return best
	}
	bs := []float64{1e9 + 100, 1e9 + 450, 1e9 + 900}
	best := find(tune.OptimumOptions{
		Ranges: []tune.Param{{Name: "a", Low: 5.5, High: 10, Int: true}}, Among: map[string][]float64{"b": bs, "c": {2, 0}},
	})
	assert.InDelta(t, floats.Min(grid(t, model, span(5, 6, 10), bs, []float64{0, 2})), best.Mean, 1e-9)

	free := find(tune.OptimumOptions{})
	logged := find(tune.OptimumOptions{Ranges: []tune.Param{{Name: "a", Low: 2, High: 9, Log: true}}})
	assert.InDelta(t, free.X[0], logged.X[0], 1e-4)
	whole := find(tune.OptimumOptions{Ranges: []tune.Param{{Name: "a", Low: 2, High: 9, Int: true}}})
	assert.Equal(t, math.Round(free.X[0]), whole.X[0])
	assert.LessOrEqual(t, whole.Mean, floats.Min(grid(t, model, span(8, 2, 9), span(100, 1e9+20, 1e9+980), span(3, 0, 2))))

	held := find(tune.OptimumOptions{At: map[string]float64{"a": 12, "b": 1e9 + 500, "c": 2}})
	assert.Equal(t, []float64{12, 1e9 + 500, 2}, held.X)
	require.Len(t, held.Findings, 1)
	assert.Equal(t, tune.Extrapolated, held.Findings[0].Code)
}

func TestOptimumRefusesBadLimits(t *testing.T) {
	model := fitted(t, waves, false)
	for want, opts := range map[string]tune.OptimumOptions{
		`no input "z"`:   {At: map[string]float64{"z": 1}},
		"more than one":  {At: map[string]float64{"a": 1}, Ranges: []tune.Param{{Name: "a", High: 1}}},
		"reversed":       {Ranges: []tune.Param{{Name: "a", Low: 1}}},
		"is for numbers": {Ranges: []tune.Param{{Name: "c", High: 1}}},
		"is empty":       {Among: map[string][]float64{"a": {}}},
		"its 3 levels":   {At: map[string]float64{"c": 3}},
		"not finite":     {At: map[string]float64{"a": math.NaN()}},
	} {
		_, err := tune.Optimum(t.Context(), model, opts)
		assert.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := tune.Optimum(ctx, model, tune.OptimumOptions{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestOptimumOfAConstant(t *testing.T) {
	model, err := gp.Fit(t.Context(), mat.NewDense(3, 2, []float64{1, 5, 2, 5, 3, 5}), []float64{7, 7, 7}, gp.Options{})
	require.NoError(t, err)
	best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{})
	require.NoError(t, err)
	assert.InDelta(t, 7, best.Mean, 1e-12)
	assert.Equal(t, 5.0, best.X[1])
}

// The rows leave a gap from 0.4 to 0.8, where a log-normal mean runs into thousands.
func TestOptimumOfALogModelDoesNotRewardIgnorance(t *testing.T) {
	for seed := range uint64(4) {
		rng, x, y := rand.New(rand.NewPCG(seed, 2)), make([]float64, 60), make([]float64, 60)
		for i := range x {
			x[i] = []float64{0.4 * rng.Float64(), 0.8 + 0.2*rng.Float64()}[i%2]
			y[i] = math.Exp(4*math.Sin(20*x[i]) + 0.2*rng.NormFloat64())
		}
		opts := gp.Options{Names: []string{"x"}, LogTarget: true}
		single, err := gp.Fit(t.Context(), mat.NewVecDense(len(x), x), y, opts)
		require.NoError(t, err)
		mixture, err := experts.Fit(t.Context(), mat.NewVecDense(len(x), x), y, experts.Options{GP: opts, Count: 1})
		require.NoError(t, err)
		for _, model := range []tune.Model{single, mixture} {
			best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{Maximize: true})
			require.NoError(t, err)
			assert.Greater(t, math.Sin(20*best.X[0]), 0.95)
			assert.InEpsilon(t, math.Exp(4), best.Median, 0.3)
			assert.NotContains(t, codes(best.Findings), tune.Unsupported)

			best, err = tune.Optimum(t.Context(), model, tune.OptimumOptions{At: map[string]float64{"x": 0.6}})
			require.NoError(t, err)
			assert.Equal(t, []string{tune.Unsupported}, codes(best.Findings))
		}
	}
}

func codes(findings []gp.Finding) (codes []string) {
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

// Counts, and amounts that are often zero, peak at 30 within the rows. Beyond the
// rows they are unknown, which makes their means far higher.
func TestOptimumOfAnOpenEndedTargetDoesNotRewardIgnorance(t *testing.T) {
	rng, x, y := rand.New(rand.NewPCG(1, 2)), span(80, 0, 1), make([]float64, 80)
	for i := range x {
		y[i] = distuv.Poisson{Lambda: 30 * math.Exp(4*(math.Sin(12*x[i])-1)), Src: rng}.Rand()
	}
	for name, opts := range map[string]gp.Options{"count": {Family: objective.Count}, "range": {Range: &objective.Bound{High: math.Inf(1)}}} {
		opts.Names = []string{"x"}
		model, err := gp.Fit(t.Context(), mat.NewVecDense(len(x), x), y, opts)
		require.NoError(t, err)
		best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{Maximize: true, Ranges: []tune.Param{{Name: "x", High: 3}}})
		require.NoError(t, err)
		assert.Greater(t, math.Sin(12*best.X[0]), 0.9, name)
		assert.InEpsilon(t, 30, best.Mean, 0.4, name)
	}
}

// The minimum is at 3e-7, in the lowest millionth of the input's range.
func TestOptimumOfALogInput(t *testing.T) {
	x, y := floats.LogSpan(make([]float64, 31), 1e-9, 1), make([]float64, 31)
	for i := range x {
		y[i] = -math.Exp(-math.Pow(math.Log10(x[i]/3e-7), 2))
	}
	opts := gp.Options{Names: []string{"x"}, LogInputs: []string{"x"}, PlugIn: true}
	single, err := gp.Fit(t.Context(), mat.NewVecDense(len(x), x), y, opts)
	require.NoError(t, err)
	mixture, err := experts.Fit(t.Context(), mat.NewVecDense(len(x), x), y, experts.Options{GP: opts, Count: 1})
	require.NoError(t, err)
	for _, model := range []tune.Model{single, mixture} {
		best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{})
		require.NoError(t, err)
		assert.InEpsilon(t, 3e-7, best.X[0], 0.01)
	}
}

// countedMeans counts the points at which a model's mean is asked for.
type countedMeans struct {
	*gp.Model
	points int
}

func (c *countedMeans) Mean(x mat.Matrix) ([]float64, error) {
	rows, _ := x.Dims()
	c.points += rows
	return c.Model.Mean(x)
}

func TestOptimumSearchesOnlyTheLeadingGroups(t *testing.T) {
	const groups = 400
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(2*groups, 2, nil), make([]float64, 2*groups)
	opts := gp.Options{Names: []string{"a", "g"}, Levels: map[string][]string{}, Group: "g"}
	for i := range y {
		a, g := rng.Float64(), float64(i%groups)
		x.SetRow(i, []float64{a, g})
		y[i] = math.Sin(6*a) + math.Abs(g-123)/100
	}
	for g := range groups {
		opts.Levels["g"] = append(opts.Levels["g"], strconv.Itoa(g))
	}
	model, err := gp.New(x, y, gp.Params{"sigma_f": 1, "length": 0.3, "sigma_group": 1, "noise": 1e-3}, opts)
	require.NoError(t, err)
	for maximize, want := range map[bool][]float64{false: {math.Pi / 4, 123}, true: {math.Pi / 12, groups - 1}} {
		counted := &countedMeans{Model: model}
		best, err := tune.Optimum(t.Context(), counted, tune.OptimumOptions{Maximize: maximize, Workers: 1})
		require.NoError(t, err)
		assert.InDeltaSlice(t, want, best.X, 0.01)
		assert.Less(t, counted.points, 20*groups)
	}
}

func TestOptimumHoldsTheTrials(t *testing.T) {
	x := mat.NewDense(5, 2, []float64{0, 10, 1, 30, 2, 20, 3, 50, 4, 10})
	model, err := gp.Fit(t.Context(), x, []float64{1, 15, 18, 25, 1}, gp.Options{Names: []string{"dose", "n"}, Trials: "n", PlugIn: true})
	require.NoError(t, err)
	best, err := tune.Optimum(t.Context(), model, tune.OptimumOptions{Maximize: true})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2, 20}, best.X, 0.3)
}
