package choose_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// situation is a kind of table that calls for one move. Its row is the inputs and then the
// target; fresh rows are those on which the choice is judged.
type situation struct {
	move  string
	names []string
	rows  int
	row   func(r *rand.Rand, i int, fresh bool) []float64
}

var situations = []situation{
	{"trend", []string{"a", "b"}, 40, func(r *rand.Rand, _ int, fresh bool) []float64 {
		a, b := r.Float64(), r.Float64()
		if fresh {
			a += 2
		}
		return []float64{a, b, 20*a - 9*b + 0.3*math.Sin(14*b) + 0.02*r.NormFloat64()}
	}},
	{"season", []string{"week"}, 120, func(r *rand.Rand, i int, _ bool) []float64 {
		t := float64(i)
		return []float64{t, 0.03*t + math.Exp(math.Sin(2*math.Pi*t/13)) + 0.1*r.NormFloat64() - 2}
	}},
	{"season", []string{"hour"}, 150, func(r *rand.Rand, i int, _ bool) []float64 {
		t := float64(i)
		return []float64{t, math.Sin(2*math.Pi*t/5.3) + 1.5*math.Cos(2*math.Pi*t/17) + 0.15*r.NormFloat64()}
	}},
	{"log-target", []string{"a"}, 90, func(r *rand.Rand, _ int, _ bool) []float64 {
		a := r.Float64()
		return []float64{a, math.Exp(2*math.Sin(5*a) + 0.2*r.NormFloat64())}
	}},
	{"log-inputs", []string{"dose", "b"}, 80, func(r *rand.Rand, _ int, _ bool) []float64 {
		a, b := 9*r.Float64(), r.Float64()
		return []float64{math.Exp(a), b, math.Sin(a) + b + 0.05*r.NormFloat64()}
	}},
	{"log-target", []string{"speed", "mass", "size"}, 36, func(r *rand.Rand, _ int, _ bool) []float64 {
		speed, mass, size := 1+9*r.Float64(), 1+9*r.Float64(), 1+3*r.Float64()
		return []float64{speed, mass, size, speed * speed * size / math.Sqrt(mass) * math.Exp(0.01*r.NormFloat64())}
	}},
	{"rotation", []string{"east", "north"}, 70, func(r *rand.Rand, _ int, _ bool) []float64 {
		a, b := r.Float64(), r.Float64()
		return []float64{a, b, math.Sin(11*a-8*b) + 0.3*(a+b) + 0.05*r.NormFloat64()}
	}},
	{"sphere", []string{"lon", "lat"}, 80, func(r *rand.Rand, _ int, _ bool) []float64 {
		lon, lat := math.Pi*(2*r.Float64()-1), math.Asin(2*r.Float64()-1)
		y := math.Sin(3*math.Cos(lat)*math.Cos(lon)) + math.Cos(2*math.Cos(lat)*math.Sin(lon)+2*math.Sin(lat))
		return []float64{lon * 180 / math.Pi, lat * 180 / math.Pi, y + 0.03*r.NormFloat64()}
	}},
	{"group-effect", []string{"east", "north", "day"}, 14 * 10, func(r *rand.Rand, i int, fresh bool) []float64 {
		place := i / 10
		if fresh {
			place = i
		}
		own := rand.New(rand.NewPCG(uint64(place), 3))
		a, b, day := own.Float64(), own.Float64(), float64(i%10)
		return []float64{a, b, day, 3*a + 2*math.Sin(day/2) + own.NormFloat64() + 0.1*r.NormFloat64()}
	}},
	{"student", []string{"a"}, 70, func(r *rand.Rand, i int, fresh bool) []float64 {
		a, slip := r.Float64(), 0.0
		if i%20 == 7 && !fresh {
			slip = 40
		}
		return []float64{a, math.Sin(7*a) + slip + 0.1*r.NormFloat64()}
	}},
	{"varying-noise", []string{"a"}, 100, func(r *rand.Rand, _ int, _ bool) []float64 {
		a := r.Float64()
		return []float64{a, math.Sin(5*a) + 0.02*math.Pow(25, a)*r.NormFloat64()}
	}},
	{"count", []string{"a"}, 90, func(r *rand.Rand, _ int, _ bool) []float64 {
		a := r.Float64()
		return []float64{a, distuv.Poisson{Lambda: math.Exp(1 + 2*math.Sin(6*a)), Src: r}.Rand()}
	}},
	{"range", []string{"a"}, 80, func(r *rand.Rand, _ int, _ bool) []float64 {
		a := r.Float64()
		return []float64{a, 100 / (1 + math.Exp(-2-3*math.Sin(6*a)-0.4*r.NormFloat64()))}
	}},
	{"binary", []string{"a"}, 80, func(r *rand.Rand, _ int, _ bool) []float64 {
		a := r.Float64()
		return []float64{a, distuv.Bernoulli{P: 0.5 + 0.47*math.Sin(7*a), Src: r}.Rand()}
	}},
}

func (s situation) draw(fresh bool) (x *mat.Dense, y []float64) {
	first, rows := 0, s.rows
	if fresh {
		first, rows = s.rows, min(s.rows/2, 60)
	}
	r := rand.New(rand.NewPCG(uint64(first), 19))
	x = mat.NewDense(rows, len(s.names), nil)
	for i := range rows {
		row := s.row(r, first+i, fresh)
		x.SetRow(i, row[:len(s.names)])
		y = append(y, row[len(s.names)])
	}
	return x, y
}

func movesOf(m *gp.Model) (moves []string) {
	for _, step := range m.Record().Steps {
		moves = append(moves, step.Move)
	}
	return moves
}

func predictionOf(t *testing.T, m *gp.Model, x mat.Matrix) *gp.Prediction {
	t.Helper()
	p, err := m.Predict(x)
	require.NoError(t, err)
	return p
}

func TestEachMoveIsChosenWhereItPaysOnFreshRows(t *testing.T) {
	for _, s := range situations {
		t.Run(s.move, func(t *testing.T) {
			t.Parallel()
			x, y := s.draw(false)
			chosen, err := kernfit.Fit(t.Context(), x, y, gp.Options{Names: s.names})
			require.NoError(t, err)
			assert.Contains(t, movesOf(chosen), s.move)

			plain, err := gp.Fit(t.Context(), x, y, gp.Options{Names: s.names})
			require.NoError(t, err)
			assert.False(t, plain.Record().Chosen)
			freshX, freshY := s.draw(true)
			var before, after gp.Score
			require.NoError(t, before.Add(predictionOf(t, plain, freshX), freshY))
			require.NoError(t, after.Add(predictionOf(t, chosen, freshX), freshY))
			assert.Less(t, after.NLPD(), before.NLPD())
			assert.GreaterOrEqual(t, after.Coverage(), 0.85)

			stated, err := gp.Fit(t.Context(), x, y, chosen.Options())
			require.NoError(t, err)
			want, got := predictionOf(t, chosen, freshX), predictionOf(t, stated, freshX)
			for i, sd := range want.SD {
				assert.InDelta(t, want.Mean[i], got.Mean[i], sd/100, "its own options give the same model")
			}
		})
	}
}

func TestAChoiceIgnoresRowOrderWorkersAndUnits(t *testing.T) {
	const inputUnit, targetUnit = 1000, 1e-3
	for _, s := range situations {
		if !slices.Contains([]string{"season", "log-target", "rotation", "group-effect"}, s.move) {
			continue
		}
		x, y := s.draw(false)
		want, err := kernfit.Fit(t.Context(), x, y, gp.Options{Names: s.names, Workers: 1})
		require.NoError(t, err)

		var otherX mat.Dense
		otherX.Apply(func(i, k int, _ float64) float64 { return inputUnit * x.At(len(y)-1-i, k) }, x)
		slices.Reverse(y)
		floats.Scale(targetUnit, y)
		got, err := kernfit.Fit(t.Context(), &otherX, y, gp.Options{Names: s.names, Workers: 3})
		require.NoError(t, err)
		assert.Equal(t, movesOf(want), movesOf(got), s.move)
		assert.InDelta(t, want.NLL(), got.NLL()-float64(len(y))*math.Log(targetUnit), 0.01, s.move)
	}
}

func TestWhatIsStatedIsNotChosen(t *testing.T) {
	s := situations[slices.IndexFunc(situations, func(s situation) bool { return s.move == "log-target" })]
	x, y := s.draw(false)
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.Matern12()})
	require.NoError(t, err)
	assert.Equal(t, "matern12", m.Options().Kernel.String())
	assert.True(t, m.Options().LogTarget)
}

func TestWholeNumbersAndSmallNumbersAloneLimitNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	x, y := mat.NewDense(80, 1, nil), make([]float64, 80)
	for i := range y {
		x.Set(i, 0, r.Float64())
		y[i] = math.Round(50 + 20*math.Sin(6*x.At(i, 0)) + 4*r.NormFloat64())
	}
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{})
	require.NoError(t, err)
	assert.Empty(t, movesOf(m))
}

func TestAChoiceReportsProgressAndStopsWithItsBestSoFar(t *testing.T) {
	x, y := situations[0].draw(false)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := kernfit.Fit(ctx, x, y, gp.Options{Progress: func(done, planned int) {
		assert.Less(t, done, planned)
		cancel()
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.True(t, m.Record().Interrupted)
}

func TestLabelsAreClassesWhateverElseIsStated(t *testing.T) {
	s := situations[slices.IndexFunc(situations, func(s situation) bool { return s.move == "binary" })]
	x, y := s.draw(false)
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Start: gp.Params{"length": 0.3}})
	require.NoError(t, err)
	assert.Contains(t, movesOf(m), "binary")
}

func TestOneGrossOutlierAmongManyRowsIsDiscounted(t *testing.T) {
	if testing.Short() {
		t.Skip("a large fit")
	}
	const rows = 1500
	r := rand.New(rand.NewPCG(8, 8))
	x, y := mat.NewDense(rows, 1, nil), make([]float64, rows)
	for i := range y {
		x.Set(i, 0, r.Float64())
		y[i] = math.Sin(9*x.At(i, 0)) + 0.1*r.NormFloat64()
	}
	y[3] = -999
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{})
	require.NoError(t, err)
	assert.InDelta(t, math.Sin(9*x.At(3, 0)), predictionOf(t, m, x.Slice(3, 4, 0, 1)).Mean[0], 0.05)
}

func TestAChoiceCanBeInterruptedAtAnyPoint(t *testing.T) {
	x, y := situations[slices.IndexFunc(situations, func(s situation) bool { return s.move == "season" })].draw(false)
	for polls := int64(1); polls < 1e4; polls *= 4 {
		ctx, cancel := context.WithCancel(t.Context())
		counted := &countdown{Context: ctx, cancel: cancel}
		counted.left.Store(polls)
		m, err := kernfit.Fit(counted, x, y, gp.Options{})
		require.ErrorIs(t, err, context.Canceled, polls)
		assert.True(t, m == nil || m.Record().Interrupted, polls)
	}
}

// countdown ends once it has been asked so many times whether it has ended.
type countdown struct {
	context.Context
	left   atomic.Int64
	cancel func()
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// slowSeries has its latest time first.
func slowSeries(rows int) (x *mat.Dense, y []float64) {
	r := rand.New(rand.NewPCG(3, 3))
	x, y = mat.NewDense(rows, 1, nil), make([]float64, rows)
	for i := range y {
		x.Set(i, 0, float64(rows-i))
		y[i] = math.Tanh(x.At(i, 0)/200-2) + 0.1*r.NormFloat64()
	}
	return x, y
}

func TestAChosenSeriesKeepsTheOrderOfItsRows(t *testing.T) {
	if testing.Short() {
		t.Skip("a large fit")
	}
	x, y := slowSeries(710)
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.SE(), Trend: objective.ConstantTrend})
	require.NoError(t, err)
	_, kept, _ := m.Data()
	assert.Equal(t, y, kept)
}

func TestAnOutlierEarlyInALongSeriesIsDiscounted(t *testing.T) {
	if testing.Short() {
		t.Skip("a large fit")
	}
	const rows, early = 1100, 1080
	x, y := slowSeries(rows)
	y[early] += 8
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.SE(), Trend: objective.ConstantTrend})
	require.NoError(t, err)
	p := predictionOf(t, m, x.Slice(early, early+1, 0, 1))
	assert.InDelta(t, math.Tanh(x.At(early, 0)/200-2), p.Mean[0], 0.04)
	lower, upper := p.Interval(0, 0.95)
	assert.InDelta(t, 2*1.96*0.1, upper-lower, 0.06)
}

// A level whose slope wanders looks smooth, but its past does not fix its future. An input
// that is not named as a time shows what the likelihood alone would choose.
func TestAForecastOfAWanderingSlopeHoldsItsIntervals(t *testing.T) {
	if testing.Short() {
		t.Skip("forty choices")
	}
	const rows, ahead, tables = 96, 12, 20
	var chosen, smooth gp.Score
	for seed := range uint64(tables) {
		r := rand.New(rand.NewPCG(seed, 4))
		x, y := mat.NewDense(rows+ahead, 1, nil), make([]float64, rows+ahead)
		var level, slope float64
		for i := range y {
			slope += 0.05 * r.NormFloat64()
			level += slope
			x.Set(i, 0, float64(i))
			y[i] = level + 4*math.Sin(2*math.Pi*float64(i)/12) + r.NormFloat64()
		}
		past, future := x.Slice(0, rows, 0, 1), x.Slice(rows, rows+ahead, 0, 1)
		for score, name := range map[*gp.Score]string{&chosen: "month", &smooth: "position"} {
			m, err := kernfit.Fit(t.Context(), past, y[:rows], gp.Options{Names: []string{name}})
			require.NoError(t, err)
			require.NoError(t, score.Add(predictionOf(t, m, future), y[rows:]))
		}
	}
	assert.Greater(t, chosen.Coverage(), 0.88)
	assert.Less(t, chosen.NLPD(), smooth.NLPD()+0.1, "what the walk may cost where there is none")
}

func TestQuartersThatAreUnrelatedAreNoFault(t *testing.T) {
	atBound := 0
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 5))
		x, y := mat.NewDense(80, 1, nil), make([]float64, 80)
		for i := range y {
			x.Set(i, 0, float64(i))
			y[i] = []float64{3, -2, 1, -3}[i%4] + math.Sin(float64(i)/10) + r.NormFloat64()
		}
		m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Names: []string{"quarter"}, PlugIn: true})
		require.NoError(t, err)
		if slices.Contains(m.Record().AtLower, "k2.length.quarter") {
			atBound++
			assert.Empty(t, m.Findings())
		}
	}
	assert.Positive(t, atBound)
}

func TestALongSeriesWithOutliersKeepsItsSeason(t *testing.T) {
	if testing.Short() {
		t.Skip("a large fit")
	}
	const rows, period = 1020, 17
	r := rand.New(rand.NewPCG(1, 6))
	x, y := mat.NewDense(rows, 1, nil), make([]float64, rows)
	for i := range y {
		x.Set(i, 0, float64(i))
		y[i] = 10*math.Sin(2*math.Pi*float64(i)/period) + 2*r.NormFloat64()
	}
	y[300], y[700] = 200, -150
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{Names: []string{"t"}})
	require.NoError(t, err)
	assert.Subset(t, movesOf(m), []string{"season", "student"})
	const ahead = rows + 10*period + 4
	p := predictionOf(t, m, mat.NewDense(1, 1, []float64{ahead}))
	assert.InDelta(t, 10*math.Sin(2*math.Pi*ahead/period), p.Mean[0], 1)
}

func TestMisplacedDecimalPointsUnderNoiseThatMultiplies(t *testing.T) {
	truth := func(x []float64) float64 { return math.Exp(2*math.Sin(5*x[0]) + x[1]) }
	x, y := scatter(4, 100, 2, func(x []float64, z float64) float64 { return truth(x) * math.Exp(0.05*z) })
	y[10], y[50], y[70] = 100*y[10], y[50]/100, y[70]/100
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{PlugIn: true})
	require.NoError(t, err)
	assert.Subset(t, movesOf(m), []string{"log-target", "student"})
	fresh, want := scatter(5, 50, 2, func(x []float64, _ float64) float64 { return truth(x) })
	assert.InEpsilonSlice(t, want, predictionOf(t, m, fresh).Mean, 0.1)
}

func TestAnOutlierWithinAShortSeasonIsFound(t *testing.T) {
	x, y := scatter(6, 140, 1, func(_ []float64, z float64) float64 { return 0.05 * z })
	for i := range y {
		x.Set(i, 0, float64(i))
		y[i] += math.Sin(2 * math.Pi * float64(i) / 7)
	}
	y[70] += 3 // no further from its neighbours than five times the usual
	m, err := gp.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.Periodic(), Fix: gp.Params{"period": 7}})
	require.NoError(t, err)
	require.NotEmpty(t, m.Findings())
	assert.Equal(t, gp.Outlier, m.Findings()[0].Code)
	assert.Equal(t, []int{70}, m.Findings()[0].Rows)
}

func TestSparseCountsAreEventsAndNotOutliers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	x, y := scatter(7, 240, 2, func(x []float64, _ float64) float64 {
		return distuv.Poisson{Lambda: 0.1 + 0.3*x[0], Src: r}.Rand()
	})
	m, err := kernfit.Fit(t.Context(), x, y, gp.Options{PlugIn: true})
	require.NoError(t, err)
	assert.Contains(t, movesOf(m), "count")
	assert.InEpsilon(t, stat.Mean(y, nil), stat.Mean(predictionOf(t, m, x).Mean, nil), 0.15)
}
