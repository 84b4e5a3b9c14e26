package profile_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
)

// of describes so many rows, each its inputs and then its target.
func of(t *testing.T, spec model.Spec, count int, row func(i float64, r *rand.Rand) []float64) *profile.Profile {
	t.Helper()
	var rows sample.Rows
	r := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		cells := row(float64(i), r)
		rows.X, rows.Y = append(rows.X, cells[:len(cells)-1]...), append(rows.Y, cells[len(cells)-1])
	}
	c, err := model.Compile(spec, rows)
	require.NoError(t, err)
	return c.Profile()
}

func named(names ...string) model.Spec { return model.Spec{Names: names} }

func TestSupport(t *testing.T) {
	support := func(y func(i float64) float64) profile.Support {
		s := of(t, model.Spec{}, 40, func(i float64, _ *rand.Rand) []float64 { return []float64{i, y(i)} }).Target
		s.Low, s.High, s.Spread, s.Events = 0, 0, 0, 0
		return s
	}
	inf := math.Inf(1)
	assert.Equal(t, profile.Support{Floor: -inf, Ceiling: inf}, support(math.Sin))
	assert.Equal(t, profile.Support{Whole: true, Ceiling: inf}, support(func(i float64) float64 { return i }))
	assert.Equal(t, profile.Support{Ceiling: 100}, support(func(i float64) float64 { return 0.5 + 2.5*i }))
	assert.Equal(t, profile.Support{Ceiling: inf, Piled: true}, support(func(i float64) float64 { return max(0, 0.3*(i-9)) }))
	assert.Equal(t, profile.Support{Floor: -inf, Ceiling: 7.5, Piled: true}, support(func(i float64) float64 { return min(7.5, 0.5*(i-9)) }))
	assert.Equal(t, profile.Support{Floor: 2.5, Ceiling: inf, Piled: true}, support(func(i float64) float64 { return max(2.5, 0.3*i) }))
	assert.Equal(t, profile.Support{Whole: true, Ceiling: inf}, support(func(i float64) float64 { return 1 + math.Floor(i/8) }), "ratings")
	assert.Equal(t, profile.Support{Whole: true, Two: true, Tied: true, Ceiling: inf}, support(func(i float64) float64 { return 3 + math.Floor(i/30) }))
}

func TestOnlyAQuantityOverDecadesIsCrowded(t *testing.T) {
	p := of(t, named("dose", "control", "rating", "even"), 60, func(i float64, r *rand.Rand) []float64 {
		dose := math.Exp(8 * r.Float64())
		return []float64{dose, dose * min(i, 1), math.Ceil(math.Exp(2.4 * math.Pow(r.Float64(), 4))), r.Float64(), i}
	})
	assert.Equal(t, []string{"dose", "control"}, p.Where(func(in profile.Input) bool { return in.Crowded }))
}

func TestTime(t *testing.T) {
	alone := func(i float64, _ *rand.Rand) []float64 { return []float64{i, i} }
	beside := func(i float64, r *rand.Rand) []float64 { return []float64{r.Float64(), i, i} }
	for name, c := range map[string]struct {
		spec       model.Spec
		rows, want int
		row        func(i float64, r *rand.Rand) []float64
	}{
		"a short design":        {named("depth"), 49, profile.None, alone},
		"many even steps":       {named("depth"), 50, 0, alone},
		"too few for a name":    {named("week"), 11, profile.None, alone},
		"a name":                {named("week"), 12, 0, alone},
		"a name and covariates": {named("price", "week"), 30, 1, beside},
		"a counter":             {named("price", "item"), 90, profile.None, beside},
		"stated":                {model.Spec{Names: []string{"price", "item"}, Time: "item"}, 9, 1, beside},
		"a day of the month": {named("month", "day"), 120, profile.None, func(i float64, _ *rand.Rand) []float64 {
			return []float64{math.Floor(i / 30), math.Mod(i, 30), i}
		}},
	} {
		assert.Equal(t, c.want, of(t, c.spec, c.rows, c.row).Time, name)
	}
}

func TestCyclesAreFoundDespiteAWildValue(t *testing.T) {
	p := of(t, named("hour"), 400, func(i float64, r *rand.Rand) []float64 {
		if i == 77 {
			return []float64{i, -999}
		}
		return []float64{i, math.Floor(math.Mod(i, 24)/20) + r.NormFloat64()/10}
	})
	assert.Equal(t, profile.Cycle{Period: 24, Exact: true}, p.Cycles(0)[0])
}

func TestPatchesSpreadOverTheTableAndKeepNeighboursAndExtremes(t *testing.T) {
	const rows, wild = 5000, 1234
	p := of(t, model.Spec{}, rows, func(i float64, r *rand.Rand) []float64 {
		return []float64{i, r.Float64() - 1/(0.01+math.Abs(i-wild))}
	})
	assert.Len(t, p.Patches(rows), rows)
	kept := p.Patches(500)
	assert.InDelta(t, 500, len(kept), 50)
	assert.Contains(t, kept, int32(wild))
	var gaps []int32
	for i := range kept[1:] {
		gaps = append(gaps, kept[i+1]-kept[i])
	}
	slices.Sort(gaps)
	assert.Equal(t, int32(1), gaps[len(gaps)/3])
	assert.Less(t, slices.Max(gaps), int32(rows/100))
}

func TestADurationInALatinHypercubeIsNoSeries(t *testing.T) {
	hypercube := of(t, named("time_min", "temperature"), 40, func(i float64, _ *rand.Rand) []float64 { return []float64{i, math.Mod(17*i, 40), i} })
	assert.Equal(t, profile.None, hypercube.Time)
	logged := of(t, named("time_min", "reading"), 40, func(i float64, _ *rand.Rand) []float64 { return []float64{i, 100 + i, i} })
	assert.Equal(t, 0, logged.Time)
}
