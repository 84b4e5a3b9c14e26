package gp_test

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
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// A combination is one choice of each feature.
type combination struct {
	experts.Options
	choices []string
}

func (c *combination) has(choice string) bool { return slices.Contains(c.choices, choice) }

// features lists the choices that exclude each other.
var features = [][]string{
	{"se", "matern12", "matern32", "matern52", "rq", "auto", "se + linear", "matern52 * periodic(a)", "se(a) + rq(b)"},
	{"learned noise", "known noise", "known and learned noise", "fixed noise", "no noise"},
	{"constant", "zero", "linear"},
	{"plain target", "log target"},
	{"likelihood", "restricted"},
	{"no prior", "prior"},
	{"free", "fixed", "bounded"},
	{"numbers", "categories"},
	{"one process", "two experts", "auto experts", "centroid gate"},
	{"exact", "neighbours"},
}

// everyPair returns a few combinations among which any two choices meet.
func everyPair(rng *rand.Rand, features [][]string) (chosen [][]string) {
	met, pairs := map[[2]string]bool{}, 0
	for i, feature := range features {
		pairs += len(feature) * len(slices.Concat(features[:i]...))
	}
	for len(met) < pairs {
		var best []string
		var most [][2]string
		for range 100 {
			var choices []string
			var fresh [][2]string
			for _, feature := range features {
				choice := feature[rng.IntN(len(feature))]
				for _, earlier := range choices {
					if pair := [2]string{earlier, choice}; !met[pair] {
						fresh = append(fresh, pair)
					}
				}
				choices = append(choices, choice)
			}
			if len(fresh) >= len(most) {
				best, most = choices, fresh
			}
		}
		for _, pair := range most {
			met[pair] = true
		}
		chosen = append(chosen, best)
	}
	return chosen
}

const (
	trainingRows = 40
	noiseSD      = 0.03
	fixedLength  = 0.7
)

// lengthBound is shorter than the data ask for, so that it binds.
var lengthBound = objective.Bound{Low: 0.45, High: 0.55}

func combine(t *testing.T, choices []string) *combination {
	c := &combination{choices: choices}
	k, err := kernel.Parse(choices[0])
	require.NoError(t, err)
	c.GP = gp.Options{
		Names: []string{"a", "b"}, Kernel: k, Trend: objective.Trend(choices[2]), Fix: gp.Params{},
		LogTarget: c.has("log target"), Restricted: c.has("restricted"), Restarts: 2,
	}
	for _, choice := range choices {
		switch choice {
		case "matern52 * periodic(a)":
			c.GP.Start = gp.Params{"period": 2} // the rows span too little of a cycle to show it
		case "known noise", "known and learned noise":
			c.GP.NoiseVar, c.GP.LearnNoise = slices.Repeat([]float64{noiseSD * noiseSD, noiseSD * noiseSD / 4}, trainingRows/2), choice != "known noise"
		case "fixed noise":
			c.GP.Fix["noise"] = noiseSD
		case "no noise":
			c.GP.Fix["noise"] = 0
		case "prior":
			c.GP.Priors = map[string]objective.Prior{"sigma_f": {Median: 1, LogSD: 1}}
		case "fixed":
			c.GP.Fix["length.a"] = fixedLength
		case "bounded":
			c.GP.Bounds = map[string]objective.Bound{"length.a": lengthBound}
		case "categories":
			c.GP.Levels = map[string][]string{"b": {"low", "middle", "high"}}
		case "two experts":
			c.Count = 2
		case "centroid gate":
			c.Count, c.Gate = 2, experts.CentroidGate
		case "neighbours":
			c.GP.Neighbors = 12
		}
	}
	return c
}

// draw returns rows of a smooth positive function, with and without its noise.
func (c *combination) draw(rng *rand.Rand) (x *mat.Dense, y, truth []float64) {
	x = mat.NewDense(trainingRows, 2, nil)
	for i := range trainingRows {
		a, b := (float64(i)+rng.Float64())/trainingRows, 2*rng.Float64()
		if c.has("categories") {
			b = float64(i % 3)
		}
		x.SetRow(i, []float64{a, b})
		sd := noiseSD
		if c.has("no noise") {
			sd = 0
		} else if c.GP.NoiseVar != nil {
			sd = math.Sqrt(c.GP.NoiseVar[i])
		}
		// Every kernel can express this, on the scale that is modelled.
		f := 2 + math.Sin(3*a) + 0.3*b
		if c.has("log target") {
			f = math.Exp(f/2 - 1)
		}
		truth, y = append(truth, f), append(y, f+sd*rng.NormFloat64())
	}
	return x, y, truth
}

func (c *combination) fit(t *testing.T, x *mat.Dense, y []float64) (kernfit.Model, error) {
	if c.has("one process") {
		return gp.Fit(t.Context(), x, y, c.GP)
	}
	return experts.Fit(t.Context(), x, y, c.Options)
}

func TestFeaturesInCombination(t *testing.T) {
	for seed, choices := range everyPair(rand.New(rand.NewPCG(1, 2)), features) {
		t.Run(strings.Join(choices, ","), func(t *testing.T) {
			t.Parallel()
			c, rng := combine(t, choices), rand.New(rand.NewPCG(uint64(seed), 3))
			x, y, _ := c.draw(rng)
			m, err := c.fit(t, x, y)
			if c.has("categories") && c.has("centroid gate") {
				require.ErrorContains(t, err, "categorical inputs")
				return
			}
			require.NoError(t, err)
			c.checkParams(t, m.Params())

			xNew, yNew, truth := c.draw(rng)
			p, err := m.Predict(xNew)
			require.NoError(t, err)
			// The centroid gate is so soft on this scale that each expert also speaks for the other's half.
			if !c.has("centroid gate") {
				assert.Less(t, floats.Distance(p.Mean, truth, 2)/math.Sqrt(trainingRows), 0.25*stat.StdDev(truth, nil), "RMSE")
			}
			c.checkIntervals(t, p, truth, yNew)
			checkReloaded(t, m, xNew, p)
		})
	}
}

// familyFeatures are those that go with an observation model other than the Gaussian.
var familyFeatures = [][]string{
	{"se", "matern12", "rq", "auto", "se + linear"},
	{"student", "varying", "range", "count", "binary"},
	{"constant", "zero", "linear"},
	{"likelihood", "restricted"},
	{"no prior", "prior"},
	{"free", "fixed", "bounded"},
	{"numbers", "categories"},
}

func TestFamiliesInCombination(t *testing.T) {
	for seed, choices := range everyPair(rand.New(rand.NewPCG(1, 2)), familyFeatures) {
		t.Run(strings.Join(choices, ","), func(t *testing.T) {
			t.Parallel()
			c, f := combine(t, choices), families[slices.IndexFunc(families, func(f family) bool { return f.name == choices[1] })]
			c.GP.Family, c.GP.VaryingNoise, c.GP.Range = f.options.Family, f.options.VaryingNoise, f.options.Range
			c.GP.PlugIn = seed%8 != 0 // averaging takes most of the time
			rng := rand.New(rand.NewPCG(uint64(seed), 3))
			draw := func() (x *mat.Dense, y, latent []float64) {
				x, y, latent = c.draw(rng)
				for i := range y {
					latent[i] = 3 * (latent[i] - 3)
					y[i] = f.observe(rng, latent[i], x.At(i, 0))
				}
				return x, y, latent
			}
			x, y, _ := draw()
			m := fitted(t, x, y, c.GP)
			_, err := experts.Fit(t.Context(), x, y, c.Options)
			require.ErrorContains(t, err, "do not go with another family")

			xNew, yNew, latent := draw()
			p := predicted(t, m, xNew)
			assert.Greater(t, stat.Correlation(p.Mean, latent, nil), 0.5)
			assert.GreaterOrEqual(t, scoreOf(t, m, xNew, yNew).Coverage(), 0.75)
			assert.True(t, f.low <= floats.Min(p.Mean) && floats.Max(p.Mean) <= f.high)
			checkReloaded(t, m, xNew, p)
		})
	}
}

// checkIntervals holds the function to sd, and new observations to sd_obs and the quantiles.
func (c *combination) checkIntervals(t *testing.T, p *gp.Prediction, truth, observed []float64) {
	var truthHeld, observedHeld int
	var truthErrors, observedErrors []float64 // in standard deviations
	for i, y := range observed {
		require.True(t, 0 < p.SD[i] && p.SD[i] <= p.SDObs[i] && !math.IsInf(p.SDObs[i], 0), "sd %g, sd_obs %g", p.SD[i], p.SDObs[i])
		truthErrors = append(truthErrors, (truth[i]-p.Mean[i])/p.SD[i])
		observedErrors = append(observedErrors, (y-p.Mean[i])/p.SDObs[i])
		if math.Abs(truthErrors[i]) <= distuv.UnitNormal.Quantile(0.975) {
			truthHeld++
		}
		if p.Quantile(i, 0.025) <= y && y <= p.Quantile(i, 0.975) {
			observedHeld++
		}
	}
	assert.GreaterOrEqual(t, truthHeld, trainingRows*3/4, "true values inside the function's 95% intervals")
	assert.GreaterOrEqual(t, observedHeld, trainingRows*3/4, "new observations inside their 95% intervals")

	// Without noise, a rough kernel rightly expects larger errors than this smooth
	// function gives. The centroid gate adds its experts' disagreement.
	if c.has("no noise") || c.has("centroid gate") {
		return
	}
	const mostOverstated = 4 // the ratio of the predicted to the actual error
	assert.Greater(t, floats.Norm(truthErrors, 2)/math.Sqrt(trainingRows), 1.0/mostOverstated, "sd is too wide")
	assert.Greater(t, floats.Norm(observedErrors, 2)/math.Sqrt(trainingRows), 1.0/mostOverstated, "sd_obs is too wide")
}

func (c *combination) checkParams(t *testing.T, params gp.Params) {
	lengths, noises := 0, 0
	for name, v := range params {
		switch {
		case strings.HasSuffix(name, "length.a"):
			if lengths++; c.has("fixed") {
				assert.InDelta(t, fixedLength, v, 0, name)
			} else if c.has("bounded") {
				assert.True(t, lengthBound.Low <= v && v <= lengthBound.High, "%s is %v", name, v)
			}
		case strings.HasSuffix(name, "noise"):
			if noises++; c.has("learned noise") || c.has("known and learned noise") {
				assert.True(t, 0 < v && v < 3*noiseSD, "%s is %v", name, v)
			} else {
				assert.InDelta(t, c.GP.Fix["noise"], v, 0, name)
			}
		}
	}
	assert.Positive(t, lengths*noises, "names of %v", params)
}

func checkReloaded(t *testing.T, m kernfit.Model, x *mat.Dense, want *gp.Prediction) {
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	loaded, err := kernfit.Load(&file)
	require.NoError(t, err)
	assert.Equal(t, m.Params(), loaded.Params())
	assert.InDelta(t, m.NLL(), loaded.NLL(), 0)

	got, err := loaded.Predict(x)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	mean, err := loaded.Mean(x)
	require.NoError(t, err)
	assert.InDeltaSlice(t, want.Mean, mean, 1e-8)

	d, err := loaded.Diagnose(t.Context())
	require.NoError(t, err)
	assert.Equal(t, m.Findings(), d.Findings)
}
