package fit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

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

// randomProblem crosses kernels, noise modes, trends, likelihoods, priors and fixed parameters.
func randomProblem(t *testing.T, rng *rand.Rand, x *mat.Dense, y []float64, seed int) problem {
	kernels := []kernel.Kernel{kernel.Product(kernel.Custom(cityBlock{}), kernel.RQ("x1")), kernel.Sum(kernel.SE(), kernel.Custom(cityBlock{}))}
	for _, expression := range []string{
		"se", "matern12", "matern32", "shared(matern52)", "rq", "periodic", "linear",
		"se + se*periodic(x1) + rq", "(se+linear)*(matern12(x1)+rq)*matern52",
	} {
		kernels = append(kernels, parse(t, expression))
	}
	opts := newProblem(x, y, model.Spec{
		Kernel: kernels[seed%len(kernels)], Trend: []sample.Trend{"zero", "constant", "linear"}[rng.IntN(3)],
		Restricted: rng.IntN(2) == 0, LogTarget: rng.IntN(4) == 0,
	})
	opts.Inference = model.Inference{Jitter: rng.IntN(4) == 0, Neighbors: []int{0, 0, 5, 20}[rng.IntN(4)]}
	opts.Fix = []model.Params{nil, nil, {"sigma_f": 0.8}, {"length": 0.4}, {"noise": 0.2}}[rng.IntN(5)]
	if opts.Inference.Neighbors > 0 && rng.IntN(2) == 0 {
		opts.Inference.Terms = 9
	}
	opts.LeaveOneOut = opts.Inference.Neighbors == 0 && !opts.Restricted && rng.IntN(2) == 0
	opts.Inference.Block, opts.Inference.Inducing = []int{0, 3, 18}[seed%3], []int{0, 16, 0, 32}[seed%4]
	if opts.LeaveOneOut {
		opts.Inference = opts.Inference.Exact()
	}
	if known := repeat(rng, x); rng.IntN(2) == 0 {
		opts.rows.NoiseVar, opts.LearnNoise = known, rng.IntN(2) == 0
	}
	if rng.IntN(3) == 0 {
		opts.Priors = map[string]model.Prior{"length": {Median: 1, LogSD: 0.5}, "noise": {Median: 0.1, LogSD: 1}}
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
		space := randomProblem(t, rng, x, y, seed).space(t)
		check := func(p optimize.Problem, at []float64, names []string) {
			report, err := gradcheck.Check(p, at, gradcheck.Options{Names: names, Tolerance: 1e-5})
			require.NoError(t, err)
			require.NotEqual(t, gradcheck.Fail, report.Verdict, "seed %d\n%v", seed, report)
			if report.Verdict != gradcheck.Pass && len(at) > 0 {
				inconclusive++
			}
		}
		check(space.Problem(), near(rng, start(space.Likelihood)), space.Table.Names(space.Free))
		job := space.Source(t.Context())(0, rng)
		check(job.Problem, job.Starts[0], space.Table.Names(space.Places))
		job.Done()
	}
	require.LessOrEqual(t, inconclusive, cases/20)
}

func TestAllNeighborsGiveTheExactLikelihood(t *testing.T) {
	for seed := range 22 {
		rng := seeded(seed)
		x, y := wavy(rng, 14+rng.IntN(30), 2)
		p := randomProblem(t, rng, x, y, seed)
		shape := p.Inference
		p.Inference, p.LeaveOneOut = shape.Exact(), false
		exact := p.space(t).Likelihood
		p.Inference = shape
		p.Inference.Neighbors, p.Inference.Terms = len(y)-1, 0
		values := exact.Coordinates().ValuesAt(near(rng, start(exact)), 1)
		wantGradient, gradient := make([]float64, len(values)), make([]float64, len(values))
		want, err := exact.Evaluate(t.Context(), values, wantGradient)
		require.NoError(t, err)
		nll, err := p.space(t).Evaluate(t.Context(), values, gradient)
		require.NoError(t, err)
		require.InDelta(t, want, nll, 1e-9*(1+math.Abs(want)))
		for i, g := range wantGradient {
			require.InDelta(t, g, gradient[i], 1e-7*(1+math.Abs(g)), exact.Table[i].Name)
		}
	}
}

func TestInformationMatchesItsFormula(t *testing.T) {
	const n = 37
	x, y := wavy(seeded(4), n, 2)
	l := newProblem(x, y, model.Spec{Trend: sample.Zero, Kernel: kernel.RQ()}).space(t).Likelihood
	covariance := func(at []float64) *mat.Dense {
		p, k := l.Table.Named(l.Coordinates().ValuesAt(at, 1)), mat.NewDense(n, n, nil)
		k.Apply(func(i, j int, _ float64) float64 {
			return oracle.Stationary("rq", "", p).Scaled(p["sigma_f"])(x.RawRowView(i), x.RawRowView(j)) + p["noise"]*p["noise"]*float64(1-min(1, max(i-j, j-i)))
		}, k)
		return k
	}
	var inverse, slope, want mat.Dense
	var alpha, column mat.VecDense
	require.NoError(t, inverse.Inverse(covariance(start(l))))
	alpha.MulVec(&inverse, mat.NewVecDense(n, y))
	s := mat.NewDense(n, len(l.Free), nil)
	for i := range l.Free {
		above, below := start(l), start(l)
		above[i], below[i] = above[i]+1e-5, below[i]-1e-5
		slope.Sub(covariance(above), covariance(below))
		column.MulVec(&slope, &alpha)
		s.SetCol(i, column.RawVector().Data)
	}
	want.Product(s.T(), &inverse, s)
	want.Scale(0.5/(2e-5*2e-5), &want)
	got, err := l.Information(t.Context(), l.Table.Starts(nil))
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(&want, got, 1e-6))
}

func TestProfilingFindsTheBestAmplitude(t *testing.T) {
	x, y := wavy(seeded(5), 30, 2)
	for _, inference := range []model.Inference{{}, {Neighbors: 4, Terms: 12}} {
		spec := model.Spec{Kernel: parse(t, "se + matern32"), Restricted: true, Start: model.Params{"sigma_f": 1e13, "noise": 1e12}}
		p := newProblem(x, y, spec)
		p.Inference = inference
		space := p.space(t)
		require.Len(t, space.Places, len(space.Free)-1)
		job := space.Source(t.Context())(0, seeded(0))
		f := job.Problem.Func(job.Starts[0])
		job.Done()
		values, err := space.Values(space.Params(job.Starts[0]))
		require.NoError(t, err)
		grad, along := make([]float64, len(values)), 0.0
		nll, err := space.Evaluate(t.Context(), values, grad)
		require.NoError(t, err)
		for _, i := range space.Table.Where((*model.Param).ScalesTarget) {
			along += grad[i] * values[i]
		}
		require.InDelta(t, space.NLL(f), nll, 1e-10)
		require.InDelta(t, 0, along, 1e-9)
	}
}
