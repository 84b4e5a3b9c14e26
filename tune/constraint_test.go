package tune_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/tune"
)

type terms = map[string]float64

var (
	shares   = []tune.Param{{Name: "a", High: 1}, {Name: "b", High: 1}, {Name: "c", High: 1}}
	sumToOne = tune.Constraint{Terms: terms{"a": 1, "b": 1, "c": 1}, Relation: tune.Equal, Bound: 1}
)

// strength is highest, among blends, at (2/3, 1/3, 0), where it is 34/3.
func strength(x []float64) float64 { return 10*x[0] + 6*x[1] + 8*x[2] + 12*x[0]*x[1] + 9*x[1]*x[2] }

func runOutputs(t *testing.T, s *tune.Study, trials int, f func([]float64) []float64) {
	require.NoError(t, s.RunOutputs(t.Context(), func(_ context.Context, _ int, x []float64) ([]float64, error) { return f(x), nil }, trials))
}

func TestEveryTrialOfABlendSumsToOne(t *testing.T) {
	// The price is nearly parallel to the sum, and cuts off the best blend.
	price := tune.Constraint{Terms: terms{"a": 1.1, "b": 1, "c": 1.05}, Bound: 1.05}
	for want, constraints := range map[float64][]tune.Constraint{34.0 / 3: {sumToOne}, 11: {sumToOne, price}} {
		best := minimize(t, func(x []float64) float64 {
			assert.InDelta(t, 1, floats.Sum(x), 1e-11)
			assert.GreaterOrEqual(t, floats.Min(x), 0.0)
			return strength(x)
		}, shares, 22, tune.Options{Maximize: true, Constraints: constraints})
		assert.InDelta(t, want, best.Value, 1e-3)
	}
}

// Constraints are made around a known point, so that each space has one at least.
func TestProposalsMeetAnyLinearConstraints(t *testing.T) {
	kinds := []struct {
		tune.Param
		member float64
	}{
		{tune.Param{Low: -1, High: 1}, 0.25}, {tune.Param{Low: 1e-4, High: 10, Log: true}, 0.5}, {tune.Param{High: 20, Int: true}, 7},
		{tune.Param{High: 1, Step: 0.05}, 0.35}, {tune.Param{Low: 1e6, High: 1e6 + 5}, 1e6 + 1}, {tune.Param{Levels: levels(4)}, 2}, {tune.Param{Low: 3, High: 3}, 3},
	}
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 1))
		params, member := []tune.Param{{Name: "0", High: 1}}, []float64{0.5}
		for k := range 2 + rng.IntN(3) {
			kind := kinds[rng.IntN(len(kinds))]
			kind.Name = strconv.Itoa(k + 1)
			params, member = append(params, kind.Param), append(member, kind.member)
		}
		sum := func(c tune.Constraint, x []float64) (sum, size float64) {
			for k, p := range params {
				sum, size = sum+c.Terms[p.Name]*x[k], size+math.Abs(c.Terms[p.Name]*x[k])
			}
			return sum, size
		}
		constraints := make([]tune.Constraint, 1+rng.IntN(3))
		for i := range constraints {
			c := tune.Constraint{Terms: terms{}, Relation: tune.Relation(rng.IntN(3 - min(i, 1)))}
			for _, p := range params {
				c.Terms[p.Name] = []float64{0, 1, 1, -1, 2.5}[rng.IntN(5)]
			}
			c.Terms[params[rng.IntN(len(params))].Name] = 1
			c.Bound, _ = sum(c, member)
			constraints[i] = c
		}
		s := newStudy(t, params, tune.Options{Constraints: constraints, Seed: seed})
		for range len(params) + 8 {
			x := ask(t, s, 1)[0]
			for _, c := range constraints {
				got, size := sum(c, x)
				miss := []float64{got - c.Bound, c.Bound - got, math.Abs(got - c.Bound)}[c.Relation]
				require.LessOrEqual(t, miss, 1e-11*size, "seed %d: %v breaks %v", seed, x, c)
			}
			require.NoError(t, s.Tell(x, math.Sin(x[0]+x[1])+x[2]))
		}
		for _, trial := range s.Trials() {
			require.True(t, trial.Feasible, "seed %d: %v", seed, trial)
		}
	}
}

func TestAGridOfBlendsIsUsedUpBeforeAnyRepeat(t *testing.T) {
	params := slices.Clone(shares)
	for k := range params {
		params[k].Step = 0.2
	}
	s := newStudy(t, params, tune.Options{Constraints: []tune.Constraint{sumToOne}})
	var tried [][]float64
	require.NoError(t, s.Run(t.Context(), plain(func(x []float64) float64 {
		assert.Subset(t, []float64{0, 0.2, 0.4, 0.6, 0.8, 1}, x)
		tried = append(tried, x)
		return strength(x)
	}), 21))
	assert.Equal(t, 21, distinct(tried))
}

func TestBadConstraints(t *testing.T) {
	two := []tune.Output{{Name: "p"}, {Name: "q"}}
	for want, opts := range map[string]tune.Options{
		"no point within":   {Constraints: []tune.Constraint{{Terms: terms{"a": 1, "b": 1}, Relation: tune.AtLeast, Bound: 2.01}}},
		`no parameter "z"`:  {Constraints: []tune.Constraint{{Terms: terms{"z": 1}}}},
		"not zero":          {Constraints: []tune.Constraint{{}}},
		"must be finite":    {Constraints: []tune.Constraint{{Terms: terms{"a": 1}, Bound: math.NaN()}}},
		"bound of its own":  {Outputs: two, Constraints: []tune.Constraint{{Terms: terms{"a": 1, "p": 1}}}},
		"upper or a lower":  {Outputs: two, Constraints: []tune.Constraint{{Terms: terms{"p": 1}, Relation: tune.Equal}}},
		"contradicts":       {Outputs: two, Constraints: []tune.Constraint{{Terms: terms{"p": 1}}, {Terms: terms{"p": -1}, Bound: -1}}},
		"0 outputs have no": {Outputs: two[:1], Constraints: []tune.Constraint{{Terms: terms{"p": 1}}}},
		"4 outputs have no": {Outputs: append(two, tune.Output{Name: "r"}, tune.Output{Name: "s"})},
		"used twice":        {Outputs: []tune.Output{{Name: "a"}}},
	} {
		_, err := tune.NewStudy(square, opts)
		assert.ErrorContains(t, err, want)
	}
}

// This is the toy problem of Gramacy and others (2016), with one bound written each way.
func TestBoundsOnOutputs(t *testing.T) {
	s := newStudy(t, square, tune.Options{
		Outputs:     []tune.Output{{Name: "wave", Maximize: true}, {Name: "sum"}, {Name: "norm"}},
		Constraints: []tune.Constraint{{Terms: terms{"wave": 1}, Relation: tune.AtLeast, Bound: 1.5}, {Terms: terms{"norm": -2}, Relation: tune.AtLeast, Bound: -3}},
	})
	runOutputs(t, s, 30, func(x []float64) []float64 {
		return []float64{x[0] + 2*x[1] + math.Sin(2*math.Pi*(x[0]*x[0]-2*x[1]))/2, x[0] + x[1], floats.Dot(x, x)}
	})
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, 0.599788, best.Value, 2e-5)
	assert.GreaterOrEqual(t, best.Outputs[0], 1.5)
}

// A thousandth of the square is feasible, far from the lowest values.
func TestASmallFeasibleRegionIsFound(t *testing.T) {
	s := newStudy(t, square, tune.Options{Outputs: []tune.Output{{Name: "a2"}, {Name: "bowl"}}, Constraints: []tune.Constraint{{Terms: terms{"bowl": 1}, Bound: 4e-4}}})
	f := func(x []float64) []float64 { return []float64{2 * x[0], bowl(x)} }
	runOutputs(t, s, s.DesignSize(), f)
	_, err := s.Best(t.Context())
	require.ErrorIs(t, err, tune.ErrNoResult)
	runOutputs(t, s, 22, f)
	best, err := s.Best(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, 0.56, best.Value, 2e-3)
}

// The front of the distances to two points is the segment between them.
func TestTheFrontIsFoundAndSpreadOut(t *testing.T) {
	s := newStudy(t, square, tune.Options{Outputs: []tune.Output{{Name: "near"}, {Name: "far", Maximize: true}}})
	runOutputs(t, s, 30, func(x []float64) []float64 {
		return []float64{math.Pow(floats.Distance(x, []float64{0.2, 0.5}, 2), 2), -math.Pow(floats.Distance(x, []float64{0.8, 0.5}, 2), 2)}
	})
	front, last := s.Front(), 0.2
	require.GreaterOrEqual(t, len(front), 15)
	for _, trial := range front {
		assert.InDelta(t, 0.5, trial.X[1], 0.1)
		assert.InDelta(t, last, trial.X[0], 0.1)
		last = trial.X[0]
	}
	assert.InDelta(t, 0.8, last, 0.1)
	for _, trial := range s.Trials() {
		beaten := slices.ContainsFunc(s.Trials(), func(o tune.Trial) bool { return o.Outputs[0] < trial.Outputs[0] && o.Outputs[1] > trial.Outputs[1] })
		assert.Equal(t, !beaten, slices.ContainsFunc(front, func(o tune.Trial) bool { return slices.Equal(o.X, trial.X) }))
	}
	_, err := s.Best(t.Context())
	assert.ErrorContains(t, err, "front")
}

func blends(n, decimals int, rng *rand.Rand) (points [][]float64) {
	for range n {
		x := []float64{rng.ExpFloat64(), rng.ExpFloat64(), rng.ExpFloat64()}
		floats.Scale(1/floats.Sum(x), x)
		for k := range x {
			x[k] = scalar.Round(x[k], decimals)
		}
		points = append(points, x)
	}
	return points
}

func TestRelations(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	params := append(slices.Clone(shares), tune.Param{Name: "d"}, tune.Param{Name: "e"})
	with := func(n, decimals int, more func(x []float64) (d, e float64)) [][]float64 {
		points := blends(n, decimals, rng)
		for i, x := range points {
			d, e := more(x)
			points[i] = append(x, d, e)
		}
		return points
	}
	free := func([]float64) (float64, float64) { return 1e3 * rng.Float64(), 7 }
	for range 20 {
		for want, points := range map[string][][]float64{
			"[a + b + c = 1]":                  with(40, []int{2, 3, 15}[rng.IntN(3)], free),
			"[a + b + c = 1 d - 1.8*e = 32]":   with(40, 9, func([]float64) (float64, float64) { e := rng.Float64(); return 1.8*e + 32, e }),
			"[a + b + c = 1 a - 0.0004*d = 0]": with(40, 9, func(x []float64) (float64, float64) { return 2500 * x[0], rng.Float64() }),
		} {
			assert.Equal(t, want, fmt.Sprint(tune.Relations(params, points, nil)))
		}
	}
	for name, points := range map[string][][]float64{
		"few rows":      with(8, 3, free),
		"few distinct":  slices.Repeat(with(4, 3, free), 20),
		"one row apart": append(with(200, 3, free), []float64{0.3, 0.3, 0.42, 5, 7}),
	} {
		assert.Empty(t, tune.Relations(params, points, nil), name)
	}
	stated := sumToOne
	stated.Bound = 2
	assert.Empty(t, tune.Relations(params, with(40, 3, free), []tune.Constraint{stated}))
}

func TestOptimumKeepsABlendABlend(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	points := append(blends(40, 3, rng), []float64{0.5, 0.5, 0})
	var y []float64
	for _, x := range points {
		y = append(y, strength(x)+0.02*rng.NormFloat64())
	}
	model, err := gp.Fit(t.Context(), mat.NewDense(len(y), 3, slices.Concat(points...)), y, gp.Options{Names: []string{"a", "b", "c"}})
	require.NoError(t, err)
	find := func(opts tune.OptimumOptions) *tune.Extremum {
		opts.Maximize = true
		best, err := tune.Optimum(t.Context(), model, opts)
		require.NoError(t, err)
		return best
	}
	best := find(tune.OptimumOptions{})
	assert.Equal(t, []tune.Constraint{sumToOne}, best.Relations)
	assert.InDelta(t, 1, floats.Sum(best.X), 1e-11)
	assert.InDeltaSlice(t, []float64{2.0 / 3, 1.0 / 3, 0}, best.X, 0.02)
	assert.InDelta(t, 34.0/3, best.Mean, 0.05)
	for _, shift := range []float64{-1e-4, 1e-4} {
		means, err := model.Mean(mat.NewDense(1, 3, []float64{best.X[0] + shift, best.X[1] - shift, best.X[2]}))
		require.NoError(t, err)
		assert.Less(t, means[0], best.Mean)
	}
	assert.Greater(t, floats.Sum(find(tune.OptimumOptions{IgnoreRelations: true}).X), 1.05)
	assert.InDeltaSlice(t, []float64{0.5, 0.5, 0}, find(tune.OptimumOptions{Constraints: []tune.Constraint{{Terms: terms{"a": 1, "b": -1}}}}).X, 1e-9)
	assert.InDelta(t, 1, floats.Sum(find(tune.OptimumOptions{At: terms{"c": 0.3}}).X), 1e-11)
	assert.Empty(t, find(tune.OptimumOptions{At: terms{"a": 0.5, "b": 0.5, "c": 0.5}}).Relations)
	_, err = tune.Optimum(t.Context(), model, tune.OptimumOptions{At: terms{"a": 0.7, "b": 0.7}})
	assert.ErrorIs(t, err, tune.ErrRelations)
}

// So many shares are rounded in groups.
func TestABlendOfManyShares(t *testing.T) {
	for _, step := range []float64{0, 0.02} {
		w := workload{numbers: 26}
		params, sum := w.params(), tune.Constraint{Terms: map[string]float64{}, Relation: tune.Equal, Bound: 1}
		for k := range params {
			sum.Terms[params[k].Name], params[k].Step = 1, step
		}
		s := newStudy(t, params, tune.Options{Constraints: []tune.Constraint{sum}})
		var tried [][]float64
		for range s.DesignSize() + 2 {
			x := ask(t, s, 1)[0]
			require.InDelta(t, 1, floats.Sum(x), 1e-11)
			require.GreaterOrEqual(t, floats.Min(x), 0.0)
			for _, v := range x {
				require.InDelta(t, math.Round(v*1e8), v*1e8, 1e-3, "%v has too many digits", v)
				require.True(t, step == 0 || math.Abs(math.Remainder(v, step)) < 1e-12, "%v is off its grid", v)
			}
			tried = append(tried, x)
			require.NoError(t, s.Tell(x, w.value(x)))
		}
		assert.Equal(t, len(tried), distinct(tried))
	}
}
