package gp_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

func readMatrix(t *testing.T, path string) *mat.Dense {
	file, err := os.Open("../testdata/" + path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	lines, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	m := mat.NewDense(len(lines)-1, len(lines[0]), nil)
	m.Apply(func(i, j int, _ float64) float64 {
		v, err := strconv.ParseFloat(lines[i+1][j], 64)
		require.NoError(t, err)
		return v
	}, m)
	return m
}

func TestAgreesWithBdpopt(t *testing.T) {
	var cases map[string]struct {
		SigmaF                  float64 `json:"sigma_f"`
		Objective               float64
		Lengths, Gradient, Mean []float64
		Optimum                 struct{ Objective float64 }
	}
	text, err := os.ReadFile("../testdata/reference/bdpopt.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &cases))
	require.Len(t, cases, 3)
	for name, want := range cases {
		table, d := readMatrix(t, "reference/"+name+".csv"), len(want.Lengths)
		n := table.RawMatrix().Rows
		x, y := table.Slice(0, n, 0, d), mat.Col(nil, d+1, table)
		opts := gp.Options{Trend: objective.ZeroTrend, NoiseVar: mat.Col(nil, d, table)}
		theirs := func(nll float64) float64 { return 2*nll - float64(n)*math.Log(2*math.Pi) }
		params := gp.Params{"sigma_f": want.SigmaF}
		for k, length := range want.Lengths {
			params[fmt.Sprint("length.x", k+1)] = length
		}
		simd.EachPath(func(path string) {
			obj, err := objective.New(x, y, objective.Options{Trend: opts.Trend, NoiseVar: opts.NoiseVar})
			require.NoError(t, err)
			nll, gradient, err := obj.Evaluate(params)
			require.NoError(t, err)
			require.InEpsilon(t, want.Objective, theirs(nll), 1e-9, path)
			require.Len(t, obj.Names(), len(want.Gradient))
			for i, param := range obj.Names() {
				require.InEpsilon(t, want.Gradient[i], 2*gradient[param], 1e-9, param)
			}
			model, err := gp.New(x, y, params, opts)
			require.NoError(t, err)
			mean, err := model.Mean(readMatrix(t, "reference/"+name+".new.csv"))
			require.NoError(t, err)
			require.InEpsilonSlice(t, want.Mean, mean, 1e-9, path)
		})
		model, err := gp.Fit(t.Context(), x, y, opts)
		require.NoError(t, err)
		require.LessOrEqual(t, theirs(model.NLL()), want.Optimum.Objective+1e-6, name)
	}
}

func TestKernelValuesArePinned(t *testing.T) {
	for expression, want := range map[string][]float64{
		"matern52": {0.9917592362, 0.8286491424, 0.5239941088},
		"matern32": {0.9866245649, 0.7848876540, 0.4833577246},
		"matern12": {0.9048374180, 0.6065306597, 0.3678794412},
		"se":       {0.9950124792, 0.8824969026, 0.6065306597},
		"rq":       {0.9950186877, 0.8858131488, 0.64},         // alpha 2
		"periodic": {0.9522349450, 0.3678794412, 0.1353352832}, // period 2
	} {
		k, err := kernel.Parse(expression)
		require.NoError(t, err)
		params := gp.Params{"sigma_f": 1, "length": 1, "noise": 0}
		if extra, ok := map[string]string{"rq": "alpha", "periodic": "period"}[expression]; ok {
			params[extra] = 2
		}
		// Given y = 1 at 0, the mean is the kernel itself.
		model, err := gp.New(mat.NewDense(1, 1, nil), []float64{1}, params, gp.Options{Kernel: k, Trend: objective.ZeroTrend})
		require.NoError(t, err)
		mean, err := model.Mean(mat.NewVecDense(3, []float64{0.1, 0.5, 1}))
		require.NoError(t, err)
		require.InDeltaSlice(t, want, mean, 1e-10, expression)
	}
}

// specimen is a model at given parameters, with its oracle.
type specimen struct {
	*gp.Model
	oracle oracle.GP
	opts   gp.Options
	rng    *rand.Rand
}

func uniform(rng *rand.Rand, n, d int) *mat.Dense {
	x := mat.NewDense(n, d, nil)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	return x
}

// newSpecimen varies the kernel, the trend and the noise with the seed, and repeats some inputs.
func newSpecimen(t *testing.T, seed, n int) specimen {
	s := specimen{rng: rand.New(rand.NewPCG(uint64(seed), 9))}
	name := []string{"se", "matern32", "matern52", "rq", "matern12"}[seed%5]
	k, err := kernel.Parse(name)
	require.NoError(t, err)
	s.opts = gp.Options{Kernel: k, Trend: []objective.Trend{"constant", "linear", "zero"}[seed%3], LearnNoise: true}
	params := gp.Params{"sigma_f": 2, "length.x1": 0.3, "length.x2": 0.8, "noise": 0.1}
	if name == "rq" {
		params["alpha"] = 0.7
	}
	g := oracle.GP{X: uniform(s.rng, n, 2), Trend: string(s.opts.Trend), Kernel: oracle.Stationary(name, "", params).Scaled(2)}
	for i := range n {
		if i%7 == 6 && seed%4 < 2 {
			g.X.SetRow(i, g.X.RawRowView(s.rng.IntN(i)))
		}
		g.Y, g.NoiseVar = append(g.Y, 3+math.Sin(6*g.X.At(i, 0))+g.X.At(i, 1)+0.1*s.rng.NormFloat64()), append(g.NoiseVar, 0.01)
		if seed%2 == 1 {
			s.opts.NoiseVar = append(s.opts.NoiseVar, 0.02*s.rng.Float64())
			g.NoiseVar[i] += s.opts.NoiseVar[i]
		}
	}
	s.oracle = g
	s.Model, err = gp.New(g.X, g.Y, params, s.opts)
	require.NoError(t, err)
	return s
}

func TestPredictionsMatchTheOracleOnEveryPath(t *testing.T) {
	for seed, n := range []int{15, 16, 17, 31, 32, 33, 50, 65} {
		s := newSpecimen(t, seed, n)
		x := uniform(s.rng, []int{1, 4, 5, 16, 17, 127, 129, 33}[seed], 2)
		wantMean, wantJoint := s.oracle.Predict(x)
		require.InDelta(t, s.oracle.NLL(false), s.NLL(), 1e-8)
		simd.EachPath(func(path string) {
			p, err := s.Predict(x)
			require.NoError(t, err)
			alone, err := s.Mean(x)
			require.NoError(t, err)
			mean, joint, err := s.Covariance(x)
			require.NoError(t, err)
			require.True(t, mat.EqualApprox(wantJoint, joint, 1e-9), path)
			for i, want := range wantMean {
				require.InDeltaSlice(t, []float64{want, want, want}, []float64{p.Mean[i], alone[i], mean[i]}, 1e-9, path)
				require.InDelta(t, wantJoint.At(i, i), p.SD[i]*p.SD[i], 1e-9, path)
				normal := distuv.Normal{Mu: want, Sigma: math.Sqrt(wantJoint.At(i, i) + stat.Mean(s.oracle.NoiseVar, nil))}
				require.InDelta(t, normal.Sigma, p.SDObs[i], 1e-8)
				require.InDelta(t, normal.Quantile(0.975), p.Quantile(i, 0.975), 1e-8)
				require.InDelta(t, normal.LogProb(want+0.1), p.LogDensity(i, want+0.1), 1e-7)
			}
		})
	}
}

func TestCollinearColumnsAddNothingToALinearTrend(t *testing.T) {
	s := newSpecimen(t, 10, 30) // se, linear
	widen := func(x *mat.Dense) *mat.Dense {
		var wide mat.Dense
		wide.Mul(x, mat.NewDense(2, 3, []float64{1, 0, 2, 0, 1, -3}))
		return &wide
	}
	s.opts.Kernel = kernel.SE("x1", "x2")
	wide, err := gp.New(widen(s.oracle.X), s.oracle.Y, s.Params(), s.opts)
	require.NoError(t, err)
	x := uniform(s.rng, 9, 2)
	want, _ := s.oracle.Predict(x)
	mean, err := wide.Mean(widen(x))
	require.NoError(t, err)
	require.InDeltaSlice(t, want, mean, 1e-9)
}

func TestLeaveOneOutEqualsDeletingEachRow(t *testing.T) {
	const n = 21
	for seed := range 6 {
		s := newSpecimen(t, seed, n)
		held, err := s.LeaveOneOut(t.Context())
		require.NoError(t, err)
		require.Equal(t, s.oracle.Y, held.Y)
		for i := range n {
			g := s.oracle
			g.X = mat.NewDense(n-1, 2, slices.Delete(slices.Clone(g.X.RawMatrix().Data), 2*i, 2*i+2))
			g.Y, g.NoiseVar = slices.Delete(slices.Clone(g.Y), i, i+1), slices.Delete(slices.Clone(g.NoiseVar), i, i+1)
			mean, joint := g.Predict(mat.NewDense(1, 2, s.oracle.X.RawRowView(i)))
			require.InDelta(t, mean[0], held.Mean[i], 1e-9)
			require.InDelta(t, joint.At(0, 0)+s.oracle.NoiseVar[i], held.SDObs[i]*held.SDObs[i], 1e-9)
		}
	}
}

func TestAddingRowsEqualsRebuilding(t *testing.T) {
	const n = 52
	for seed := range 7 {
		s := newSpecimen(t, seed, n)
		g, opts, params := s.oracle, s.opts, s.Params()
		if seed == 6 { // whose centre moves
			opts.Kernel, params = kernel.Linear(), gp.Params{"sigma_f": 1, "length": 1, "noise": 0.1}
		}
		whole, err := gp.New(g.X, g.Y, params, opts)
		require.NoError(t, err)
		known := func(from, to int) []float64 {
			if s.opts.NoiseVar == nil {
				return nil
			}
			return s.opts.NoiseVar[from:to]
		}
		opts.NoiseVar = known(0, 15)
		first, err := gp.New(g.X.Slice(0, 15, 0, 2), g.Y[:15], params, opts)
		require.NoError(t, err)
		x, grown := uniform(s.rng, 9, 2), first
		before, err := first.Predict(x)
		require.NoError(t, err)
		for _, rows := range [][2]int{{15, 16}, {16, 17}, {17, 51}, {51, n}} {
			grown, err = grown.Add(g.X.Slice(rows[0], rows[1], 0, 2), g.Y[rows[0]:rows[1]], known(rows[0], rows[1]))
			require.NoError(t, err)
		}
		require.InDelta(t, whole.NLL(), grown.NLL(), 1e-8)
		for _, pair := range [][2]*gp.Model{{whole, grown}, {whole, reloaded(t, grown)}} {
			want, err := pair[0].Predict(x)
			require.NoError(t, err)
			got, err := pair[1].Predict(x)
			require.NoError(t, err)
			require.InDeltaSlice(t, slices.Concat(want.Mean, want.SDObs), slices.Concat(got.Mean, got.SDObs), 1e-9)
		}
		after, err := first.Predict(x)
		require.NoError(t, err)
		require.Equal(t, before, after)
	}
}

// bump is a kernel of the user's own.
type bump struct{}

func (bump) Params([]float64) []kernel.Param { return nil }
func (bump) Eval(a, b, _, _ []float64) float64 {
	return 1 / (1 + math.Pow(floats.Distance(a, b, 2), 2))
}

func TestSlopesMatchFiniteDifferences(t *testing.T) {
	for seed, k := range []kernel.Kernel{
		kernel.SE(), kernel.Matern12(), kernel.Matern32(), kernel.Matern52(), kernel.RQ(), kernel.Custom(bump{}),
		kernel.Sum(kernel.Product(kernel.Periodic(), kernel.Linear("x2"), kernel.SE()), kernel.Linear()),
	} {
		s := newSpecimen(t, seed, 23)
		s.opts.Kernel, s.opts.LogTarget = k, seed%3 == 0
		if kind.Has(k, kind.Periodic) {
			s.opts.Start = gp.Params{"period": 0.7}
		}
		obj, err := objective.New(s.oracle.X, s.oracle.Y, objective.Options{
			Kernel: k, Trend: s.opts.Trend, LogTarget: s.opts.LogTarget, NoiseVar: s.opts.NoiseVar, LearnNoise: s.opts.LearnNoise, Start: s.opts.Start,
		})
		require.NoError(t, err)
		model, err := gp.New(s.oracle.X, s.oracle.Y, obj.Params(obj.Start()), s.opts)
		require.NoError(t, err)
		at, slope, alone := []float64{s.rng.Float64(), s.rng.Float64()}, gp.Slope{}, make([]float64, 2)
		require.NoError(t, model.SlopeTo(&slope, at))
		mean, err := model.MeanSlope(alone, at)
		require.NoError(t, err)
		predict := func(x []float64) *gp.Prediction {
			p, err := model.Predict(mat.NewDense(1, 2, x))
			require.NoError(t, err)
			return p
		}
		require.InDeltaSlice(t, []float64{predict(at).Mean[0], predict(at).Mean[0], predict(at).SD[0]}, []float64{mean, slope.Mean, slope.SD}, 1e-12)
		central := &fd.Settings{Formula: fd.Central}
		dMean := fd.Gradient(nil, func(x []float64) float64 { return predict(x).Mean[0] }, at, central)
		dSD := fd.Gradient(nil, func(x []float64) float64 { return predict(x).SD[0] }, at, central)
		require.InDeltaSlice(t, slices.Concat(dMean, dMean, dSD), slices.Concat(alone, slope.DMean, slope.DSD), 1e-6, "%v", k)
	}
}

func TestSamplesHaveThePredictedMoments(t *testing.T) {
	for _, log := range []bool{false, true} {
		s := newSpecimen(t, 0, 12)
		s.opts.LogTarget = log
		model, err := gp.New(s.oracle.X, s.oracle.Y, gp.Params{"sigma_f": 0.4, "length": 0.3, "noise": 0.1}, s.opts)
		require.NoError(t, err)
		const count = 20_000
		x := uniform(s.rng, 18, 2)
		draws, err := model.Sample(x, count, 1)
		require.NoError(t, err)
		mean, joint, err := model.Covariance(x)
		require.NoError(t, err)
		var sampled mat.SymDense
		stat.CovarianceMatrix(&sampled, draws, nil)
		for i := range mean {
			require.InDelta(t, mean[i], stat.Mean(mat.Col(nil, i, draws), nil), 4*math.Sqrt(joint.At(i, i)/count))
			for j := range mean {
				require.InDelta(t, joint.At(i, j), sampled.At(i, j), 0.06*math.Sqrt(joint.At(i, i)*joint.At(j, j)))
			}
		}
		few, err := model.Sample(x, 3, 1)
		require.NoError(t, err)
		require.True(t, mat.Equal(draws.Slice(0, 3, 0, 18), few))
	}
}

func TestSamplesPassThroughExactData(t *testing.T) {
	x, y := mat.NewVecDense(4, []float64{0, 1, 2, 3}), []float64{5, 7, 6, 4}
	model, err := gp.New(x, y, gp.Params{"sigma_f": 1, "length": 1, "noise": 0}, gp.Options{})
	require.NoError(t, err)
	draws, err := model.Sample(mat.NewVecDense(6, []float64{0, 1, 2, 3, 9, 9}), 2, 0)
	require.NoError(t, err)
	require.InDeltaSlice(t, y, draws.RawRowView(0)[:4], 1e-5)
	require.InDelta(t, draws.At(0, 4), draws.At(0, 5), 1e-5)
	require.Greater(t, math.Abs(draws.At(0, 4)-draws.At(1, 4)), 0.01)
}

func TestNoPredictionIsSurerThanRoundingAllows(t *testing.T) {
	x, y := mat.NewVecDense(3, []float64{0, 1, 2}), []float64{5, 7, 6}
	model, err := gp.New(x, y, gp.Params{"sigma_f": 3, "length": 1, "noise": 0}, gp.Options{})
	require.NoError(t, err)
	beside := mat.NewVecDense(6, []float64{1e-12, 1 + 1e-12, 2 + 1e-12, -1e-12, 1 - 1e-12, 2 - 1e-12})
	for _, count := range []int{3, 6} { // one at a time, and as a batch
		p, err := model.Predict(beside.SliceVec(0, count))
		require.NoError(t, err)
		require.Greater(t, floats.Min(p.SD), 3e-8)
		require.Less(t, floats.Max(p.SD), 3e-7)
	}
}

// A model lends its factor to Intervals; one that has had rows added cannot.
func TestIntervalsAreTheSameFromABorrowedFactor(t *testing.T) {
	for _, seed := range []int{0, 2, 4} {
		s := newSpecimen(t, seed, 60)
		grown, err := gp.New(s.oracle.X.Slice(0, 59, 0, 2), s.oracle.Y[:59], s.Params(), s.opts)
		require.NoError(t, err)
		grown, err = grown.Add(s.oracle.X.Slice(59, 60, 0, 2), s.oracle.Y[59:], nil)
		require.NoError(t, err)
		want, err := grown.Intervals(t.Context())
		require.NoError(t, err)
		got, err := s.Intervals(t.Context())
		require.NoError(t, err)
		require.True(t, want["noise"].Identified)
		for name, in := range want {
			require.InDeltaSlice(t, []float64{in.Low, in.High}, []float64{got[name].Low, got[name].High}, 1e-7, name)
		}
	}
}

// BenchmarkIntervals fails unless the hyperparameters' intervals cover the truth 95% of the time.
func BenchmarkIntervals(b *testing.B) {
	const n, tables = 100, 200
	truth := gp.Params{"sigma_f": 2, "length.x1": 0.15, "length.x2": 0.25, "noise": 0.3}
	k, covered := oracle.Stationary("se", "", truth).Scaled(2), map[string]int{}
	for seed := range uint64(tables) {
		rng := rand.New(rand.NewPCG(seed, 3))
		x, joint := uniform(rng, n, 2), mat.NewSymDense(n, nil)
		for i := range n {
			for j := range i {
				joint.SetSym(j, i, k(x.RawRowView(i), x.RawRowView(j)))
			}
			joint.SetSym(i, i, 2*2+0.3*0.3)
		}
		normal, ok := distmv.NewNormal(make([]float64, n), joint, rng)
		require.True(b, ok)
		model, err := gp.Fit(b.Context(), x, normal.Rand(nil), gp.Options{Restarts: 2})
		require.NoError(b, err)
		intervals, err := model.Intervals(b.Context())
		require.NoError(b, err)
		for name, v := range truth {
			if in := intervals[name]; in.Low <= v && v <= in.High {
				covered[name]++
			}
		}
	}
	for name := range truth { // three standard errors
		b.ReportMetric(float64(covered[name])/tables, name)
		require.InDelta(b, 0.95, float64(covered[name])/tables, 0.046, name)
	}
}
