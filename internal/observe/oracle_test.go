package observe_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// A tiny problem is small enough to solve by weighting draws from its prior. Its
// functions take the latent value f, and the logarithm h of the noise's factor.
type tiny struct {
	options gp.Options
	params  gp.Params
	y       []float64
	density func(y, f, h float64) float64
	draw    func(rng *rand.Rand, f, h float64) float64
	// The errors allowed: of the nll, and of predictions in standard deviations of an observation.
	nll, share float64
	isBound    bool
}

func tinyProblems() map[string]tiny {
	const noise, dof, dispersion, margin = 0.5, 5, 0.2, 0.5
	student := distuv.StudentsT{Sigma: noise, Nu: dof}
	// The range is −1 to 1, and the targets' mean, where the warp has a slope of 1, is 0.
	const wide = 1 + margin
	warp := func(y float64) float64 { return wide * math.Atanh(y/wide) }
	return map[string]tiny{
		"student": {
			gp.Options{Family: objective.Student}, gp.Params{"noise": noise, "dof": dof}, []float64{0.3, -0.2, 0.9, 4, -0.6},
			func(y, f, _ float64) float64 { return student.Prob(y - f) },
			func(rng *rand.Rand, f, _ float64) float64 {
				return f + distuv.StudentsT{Sigma: noise, Nu: dof, Src: rng}.Rand()
			}, 0.4, 0.15, true,
		},
		"varying": {
			gp.Options{VaryingNoise: true}, gp.Params{"noise": noise, "noise_spread": 0.4, "noise_length.x1": 2}, []float64{0.3, -0.2, 0.9, 1.8, -0.6},
			func(y, f, h float64) float64 { return distuv.Normal{Mu: f, Sigma: noise * math.Exp(h)}.Prob(y) },
			func(rng *rand.Rand, f, h float64) float64 { return f + noise*math.Exp(h)*rng.NormFloat64() }, 0.4, 0.15, true,
		},
		"student that varies": {
			gp.Options{Family: gp.Student, VaryingNoise: true}, gp.Params{"noise": noise, "dof": dof, "noise_spread": 0.4, "noise_length.x1": 2}, []float64{0.3, -0.2, 0.9, 4, -0.6},
			func(y, f, h float64) float64 { return student.Prob((y-f)/math.Exp(h)) / math.Exp(h) },
			func(rng *rand.Rand, f, h float64) float64 {
				return f + math.Exp(h)*distuv.StudentsT{Sigma: noise, Nu: dof, Src: rng}.Rand()
			}, 0.8, 0.15, true, // the gaps of two bounds add up
		},
		"range": {
			gp.Options{Range: &objective.Bound{Low: -1, High: 1}}, gp.Params{"noise": noise, "margin": margin}, []float64{-1, -0.5, 1, 0.75, -0.25},
			func(y, f, _ float64) float64 {
				n := distuv.Normal{Mu: f, Sigma: noise}
				if math.Abs(y) == 1 {
					return distuv.UnitNormal.CDF(y * (f - warp(y)) / noise)
				}
				return n.Prob(warp(y)) / (1 - y*y/(wide*wide))
			},
			func(rng *rand.Rand, f, _ float64) float64 {
				return min(max(wide*math.Tanh((f+noise*rng.NormFloat64())/wide), -1), 1)
			}, 0.03, 0.03, false,
		},
		"count": {
			gp.Options{Family: objective.Count}, gp.Params{"dispersion": dispersion}, []float64{0, 1, 4, 6, 0},
			func(y, f, _ float64) float64 {
				size, mean := 1/dispersion, math.Exp(f)
				return math.Gamma(y+size) / math.Gamma(size) / math.Gamma(y+1) * math.Pow(size/(size+mean), size) * math.Pow(mean/(size+mean), y)
			},
			func(rng *rand.Rand, f, _ float64) float64 {
				return poisson(rng, math.Exp(f)*distuv.Gamma{Alpha: 1 / dispersion, Beta: 1 / dispersion, Src: rng}.Rand())
			}, 0.03, 0.03, false,
		},
		"binary": {
			gp.Options{Family: objective.Binary}, gp.Params{}, []float64{0, 1, 1, 1, 0},
			func(y, f, _ float64) float64 { return distuv.UnitNormal.CDF((2*y - 1) * f) },
			func(rng *rand.Rand, f, _ float64) float64 { return trial(rng, distuv.UnitNormal.CDF(f)) }, 0.03, 0.03, false,
		},
	}
}

// priorAt returns a process of mean zero at some points.
func priorAt(t *testing.T, rng *rand.Rand, points []float64, k func(r float64) float64) *distmv.Normal {
	covariance := mat.NewSymDense(len(points), nil)
	for i, a := range points {
		for j, b := range points {
			covariance.SetSym(i, j, k(math.Abs(a-b)))
		}
	}
	prior, ok := distmv.NewNormal(make([]float64, len(points)), covariance, rng)
	require.True(t, ok)
	return prior
}

func TestApproximationsAgreeWithSampling(t *testing.T) {
	const draws, newPoint = 200_000, 3
	points, pointOf := []float64{0, 1, 2.2, 1.5}, []int{0, 0, 1, 1, 2}
	for name, c := range tinyProblems() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(1, 18))
			function := priorAt(t, rng, points, func(r float64) float64 { return math.Exp(-r * r / 2) })
			noise := priorAt(t, rng, points, func(r float64) float64 {
				s := math.Sqrt(5) * r / 2
				return 0.4 * 0.4 * (1 + s + s*s/3) * math.Exp(-s)
			})
			weights, observed, densities := make([]float64, draws), make([]float64, draws), make([]float64, draws)
			f, h := make([]float64, len(points)), make([]float64, len(points))
			for i := range draws {
				function.Rand(f)
				noise.Rand(h)
				weights[i] = 1
				for row, at := range pointOf {
					weights[i] *= c.density(c.y[row], f[at], h[at])
				}
				observed[i], densities[i] = c.draw(rng, f[newPoint], h[newPoint]), c.density(c.y[2], f[newPoint], h[newPoint])
			}

			x := mat.NewDense(len(pointOf), 1, nil)
			for row, at := range pointOf {
				x.Set(row, 0, points[at])
			}
			c.options.Kernel, c.options.Trend = kernel.SE(), objective.ZeroTrend
			c.params["sigma_f"], c.params["length.x1"] = 1, 1
			m, err := gp.New(x, c.y, c.params, c.options)
			require.NoError(t, err)
			p := mustPredict(t, m, mat.NewDense(1, 1, points[newPoint:]))

			nll := -math.Log(floats.Sum(weights) / draws)
			mean, sd := stat.PopMeanStdDev(observed, weights)
			assert.InDelta(t, nll, m.NLL(), c.nll)
			assert.True(t, !c.isBound || m.NLL() > nll, "a lower bound")
			assert.InDelta(t, mean, p.Mean[0], c.share*sd)
			assert.InDelta(t, sd, p.SDObs[0], c.share*sd)
			assert.InDelta(t, math.Log(stat.Mean(densities, weights)), p.LogDensity(0, c.y[2]), c.share)
			for _, q := range []float64{0.1, 0.5, 0.9} {
				y, below := p.Quantile(0, q), 0.0
				for i, v := range observed {
					if v <= y {
						below += weights[i]
					}
				}
				assert.InDelta(t, below/floats.Sum(weights), p.CDF(0, y), c.share/2)
			}
		})
	}
}
