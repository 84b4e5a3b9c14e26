package gradcheck_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
)

var gpNames = gradcheck.Options{Names: []string{"sigma_f", "length.a", "length.b", "noise"}}

// process is a textbook Gaussian process in the logarithms of gpNames.
type process struct {
	x [][2]float64
	y *mat.VecDense
}

// newProcess returns data with the given noise, and a point near their optimum.
func newProcess(seed uint64, noise float64) (process, []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	n := 12 + rng.IntN(20)
	g := process{x: make([][2]float64, n), y: mat.NewVecDense(n, nil)}
	for i := range n {
		g.x[i] = [2]float64{rng.Float64(), rng.Float64()}
		g.y.SetVec(i, math.Sin(3*g.x[i][0])+g.x[i][1]+noise*rng.NormFloat64())
	}
	return g, []float64{rng.NormFloat64() / 2, 3*rng.Float64() - 1, 4*rng.Float64() - 1, math.Log(noise)}
}

// covariance returns one entry of K and its derivatives.
func (g process) covariance(theta []float64, i, j int) (float64, [4]float64) {
	a := (g.x[i][0] - g.x[j][0]) / math.Exp(theta[1])
	b := (g.x[i][1] - g.x[j][1]) / math.Exp(theta[2])
	k, noise := math.Exp(2*theta[0])*math.Exp(-(a*a+b*b)/2), 0.0
	if i == j {
		noise = math.Exp(2 * theta[3])
	}
	return k + noise, [4]float64{2 * k, k * a * a, k * b * b, 2 * noise}
}

func (g process) factor(theta []float64) (chol *mat.Cholesky, alpha *mat.VecDense, ok bool) {
	k := mat.NewSymDense(len(g.x), nil)
	for i := range g.x {
		for j := range i + 1 {
			v, _ := g.covariance(theta, i, j)
			k.SetSym(i, j, v)
		}
	}
	chol, alpha = &mat.Cholesky{}, &mat.VecDense{}
	return chol, alpha, chol.Factorize(k) && chol.SolveVecTo(alpha, g.y) == nil
}

func (g process) problem() optimize.Problem {
	return optimize.Problem{
		Func: func(theta []float64) float64 {
			chol, alpha, ok := g.factor(theta)
			if !ok {
				return math.Inf(1)
			}
			return (mat.Dot(g.y, alpha) + chol.LogDet() + float64(len(g.x))*math.Log(2*math.Pi)) / 2
		},
		Grad: func(grad, theta []float64) {
			clear(grad)
			var inverse mat.SymDense
			chol, alpha, ok := g.factor(theta)
			if !ok || chol.InverseTo(&inverse) != nil {
				return
			}
			for i := range g.x {
				for j := range g.x {
					_, dK := g.covariance(theta, i, j)
					for p, d := range dK {
						grad[p] += (inverse.At(i, j) - alpha.AtVec(i)*alpha.AtVec(j)) * d / 2
					}
				}
			}
		},
	}
}

func TestCorrectLikelihoodNeverFails(t *testing.T) {
	const seeds = 20
	var worstCondition float64
	var inconclusive int
	for _, noise := range []float64{0.3, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 3e-7, 1e-7, 1e-8, 1e-10} {
		var passed, calls int
		for seed := range uint64(seeds) {
			g, theta := newProcess(seed, noise)
			report := check(t, counted(g.problem(), &calls), theta, gpNames)
			require.NotEqual(t, gradcheck.Fail, report.Verdict, "noise %g, seed %d\n%v", noise, seed, report)
			if report.Verdict == gradcheck.Pass {
				passed++
			} else {
				inconclusive++
			}
			if chol, _, ok := g.factor(theta); ok {
				worstCondition = max(worstCondition, chol.Cond())
			}
		}
		perParameter := float64(calls) / seeds / 4
		t.Logf("noise %g: %d of %d pass, %.1f calls a parameter", noise, passed, seeds, perParameter)
		assert.Less(t, perParameter, 25.0, "noise %g", noise)
		if noise >= 1e-2 {
			assert.Equal(t, seeds, passed, "noise %g", noise)
		}
	}
	assert.Greater(t, worstCondition, 1e14)
	assert.Positive(t, inconclusive)
}

// A noise variance of a few ulps of the diagonal makes the likelihood a staircase,
// and with the other parameters fixed nothing else reveals the rounding.
func TestNoiseLostInTheDiagonalNeverFails(t *testing.T) {
	for seed := range uint64(150) {
		g, _ := newProcess(seed, 1e-8)
		full := func(x []float64) []float64 { return []float64{0.1, -3, -2, x[0]} }
		report := check(t, optimize.Problem{
			Func: func(x []float64) float64 { return g.problem().Func(full(x)) },
			Grad: func(grad, x []float64) {
				all := make([]float64, 4)
				g.problem().Grad(all, full(x))
				grad[0] = all[3]
			},
		}, []float64{-16 - float64(seed)/40}, gradcheck.Options{})
		require.NotEqual(t, gradcheck.Fail, report.Verdict, "seed %d\n%v", seed, report)
	}
}

func TestLikelihoodPassesAtItsOptimum(t *testing.T) {
	for seed := range uint64(5) {
		g, theta := newProcess(seed, 0.1)
		result, err := optimize.Minimize(g.problem(), theta, &optimize.Settings{GradientThreshold: 1e-5}, &optimize.BFGS{})
		require.NoError(t, err)
		gradcheck.Assert(t, g.problem(), result.X, gpNames)
	}
}

func TestPlantedFaultsAreCaughtAndNamed(t *testing.T) {
	for name, c := range map[string]struct {
		fault  func(derivative, theta float64) float64
		reason string
	}{
		"sign":       {func(d, _ float64) float64 { return -d }, "right size but the wrong sign"},
		"factor":     {func(d, _ float64) float64 { return 2 * d }, "is 2 times"},
		"chain rule": {func(d, theta float64) float64 { return d / math.Exp(theta) }, "the analytic derivative is"},
		"0.1%":       {func(d, _ float64) float64 { return 1.001 * d }, "off by +0.1%"},
		"left out":   {func(_, _ float64) float64 { return 0 }, "is zero"},
		"NaN":        {func(_, _ float64) float64 { return math.NaN() }, "not finite"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(12) {
				g, theta := newProcess(seed, 0.1)
				p, wrong := g.problem(), int(seed%4)
				p.Grad = func(grad, theta []float64) {
					g.problem().Grad(grad, theta)
					grad[wrong] = c.fault(grad[wrong], theta[wrong])
				}
				report := check(t, p, theta, gpNames)
				want := slices.Repeat([]gradcheck.Verdict{gradcheck.Pass}, 4)
				want[wrong] = gradcheck.Fail
				require.Equal(t, want, verdicts(report), "seed %d\n%v", seed, report)
				assert.Equal(t, gradcheck.Fail, report.Verdict)
				assert.Contains(t, report.Parameters[wrong].Reason, c.reason)
				assert.Contains(t, report.String(), gpNames.Names[wrong]+": "+report.Parameters[wrong].Reason)
			}
		})
	}
}
