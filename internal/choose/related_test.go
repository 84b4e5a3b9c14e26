package choose_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

// labelled is rows of two numbers and a label.
type labelled struct{ x, y []float64 }

// add draws so many rows of one level, with that noise.
func (l labelled) add(rng *rand.Rand, level, rows int, noise float64, f func(a, b float64) float64) labelled {
	for range rows {
		a, b := rng.Float64(), rng.Float64()
		l.x, l.y = append(l.x, a, b, float64(level)), append(l.y, f(a, b)+noise*rng.NormFloat64())
	}
	return l
}

// outcome is what a chosen model does on fresh rows.
type outcome struct {
	moves          []string
	rmse, coverage float64
}

func (l labelled) choose(t *testing.T, opts gp.Options, fresh labelled) (o outcome) {
	t.Helper()
	m, err := kernfit.Fit(t.Context(), mat.NewDense(len(l.y), 3, l.x), l.y, opts)
	require.NoError(t, err)
	p, err := m.Predict(mat.NewDense(len(fresh.y), 3, fresh.x))
	require.NoError(t, err)
	var score gp.Score
	require.NoError(t, score.Add(p, fresh.y))
	for _, step := range m.Record().Steps {
		o.moves = append(o.moves, step.Move)
	}
	o.rmse, o.coverage = score.RMSE(), score.Coverage()
	return o
}

var twoLevels = gp.Options{Levels: map[string][]string{"x3": {"first", "second"}}}

func ripples(a, b float64) float64 { return math.Cos(7*a)*math.Sin(4*b+1) + b }

func TestACoarseSimulatorInformsAFineOne(t *testing.T) {
	fine := func(a, b float64) float64 { return 1.5*ripples(a, b) - 2*a + 1 }
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 1))
		rows := labelled{}.add(rng, 0, 60, 0, ripples).add(rng, 1, 12, 0, fine)
		o := rows.choose(t, twoLevels, labelled{}.add(rng, 1, 200, 0, fine))
		require.Subset(t, o.moves, []string{"related-levels", "level-difference"})
		require.Less(t, o.rmse, 0.05)
		require.Greater(t, o.coverage, 0.9)
	}
}

// gainFromStacking is the error of 12 rows of an output that are stacked with 80 of ripples, over their error alone.
func gainFromStacking(t *testing.T, output func(a, b float64) float64) float64 {
	const seeds, unit = 4, -1e6
	scaled := func(a, b float64) float64 { return unit * (output(a, b) - 4) }
	ratio, coverage := 1.0, 0.0
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 2))
		few, fresh := labelled{}.add(rng, 1, 12, unit/50, scaled), labelled{}.add(rng, 1, 200, unit/50, scaled)
		stacked := few.add(rng, 0, 80, 0.03, ripples).choose(t, twoLevels, fresh)
		ratio *= stacked.rmse / few.choose(t, gp.Options{}, fresh).rmse
		coverage += stacked.coverage / seeds
	}
	require.Greater(t, coverage, 0.9)
	return math.Pow(ratio, 1.0/seeds)
}

func TestAnOutputInOtherUnitsGainsFromARelativeAndLosesNothingToAStranger(t *testing.T) {
	require.Less(t, gainFromStacking(t, func(a, b float64) float64 { return ripples(a, b) + 0.1*math.Sin(3*a) }), 1.0/3)
	require.Less(t, gainFromStacking(t, func(a, b float64) float64 { return math.Sin(5*a+2) + math.Cos(6*b)*a }), 1.05)
}

func TestOutputsOfOppositeSignAreRelated(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	opposite := func(a, b float64) float64 { return 1 - ripples(a, b) }
	o := labelled{}.add(rng, 0, 30, 0.03, ripples).add(rng, 1, 30, 0.03, opposite).choose(t, twoLevels, labelled{}.add(rng, 1, 100, 0, opposite))
	require.Contains(t, o.moves, "related-levels")
}

func TestALabelThatOnlyShiftsTheTargetStaysPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 4))
	shifted := func(a, b float64) float64 { return ripples(a, b) + 0.2 }
	o := labelled{}.add(rng, 0, 50, 0.2, ripples).add(rng, 1, 50, 0.2, shifted).choose(t, twoLevels, labelled{}.add(rng, 1, 100, 0, shifted))
	require.NotContains(t, o.moves, "related-levels")
}
