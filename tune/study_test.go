package tune_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kernfit/kernfit/tune"
)

var square = []tune.Param{{Name: "a", High: 1}, {Name: "b", High: 1}}

// bowl is 0 at (0.3, 0.6).
func bowl(x []float64) float64 { return (x[0]-0.3)*(x[0]-0.3) + 2*(x[1]-0.6)*(x[1]-0.6) }

func levels(n int) (names []string) {
	for i := range n {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

func newStudy(t require.TestingT, params []tune.Param, opts tune.Options) *tune.Study {
	s, err := tune.NewStudy(params, opts)
	require.NoError(t, err)
	return s
}

func ask(t require.TestingT, s *tune.Study, n int) (points [][]float64) {
	for range n {
		x, err := s.Ask(context.Background())
		require.NoError(t, err)
		points = append(points, x)
	}
	return points
}

func distinct(points [][]float64) int {
	return len(slices.CompactFunc(slices.SortedFunc(slices.Values(points), slices.Compare), slices.Equal))
}

func scatter(n int, f func([]float64) float64) (trials []tune.Trial) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range n {
		x := []float64{rng.Float64(), rng.Float64()}
		trials = append(trials, tune.Trial{X: x, Value: f(x)})
	}
	return trials
}

func told(t *testing.T, trials []tune.Trial, opts tune.Options) *tune.Study {
	s := newStudy(t, square, opts)
	for _, trial := range trials {
		require.NoError(t, s.Tell(trial.X, trial.Value))
	}
	return s
}

func TestBadParameters(t *testing.T) {
	for want, params := range map[string][]tune.Param{
		"from 1 to 100":   nil,
		"needs a name":    {{High: 1}},
		"given twice":     {{Name: "a", High: 1}, {Name: "a", High: 2}},
		"reversed":        {{Name: "a", Low: 1}},
		"finite":          {{Name: "a", High: math.NaN()}},
		"must be finite":  {{Name: "a", Low: -1e308, High: 1e308}},
		"above zero":      {{Name: "a", High: 1, Log: true}},
		"no whole number": {{Name: "a", Low: 0.2, High: 0.8, Int: true}},
		"are limited":     {{Name: "a", High: 1e17, Int: true}},
		"listed twice":    {{Name: "a", Levels: []string{"x", "y", "x"}}},
		"step must be":    {{Name: "a", High: 1, Step: -1}},
		"must be whole":   {{Name: "a", High: 9, Int: true, Step: 1.5}},
		"too small":       {{Name: "a", High: 1, Step: 1e-300}},
		"with levels":     {{Name: "a", High: 1}, {Name: "b", High: 1, When: tune.Condition{Param: "a", Levels: []string{"1"}}}},
		"does not have":   {{Name: "a", Levels: levels(2)}, {Name: "b", High: 1, When: tune.Condition{Param: "a", Levels: []string{"7"}}}},
		"back to itself": {
			{Name: "a", Levels: levels(2), When: tune.Condition{Param: "b", Levels: levels(1)}},
			{Name: "b", Levels: levels(2), When: tune.Condition{Param: "a", Levels: levels(1)}},
		},
		"both levels": {{Name: "a", High: 1, Levels: []string{"x"}}},
	} {
		_, err := tune.NewStudy(params, tune.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestBadPoints(t *testing.T) {
	s := newStudy(t, []tune.Param{{Name: "a", Low: 1, High: 9, Log: true}, {Name: "b", Levels: []string{"x", "y"}}}, tune.Options{})
	for want, x := range map[string][]float64{
		"has 1 values": {1}, "not finite": {math.NaN(), 0}, "logarithmic": {0, 0}, "its 2 levels": {1, 2}, "not the index": {1, 0.5},
	} {
		assert.ErrorContains(t, s.Tell(x, 1), want)
		assert.ErrorContains(t, s.Expect(x), want)
	}
	assert.Empty(t, s.Trials())
	_, err := s.Best(t.Context())
	assert.ErrorIs(t, err, tune.ErrNoResult)
}

func TestStartIsALatinHypercube(t *testing.T) {
	points := ask(t, newStudy(t, square, tune.Options{}), 8)
	for k := range square {
		var strata []int
		for _, x := range points {
			strata = append(strata, int(8*x[k]))
		}
		assert.ElementsMatch(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, strata)
	}
	// A new study that is told of some, as a spreadsheet has rounded them, goes on with the rest.
	s := newStudy(t, square, tune.Options{})
	for _, x := range points[:5] {
		require.NoError(t, s.Expect([]float64{math.Round(x[0]*1e3) / 1e3, math.Round(x[1]*1e3) / 1e3}))
	}
	assert.ElementsMatch(t, points[5:], ask(t, s, 3))
}

func TestPointsDependOnlyOnTheSeedAndTheTrials(t *testing.T) {
	trials := scatter(15, bowl)
	trials[3].Value = math.NaN()
	want := ask(t, told(t, trials, tune.Options{Seed: 7, Workers: 1}), 3)
	slices.Reverse(trials)
	again := told(t, trials, tune.Options{Seed: 7, Workers: 4})
	_, err := again.Best(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, ask(t, again, 3))
	assert.NotEqual(t, want, ask(t, told(t, trials, tune.Options{Seed: 8}), 3))
}

func TestBatchSpreadsOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	noisy := func(x []float64) float64 { return bowl(x) + 0.1*rng.NormFloat64() }
	batch := ask(t, told(t, scatter(21, noisy), tune.Options{}), 7)
	for i, a := range batch {
		for _, b := range batch[:i] {
			assert.Greater(t, floats.Distance(a, b, 2), 0.01)
		}
	}
}

// No model could hold all of these, but the points that are asked for still count.
func TestBatchSpreadsOutBesideThousandsOfPendingPoints(t *testing.T) {
	s := told(t, scatter(21, bowl), tune.Options{})
	for _, trial := range scatter(20_000, bowl) {
		require.NoError(t, s.Expect([]float64{2 + trial.X[0], trial.X[1]}))
	}
	batch := ask(t, s, 2)
	assert.Greater(t, floats.Distance(batch[0], batch[1], 2), 1e-3)
}

func TestFiniteSpaceIsUsedUpBeforeAnyRepeat(t *testing.T) {
	params := []tune.Param{{Name: "n", Low: -2, High: 3, Int: true}, {Name: "c", Levels: []string{"p", "q", "r"}}, {Name: "held", Low: 2.5, High: 2.5}}
	for name, f := range map[string]func([]float64) float64{
		"smooth": bowl, "constant": func([]float64) float64 { return 1 }, "failing": func([]float64) float64 { return math.NaN() },
	} {
		s := newStudy(t, params, tune.Options{})
		var all [][]float64
		for range 9 {
			for _, x := range ask(t, s, 2) {
				require.NoError(t, s.Tell(x, f(x)))
				all = append(all, x)
			}
		}
		assert.Equal(t, 18, distinct(all), name)

		repeats := ask(t, s, 18)
		assert.ElementsMatch(t, all, repeats, name)
		_, err := s.Ask(t.Context())
		require.ErrorIs(t, err, tune.ErrAllPending, name)
		s.Abandon(repeats[4])
		assert.Equal(t, repeats[4:5], ask(t, s, 1), name)
	}
}

func TestLastFreePointOfALargeSpaceIsFound(t *testing.T) {
	s := newStudy(t, []tune.Param{{Name: "n", Low: 1, High: 900, Int: true, Log: true}}, tune.Options{})
	for n := 1.0; n <= 900; n++ {
		if n != 871 {
			require.NoError(t, s.Tell([]float64{n}, 0))
		}
	}
	assert.Equal(t, [][]float64{{871}}, ask(t, s, 1))
}

func TestPointsThatClusterUntilTheCovarianceIsSingular(t *testing.T) {
	trials := scatter(10, bowl)
	for i := range 40 {
		x := []float64{0.3 + math.Pow(0.3, float64(i)+1), 0.6}
		trials = append(trials, tune.Trial{X: x, Value: bowl(x), Feasible: true})
	}
	s := told(t, trials, tune.Options{})
	require.NoError(t, s.Expect([]float64{0.3, 0.6}))
	require.NoError(t, s.Expect([]float64{0.3 + 1e-15, 0.6}))
	require.NoError(t, s.Tell([]float64{0.3, 0.6 + 1e-15}, math.NaN()))
	assert.Equal(t, 4, distinct(ask(t, s, 4)))
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.Zero(t, best.Value)
	assert.False(t, best.Noisy)
}

func TestAThousandTrials(t *testing.T) {
	x := ask(t, told(t, scatter(1002, bowl), tune.Options{}), 1)[0]
	assert.Less(t, bowl(x), 1e-4)
}

func TestNoisyValuesAreJudgedByTheirMean(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	trials := scatter(90, func(x []float64) float64 { return 100 - bowl(x) + 0.05*rng.NormFloat64() })
	lucky := tune.Trial{X: []float64{0.62, 0.5}, Value: 100.12, Feasible: true} // 0.12 below the top, and then luckier than any other
	s := told(t, append(trials, lucky), tune.Options{Maximize: true})
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.False(t, best.Noisy, "nothing has shown noise yet")
	assert.Equal(t, lucky, best.Trial)

	require.NoError(t, s.Tell(lucky.X, 99.9))
	best, err = s.Best(t.Context())
	require.NoError(t, err)
	assert.True(t, best.Noisy)
	assert.Equal(t, lucky, best.Seen)
	assert.Less(t, bowl(best.X), 0.02)
	assert.Contains(t, s.Trials(), best.Trial)
	assert.InDelta(t, 100-bowl(best.X), best.Mean, 3*best.SD)
	assert.InDelta(t, 0.015, best.SD, 0.01)
}

func TestRepeatsThatDisagreeAreAveraged(t *testing.T) {
	s := newStudy(t, []tune.Param{{Name: "kind", Levels: []string{"steady", "poor"}}}, tune.Options{})
	for level, values := range [][]float64{{1, 2, 1.5, 1.2, 1.8, 1.4, 1.6, 1.5}, {0.9, 3, 2.5, 2.8, 3.1, 2.4, 2.9, 2.6}} {
		for _, value := range values {
			require.NoError(t, s.Tell([]float64{float64(level)}, value))
		}
	}
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []float64{0}, best.X)
	assert.InDelta(t, 1.5, best.Mean, 0.15)
}

func TestTrialsOutsideTheRangesGuideButAreNotRecommended(t *testing.T) {
	s := newStudy(t, []tune.Param{{Name: "a", Low: 0.5, High: 0.6}, {Name: "b", Low: 0.55, High: 0.65}}, tune.Options{})
	for _, trial := range scatter(24, bowl) {
		require.NoError(t, s.Tell(trial.X, trial.Value))
	}
	_, err := s.Best(t.Context())
	require.ErrorIs(t, err, tune.ErrNoResult)
	x := ask(t, s, 1)[0]
	assert.InDeltaSlice(t, []float64{0.5, 0.6}, x, 0.02)
	require.NoError(t, s.Tell(x, bowl(x)))
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.Equal(t, x, best.X)
}

// anyStudy draws odd spaces, and tells them odd values.
func anyStudy(t *rapid.T) {
	params := make([]tune.Param, rapid.IntRange(2, 4).Draw(t, "params"))
	for k := range params {
		params[k] = rapid.SampledFrom([]tune.Param{
			{Low: -1, High: 1}, {Low: 1e-300, High: 1e300, Log: true}, {Low: 1.7e9, High: 1.7e9 + 1e-3}, {Low: -8e307, High: 8e307},
			{Low: -0.5, High: 40.5, Int: true}, {Low: 1, High: 1e12, Int: true, Log: true}, {Low: 3, High: 3}, {Low: 0.1, High: 7, Step: 0.3, Log: true}, {Levels: []string{"a", "b", "c"}},
		}).Draw(t, "param")
		params[k].Name = fmt.Sprint("k1.", k)
	}
	params[0] = tune.Param{Name: "noise", High: 1e-9} // continuous, so that no point need repeat
	s := newStudy(t, params, tune.Options{Maximize: rapid.Bool().Draw(t, "maximize")})
	values := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 5e-324, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.NaN()}))
	var points [][]float64
	for range len(params) + 10 {
		x := ask(t, s, 1)[0]
		for k, p := range params {
			if p.Levels != nil {
				p.High, p.Int = 2, true
			}
			require.True(t, p.Low <= x[k] && x[k] <= p.High && (!p.Int || x[k] == math.Round(x[k])), "%v is not in %+v", x[k], p)
		}
		require.NoError(t, s.Tell(x, values.Draw(t, "value")))
		points = append(points, x)
	}
	require.Equal(t, len(points), distinct(points))
	if _, err := s.Best(context.Background()); err != nil {
		require.ErrorIs(t, err, tune.ErrNoResult)
	}
}

func TestAnyStudyStaysInsideItsSpace(t *testing.T) {
	property := rapid.Custom(func(t *rapid.T) bool { anyStudy(t); return true })
	for seed := range 12 {
		property.Example(seed)
	}
}

// No trial has both outputs.
func TestPartialTrialsInformTheModels(t *testing.T) {
	s := newStudy(t, square, tune.Options{
		Outputs: []tune.Output{{Name: "bowl"}, {Name: "cost"}}, Constraints: []tune.Constraint{{Terms: terms{"cost": 1}, Relation: tune.AtLeast, Bound: 0.5}},
	})
	for i, trial := range scatter(30, bowl) {
		values := []float64{trial.Value, trial.X[0]}
		values[i%2] = math.NaN()
		require.NoError(t, s.TellPartial(trial.X, values))
	}
	_, err := s.Best(t.Context())
	require.ErrorIs(t, err, tune.ErrNoResult)
	assert.InDeltaSlice(t, []float64{0.5, 0.6}, ask(t, s, 1)[0], 0.05)
}

func TestTheCallbackSeesEachTrialAndCanEndTheRun(t *testing.T) {
	enough := errors.New("enough")
	var s *tune.Study
	var seen []tune.Trial
	var numbers []int
	s = newStudy(t, square, tune.Options{Jobs: 3, OnTrial: func(number int, trial tune.Trial) error {
		seen, numbers = append(seen, trial), append(numbers, number)
		if best, err := s.Best(t.Context()); err != nil || best.Value < 0.01 {
			return cmp.Or(err, enough)
		}
		return nil
	}})
	require.NoError(t, s.Tell([]float64{1, 1}, 5))
	require.ErrorIs(t, s.Run(t.Context(), plain(bowl), 1000), enough)
	assert.Equal(t, s.Trials(), seen)
	for i, number := range slices.Sorted(slices.Values(numbers)) {
		assert.Equal(t, i+1, number)
	}
}

func TestTrialsAndResultsGoThroughJSON(t *testing.T) {
	nan := math.NaN()
	want := tune.Result{Trial: tune.Trial{X: []float64{1, nan}, Value: 2, Feasible: true}, Noisy: true, Mean: 3, SD: 4,
		Seen: tune.Trial{X: []float64{5, 6}, Value: nan, Outputs: []float64{nan, 7}, Partial: true}}
	text, err := json.Marshal(want)
	require.NoError(t, err)
	assert.JSONEq(t, `{"X": [1, null], "Value": 2, "Outputs": null, "Feasible": true, "Noisy": true, "Mean": 3, "SD": 4,
		"Seen": {"X": [5, 6], "Value": null, "Outputs": [null, 7], "Partial": true, "Feasible": false}}`, string(text))
	var got tune.Result
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
}
