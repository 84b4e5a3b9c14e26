package experts_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

func TestAutoSeparatesTwoRegimes(t *testing.T) {
	t.Parallel()
	x, y := read(t, "../testdata/cases/two_regimes.csv")
	m := fit(t, x, y, experts.Options{})
	mixed, one := twoRegimes.score(t, m), twoRegimes.score(t, fitOne(t, x, y))
	t.Logf("nlpd %.3f, against %.3f for one process", mixed.NLPD(), one.NLPD())
	assert.Less(t, mixed.NLPD(), one.NLPD()-0.5)
	assert.InDelta(t, 0.95, mixed.Coverage(), 0.03)

	require.Equal(t, 2, m.Count())
	quiet, rough := m.Experts()[0], m.Experts()[1]
	assert.InDelta(t, 0.7, quiet.Region[0].High, 0.01)
	assert.Equal(t, []experts.Limit{{Input: "x1", Low: quiet.Region[0].High, High: math.Inf(1)}}, rough.Region)
	assert.InEpsilon(t, 0.02, m.Params()["e1.noise"], 0.25)
	assert.InEpsilon(t, 0.2, m.Params()["e2.noise"], 0.25)
}

func TestAutoBeatsOneProcessWhereRegionsDiffer(t *testing.T) {
	for name, l := range map[string]law{"third input": thirdInput, "rising noise": risingNoise, "slanted boundary": slanted} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, y := l.draw(200, 1)
			assert.Less(t, l.score(t, fit(t, x, y, experts.Options{})).NLPD(), l.score(t, fitOne(t, x, y)).NLPD()-0.3)
		})
	}
}

func TestAutoAveragesBoundariesThatAreInDoubt(t *testing.T) {
	t.Parallel()
	x, y := risingNoise.draw(100, 2)
	m := fit(t, x, y, experts.Options{})
	shares, holders := make([]float64, len(y)), 0
	for _, e := range m.Experts() {
		holders += len(e.Rows)
		for _, row := range e.Rows {
			shares[row] += e.Share
		}
	}
	assert.Greater(t, holders, len(y))
	assert.InDeltaSlice(t, slices.Repeat([]float64{1}, len(y)), shares, 1e-12)
}

func TestAutoEndsAtOneProcessOnHomogeneousData(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"base", "noise_free", "fast_sine", "pure_noise", "irrelevant_input", "constant_target", "one_row"} {
		x, y := read(t, "../testdata/cases/"+name+".csv")
		m := fit(t, x, y, experts.Options{})
		assert.Equal(t, 1, m.Count(), name)
		assert.Equal(t, predict(t, fitOne(t, x, y), x).Mean, predict(t, m, x).Mean, name)
	}
	for seed := range uint64(5) {
		x, y := smooth.draw(80, seed)
		assert.Equal(t, 1, fit(t, x, y, experts.Options{}).Count(), "seed %d", seed)
	}
}

// The boundary is found on a sample of the rows, and must then part all of them.
func TestAutoPinsTheBoundaryOfALargeTable(t *testing.T) {
	t.Parallel()
	x, _ := twoRegimes.draw(5000, 1)
	x.Apply(func(_, _ int, v float64) float64 { return math.Round(v*150)/150 + 0.001 }, x) // repeats keep the experts cheap
	m := fit(t, x, twoRegimes.observe(x, 1), experts.Options{})
	require.Equal(t, 2, m.Count())
	assert.InDelta(t, 0.701-0.5/150, m.Experts()[0].Region[0].High, 1e-9)
}

func TestAutoLeavesALargeTableOfOneRegimeWhole(t *testing.T) {
	t.Parallel()
	x, y := smooth.draw(4100, 1)
	m := fit(t, x, y, experts.Options{GP: gp.Options{Fix: gp.Params{"sigma_f": 1, "length": 0.5, "noise": 0.1}}})
	assert.Equal(t, 1, m.Count())
}

func TestGivenCountSplitsAlongInputsThatMatter(t *testing.T) {
	t.Parallel()
	x, y := smooth.draw(160, 1)
	m := fit(t, x, y, experts.Options{Count: 4})
	for _, e := range m.Experts() {
		assert.Len(t, e.Rows, 40)
		for _, limit := range e.Region {
			assert.NotEqual(t, "x3", limit.Input)
		}
	}
	assert.Less(t, smooth.score(t, m).RMSE(), 0.125)

	x, y = thirdInput.draw(150, 1)
	limit := fit(t, x, y, experts.Options{Count: 2}).Experts()[0].Region[0]
	assert.Equal(t, "x3", limit.Input)
	assert.InDelta(t, 0.4, limit.High, 0.03)
}

func TestAutoSeparatesCategories(t *testing.T) {
	t.Parallel()
	machines := law{2, func(x []float64) (float64, float64) { return math.Sin(5 * x[0]), []float64{0.02, 0.5, 0.02}[int(x[1])] }}
	x, _ := risingNoise.draw(120, 1)
	for i := range 120 {
		x.Set(i, 1, float64(i%3))
	}
	m := fit(t, x, machines.observe(x, 1), experts.Options{GP: gp.Options{Levels: map[string][]string{"x2": {"a", "b", "c", "unseen"}}}})
	require.Equal(t, 2, m.Count())
	assert.Equal(t, []string{"a", "c"}, m.Experts()[0].Region[0].Levels)
	p := predict(t, m, mat.NewDense(2, 2, []float64{0.5, 2, 0.5, 1}))
	assert.InEpsilonSlice(t, []float64{0.02, 0.5}, p.SDObs, 0.3)
}

// realData finds a public table, which is not part of the repository.
func realData(t testing.TB, name string) (*mat.Dense, []float64) {
	dir := os.Getenv("KERNFIT_DATA")
	if dir == "" {
		t.Skipf("set KERNFIT_DATA to a directory that holds %s", name)
	}
	return read(t, filepath.Join(dir, name))
}

func TestAutoOnMotorcycleData(t *testing.T) {
	x, y := realData(t, "mcycle.csv")
	var mixed, one gp.Score
	for fold := range 10 {
		rows := map[bool][]int{}
		for i := range y {
			rows[i%10 == fold] = append(rows[i%10 == fold], i)
		}
		trainX, trainY := pick(x, y, rows[false])
		testX, testY := pick(x, y, rows[true])
		require.NoError(t, mixed.Add(predict(t, fit(t, trainX, trainY, experts.Options{}), testX), testY))
		require.NoError(t, one.Add(predict(t, fitOne(t, trainX, trainY), testX), testY))
	}
	t.Logf("nlpd %.3f, against %.3f for one process", mixed.NLPD(), one.NLPD())
	assert.LessOrEqual(t, mixed.NLPD(), 4.35)
}
