package observe_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/gradcheck"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/likelihood"
	"github.com/kernfit/kernfit/objective"
)

// gamma has the mean exp(f), and the standard deviation mean/√shape.
func gamma() *likelihood.Definition {
	at := func(mean float64, theta []float64) distuv.Gamma {
		return distuv.Gamma{Alpha: theta[0], Beta: theta[0] / mean}
	}
	return &likelihood.Definition{
		Name: "gamma", Link: likelihood.Log, High: math.Inf(1), Params: []kernel.Param{{Name: "shape", Low: 1, High: 30}},
		LogDensity: func(y, mean float64, theta []float64) float64 { return at(mean, theta).LogProb(y) },
		CDF:        func(y, mean float64, theta []float64) float64 { return at(mean, theta).CDF(y) },
		SD:         func(mean float64, theta []float64) float64 { return at(mean, theta).StdDev() },
		Grad: func(grad []float64, y, mean float64, theta []float64) float64 {
			grad[0] = math.Log(theta[0]*y/mean) + 1 - y/mean - mathext.Digamma(theta[0])
			return theta[0] * (y/mean - 1) / mean
		},
	}
}

// ownLogistic has no Grad, and no link.
func ownLogistic() *likelihood.Definition {
	return &likelihood.Definition{
		Name: "logistic", Params: []kernel.Param{{Name: "width", Low: 0.05, High: 1}},
		LogDensity: func(y, mean float64, theta []float64) float64 {
			return -math.Log(4 * theta[0] * math.Pow(math.Cosh((y-mean)/(2*theta[0])), 2))
		},
		CDF: func(y, mean float64, theta []float64) float64 { return expit((y - mean) / theta[0]) },
		SD:  func(_ float64, theta []float64) float64 { return theta[0] * math.Pi / math.Sqrt(3) },
	}
}

func ownCoin() *likelihood.Definition {
	return &likelihood.Definition{
		Name: "coin", Link: likelihood.Logit, High: 1, Whole: true,
		LogDensity: func(y, mean float64, _ []float64) float64 { return distuv.Bernoulli{P: mean}.LogProb(y) },
		CDF:        func(y, mean float64, _ []float64) float64 { return distuv.Bernoulli{P: mean}.CDF(y) },
		SD:         func(mean float64, _ []float64) float64 { return distuv.Bernoulli{P: mean}.StdDev() },
	}
}

func expit(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

// normalMean is that of g over a normal value, by the midpoint rule.
func normalMean(mean, sd float64, nodes int, g func(float64) float64) (sum float64) {
	const reach = 8
	for i := range nodes {
		t := reach * (2*(float64(i)+0.5)/float64(nodes) - 1)
		sum += 2 * reach / float64(nodes) * distuv.UnitNormal.Prob(t) * g(mean+sd*t)
	}
	return sum
}

// A row is what an observation model sees besides the inputs.
type row struct {
	y, size, known float64
	side           int
}

// An assembly is some parts, with the definition of the model that they make.
type assembly struct {
	options gp.Options
	params  gp.Params
	// draw observes the latent value f at the first input a, and density is at the params.
	draw    func(rng *rand.Rand, f, a float64) row
	density func(r row, f float64) float64
	// tolerance is the error allowed of the approximation, in nats.
	tolerance float64
}

// limited censors a value outside two bounds.
func limited(y, low, high float64) row {
	switch {
	case y < low:
		return row{y: low, side: -1}
	case y > high:
		return row{y: high, side: 1}
	}
	return row{y: y}
}

// censoredDensity is that of a row whose target, after a warp of that slope, is z.
func censoredDensity(r row, z, slope, f, sd float64) float64 {
	if r.side != 0 {
		return distuv.UnitNormal.CDF(float64(r.side) * (f - z) / sd)
	}
	return distuv.Normal{Mu: f, Sigma: sd}.Prob(z) * slope
}

func assemblies() map[string]assembly {
	const noise, dispersion, dof = 0.3, 0.15, 6
	return map[string]assembly{
		"exposure": {
			gp.Options{Exposure: "n"}, gp.Params{"dispersion": dispersion},
			func(rng *rand.Rand, f, _ float64) row {
				size := math.Floor(12*rng.Float64()) / 2
				return row{y: poisson(rng, size*math.Exp(f)*distuv.Gamma{Alpha: 1 / dispersion, Beta: 1 / dispersion, Src: rng}.Rand()), size: size}
			},
			func(r row, f float64) float64 {
				size, mean := 1/dispersion, r.size*math.Exp(f)
				return math.Gamma(r.y+size) / math.Gamma(size) / math.Gamma(r.y+1) * math.Pow(size/(size+mean), size) * math.Pow(mean/(size+mean), r.y)
			}, 0.02,
		},
		"trials": {
			gp.Options{Trials: "n"}, gp.Params{"dispersion": dispersion},
			func(rng *rand.Rand, f, _ float64) (r row) {
				chance := expit(f + math.Sqrt(dispersion)*rng.NormFloat64())
				for range rng.IntN(25) {
					r.size, r.y = r.size+1, r.y+trial(rng, chance)
				}
				return r
			},
			func(r row, f float64) float64 {
				return normalMean(f, math.Sqrt(dispersion), 30, func(logit float64) float64 {
					return float64(combin.Binomial(int(r.size), int(r.y))) * math.Pow(expit(logit), r.y) * math.Pow(expit(-logit), r.size-r.y)
				})
			}, 0.02,
		},
		"censored": {
			gp.Options{}, gp.Params{"noise": noise},
			func(rng *rand.Rand, f, _ float64) row { return limited(f+noise*rng.NormFloat64(), -0.3, 0.9) },
			func(r row, f float64) float64 { return censoredDensity(r, r.y, 1, f, noise) }, 0.05,
		},
		"censored logarithm": {
			gp.Options{LogTarget: true}, gp.Params{"noise": noise},
			func(rng *rand.Rand, f, _ float64) row { return limited(math.Exp(f+noise*rng.NormFloat64()), 0.8, 3) },
			func(r row, f float64) float64 { return censoredDensity(r, math.Log(r.y), 1/r.y, f, noise) }, 0.05,
		},
		"censored with known noise": {
			gp.Options{LearnNoise: true}, gp.Params{"noise": noise},
			func(rng *rand.Rand, f, _ float64) row {
				known := 0.1 * float64(1+rng.IntN(2))
				r := limited(f+math.Sqrt(noise*noise+known)*rng.NormFloat64(), -0.3, 0.9)
				r.known = known
				return r
			},
			func(r row, f float64) float64 { return censoredDensity(r, r.y, 1, f, math.Sqrt(noise*noise+r.known)) }, 0.05,
		},
		"censored in a range": {
			gp.Options{Range: &gp.Bound{Low: -1, High: 4}}, nil,
			func(rng *rand.Rand, f, _ float64) row { return limited(max(f+noise*rng.NormFloat64(), -1), -2, 0.9) }, nil, 0,
		},
		"student with known noise": {
			gp.Options{Family: gp.Student}, gp.Params{"dof": dof},
			func(rng *rand.Rand, f, _ float64) row {
				sd := 0.2 + 0.3*rng.Float64()
				return row{y: distuv.StudentsT{Mu: f, Sigma: sd, Nu: dof, Src: rng}.Rand(), known: sd * sd}
			},
			func(r row, f float64) float64 {
				return distuv.StudentsT{Mu: f, Sigma: math.Sqrt(r.known), Nu: dof}.Prob(r.y)
			}, 0.3,
		},
		"varying logarithm": {
			gp.Options{LogTarget: true, VaryingNoise: true}, nil,
			func(rng *rand.Rand, f, a float64) row {
				return row{y: math.Exp(f + 0.05*math.Exp(2.5*a)*rng.NormFloat64())}
			}, nil, 0,
		},
		"gamma": {
			gp.Options{Likelihood: gamma()}, gp.Params{"shape": 5},
			func(rng *rand.Rand, f, _ float64) row {
				return row{y: distuv.Gamma{Alpha: 5, Beta: 5 / math.Exp(f), Src: rng}.Rand()}
			},
			func(r row, f float64) float64 { return distuv.Gamma{Alpha: 5, Beta: 5 / math.Exp(f)}.Prob(r.y) }, 0.02,
		},
		"logistic": {
			gp.Options{Likelihood: ownLogistic()}, gp.Params{"width": noise},
			func(rng *rand.Rand, f, _ float64) row { return row{y: f + noise*math.Log(1/rng.Float64()-1)} },
			func(r row, f float64) float64 { return expit((r.y-f)/noise) * expit((f-r.y)/noise) / noise }, 0.03,
		},
		"coin": {
			gp.Options{Likelihood: ownCoin()}, gp.Params{},
			func(rng *rand.Rand, f, _ float64) row { return row{y: trial(rng, expit(f))} },
			func(r row, f float64) float64 { return expit((2*r.y - 1) * f) }, 0.02,
		},
	}
}

func eachAssembly(t *testing.T, test func(t *testing.T, c assembly)) {
	for name, c := range assemblies() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func (c assembly) isSized() bool { return c.options.Exposure+c.options.Trials != "" }

// table lays rows out at some values of the input a, and returns the options that go with them.
func (c assembly) table(as []float64, rows []row) (x *mat.Dense, y []float64, o gp.Options) {
	var cells []float64
	o = c.options
	o.Names, o.Kernel = []string{"a"}, kernel.SE()
	if c.isSized() {
		o.Names = []string{"n", "a"}
	}
	for i, r := range rows {
		cells = append(cells, []float64{r.size, as[i]}[2-len(o.Names):]...)
		y, o.Censored = append(y, r.y), append(o.Censored, r.side)
		if r.known > 0 {
			o.NoiseVar = append(o.NoiseVar, r.known)
		}
	}
	return mat.NewDense(len(rows), len(o.Names), cells), y, o
}

// drawn is a table of a wave, with so many rows at each of some random inputs.
func (c assembly) drawn(seed uint64, inputs, repeats int) (*mat.Dense, []float64, gp.Options) {
	var as []float64
	var rows []row
	rng := rand.New(rand.NewPCG(seed, 33))
	for range inputs {
		a := rng.Float64()
		for range repeats {
			as, rows = append(as, a), append(rows, c.draw(rng, wave(a, 0.5), a))
		}
	}
	return c.table(as, rows)
}

// With rows at two inputs, the posterior is a double integral. A new row is at the first.
func TestPartsAgreeWithQuadrature(t *testing.T) {
	const nodes = 120
	const skew = 0.1 // what a normal posterior may miss of the true one, in a log density
	eachAssembly(t, func(t *testing.T, c assembly) {
		if c.density == nil {
			t.Skip("its parts have oracles of their own")
		}
		rng, as, rho := rand.New(rand.NewPCG(4, 33)), []float64{0, 0, 1, 1, 1}, math.Exp(-0.5)
		var rows []row
		for _, a := range as {
			rows = append(rows, c.draw(rng, 1.2*a-0.4, a))
		}
		integral := func(g func(f float64) float64) float64 {
			return normalMean(0, 1, nodes, func(f float64) float64 {
				return g(f) * c.density(rows[0], f) * c.density(rows[1], f) * normalMean(rho*f, math.Sqrt(1-rho*rho), nodes, func(f float64) float64 {
					return c.density(rows[2], f) * c.density(rows[3], f) * c.density(rows[4], f)
				})
			})
		}
		x, y, o := c.table(as, rows)
		o.Trend, c.params["sigma_f"], c.params["length"] = gp.ZeroTrend, 1, 1
		m, err := gp.New(x, y, c.params, o)
		require.NoError(t, err)
		evidence := integral(func(float64) float64 { return 1 })
		assert.InDelta(t, -math.Log(evidence), m.NLL(), c.tolerance)
		for _, r := range rows { // of one row, expectation propagation is exact
			if x, y, own := c.table(as[:1], []row{r}); o.Family != gp.Student {
				own.Trend = gp.ZeroTrend
				one, err := gp.New(x, y, c.params, own)
				require.NoError(t, err)
				assert.InDelta(t, -math.Log(normalMean(0, 1, 10*nodes, func(f float64) float64 { return c.density(r, f) })), one.NLL(), 1e-5)
			}
		}

		for range 4 {
			fresh := c.draw(rng, -0.3, 0)
			x, y, o = c.table(as[:1], []row{fresh})
			var p gp.Prediction
			var score gp.Score
			require.NoError(t, m.PredictTo(&p, x, o.NoiseVar))
			require.NoError(t, score.AddCensored(&p, y, o.Censored))
			assert.InDelta(t, -math.Log(integral(func(f float64) float64 { return c.density(fresh, f) })/evidence), score.NLPD(), max(c.tolerance, skew))
		}
	})
}

// The density is held to an oracle above, and here all else is held to the density.
func TestALawsMomentsAndQuantilesFollowItsDensity(t *testing.T) {
	eachAssembly(t, func(t *testing.T, c assembly) {
		if c.options.Range != nil {
			t.Skip("a range has a test of its own")
		}
		x, y, o := c.drawn(1, 25, 1)
		o.PlugIn, o.Restarts = true, 1
		m := mustFit(t, x, y, o)
		point, _, _ := c.table([]float64{0.4}, []row{{size: 17}})
		p := mustPredict(t, m, point)
		from, to, step := p.Quantile(0, 1e-7), p.Quantile(0, 1-1e-7), 1.0
		if !c.isSized() && (o.Likelihood == nil || !o.Likelihood.Whole) {
			step = (to - from) / 4000
		}
		var mass, first, second float64
		for v := from; v <= to; v += step {
			chance := step * math.Exp(p.LogDensity(0, v))
			mass, first, second = mass+chance, first+chance*v, second+chance*v*v
			if int((v-from)/step)%7 == 0 {
				require.InDelta(t, mass, p.CDF(0, v+step/2), 1e-3)
			}
		}
		assert.InDelta(t, 1, mass, 1e-4)
		assert.InDelta(t, first, p.Mean[0], 1e-3*p.SDObs[0])
		assert.InEpsilon(t, math.Sqrt(second-first*first), p.SDObs[0], 5e-3)
	})
}

func TestGradientsOfParts(t *testing.T) {
	eachAssembly(t, func(t *testing.T, c assembly) {
		for repeats, trend := range []gp.Trend{gp.ConstantTrend, gp.LinearTrend, gp.ZeroTrend} {
			x, y, o := c.drawn(2, 10, 1+repeats)
			o.Trend, o.Restricted = trend, trend == gp.LinearTrend
			nll, err := objective.New(x, y, o)
			require.NoError(t, err)
			gradcheck.Assert(t, nll.Problem(), nll.Start(), gradcheck.Options{Names: nll.Names()})
		}
	})
}

// Blocks and inducing rows make a prior of their own, which is all but the exact one for a smooth kernel.
func TestTheLikelihoodOfBlocksIsCloseAndHasItsOwnGradient(t *testing.T) {
	eachAssembly(t, func(t *testing.T, c assembly) {
		x, y, o := c.drawn(3, 70, 1)
		rows, err := sample.NewCensored(x, y, o.NoiseVar, o.Censored)
		require.NoError(t, err)
		problem := func(in model.Inference) (optimize.Problem, []float64) {
			compiled, err := in.Compile(model.SpecOf(o), rows)
			require.NoError(t, err)
			l, err := compiled.Likelihood(model.Neighborhoods{})
			require.NoError(t, err)
			var start []float64
			for _, i := range compiled.Free {
				start = append(start, compiled.Table[i].Coordinate(compiled.Table[i].Start))
			}
			return l.Problem(), start
		}
		exact, start := problem(model.Inference{})
		blocks, _ := problem(model.Inference{Block: 16, Inducing: 16})
		assert.InDelta(t, exact.Func(start), blocks.Func(start), 0.05)

		o.Kernel = kernel.Matern12()
		for _, in := range []model.Inference{{Block: 32, Inducing: 16}, {Block: 16, Inducing: 16, Terms: 40}} {
			o.Restricted = in.Terms == 0
			rough, start := problem(in)
			gradcheck.Assert(t, rough, start, gradcheck.Options{})
		}
	})
}

func TestPartsByDefault(t *testing.T) {
	eachAssembly(t, func(t *testing.T, c assembly) {
		x, y, o := c.drawn(4, 40, 1)
		m := mustFit(t, x, y, o)
		xNew, yNew, oNew := c.drawn(5, 60, 1)
		var p gp.Prediction
		var score gp.Score
		require.NoError(t, m.PredictTo(&p, xNew, oNew.NoiseVar))
		require.NoError(t, score.AddCensored(&p, yNew, oNew.Censored))
		assert.GreaterOrEqual(t, score.Coverage(), 0.88)

		points, _, _ := c.table([]float64{0.3, 0.5}, []row{{size: 9}, {size: 4}})
		checkDrawsAndSlopes(t, m, points)

		var file bytes.Buffer
		require.NoError(t, m.Save(&file))
		loaded, err := gp.Load(&file, gp.NamedLikelihood(gamma()), gp.NamedLikelihood(ownLogistic()), gp.NamedLikelihood(ownCoin()))
		require.NoError(t, err)
		assertAlike(t, mustPredict(t, m, points), mustPredict(t, loaded, points), 0)
		assert.Equal(t, m.Options().Censored, loaded.Options().Censored)

		grown, err := loaded.AddCensored(xNew, yNew, oNew.NoiseVar, oNew.Censored)
		require.NoError(t, err)
		assert.Less(t, floats.Sum(mustPredict(t, grown, xNew).SD), floats.Sum(p.SD))
	})
}

func checkDrawsAndSlopes(t *testing.T, m *gp.Model, points *mat.Dense) {
	const count, step = 4000, 1e-4
	p := mustPredict(t, m, points)
	draws, err := m.Sample(points, count, 1)
	require.NoError(t, err)
	mean, joint, err := m.Covariance(points)
	require.NoError(t, err)
	first, second := mat.Col(nil, 0, draws), mat.Col(nil, 1, draws)
	assert.InDeltaSlice(t, p.Mean, mean, 1e-9)
	assert.InDelta(t, p.Mean[0], stat.Mean(first, nil), 4*p.SD[0]/math.Sqrt(count))
	assert.InEpsilon(t, p.SD[0], stat.StdDev(first, nil), 0.1)
	assert.InDelta(t, stat.Correlation(first, second, nil), joint.At(0, 1)/(p.SD[0]*p.SD[1]), 0.08)

	var slope gp.Slope
	x := points.RawRowView(0)
	require.NoError(t, m.SlopeTo(&slope, x))
	a, around := len(x)-1, mat.NewDense(2, len(x), slices.Concat(x, x))
	around.Set(0, a, x[a]-step)
	around.Set(1, a, x[a]+step)
	p = mustPredict(t, m, around)
	assert.InDelta(t, (p.Mean[1]-p.Mean[0])/(2*step), slope.DMean[a], 1e-4)
	assert.InDelta(t, (p.SD[1]-p.SD[0])/(2*step), slope.DSD[a], 1e-4)
	if a > 0 {
		assert.InEpsilon(t, slope.Mean/x[0], slope.DMean[0], 1e-9, "the mean is proportional to the size")
	}
}

func TestPredictionsAllocateNothing(t *testing.T) {
	for name, c := range assemblies() {
		x, y, o := c.drawn(6, 20, 1)
		o.PlugIn, o.Restarts = true, 1
		m := mustFit(t, x, y, o)
		point, _, _ := c.table([]float64{0.4}, []row{{size: 17}})
		p := mustPredict(t, m, point)
		least := math.Inf(1) // as a pool may drop its memory at any time
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() { _ = m.PredictTo(p, point, nil) }))
		}
		assert.Zero(t, least, name)
	}
}

func TestRowsOfNoSizeCarryNothing(t *testing.T) {
	for _, name := range []string{"exposure", "trials"} {
		c := assemblies()[name]
		c.params["sigma_f"], c.params["length"] = 1, 0.5
		as, rows := []float64{0, 0.3, 1, 0.5, 0.5}, []row{{y: 1, size: 4}, {y: 0, size: 2}, {y: 7, size: 9}, {}, {}}
		x, y, o := c.table(as, rows)
		with, err := gp.New(x, y, c.params, o)
		require.NoError(t, err)
		xFew, y, o := c.table(as[:3], rows[:3])
		without, err := gp.New(xFew, y, c.params, o)
		require.NoError(t, err)
		assert.InDelta(t, without.NLL(), with.NLL(), 1e-5)
		p := mustPredict(t, with, x)
		assertAlike(t, mustPredict(t, without, x), p, 1e-5)
		low, high := p.Interval(4, 0.95)
		assert.Equal(t, []float64{0, 0, 0, 0, 0}, []float64{p.Mean[4], p.SDObs[4], low, high, p.LogDensity(4, 0)})

		_, err = with.Predict(mat.NewDense(1, 2, []float64{-1, 0.5}))
		require.ErrorContains(t, err, "n is -1")
	}
}

func TestPartsRefuseWithAReason(t *testing.T) {
	faulty := func(spoil func(d *likelihood.Definition)) gp.Options {
		d := gamma()
		spoil(d)
		return gp.Options{Likelihood: d}
	}
	x, under := mat.NewDense(3, 2, []float64{1, 2, 2, 3, 3, 4}), []int{0, -1, 0}
	for reason, o := range map[string]gp.Options{
		"a censored target does not go with Student's t": {Family: gp.Student, Censored: under},
		"the family count does not go with a censored":   {Exposure: "x2", Censored: under},
		"Censored has 2 values":                          {Censored: under[1:]},
		"it must be −1, 0 or 1":                          {Censored: []int{0, 2, 0}},
		"only one can be given":                          {Exposure: "x1", Trials: "x2"},
		"make it count: leave the family out":            {Exposure: "x1", Family: gp.Student},
		"needs a column of trials":                       {Family: gp.Binomial},
		"must be one of the columns":                     {Trials: "n"},
		"no more successes than trials":                  {Trials: "x1"},
		"is no input":                                    {Trials: "x2", Kernel: kernel.SE("x2")},
		"every row has known noise above zero":           {Family: gp.Student, NoiseVar: []float64{1, 0, 1}},
		"a Name of its own":                              faulty(func(d *likelihood.Definition) { d.Name = "count" }),
		"a LogDensity, a CDF and an SD":                  faulty(func(d *likelihood.Definition) { d.CDF = nil }),
		"takes values from 0 to 2":                       faulty(func(d *likelihood.Definition) { d.High = 2 }),
		"its CDF does not rise":                          faulty(func(d *likelihood.Definition) { d.CDF = ownLogistic().CDF }),
		"panicked":                                       faulty(func(d *likelihood.Definition) { d.Params = nil }),
		"its Grad is wrong for the mean": faulty(func(d *likelihood.Definition) {
			d.Grad = func(grad []float64, y, mean float64, theta []float64) float64 {
				return -gamma().Grad(grad, y, mean, theta)
			}
		}),
		"its Grad is wrong for shape": faulty(func(d *likelihood.Definition) {
			d.Grad = func(_ []float64, y, mean float64, theta []float64) float64 {
				return gamma().Grad([]float64{0}, y, mean, theta)
			}
		}),
	} {
		_, err := gp.Fit(t.Context(), x, []float64{1, 3, 2}, o)
		assert.ErrorContains(t, err, reason)
	}
}

func TestALogModelsMeanStaysInsideItsIntervalFarFromTheRows(t *testing.T) {
	x, y := mat.NewDense(12, 1, nil), make([]float64, 12)
	for i := range y {
		x.Set(i, 0, float64(i))
		y[i] = math.Round(math.Exp(8 + 7*math.Sin(float64(i)/2)))
	}
	for _, o := range []gp.Options{{LogTarget: true}, {Family: gp.Count, Trend: gp.LinearTrend}, {Likelihood: gamma()}} {
		p := mustPredict(t, mustFit(t, x, y, o), mat.NewDense(3, 1, []float64{16, 25, 60}))
		for i, mean := range p.Mean {
			low, high := p.Interval(i, 0.95)
			assert.True(t, low < mean && mean < high, "%v is not from %v to %v", mean, low, high)
			assert.InDelta(t, 0.975, p.CDF(i, high), 1e-6)
		}
	}
}

func TestAFileNeedsTheLikelihoodThatItWasSavedWith(t *testing.T) {
	x, y, o := assemblies()["gamma"].drawn(7, 20, 1)
	o.PlugIn, o.Restarts = true, 1
	var file strings.Builder
	require.NoError(t, mustFit(t, x, y, o).Save(&file))
	_, err := gp.Load(strings.NewReader(file.String()), gp.NamedLikelihood(nil), gp.NamedLikelihood(ownCoin()))
	require.ErrorIs(t, err, kernel.ErrNotSupplied)
	changed := gamma()
	changed.Link = likelihood.Identity
	_, err = gp.Load(strings.NewReader(file.String()), gp.NamedLikelihood(changed))
	require.Error(t, err)
}

func TestASizeCanHaveNoGap(t *testing.T) {
	for _, name := range []string{"exposure", "trials"} {
		x, y, o := assemblies()[name].drawn(8, 20, 1)
		o.PlugIn = true
		m := mustFit(t, x, y, o)
		x.Set(3, 0, math.NaN())
		_, err := m.Predict(x)
		require.ErrorContains(t, err, "row 3", name)
		_, err = gp.Fit(t.Context(), x, y, o)
		require.ErrorContains(t, err, "row 3", name)
	}
}
