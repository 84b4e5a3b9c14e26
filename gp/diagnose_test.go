package gp_test

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
)

// Ishigami's function has total effects in closed form, one of them all interaction.
func TestRelevanceIsTheTotalEffect(t *testing.T) {
	r := newDice(0)
	s := r.observe(r.scatter(300, 3), func(u []float64) float64 {
		angle := func(k int) float64 { return math.Pi * (2*u[k] - 1) }
		return math.Sin(angle(0))*(1+0.1*math.Pow(angle(2), 4)) + 7*math.Pow(math.Sin(angle(1)), 2)
	}, 0.01)
	want, shares := map[string]float64{"x1": 0.558, "x2": 0.442, "x3": 0.244}, 0.0
	for _, got := range diagnosisOf(t, s.fit(t)).Relevance {
		assert.InDelta(t, math.Sqrt(want[got.Column]), got.Effect, 0.1, got.Column)
		shares += got.Share
	}
	assert.InDelta(t, 1, shares, 1e-12)
}

func TestDiagnosisScoresDeletedRows(t *testing.T) {
	s := readCase(t, "base")
	s.opts.PlugIn = true
	m, squares := s.fit(t), 0.0
	for i, y := range s.y {
		rest := s.pick(slices.DeleteFunc(newDice(0).Perm(len(s.y)), func(row int) bool { return row == i }))
		without, err := gp.Fit(t.Context(), rest.x, rest.y, s.opts) // so few rows need a refit
		require.NoError(t, err)
		squares += math.Pow(y-s.pick([]int{i}).predict(t, without).Mean[0], 2) / float64(len(s.y))
	}
	d := diagnosisOf(t, m)
	assert.InEpsilon(t, math.Sqrt(squares), d.Score.RMSE(), 1e-4)
	assert.InDelta(t, 1-squares/stat.PopVariance(s.y, nil), d.R2, 1e-5)
	assert.Len(t, m.Record().Searches[0].Starts, d.Starts)
	assert.True(t, d.Intervals["noise"].Identified)
}

func TestCancelledDiagnosisIsNotKept(t *testing.T) {
	m := readCase(t, "irrelevant_input").fit(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := m.Diagnose(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, m.Findings(), 1)
	kept, err := m.Diagnose(ctx) // needs no work now
	require.NoError(t, err)
	assert.Equal(t, diagnosisOf(t, m), kept)
}

func TestTryLogClaimsNoMoreThanARefitGains(t *testing.T) {
	r := newDice(3)
	s := r.observe(r.scatter(120, 2), r.waves(2), 0.2)
	for i, y := range s.y {
		s.y[i] = math.Exp(y)
	}
	plain := s.fit(t)
	require.Contains(t, verdictOf(plain), "try-log:")
	claimed, err := strconv.ParseFloat(regexp.MustCompile(`\d+`).FindString(plain.Findings()[0].Message), 64)
	require.NoError(t, err)
	s.opts.LogTarget = true
	logged := s.fit(t)
	assert.LessOrEqual(t, claimed, plain.NLL()-logged.NLL())
	assert.Greater(t, claimed, 0.8*(plain.NLL()-logged.NLL()))
	assert.Empty(t, logged.Findings())

	s.opts = gp.Options{Neighbors: 10}
	assert.Contains(t, verdictOf(s.fit(t)), "try-log:")
}

func TestTheIndexOfASeriesIsNoIdentifier(t *testing.T) {
	r := newDice(0)
	index := trial{x: &mat.Dense{}, opts: gp.Options{Names: []string{"index"}}}
	index.x.Apply(func(i, _ int, _ float64) float64 { return float64(i + 1) }, r.scatter(90, 1))
	two := index.with("load", func(int) float64 { return r.Float64() })
	for name, c := range map[string]struct {
		inputs trial
		f      func(x []float64) float64
		noise  float64
	}{
		"alone":         {index, func(x []float64) float64 { return math.Sin(x[0] / 9) }, 0.1},
		"always rising": {index, func(x []float64) float64 { return x[0] * x[0] }, 0},
		"all noise":     {index, func([]float64) float64 { return r.NormFloat64() }, 0},
		"slight drift":  {two, func(x []float64) float64 { return x[0]/300 + 3*x[1] }, 0.1},
	} {
		s := r.observe(c.inputs.x, c.f, c.noise)
		s.opts = c.inputs.opts
		assert.NotContains(t, verdictOf(s.fit(t)), "id-like-input:index", name)
	}
	s := r.smooth(1).with("year", func(i int) float64 { return float64(1900 + i) })
	assert.Equal(t, []string{"irrelevant-input:year"}, verdictOf(s.fit(t)))
}

func TestInterruptedFitHasNotConverged(t *testing.T) {
	s := readCase(t, "base")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := gp.Fit(ctx, s.x, s.y, gp.Options{Restarts: 50, Progress: func(done, _ int) {
		if done >= 2 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, verdictOf(m), "not-converged:")
}

func dismissed(m *gp.Model) (names []string) {
	for _, f := range m.Findings() {
		if f.Code == gp.IrrelevantInput {
			names = append(names, f.Column)
		}
	}
	return names
}

// Each of many readings of one amount is slight, and together they are all that there is.
func TestInputsThatMatterTogetherAreNotDismissed(t *testing.T) {
	const rows, inputs = 40, 80
	r := newDice(1)
	s := trial{x: mat.NewDense(rows, inputs, nil)}
	for i := range rows {
		amount := r.Float64()
		for k := range inputs {
			s.x.Set(i, k, amount+0.3*r.NormFloat64())
		}
		s.y = append(s.y, amount+0.1*r.NormFloat64())
	}
	m := s.fit(t)
	assert.NotContains(t, verdictOf(m), "no-signal:")
	assert.Less(t, len(dismissed(m)), inputs/3)
}

func TestASmallEffectIsDismissedOnlyIfTheRowsRuleItOut(t *testing.T) {
	verdict := func(rows int, effect, noise float64) (gone, undecided bool) {
		r := newDice(2)
		x := r.scatter(rows, 2)
		m := r.observe(x, func(x []float64) float64 { return x[0] + effect*x[1] + noise*r.NormFloat64() }, 0).fit(t)
		return slices.Contains(dismissed(m), "x2"), diagnosisOf(t, m).Relevance[1].Undecided
	}
	gone, undecided := verdict(150, 0, 0.1)
	assert.True(t, gone && !undecided, "no effect, and enough rows")
	gone, undecided = verdict(150, 0.1, 0.1)
	assert.True(t, !gone && !undecided, "a hundredth of the variance, but clear")
	gone, undecided = verdict(20, 0, 0.15)
	assert.True(t, !gone && undecided, "no effect, and few rows")
}

func TestARareClassHasASignal(t *testing.T) {
	r := newDice(3)
	s := r.observe(r.scatter(400, 2), func(x []float64) float64 { return math.Floor(0.18*math.Pow(x[0], 4) + r.Float64()) }, 0)
	s.opts = gp.Options{Family: gp.Binary, PlugIn: true}
	m := s.fit(t)
	require.Less(t, diagnosisOf(t, m).R2, 0.1)
	assert.NotContains(t, verdictOf(m), "no-signal:")
}

// A forecast is one block, whose errors go together. It has still failed if it misses a fifth of many rows.
func TestAForecastThatFailsIsAFinding(t *testing.T) {
	const rows = 500
	r, x := newDice(4), mat.NewDense(rows, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	s := r.observe(x, func(x []float64) float64 { return x[0]/100 + r.NormFloat64() + 1.2*math.Floor(x[0]/400) }, 0)
	s.opts = gp.Options{Names: []string{"day"}, Source: gp.Source{Dates: []string{"day"}}, Trend: gp.LinearTrend, Fix: gp.Params{"sigma_f": 0.01, "length": 5, "noise": 1}}
	m := s.fit(t)
	require.InDelta(t, 0.78, diagnosisOf(t, m).Validation.Score.Coverage(), 0.07)
	assert.Contains(t, verdictOf(m), "poor-coverage:")
}

// Batches that are numbered have offsets, and no slope.
func TestNumberedBatchesAreNotDismissed(t *testing.T) {
	r := newDice(5)
	s := r.observe(r.scatter(120, 1), r.waves(1), 0.1).with("batch", func(i int) float64 { return float64(i % 6) })
	for i := range s.y {
		s.y[i] += []float64{0.1, 0, -0.1, 0, 0.1, 0}[i%6]
	}
	s.opts.Fix = gp.Params{"length.batch": 1e6}
	assert.Empty(t, dismissed(s.fit(t)))
}

// The second output is in units 10,000 times as small, and it alone depends on b.
func TestAnInputOfASmallOutputIsNotDismissed(t *testing.T) {
	const rows = 80
	r, x, y := newDice(1), mat.NewDense(rows, 3, nil), make([]float64, rows)
	for i := range rows {
		a, b, output := r.Float64(), r.Float64(), i%2
		x.SetRow(i, []float64{a, b, float64(output)})
		y[i] = []float64{1000, 0.1}[output] * (math.Sin(4*a) + float64(output)*2*b*b + 0.05*r.NormFloat64())
	}
	m := fitted(t, x, y, gp.Options{
		Names: []string{"a", "b", "output"}, Levels: map[string][]string{"output": {"cost", "wear"}}, PlugIn: true, Restarts: 2,
		Kernel: kernel.Sum(kernel.Product(kernel.SE("a"), kernel.Levels("output")), kernel.Product(kernel.SE("b"), kernel.Levels("output"))),
	})
	assert.Empty(t, dismissed(m))
	effects := map[string]float64{}
	for _, r := range diagnosisOf(t, m).Relevance {
		effects[r.Column] = r.Effect
	}
	assert.InDelta(t, 0.6, effects["b"]/effects["a"], 0.3)
}

func TestAnExposureIsNoSignal(t *testing.T) {
	const rows = 100
	for slope, flat := range []bool{true, false} {
		r, x, y := newDice(1), mat.NewDense(rows, 2, nil), make([]float64, rows)
		for i := range rows {
			age, years := r.Float64(), math.Exp(5*r.Float64())
			x.SetRow(i, []float64{age, years})
			y[i] = distuv.Poisson{Lambda: years * math.Exp(float64(slope)*age), Src: r}.Rand()
		}
		m := fitted(t, x, y, gp.Options{Names: []string{"age", "years"}, Exposure: "years", PlugIn: true})
		assert.Equal(t, flat, slices.Contains(verdictOf(m), "no-signal:"), verdictOf(m))
	}
}
