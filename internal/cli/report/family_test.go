package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
)

func TestEachFamilyIsDescribed(t *testing.T) {
	for name, c := range map[string]struct {
		opts          gp.Options
		target        func(i int, y float64) float64
		summary, page string
	}{
		"binary": {
			gp.Options{Family: objective.Binary, Source: gp.Source{Classes: []string{"fail", "pass"}}},
			func(_ int, y float64) float64 { return max(0, math.Copysign(1, y-10)) }, `chance of "pass".*two classes.*accuracy \d+`, ">share that were pass<",
		},
		"count":   {gp.Options{Family: objective.Count}, func(_ int, y float64) float64 { return math.Round(math.Exp(y - 9)) }, "mean, counts\n", "with counts"},
		"range":   {gp.Options{Range: &objective.Bound{Low: 10, High: math.Inf(1)}}, func(_ int, y float64) float64 { return max(y, 10) }, "values of 10 or more", "values of 10"},
		"varying": {gp.Options{VaryingNoise: true}, func(_ int, y float64) float64 { return y }, `Noise +a standard deviation from 0\.\d+ to 0\.\d+`, "<h2>Where it errs"},
		"student": {
			gp.Options{Family: objective.Student},
			func(i int, y float64) float64 { return y + map[int]float64{7: 30}[i] }, `Student's t.*Discounted +1 row .*\(row 8\)`, ">row 8</text>",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.opts.Names, c.opts.PlugIn, c.opts.Restarts = []string{"a"}, true, 1
			x, y := simulate(60, c.opts)
			for i := range y {
				y[i] = c.target(i, y[i])
			}
			m, err := gp.Fit(t.Context(), x, y, c.opts)
			require.NoError(t, err)
			summary, page := present(t, m)
			inOrder(t, summary, c.summary, "not averaged")
			assert.True(t, strings.Contains(page, c.page), c.page)
		})
	}
}

func TestDiscountedRowsAreDrawnWithoutSqueezingTheRest(t *testing.T) {
	opts := gp.Options{Names: []string{"a"}, Family: objective.Student, PlugIn: true, Restarts: 1}
	x, y := simulate(60, opts)
	y[7], y[20] = -999, y[20]+1.5
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	s, err := Examine(t.Context(), kernfit.Target{Model: m})
	require.NoError(t, err)
	require.Equal(t, []int{7, 20}, s.Diagnosis.Discounted)
	drawn := newTrainingView(newFit(s)).predictedAgainstActual()
	// The rest lie between 9 and 11, so the axes still have a tick at 10.
	inOrder(t, string(drawn.SVG), "Black rows are discounted", `>10(\.0)?</text>`, ">row 8</text>", ">row 21</text>")
}

func TestASeriesIsForecast(t *testing.T) {
	rng, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, 60), make([]float64, 60)
	for i := range x {
		x[i], y[i] = float64(i), math.Sin(float64(i)/20)+math.Cos(float64(i)*math.Pi/3)+rng.NormFloat64()/10
	}
	m, err := gp.Fit(t.Context(), mat.NewDense(60, 1, x), y, gp.Options{
		Names: []string{"day"}, Source: gp.Source{Dates: []string{"day"}}, Kernel: kernel.Sum(kernel.SE(), kernel.Periodic()), Fix: gp.Params{"period": 6},
	})
	require.NoError(t, err)
	summary, page := present(t, m)
	assert.Contains(t, summary, "averaged over 32 draws")
	inOrder(t, page, "<h2>The forecast", "<h2>Its components", "Term 2: periodic", "The backtest")
	assert.InDeltaSlice(t, []float64{0, 2, 4, 6, 8, 10, 12}, forecastTimes([]float64{0, 2, 4, 6, 8, 10}), 1e-12)
}

func TestPlacesAreInKilometresAndEquallyScaled(t *testing.T) {
	m := fitted(t, 40, gp.Options{Names: []string{"b", "a"}, Kernel: kernel.Sphere(kernel.SE("a", "b")), PlugIn: true})
	summary, _ := present(t, m)
	assert.Regexp(t, `length +[\d.]+ km`, summary)

	f := &fit{}
	for _, c := range []struct {
		first, second, across string
		stretch               float64
	}{{"lat", "lon", "lon", 0.5}, {"easting_m", "northing_m", "easting_m", 1}, {"x1", "x2", "x1", 0}, {"max", "day", "max", 0}} {
		across, _, stretch := f.orient(input{name: c.first, low: 59, high: 61}, input{index: 1, name: c.second, low: 0, high: 1})
		assert.Equal(t, c.across, across.name)
		assert.InDelta(t, c.stretch, stretch, 1e-12)
	}
	c := newChart("x", "y")
	c.dots([]float64{0, 1}, []float64{0, 1}, ink, 1)
	c.aspect = 1.4
	data := c.DataCanvas(c.fitted(draw.NewCanvas(&recorder.Canvas{}, 350, 300)))
	assert.InDelta(t, 1.4, float64(data.Size().Y/data.Size().X), 0.01)
}

func TestLabelsKeepApart(t *testing.T) {
	c := newChart("", "")
	c.X.Min, c.X.Max = 178_000, 182_000
	spaceTicks(&c.X, 100)
	shown := slices.DeleteFunc(c.X.Tick.Marker.Ticks(0, 0), plot.Tick.IsMinor)
	require.Greater(t, len(shown), 1)
	assert.Greater(t, 100*vg.Length(c.X.Norm(shown[1].Value)-c.X.Norm(shown[0].Value)), c.X.Tick.Label.Width(shown[0].Label))

	c = newChart("", "")
	c.dots([]float64{0, 1}, []float64{0, 1}, ink, 1)
	c.write([]note{{0.5, 0.5, "first"}, {0.501, 0.5, "second"}, {0.2, 0.2, "third"}})
	svg := string(c.figure(half, chartHeight, "").SVG)
	inOrder(t, svg, "first", "third")
	assert.NotContains(t, svg, "second")
}

func TestAStartThatWasCutShortDidNotDisagree(t *testing.T) {
	s, err := Examine(t.Context(), kernfit.Target{Model: fitted(t, 30, gp.Options{Names: []string{"a"}})})
	require.NoError(t, err)
	f := newFit(s)
	f.record.Searches[0].Starts = []gp.Start{
		{Stop: optim.Converged}, {Stop: optim.Abandoned}, {Optimum: 1, Stop: optim.Converged}, {Optimum: 1, Stop: optim.Abandoned}, {Optimum: 2, Stop: optim.Limit},
	}
	var outcomes []outcome
	for _, s := range f.starts() {
		outcomes = append(outcomes, s.outcome)
	}
	assert.Equal(t, []outcome{agreed, agreed, disagreed, disagreed, cutShort}, outcomes)
	assert.Contains(t, f.search(), "(1 cut short)")
}

func TestAMapFadesWhereThereAreNoRows(t *testing.T) {
	opts := gp.Options{Names: []string{"a", "b"}, PlugIn: true}
	x, y := simulate(150, opts)
	for i := range y { // folds the rows into the lower right half
		x.Set(i, 1, x.At(i, 0)*x.At(i, 1))
	}
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	s, err := Examine(t.Context(), kernfit.Target{Model: m})
	require.NoError(t, err)
	ground := newTrainingView(newFit(s))
	p := plane{across: input{name: "a"}, up: input{index: 1, name: "b"}, points: mat.NewDense(2, 2, []float64{0.7, 0.3, 0.1, 0.9})}
	assert.Equal(t, []float64{1, 0}, ground.support(p))
}

func TestAMapOfTheGlobeStopsAtThePoles(t *testing.T) {
	opts := gp.Options{Names: []string{"lon", "lat"}, PlugIn: true}
	x, y := simulate(150, opts)
	for i := range y {
		x.SetRow(i, []float64{360*x.At(i, 0) - 180, 180*x.At(i, 1) - 90})
	}
	opts.Kernel = kernel.Sphere(kernel.SE("lon", "lat"))
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	_, page := present(t, m)
	assert.Contains(t, page, "<image ")
}
