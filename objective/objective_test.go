package objective_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

func seeded(seed int) *rand.Rand { return restarts.Rand(uint64(seed), 0) }

func parse(t *testing.T, expression string) kernel.Kernel {
	k, err := kernel.Parse(expression)
	require.NoError(t, err)
	return k
}

func build(t *testing.T, x mat.Matrix, y []float64, opts objective.Options) *objective.Objective {
	t.Helper()
	obj, err := objective.New(x, y, opts)
	require.NoError(t, err)
	return obj
}

// near returns coordinates near the start.
func near(rng *rand.Rand, start []float64) []float64 {
	for i := range start {
		start[i] += rng.Float64() - 0.7
	}
	return start
}

// repeat gives a third of the rows the inputs of others, and returns known variances.
func repeat(rng *rand.Rand, x *mat.Dense) []float64 {
	n, _ := x.Dims()
	known := make([]float64, n)
	for i := range known {
		if known[i] = 0.01 * float64(1+rng.IntN(3)); i%3 == 2 {
			x.SetRow(i, x.RawRowView(rng.IntN(i)))
		}
	}
	return known
}

func noises(known []float64, n int, noise float64) []float64 {
	all := slices.Repeat([]float64{noise * noise}, n)
	for i, v := range known {
		all[i] += v
	}
	return all
}

func TestValueMatchesTheOracleOnEveryPath(t *testing.T) {
	kernels := []string{"se", "matern12", "matern32", "matern52", "rq", "periodic"}
	for seed, n := range []int{5, 15, 16, 17, 31, 32, 33, 47, 48, 49, 64, 65} {
		rng := seeded(seed)
		x, y := wavy(rng, n, 1+seed%3)
		name, known := kernels[seed%6], []float64(nil)
		switch seed % 4 {
		case 1:
			known = repeat(rng, x)
		case 3:
			repeat(rng, x)
		}
		for _, trend := range []objective.Trend{objective.ZeroTrend, objective.ConstantTrend, objective.LinearTrend} {
			opts := objective.Options{Kernel: parse(t, name), Trend: trend, NoiseVar: known, LearnNoise: true, Restricted: seed%5 < 2}
			obj := build(t, x, y, opts)
			params := obj.Params(near(rng, obj.Start()))
			want := oracle.GP{
				X: x, Y: y, Trend: string(trend), NoiseVar: noises(known, n, params["noise"]),
				Kernel: oracle.Stationary(name, "", params).Scaled(params["sigma_f"]),
			}.NLL(opts.Restricted)
			var first objective.Params
			simd.EachPath(func(path string) {
				nll, gradient, err := obj.Evaluate(params)
				require.NoError(t, err)
				require.InDelta(t, want, nll, 1e-9, "%s, n=%d, %s, %s", path, n, name, trend)
				if first == nil {
					first = gradient
				}
				require.InDeltaMapValues(t, first, gradient, 1e-8, path)
			})
		}
	}
}

func TestSumsProductsAndColumnsMatchTheOracle(t *testing.T) {
	rng := seeded(1)
	x, y := wavy(rng, 40, 2)
	obj := build(t, x, y, objective.Options{Kernel: parse(t, "periodic(x1)*(rq + linear(x2)) + shared(matern32)")})
	require.Equal(t, []string{
		"k1.length.x1", "k1.period.x1", "k2.sigma_f", "k2.length.x1", "k2.length.x2", "k2.alpha",
		"k3.sigma_f", "k3.length.x2", "k4.sigma_f", "k4.length", "noise",
	}, obj.AllNames())
	require.NotContains(t, obj.Names(), "k3.length.x2", "it would only trade off against k3.sigma_f")

	p := obj.Params(near(rng, obj.Start()))
	centre := floats.Sum(mat.Col(nil, 1, x)) / 40
	shared := oracle.Stationary("matern32", "", map[string]float64{"length.x1": p["k4.length"], "length.x2": p["k4.length"]})
	want := oracle.GP{X: x, Y: y, NoiseVar: noises(nil, 40, p["noise"]), Kernel: func(a, b []float64) float64 {
		slope := p["k3.sigma_f"] / p["k3.length.x2"]
		linear := (a[1] - centre) * (b[1] - centre) * slope * slope
		return oracle.Stationary("periodic", "k1.", p)(a, b)*(oracle.Stationary("rq", "k2.", p).Scaled(p["k2.sigma_f"])(a, b)+linear) +
			shared.Scaled(p["k4.sigma_f"])(a, b)
	}}.NLL(false)
	nll, err := obj.Value(t.Context(), p)
	require.NoError(t, err)
	require.InDelta(t, want, nll, 1e-9)
}

func TestCategoriesAndTheLogTargetMatchTheOracle(t *testing.T) {
	x, y := wavy(seeded(2), 30, 2)
	logs := make([]float64, len(y))
	for i := range y {
		x.Set(i, 1, float64(i%3))
		logs[i] = math.Log(y[i])
	}
	want := floats.Sum(logs) + oracle.GP{X: x, Y: logs, NoiseVar: noises(nil, 30, 0.1), Kernel: func(a, b []float64) float64 {
		return math.Exp(-((a[0]-b[0])*(a[0]-b[0]) + min(1, math.Abs(a[1]-b[1]))) / (2 * 0.7 * 0.7))
	}}.NLL(false)
	obj := build(t, x, y, objective.Options{LogTarget: true, Levels: map[string][]string{"x2": {"a", "b", "c"}}})
	nll, err := obj.Value(t.Context(), objective.Params{"sigma_f": 1, "length": 0.7, "noise": 0.1})
	require.NoError(t, err)
	require.InDelta(t, want, nll, 1e-10)
}

// cityBlock is exp(−Σ|Δ|/length), a kernel of the user's own.
type cityBlock struct{}

func (cityBlock) Params([]float64) []kernel.Param {
	return []kernel.Param{{Name: "length", Low: 0.3, High: 3}}
}

func (cityBlock) Eval(a, b, theta, grad []float64) float64 {
	r := floats.Distance(a, b, 1) / theta[0]
	if grad != nil {
		grad[0] = math.Exp(-r) * r / theta[0]
	}
	return math.Exp(-r)
}

// randomOptions crosses kernels, noise modes, trends, likelihoods, priors and fixed parameters.
func randomOptions(t *testing.T, rng *rand.Rand, x *mat.Dense, seed int) objective.Options {
	kernels := []kernel.Kernel{kernel.Product(kernel.Custom(cityBlock{}), kernel.RQ("x1")), kernel.Sum(kernel.SE(), kernel.Custom(cityBlock{}))}
	for _, expression := range []string{
		"se", "matern12", "matern32", "shared(matern52)", "rq", "periodic", "linear",
		"se + se*periodic(x1) + rq", "(se+linear)*(matern12(x1)+rq)*matern52",
	} {
		kernels = append(kernels, parse(t, expression))
	}
	opts := objective.Options{
		Kernel: kernels[seed%len(kernels)], Trend: []objective.Trend{"zero", "constant", "linear"}[rng.IntN(3)],
		Restricted: rng.IntN(2) == 0, LogTarget: rng.IntN(4) == 0, Jitter: rng.IntN(4) == 0, Neighbors: []int{0, 0, 5, 20}[rng.IntN(4)],
		Fix: []objective.Params{nil, nil, {"sigma_f": 0.8}, {"length": 0.4}, {"noise": 0.2}}[rng.IntN(5)],
	}
	if opts.Neighbors > 0 && rng.IntN(2) == 0 {
		opts.Subset = 9
	}
	if known := repeat(rng, x); rng.IntN(2) == 0 {
		opts.NoiseVar, opts.LearnNoise = known, rng.IntN(2) == 0
	}
	if rng.IntN(3) == 0 {
		opts.Priors = map[string]objective.Prior{"length": {Median: 1, LogSD: 0.5}, "noise": {Median: 0.1, LogSD: 1}}
	}
	if n, d := x.Dims(); d == 3 {
		opts.Levels = map[string][]string{"x3": {"a", "b"}}
		for i := range n {
			x.Set(i, 2, math.Round(x.At(i, 2)))
		}
	}
	return opts
}

func TestGradientProperty(t *testing.T) {
	inconclusive, cases := 0, 132
	if testing.Short() {
		cases = 33
	}
	for seed := range cases {
		rng := seeded(seed)
		x, y := wavy(rng, 14+rng.IntN(30), 1+rng.IntN(3))
		obj := build(t, x, y, randomOptions(t, rng, x, seed))
		check := func(p optimize.Problem, at []float64, names []string) {
			report, err := gradcheck.Check(p, at, gradcheck.Options{Names: names, Tolerance: 1e-5})
			require.NoError(t, err)
			require.NotEqual(t, gradcheck.Fail, report.Verdict, "seed %d\n%v", seed, report)
			if report.Verdict != gradcheck.Pass && len(at) > 0 {
				inconclusive++
			}
		}
		check(obj.Problem(), near(rng, obj.Start()), obj.Names())
		search := obj.Search()
		job := search.Source(t.Context())(0, rng)
		check(job.Problem, job.Starts[0], search.Names)
		job.Done()
	}
	require.LessOrEqual(t, inconclusive, cases/20)
}

func TestTheNoiseFloorFollowsTheAmplitude(t *testing.T) {
	x, y := wavy(seeded(3), 20, 1)
	x.Set(1, 0, x.At(0, 0))
	y[1] = y[0] + 1e-5 // so that the floor matters
	obj := build(t, x, y, objective.Options{Kernel: parse(t, "matern12 + matern32")})
	at := obj.Start()
	at[len(at)-1] = -40
	p := obj.Params(at)
	require.InEpsilon(t, objective.NoiseFloor, math.Pow(p["noise"]/math.Hypot(p["k1.sigma_f"], p["k2.sigma_f"]), 2), 1e-12)
	nll, err := obj.Value(t.Context(), p)
	require.NoError(t, err)
	depth := math.Log(p["noise"]) + 40
	require.InEpsilon(t, nll+depth*depth/2, obj.Problem().Func(at), 1e-12)
	gradcheck.Assert(t, obj.Problem(), at, gradcheck.Options{})
}

func TestAllNeighborsGiveTheExactLikelihood(t *testing.T) {
	for seed := range 22 {
		rng := seeded(seed)
		x, y := wavy(rng, 14+rng.IntN(30), 2)
		opts := randomOptions(t, rng, x, seed)
		opts.Neighbors, opts.Subset = 0, 0
		exact := build(t, x, y, opts)
		opts.Neighbors = len(y) - 1
		params := exact.Params(near(rng, exact.Start()))
		want, wantGradient, err := exact.Evaluate(params)
		require.NoError(t, err)
		nll, gradient, err := build(t, x, y, opts).Evaluate(params)
		require.NoError(t, err)
		require.InDelta(t, want, nll, 1e-9*(1+math.Abs(want)))
		for name, g := range wantGradient {
			require.InDelta(t, g, gradient[name], 1e-7*(1+math.Abs(g)), name)
		}
	}
}

func TestInformationMatchesItsFormula(t *testing.T) {
	const n = 37
	x, y := wavy(seeded(4), n, 2)
	obj := build(t, x, y, objective.Options{Trend: objective.ZeroTrend, Kernel: kernel.RQ()})
	covariance := func(at []float64) *mat.Dense {
		p, k := obj.Params(at), mat.NewDense(n, n, nil)
		k.Apply(func(i, j int, _ float64) float64 {
			return oracle.Stationary("rq", "", p).Scaled(p["sigma_f"])(x.RawRowView(i), x.RawRowView(j)) + p["noise"]*p["noise"]*float64(1-min(1, max(i-j, j-i)))
		}, k)
		return k
	}
	var inverse, slope, want mat.Dense
	var alpha, column mat.VecDense
	require.NoError(t, inverse.Inverse(covariance(obj.Start())))
	alpha.MulVec(&inverse, mat.NewVecDense(n, y))
	s := mat.NewDense(n, len(obj.Names()), nil)
	for i := range obj.Names() {
		above, below := obj.Start(), obj.Start()
		above[i], below[i] = above[i]+1e-5, below[i]-1e-5
		slope.Sub(covariance(above), covariance(below))
		column.MulVec(&slope, &alpha)
		s.SetCol(i, column.RawVector().Data)
	}
	want.Product(s.T(), &inverse, s)
	want.Scale(0.5/(2e-5*2e-5), &want)
	got, err := obj.Information(t.Context(), obj.Params(obj.Start()))
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(&want, got, 1e-6))
}

func TestProfilingFindsTheBestAmplitude(t *testing.T) {
	x, y := wavy(seeded(5), 30, 2)
	testProfile(t, build(t, x, y, objective.Options{Kernel: parse(t, "se + matern32"), Restricted: true}))
	testProfile(t, build(t, x, y, objective.Options{
		Kernel: parse(t, "se + matern32"), Restricted: true, Neighbors: 4, Subset: 12, Start: objective.Params{"sigma_f": 1e13, "noise": 1e12},
	}))
}

func testProfile(t *testing.T, obj *objective.Objective) {
	search := obj.Search()
	require.Len(t, search.Names, len(obj.Names())-1)
	job := search.Source(t.Context())(0, seeded(0))
	f := job.Problem.Func(job.Starts[0])
	job.Done()
	p := search.Params(job.Starts[0])
	nll, g, err := obj.Evaluate(p)
	require.NoError(t, err)
	require.InDelta(t, search.NLL(f), nll, 1e-10)
	require.InDelta(t, 0, g["k1.sigma_f"]*p["k1.sigma_f"]+g["k2.sigma_f"]*p["k2.sigma_f"]+g["noise"]*p["noise"], 1e-9)
}

func TestMinimizeEndsWithoutError(t *testing.T) {
	for seed := range 30 {
		rng := seeded(seed)
		x, y := wavy(rng, 20+rng.IntN(60), 1+seed%3)
		for i := range y {
			switch seed % 5 {
			case 0, 1: // no noise
				y[i] = 1e6 * math.Sin(3*x.At(i, 0))
			case 2: // no signal
				y[i] = rng.NormFloat64()
			}
		}
		opts := objective.Options{}
		if seed%4 == 3 {
			opts.Bounds = map[string]objective.Bound{"length": {Low: 0.01, High: 0.1}}
		}
		obj := build(t, x, y, opts)
		result, err := optimize.Minimize(obj.Problem(), obj.Start(), obj.Settings(), &optimize.BFGS{})
		require.NoError(t, err, "seed %d", seed)
		require.Less(t, result.F, obj.Problem().Func(obj.Start()))
		nll, err := obj.Value(t.Context(), obj.Params(result.X))
		require.NoError(t, err)
		require.InDelta(t, result.F, nll, 1e-3)
	}
}

// A plain BFGS often steps past a bound on its way.
func TestMinimizeComesBackFromOutside(t *testing.T) {
	bounds := map[string]objective.Bound{"length": {Low: 0.5, High: 0.7}, "noise": {Low: 0.12, High: 1}}
	for seed := range 12 {
		x, y := wavy(seeded(seed), 80, 3)
		obj := build(t, x, y, objective.Options{Bounds: bounds})
		result, err := optimize.Minimize(obj.Problem(), obj.Start(), obj.Settings(), &optimize.BFGS{})
		require.NoError(t, err)
		search := obj.Search()
		job := search.Source(t.Context())(0, nil)
		bounded := optim.Minimize(t.Context(), job.Problem, optim.Options{Lower: search.Lower, Upper: search.Upper}, job.Starts...)
		job.Done()
		require.InDelta(t, bounded.F, result.F, 0.05, "seed %d", seed)
	}
}

func TestConcurrentCallsAndWorkersChangeNoBit(t *testing.T) {
	x, y := wavy(seeded(6), 300, 3)
	for _, neighbors := range []int{0, 10} {
		alone := build(t, x, y, objective.Options{Workers: 1, Neighbors: neighbors})
		shared := build(t, x, y, objective.Options{Workers: 7, Neighbors: neighbors}).Problem()
		var group sync.WaitGroup
		for seed := range 4 {
			group.Go(func() {
				at := near(seeded(seed), alone.Start())
				want, got := make([]float64, len(at)), make([]float64, len(at))
				assert.Equal(t, alone.Problem().Func(at), shared.Func(at))
				alone.Problem().Grad(want, at)
				shared.Grad(got, at)
				assert.Equal(t, want, got)
			})
		}
		group.Wait()
	}
}

func TestAllocationDoesNotGrowWithTheRows(t *testing.T) {
	bytes := func(n int) float64 {
		x, y := wavy(seeded(7), n, 3)
		obj := build(t, x, y, objective.Options{Workers: 1})
		p, at, grad, least := obj.Problem(), obj.Start(), make([]float64, 5), math.Inf(1)
		for range 4 { // the first call allocates the matrices
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			p.Func(at)
			p.Grad(grad, at)
			runtime.ReadMemStats(&after)
			least = min(least, float64(after.TotalAlloc-before.TotalAlloc))
		}
		return least
	}
	require.Less(t, bytes(400)-bytes(50), 350.0, "less than a byte a row")
}

func TestNamesAddressParameters(t *testing.T) {
	x, y := wavy(seeded(8), 9, 2)
	obj := build(t, x, y, objective.Options{
		Names: []string{"a.b", "c"}, Kernel: parse(t, "se + rq"),
		Fix:    objective.Params{"length": 1, "k2.length": 2, "length.c": 3, "k1.length.c": 4},
		Start:  objective.Params{"sigma_f": 5, "length": 9},
		Bounds: map[string]objective.Bound{"k2.sigma_f": {Low: 0.1, High: 0.3}, "noise": {Low: 0.7, High: 0.7}},
	})
	require.Equal(t, []string{"k1.sigma_f", "k2.sigma_f", "k2.alpha"}, obj.Names())
	params := obj.Params(obj.Start())
	require.InDeltaMapValues(t, objective.Params{
		"k1.sigma_f": 5, "k1.length.a.b": 1, "k1.length.c": 4,
		"k2.sigma_f": 0.3, "k2.length.a.b": 2, "k2.length.c": 3, "k2.alpha": math.Sqrt(0.9), "noise": 0.7,
	}, params, 1e-14)
	back, err := obj.Vector(params)
	require.NoError(t, err)
	require.InDeltaSlice(t, obj.Start(), back, 1e-14)
}

func TestBadInputNamesItsCause(t *testing.T) {
	x, y := mat.NewDense(3, 2, []float64{0, 1, 2, 3, 2, 3}), []float64{1, 2, -3}
	type options = objective.Options
	for want, opts := range map[string]options{
		"2 columns, but there are 1 names":       {Names: []string{"a"}},
		`"a" is empty or used twice`:             {Names: []string{"a", "a"}},
		"row 1: the noise variance is -1":        {NoiseVar: []float64{0, -1, 0}},
		"there are 1 noise variances":            {NoiseVar: []float64{0}},
		"row 2: the target is -3, and the log":   {LogTarget: true},
		"rows 1 and 2: the inputs are the same":  {Fix: objective.Params{"noise": 0}},
		`unknown parameter "length.z"`:           {Fix: objective.Params{"length.z": 1}},
		"sigma_f is NaN":                         {Start: objective.Params{"sigma_f": math.NaN()}},
		"length.x1 is 0":                         {Fix: objective.Params{"length": 0}},
		"bounds of noise are 2 to 1":             {Bounds: map[string]objective.Bound{"noise": {Low: 2, High: 1}}},
		"outside its bounds":                     {Fix: objective.Params{"noise": 3}, Bounds: map[string]objective.Bound{"noise": {High: 1}}},
		"the prior of noise":                     {Priors: map[string]objective.Prior{"noise": {Median: 1}}},
		`no input is named "z"`:                  {Kernel: kernel.SE("z")},
		`unknown trend "cubic"`:                  {Trend: "cubic"},
		"2 is not the index of one of its level": {Levels: map[string][]string{"x1": {"a", "b"}}},
		"auto stands alone":                      {Kernel: kernel.Auto()},
	} {
		_, err := objective.New(x, y, opts)
		require.ErrorContains(t, err, want)
	}
	for want, bad := range map[string]mat.Matrix{
		"transposed": x.T(), "x is nil": nil, "x is empty": &mat.Dense{},
		`row 2: input "x1" is +Inf`: mat.NewVecDense(3, []float64{0, 1, math.Inf(1)}),
	} {
		_, err := objective.New(bad, y, options{})
		require.ErrorContains(t, err, want)
	}
	_, err := objective.New(x.Slice(0, 2, 0, 2), y[:2], options{Trend: objective.LinearTrend, Restricted: true})
	require.ErrorContains(t, err, "more rows than the trend's 2 coefficients")
	obj := build(t, x, y, options{})
	_, _, err = obj.Evaluate(objective.Params{"sigma_f": 1, "length": 1})
	require.ErrorContains(t, err, "no value is given for noise")
	require.Equal(t, math.Inf(1), obj.Problem().Func([]float64{0, 0, 900, math.NaN()}))
}

func TestTooLargeIsRefusedWithTheEstimate(t *testing.T) {
	x, y := wavy(seeded(9), 400_000, 1)
	_, err := objective.New(x, y, objective.Options{})
	require.ErrorContains(t, err, "400000 distinct rows needs about 1.3 TB of memory")
}

func Example() {
	x := mat.NewDense(8, 1, []float64{0, 1, 2, 3, 4, 5, 6, 7})
	y := []float64{0.1, 0.8, 1.0, 0.1, -0.8, -0.9, -0.3, 0.7}
	obj, err := objective.New(x, y, objective.Options{Fix: objective.Params{"noise": 0.05}})
	if err != nil {
		panic(err)
	}
	result, err := optimize.Minimize(obj.Problem(), obj.Start(), obj.Settings(), &optimize.BFGS{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v: length %.1f\n", obj.Names(), obj.Params(result.X)["length.x1"])
	// Output: [sigma_f length.x1]: length 1.6
}
