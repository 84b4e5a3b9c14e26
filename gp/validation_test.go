package gp_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

func diagnosed(t *testing.T, m *gp.Model) *gp.Diagnosis {
	t.Helper()
	d, err := m.Diagnose(t.Context())
	require.NoError(t, err)
	return d
}

// grouped has so many groups of rows, each with its own place and its own offset.
func (r dice) grouped(groups, each int, row func(place []float64, i int) (x []float64, y float64)) trial {
	var x, y []float64
	for range groups {
		place, offset := []float64{r.Float64(), r.Float64()}, 0.4*r.NormFloat64()
		for i := range each {
			inputs, target := row(place, i)
			x, y = append(x, inputs...), append(y, 2*math.Sin(3*place[0])+place[1]+target+offset+0.03*r.NormFloat64())
		}
	}
	return trial{x: mat.NewDense(len(y), len(x)/len(y), x), y: y}
}

func TestValidationLeavesOutWhatANewPointLacks(t *testing.T) {
	r := newDice(1)
	for kind, row := range map[string]func([]float64, int) ([]float64, float64){
		"settings": func(place []float64, _ int) ([]float64, float64) { return place, 0 },
		"levels": func(place []float64, day int) ([]float64, float64) {
			return []float64{place[0], place[1], float64(day)}, math.Sin(float64(day) / 2)
		},
		"clusters": func(place []float64, _ int) ([]float64, float64) {
			return []float64{place[0] + 1e-3*r.Float64(), place[1] + 1e-3*r.Float64()}, 0
		},
	} {
		r = newDice(1)
		m, fresh := r.grouped(20, 6, row).fit(t), r.grouped(60, 6, row)
		var real gp.Score
		require.NoError(t, real.Add(predicted(t, m, fresh.x), fresh.y))
		d := diagnosed(t, m)
		assert.Equal(t, kind, d.Validation.Kind)
		assert.InDelta(t, 0, math.Log(d.Validation.Score.RMSE()/real.RMSE()), math.Log(2), kind)
		assert.Less(t, d.Score.RMSE(), real.RMSE()/4, "leaving out one row flatters %s", kind)
	}
}

func TestASeriesIsValidatedByAForecast(t *testing.T) {
	r, x := newDice(2), mat.NewDense(100, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	s := r.observe(x, func(x []float64) float64 { return x[0]/20 + math.Exp(math.Sin(x[0]*math.Pi/6)) }, 0.05)
	s.opts.Names = []string{"month"}
	m := s.fit(t)
	v := diagnosed(t, m).Validation
	assert.Equal(t, "forecast", v.Kind)
	assert.Equal(t, 80, slices.Min(v.LeftOut.Rows))
	assert.Len(t, v.LeftOut.Rows, 20)
	assert.Contains(t, verdictOf(m), "try-model:", "a season would pay")
}

// The oracle is a model of the other groups' rows, at the same parameters.
func TestLeavingOutAGroupIsPredictingItFromTheOthers(t *testing.T) {
	const groups, each = 6, 5
	r := newDice(3)
	s := r.observe(r.scatter(groups*each, 1), r.waves(1), 0.1).with("batch", func(i int) float64 { return float64(i / each) })
	s.opts.Group = "batch"
	params := s.fit(t).Params()
	m, err := gp.New(s.x, s.y, params, s.opts)
	require.NoError(t, err)
	v := diagnosed(t, m).Validation
	require.Equal(t, "groups", v.Kind)
	require.Equal(t, groups, v.Blocks)

	rows := r.Perm(groups * each)
	slices.Sort(rows)
	first, others := s.pick(rows[:each]), s.pick(rows[each:])
	without, err := gp.New(others.x, others.y, params, s.opts)
	require.NoError(t, err)
	want := predicted(t, without, first.x)
	assert.InDeltaSlice(t, want.Mean, v.LeftOut.Mean[:each], 1e-7)
	assert.InEpsilonSlice(t, want.SDObs, v.LeftOut.SDObs[:each], 1e-6)
}

func findingOf(t *testing.T, m *gp.Model, code string) gp.Finding {
	t.Helper()
	at := slices.IndexFunc(m.Findings(), func(f gp.Finding) bool { return f.Code == code })
	require.GreaterOrEqual(t, at, 0, "%s among %v", code, verdictOf(m))
	return m.Findings()[at]
}

func TestSeveralOutliersAreNamed(t *testing.T) {
	r, rows := newDice(4), []int{5, 31, 62}
	s := r.observe(r.scatter(90, 2), r.waves(2), 0.1)
	for _, row := range rows {
		s.y[row] = -999
	}
	f := findingOf(t, s.fit(t), "outlier")
	assert.Equal(t, rows, f.Rows)
	assert.Equal(t, []gp.Remedy{{Action: gp.UseFamily, Value: "student"}}, f.Remedies, "and none that deletes rows")
}

func TestInputsThatMoveTogetherAreNamedTogether(t *testing.T) {
	r := newDice(5)
	s := r.observe(r.scatter(60, 1), r.waves(1), 0.1)
	m := s.with("twin", func(i int) float64 { return 2*s.x.At(i, 0) + 0.005*r.NormFloat64() }).fit(t)
	assert.Regexp(t, `"x1" and "twin"`, findingOf(t, m, "collinear-inputs").Message)
	assert.Len(t, m.Findings(), 1, "neither is called irrelevant")
}

func TestInputsThatAllMoveTogetherMakeOneFinding(t *testing.T) {
	r := newDice(5)
	s := r.observe(r.scatter(60, 1), r.waves(1), 0.1)
	twin := func(i int) float64 { return 2*s.x.At(i, 0) + 0.005*r.NormFloat64() }
	m := s.with("second", twin).with("third", twin).fit(t)
	assert.Regexp(t, `"x1", "second" and "third"`, findingOf(t, m, "collinear-inputs").Message)
	assert.Len(t, m.Findings(), 1)
}

func TestAClearSlopeOnFewRowsIsASignal(t *testing.T) {
	for seed := range 20 {
		r := newDice(seed)
		s := r.observe(r.scatter(12, 3), func(x []float64) float64 { return 3*x[0] + 2*x[1] - x[2] }, 0.15)
		assert.NotContains(t, verdictOf(s.fit(t)), "no-signal:", seed)
	}
}
