package gp_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// friedman draws Friedman's first function of five inputs, with noise of sd 1.
func friedman(seed uint64, n int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 5))
	x, y := uniform(rng, n, 5), make([]float64, n)
	for i := range y {
		v := x.RawRowView(i)
		y[i] = 10*math.Sin(math.Pi*v[0]*v[1]) + 20*(v[2]-0.5)*(v[2]-0.5) + 10*v[3] + 5*v[4] + rng.NormFloat64()
	}
	return x, y
}

func fitted(t testing.TB, x mat.Matrix, y []float64, opts gp.Options) *gp.Model {
	t.Helper()
	model, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	return model
}

func saved(t testing.TB, m *gp.Model) string {
	var file strings.Builder
	require.NoError(t, m.Save(&file))
	return file.String()
}

func reloaded(t testing.TB, m *gp.Model) *gp.Model {
	again, err := gp.Load(strings.NewReader(saved(t, m)))
	require.NoError(t, err)
	return again
}

func scoreOf(t *testing.T, m gp.Predictor, x mat.Matrix, y []float64) (s gp.Score) {
	p, err := m.Predict(x)
	require.NoError(t, err)
	require.NoError(t, s.Add(p, y))
	return s
}

func TestWorkersChangeNoByte(t *testing.T) {
	x, y := friedman(1, 110)
	for _, neighbors := range []int{0, 7} {
		want := saved(t, fitted(t, x, y, gp.Options{Workers: 1, Neighbors: neighbors}))
		for _, workers := range []int{2, 7, math.MaxInt} {
			require.Equal(t, want, saved(t, fitted(t, x, y, gp.Options{Workers: workers, Neighbors: neighbors})))
		}
	}
}

func TestEveryMethodKeepsToTightBounds(t *testing.T) {
	x, y := friedman(2, 30)
	x = mat.DenseCopyOf(x.Slice(0, 30, 3, 4))
	bounds := map[string]objective.Bound{"length": {Low: 0.011, High: 0.0111}, "noise": {Low: 7.3, High: math.Inf(1)}}
	for _, method := range optim.Methods() {
		model := fitted(t, x, y, gp.Options{Method: method, Bounds: bounds, Fix: gp.Params{"sigma_f": 3}, Restarts: 2})
		require.Equal(t, 7.3, model.Params()["noise"], method.Name)
		require.Contains(t, []float64{0.011, 0.0111}, model.Params()["length.x1"], method.Name)
		require.Contains(t, model.Record().AtLower, "noise")
	}
}

func TestAGivenStartRunsAlone(t *testing.T) {
	table := readMatrix(t, "cases/fast_sine.csv")
	x, y := table.ColView(0), mat.Col(nil, 1, table)
	best := fitted(t, x, y, gp.Options{})
	again := fitted(t, x, y, gp.Options{Start: best.Params(), Restarts: 1})
	require.InDelta(t, best.NLL(), again.NLL(), 1e-6)
	require.LessOrEqual(t, again.Record().Evaluations, 9)
	long := fitted(t, x, y, gp.Options{Start: gp.Params{"length": 3, "sigma_f": 0.1, "noise": 1}, Restarts: 1})
	require.Greater(t, long.NLL(), best.NLL()+10)
}

func TestAPriorPullsButIsNotPartOfTheNLL(t *testing.T) {
	x, y := friedman(3, 40)
	model := fitted(t, x, y, gp.Options{Priors: map[string]objective.Prior{"noise": {Median: 4, LogSD: 0.02}}})
	require.InEpsilon(t, 4, model.Params()["noise"], 0.02)
	plain, err := gp.New(x, y, model.Params(), gp.Options{})
	require.NoError(t, err)
	require.InDelta(t, plain.NLL(), model.NLL(), 1e-9)
}

func TestJitterOnlyWhenThePlainMatrixFails(t *testing.T) {
	for n, needed := range map[int]bool{5: false, 60: true} {
		x, y := floats.Span(make([]float64, n), 0, 1), make([]float64, n)
		for i := range y {
			y[i] = math.Sin(6 * x[i])
		}
		model := reloaded(t, fitted(t, mat.NewVecDense(n, x), y, gp.Options{Fix: gp.Params{"noise": 0}}))
		require.Equal(t, needed, model.Inference().Jitter)
		require.Zero(t, model.Params()["noise"])
		require.Less(t, scoreOf(t, model, mat.NewVecDense(n, x), y).RMSE(), 1e-5)

		given, err := gp.New(mat.NewVecDense(n, x), y, model.Params(), gp.Options{})
		require.NoError(t, err)
		require.Equal(t, needed, given.Inference().Jitter)
	}
}

func TestAutoKeepsTheBestKernel(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	x, walk := mat.NewVecDense(150, floats.Span(make([]float64, 150), 0, 1)), make([]float64, 150)
	for i := 1; i < len(walk); i++ {
		walk[i] = walk[i-1] + rng.NormFloat64()
	}
	for _, alpha := range []string{"alpha", "k1.alpha"} {
		model := reloaded(t, fitted(t, x, walk, gp.Options{Kernel: kernel.Auto(), Fix: gp.Params{alpha: 1}}))
		require.Equal(t, "matern12", model.Options().Kernel.String())
		searches := model.Record().Searches
		require.Len(t, searches, 5)
		require.Equal(t, []string{"matern12", "se"}, []string{searches[0].Kernel, searches[len(searches)-1].Kernel})
	}
}

func TestASumFindsTrendSeasonAndNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	x, y := mat.NewVecDense(140, nil), make([]float64, 140)
	for i := range y {
		x.SetVec(i, float64(i))
		y[i] = 0.01*float64(i*i) + 3*math.Exp(math.Sin(2*math.Pi*float64(i)/11.3)) + 0.2*rng.NormFloat64()
	}
	params := fitted(t, x, y, gp.Options{Kernel: kernel.Sum(kernel.SE(), kernel.Product(kernel.SE(), kernel.Periodic()))}).Params()
	require.InEpsilon(t, 11.3, params["k3.period.x1"], 0.01)
	require.InEpsilon(t, 0.2, params["noise"], 0.2)
}

// tripwire is a kernel that calls trip once it has been used enough.
type tripwire struct {
	calls *atomic.Int64
	after int64
	trip  func()
}

func (tripwire) Params([]float64) []kernel.Param { return nil }
func (w tripwire) Eval(_, _, _, _ []float64) float64 {
	if w.calls.Add(1) == w.after {
		w.trip()
	}
	return 1
}

func TestCancellingReturnsTheBestSoFar(t *testing.T) {
	x, y := friedman(6, 200)
	for _, neighbors := range []int{0, 15} {
		goroutines := runtime.NumGoroutine()
		ctx, cancel := context.WithCancel(t.Context())
		wire := tripwire{new(atomic.Int64), 300_000, cancel}
		opts := gp.Options{Kernel: kernel.Product(kernel.SE(), kernel.Custom(wire)), Restarts: 10_000, Neighbors: neighbors, Workers: 2}
		model, err := gp.Fit(ctx, x, y, opts)
		require.ErrorIs(t, err, context.Canceled)
		require.Less(t, wire.calls.Load()-wire.after, int64(200*200), "it stops inside an evaluation")
		require.True(t, model.Record().Interrupted)
		require.Less(t, scoreOf(t, model, x, y).RMSE(), 4.0)
		for wait := 0; runtime.NumGoroutine() > goroutines; wait++ {
			require.Less(t, wait, 1000, "a goroutine leaked")
			time.Sleep(10 * time.Millisecond)
		}
		model, err = gp.Fit(ctx, x, y, opts)
		require.ErrorIs(t, err, context.Canceled)
		require.Nil(t, model)
	}
}

func TestAPanickingKernelFailsOnlyItsStart(t *testing.T) {
	x, y := friedman(7, 20)
	wire := tripwire{new(atomic.Int64), 1, func() { panic("bad kernel") }}
	model := fitted(t, x, y, gp.Options{Kernel: kernel.Product(kernel.SE(), kernel.Custom(wire)), Restarts: 2, Workers: 1})
	starts := model.Record().Searches[0].Starts
	require.Equal(t, []int{-1, 0}, []int{starts[0].Optimum, starts[1].Optimum})
	require.Contains(t, starts[0].Error, "bad kernel")
	require.ErrorContains(t, model.Save(&bytes.Buffer{}), "custom kernel cannot be saved")

	wire.calls.Store(0)
	_, err := gp.Fit(t.Context(), x, y, gp.Options{Kernel: kernel.Custom(wire), Restarts: 1})
	require.ErrorContains(t, err, "all 1 starts failed: panic: bad kernel")
}

func TestMergedShardsEqualTheWholeFit(t *testing.T) {
	x, y := friedman(8, 40)
	for _, opts := range []gp.Options{{}, {Kernel: kernel.Auto()}, {Neighbors: 6}} {
		opts.Restarts = 5
		whole := fitted(t, x, y, opts)
		var merger gp.Merger
		for _, index := range []int{3, 1, 2} {
			_, err := merger.Model()
			require.Error(t, err)
			opts.Shard = restarts.Shard{Index: index, Count: 3}
			require.NoError(t, merger.Add(reloaded(t, fitted(t, x, y, opts))))
		}
		merged, err := merger.Model()
		require.NoError(t, err)
		require.Equal(t, whole.Params(), merged.Params())
		require.Equal(t, whole.Record().Searches, merged.Record().Searches)

		require.ErrorContains(t, merger.Add(fitted(t, x, y, opts)), "shard 2/3 is given twice")
		require.ErrorContains(t, merger.Add(fitted(t, x, floats.ScaleTo(make([]float64, 40), 2, y), opts)), "other data")
		opts.Seed = 1
		require.ErrorContains(t, merger.Add(fitted(t, x, y, opts)), "seed is 1, not the default")
	}
}

func TestNeighborsPredictNearlyAsWellAsExact(t *testing.T) {
	if testing.Short() || !strings.HasPrefix(simd.Path(), "avx") {
		t.Skip("fits 2,000 rows")
	}
	x, y := friedman(9, 2000)
	xTest, yTest := friedman(10, 1000)
	approximate := fitted(t, x, y, gp.Options{Neighbors: 15, Restarts: 1})
	exact := fitted(t, x, y, gp.Options{Restarts: 1, Start: fitted(t, x.Slice(0, 500, 0, 5), y[:500], gp.Options{}).Params()})
	require.Equal(t, []int{15, 0}, []int{approximate.Inference().Neighbors, exact.Inference().Neighbors})
	require.InEpsilon(t, scoreOf(t, exact, xTest, yTest).RMSE(), scoreOf(t, approximate, xTest, yTest).RMSE(), 0.03)
}

func TestALargeTableIsFittedAndPredictedLocally(t *testing.T) {
	if testing.Short() || !strings.HasPrefix(simd.Path(), "avx") {
		t.Skip("fits 30,000 rows")
	}
	x, y := friedman(11, 30_000)
	xTest, yTest := friedman(12, 600)
	model := reloaded(t, fitted(t, x, y, gp.Options{}))
	require.Positive(t, model.Inference().Inducing)
	score := scoreOf(t, model, xTest, yTest)
	require.Less(t, score.RMSE(), 1.08)
	require.InDelta(t, 0.95, score.Coverage(), 0.03)

	few := xTest.Slice(0, 5, 0, 5)
	p, err := model.Predict(few)
	require.NoError(t, err)
	mean, joint, err := model.Covariance(few)
	require.NoError(t, err)
	for i := range mean {
		require.InDelta(t, p.Mean[i], mean[i], 1e-6*p.SD[i])
		require.InEpsilon(t, p.SD[i], math.Sqrt(joint.At(i, i)), 1e-6)
	}
}

func TestOnePointNeedsNoAllocationAndNoLock(t *testing.T) {
	s := newSpecimen(t, 1, 40)
	x := uniform(s.rng, 1, 2)
	want, _ := s.oracle.Predict(x)
	var group sync.WaitGroup
	for model, i := reloaded(t, s.Model), 0; i < 8; i++ {
		group.Go(func() {
			var p gp.Prediction
			for range 50 {
				assert.NoError(t, model.PredictTo(&p, x, nil))
				assert.InDelta(t, want[0], p.Mean[0], 1e-9)
			}
		})
	}
	group.Wait()
	if !testing.Short() { // the race detector, run with -short, empties sync.Pools at random
		var p gp.Prediction
		require.Zero(t, testing.AllocsPerRun(100, func() { _ = s.PredictTo(&p, x, nil) }))
	}
}

func TestBadFilesAndPointsNameTheCause(t *testing.T) {
	s := newSpecimen(t, 0, 9)
	file := saved(t, s.Model)
	unsigned := regexp.MustCompile(`"version":3(.*?),"checksum":"\w+"`).ReplaceAllString(file, `"version":1$1`)
	for want, damaged := range map[string]string{
		"is empty":                  "",
		"ends too soon":             file[:len(file)/2],
		"not a kernfit model":       "x,y\n1,2\n",
		"newer kernfit":             strings.Replace(file, `"version":3`, `"version":99,"novelty":{}`, 1),
		"more after its end":        file + file,
		"do not match its checksum": strings.Replace(file, `"y":[`, `"y":[1,`, 1),
		"has been altered":          strings.Replace(file, `"sigma_f":2`, `"sigma_f":3`, 1),
		`"noise" is null`:           regexp.MustCompile(`"noise":[^,]*`).ReplaceAllString(file, `"noise":null`),
		"version 1 lacks":           strings.Replace(file, `"version":3`, `"version":1`, 1),
		"19 input values":           strings.Replace(unsigned, `"x":[`, `"x":[1,`, 1),
		"sigma_f is -2":             strings.Replace(unsigned, `"sigma_f":2`, `"sigma_f":-2`, 1),
		"is not a kernel":           strings.Replace(unsigned, `"se"`, `"spline"`, 1),
		"do not give the nll":       strings.Replace(unsigned, `"sigma_f":2`, `"sigma_f":3`, 1),
	} {
		_, err := gp.Load(strings.NewReader(damaged))
		require.ErrorContains(t, err, want)
	}
	_, err := s.Predict(mat.NewDense(2, 5, nil))
	require.ErrorContains(t, err, "x is 2 by 5, but each row must hold the model's 2 inputs")
	_, err = s.Predict(mat.NewDense(1, 2, []float64{0, math.Inf(1)}))
	require.ErrorContains(t, err, `input "x2" is +Inf`)
	require.ErrorContains(t, s.PredictTo(&gp.Prediction{}, mat.NewDense(1, 2, nil), []float64{-1}), "noise variance is -1")
	_, err = s.Add(mat.NewDense(1, 2, nil), []float64{1}, []float64{1})
	require.ErrorContains(t, err, "if, and only if")

	require.ErrorContains(t, s.PredictTo(nil, mat.NewDense(1, 2, nil), nil), "dst is nil")
	require.ErrorContains(t, s.SlopeTo(nil, []float64{0, 0}), "dst is nil")
	require.ErrorContains(t, new(gp.Merger).Add(nil), "shard is nil")
	_, err = s.Predict((*mat.VecDense)(nil))
	require.ErrorContains(t, err, "x is nil")
}

func TestTheOptionsOfALoadedModelFitAgainWithoutItsOwnMethod(t *testing.T) {
	x, y := mat.NewDense(5, 1, []float64{1, 2, 3, 4, 5}), []float64{1, 3, 4, 3, 2}
	own := optim.Methods()[1]
	own.Name = "mine"
	var file bytes.Buffer
	require.NoError(t, fitted(t, x, y, gp.Options{Method: own}).Save(&file))
	loaded, err := gp.Load(&file)
	require.NoError(t, err)
	assert.InDelta(t, loaded.NLL(), fitted(t, x, y, loaded.Options()).NLL(), 0.01)
}
