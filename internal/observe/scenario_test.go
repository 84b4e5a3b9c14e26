package observe_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// noisy observes the wave with normal noise whose size depends on the first input.
func noisy(sd func(a float64) float64) func(*rand.Rand, float64, float64) float64 {
	return func(rng *rand.Rand, a, b float64) float64 { return wave(a, b) + sd(a)*rng.NormFloat64() }
}

func even(float64) float64 { return 0.2 }

func TestStudentIgnoresSlipsAndCostsLittleWithout(t *testing.T) {
	t.Parallel()
	x, y := scatterRows(1, 60, 1, noisy(even))
	xNew, yNew := scatterRows(2, 300, 1, noisy(even))
	student := gp.Options{Kernel: kernel.SE(), Family: objective.Student}
	clean := scoreOf(t, mustFit(t, x, y, gp.Options{Kernel: kernel.SE()}), xNew, yNew).RMSE()
	assert.Less(t, scoreOf(t, mustFit(t, x, y, student), xNew, yNew).RMSE(), 1.02*clean)
	y[0], y[1], y[2] = y[0]-30, y[1]-30, y[2]+999
	assert.Less(t, scoreOf(t, mustFit(t, x, y, student), xNew, yNew).RMSE(), 1.1*clean)
}

func TestVaryingNoiseFollowsTheNoise(t *testing.T) {
	t.Parallel()
	sd := func(a float64) float64 { return 0.05 * math.Exp(3*a) }
	points := mat.NewDense(2, 2, []float64{0.15, 0.5, 0.85, 0.5})
	for sites, repeats := range map[int]int{30: 4, 80: 1} {
		x, y := scatterRows(1, sites, repeats, noisy(sd))
		p := mustPredict(t, mustFit(t, x, y, gp.Options{Kernel: kernel.SE(), VaryingNoise: true}), points)
		for i, sdObs := range p.SDObs {
			assert.InEpsilon(t, sd(points.At(i, 0)), math.Sqrt(sdObs*sdObs-p.SD[i]*p.SD[i]), 0.4, "%d repeats", repeats)
		}
	}
}

func TestVaryingNoiseCostsLittleWhereTheNoiseIsEven(t *testing.T) {
	t.Parallel()
	x, y := scatterRows(1, 60, 1, noisy(even))
	freshX, freshY := scatterRows(2, 500, 1, noisy(even))
	var varying, plain gp.Score
	require.NoError(t, varying.Add(mustPredict(t, mustFit(t, x, y, gp.Options{VaryingNoise: true}), freshX), freshY))
	require.NoError(t, plain.Add(mustPredict(t, mustFit(t, x, y, gp.Options{}), freshX), freshY))
	assert.Less(t, varying.NLPD(), plain.NLPD()+0.03)
}

// Each family must come near the score of the distribution that made the rows.
func TestFamiliesApproachTheTruth(t *testing.T) {
	logit := func(a, b float64) distuv.Normal { return distuv.Normal{Mu: 2 * wave(a, b), Sigma: 0.4} }
	rain := func(a, b float64) distuv.Normal { return distuv.Normal{Mu: wave(a, b), Sigma: 0.2} }
	chance := func(a, b float64) float64 { return 1 / (1 + math.Exp(-2*wave(a, b))) }
	for name, c := range map[string]struct {
		options    gp.Options
		observe    func(rng *rand.Rand, a, b float64) float64
		logDensity func(y, a, b float64) float64
	}{
		"percent": {
			gp.Options{Range: &objective.Bound{High: 100}},
			func(rng *rand.Rand, a, b float64) float64 {
				return 100 / (1 + math.Exp(-logit(a, b).Quantile(rng.Float64())))
			},
			func(y, a, b float64) float64 {
				return logit(a, b).LogProb(math.Log(y/(100-y))) - math.Log(y*(100-y)/100)
			},
		},
		"rainfall": {
			gp.Options{Range: &objective.Bound{High: math.Inf(1)}},
			func(rng *rand.Rand, a, b float64) float64 {
				return math.Pow(max(0, rain(a, b).Quantile(rng.Float64())), 2)
			},
			func(y, a, b float64) float64 {
				if y == 0 {
					return math.Log(rain(a, b).CDF(0))
				}
				return rain(a, b).LogProb(math.Sqrt(y)) - math.Log(2*math.Sqrt(y))
			},
		},
		"counts": {
			gp.Options{Family: objective.Count},
			func(rng *rand.Rand, a, b float64) float64 { return poisson(rng, math.Exp(1+wave(a, b))) },
			func(y, a, b float64) float64 { return distuv.Poisson{Lambda: math.Exp(1 + wave(a, b))}.LogProb(y) },
		},
		"classes": {
			gp.Options{Family: objective.Binary},
			func(rng *rand.Rand, a, b float64) float64 { return trial(rng, chance(a, b)) },
			func(y, a, b float64) float64 { return distuv.Bernoulli{P: chance(a, b)}.LogProb(y) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, y := scatterRows(1, 80, 1, c.observe)
			xNew, yNew := scatterRows(2, 300, 1, c.observe)
			truth := 0.0
			for i, v := range yNew {
				truth -= c.logDensity(v, xNew.At(i, 0), xNew.At(i, 1)) / float64(len(yNew))
			}
			c.options.Kernel = kernel.SE()
			score := scoreOf(t, mustFit(t, x, y, c.options), xNew, yNew)
			assert.InDelta(t, truth, score.NLPD(), 0.15)
			assert.GreaterOrEqual(t, score.Coverage(), 0.92)
		})
	}
}

func TestCountsShowTheirDispersion(t *testing.T) {
	t.Parallel()
	for _, dispersion := range []float64{1e-6, 0.4} {
		x, y := scatterRows(1, 25, 8, func(rng *rand.Rand, a, b float64) float64 {
			return poisson(rng, math.Exp(2+wave(a, b))*distuv.Gamma{Alpha: 1 / dispersion, Beta: 1 / dispersion, Src: rng}.Rand())
		})
		m := mustFit(t, x, y, gp.Options{Kernel: kernel.SE(), Family: objective.Count, PlugIn: true})
		assert.InDelta(t, dispersion, m.Params()["dispersion"], 0.02+dispersion/3)
	}
}

func TestZerosAroundAHotSpotKeepASmallMean(t *testing.T) {
	t.Parallel()
	rate := func(_ *rand.Rand, a, b float64) float64 { return 30 * math.Exp(-40*((a-0.3)*(a-0.3)+(b-0.6)*(b-0.6))) }
	x, y := scatterRows(1, 60, 1, func(rng *rand.Rand, a, b float64) float64 { return poisson(rng, rate(rng, a, b)) })
	xNew, truth := scatterRows(2, 200, 1, rate)
	p := mustPredict(t, mustFit(t, x, y, gp.Options{Kernel: kernel.SE(), Family: objective.Count}), xNew)
	assert.Less(t, floats.Distance(p.Mean, truth, 2), floats.Norm(truth, 2)/2)
}

func TestSeparatedClassesStayFinite(t *testing.T) {
	t.Parallel()
	side := func(_ *rand.Rand, a, b float64) float64 { return math.Ceil(a - b) }
	x, y := scatterRows(1, 40, 1, side)
	xNew, yNew := scatterRows(2, 200, 1, side)
	for _, trend := range []objective.Trend{objective.ConstantTrend, objective.LinearTrend} {
		m := mustFit(t, x, y, gp.Options{Kernel: kernel.SE(), Family: objective.Binary, Trend: trend})
		assert.Less(t, scoreOf(t, m, xNew, yNew).NLPD(), math.Ln2/2, "half of a coin's log loss, with the %s trend", trend)
	}
}

func TestRepeatedTrialsAllCount(t *testing.T) {
	t.Parallel()
	x, y := scatterRows(1, 6, 200, func(rng *rand.Rand, _, _ float64) float64 { return trial(rng, 0.05) })
	m := mustFit(t, x, y, gp.Options{Kernel: kernel.SE(), Family: objective.Binary})
	rows, _ := m.Dims()
	assert.Len(t, y, rows)
	p := mustPredict(t, m, x.Slice(0, 1, 0, 2))
	assert.InDelta(t, 0.05, p.Mean[0], 0.025)
	assert.Less(t, p.SD[0], math.Sqrt(0.05*0.95/200), "better than one setting's own trials")
}

// Each row alone says next to nothing of a function that is all but flat.
func TestRareEventsAmongManyRowsKeepTheirRate(t *testing.T) {
	t.Parallel()
	x, y := scatterRows(1, 6000, 1, func(rng *rand.Rand, _, _ float64) float64 { return trial(rng, 0.004) })
	rate := floats.Sum(y) / float64(len(y))
	m, err := gp.New(x, y, gp.Params{"sigma_f": 0.001, "length": 1}, gp.Options{Family: gp.Binary})
	require.NoError(t, err)
	assert.InEpsilon(t, rate, mustPredict(t, m, x.Slice(0, 1, 0, 2)).Mean[0], 0.02)
	assert.InDelta(t, float64(len(y))*distuv.Bernoulli{P: rate}.Entropy(), m.NLL(), 1)
}
