package oracle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// large is a table small enough for the oracle, which is treated as a large one.
type large struct {
	oracle.GP
	spec      model.Spec
	inference model.Inference
	params    model.Params
}

// newLarge draws rows of a wave of two inputs. A smooth kernel leaves the neighbours
// nothing, and a rough one leaves them nearly everything.
func newLarge(t *testing.T, n int, kind string, trend sample.Trend, length, noise float64) large {
	rng := rand.New(rand.NewPCG(uint64(n), 9))
	params := model.Params{"sigma_f": 1.2, "length.x1": length, "length.x2": 2 * length, "noise": noise}
	g := oracle.GP{X: uniform(rng, n, 2), Kernel: oracle.Stationary(kind, "", params).Scaled(params["sigma_f"]), Trend: string(trend)}
	for i := range n {
		x := g.X.RawRowView(i)
		g.Y, g.NoiseVar = append(g.Y, 3+math.Sin(6*x[0])+x[1]*x[1]+noise*rng.NormFloat64()), append(g.NoiseVar, noise*noise)
	}
	k, err := kernel.Parse(kind)
	require.NoError(t, err)
	spec := model.Spec{Kernel: k, Trend: trend, Limits: model.Limits{ExactStarts: 1, ExactFit: 1, ExactPredict: 1}}
	return large{g, spec, model.Inference{}.WithBlocks(model.LeastInducing), params}
}

func (l large) condition(t *testing.T) *model.Posterior {
	c, err := l.inference.Compile(l.spec, sample.Rows{X: l.X.RawMatrix().Data, Y: l.Y})
	require.NoError(t, err)
	p, err := c.Condition(l.params)
	require.NoError(t, err)
	require.False(t, p.IsExact())
	return p
}

func TestAGlobalPartSeesWhatNeighborsMiss(t *testing.T) {
	for _, restricted := range []bool{false, true} {
		l := newLarge(t, 400, "se", sample.Linear, 0.5, 1.5)
		l.spec.Restricted = restricted
		want := l.NLL(restricted)
		nll, err := l.condition(t).Measure(t.Context())
		require.NoError(t, err)
		assert.InDelta(t, want, nll, 1e-3)

		l.inference.Inducing = 0
		nll, err = l.condition(t).Measure(t.Context())
		require.NoError(t, err)
		assert.Greater(t, math.Abs(nll-want), 0.1, "neighbours alone must not pass")
	}
}

// With every earlier row for a neighbour, any blocks and inducing rows give the exact value.
func TestBlocksWithAllNeighborsAreExact(t *testing.T) {
	for _, shape := range []model.Inference{{Block: 16, Inducing: 32}, {Block: 7, Inducing: 16}, {Block: 64}, {Inducing: 48}} {
		l := newLarge(t, 90, "matern12", sample.Linear, 0.2, 0.1)
		l.inference, l.inference.Neighbors = shape, 89
		nll, err := l.condition(t).Measure(t.Context())
		require.NoError(t, err)
		assert.InDelta(t, l.NLL(false), nll, 1e-8, "%+v", shape)
	}
}

func TestTheInformationOfAGlobalPartIsNearTheExact(t *testing.T) {
	l := newLarge(t, 400, "se", sample.Zero, 0.4, 0.1)
	information := func(in model.Inference) *mat.SymDense {
		c, err := in.Compile(l.spec, sample.Rows{X: l.X.RawMatrix().Data, Y: l.Y})
		require.NoError(t, err)
		likelihood, err := c.Likelihood(model.Near(l.params, 0))
		require.NoError(t, err)
		values, err := c.Values(l.params)
		require.NoError(t, err)
		info, err := likelihood.Information(t.Context(), values)
		require.NoError(t, err)
		return info
	}
	want, got := information(l.inference.WithNeighbors(0, 0, 0)), information(l.inference.WithBlocks(96))
	for i := range want.SymmetricDim() {
		for j := range i + 1 {
			assert.InDelta(t, want.At(i, j), got.At(i, j), 0.01*math.Sqrt(want.At(i, i)*want.At(j, j)), "%d, %d", i, j)
		}
	}
}

var largeCases = []struct {
	kind          string
	trend         sample.Trend
	length, noise float64
	tolerance     float64 // in the exact standard deviations
}{
	{"se", sample.Constant, 0.4, 1.5, 0.01},
	{"se", sample.Linear, 0.4, 0.02, 0.05},
	{"matern32", sample.Zero, 0.2, 0.3, 0.1},
	{"matern12", sample.Linear, 0.1, 0.05, 0.05},
}

func TestLargeTablePredictionsAreNearTheExact(t *testing.T) {
	for _, tt := range largeCases {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			l := newLarge(t, 450, tt.kind, tt.trend, tt.length, tt.noise)
			p := l.condition(t)
			x := slices.Concat([]float64{0.5, 0.5, 0.503, 0.5, 0.52, 0.53, 0.5, 0.5, 0, 1, 1.1, 0.4, 1.15, 0.4}, l.X.RawRowView(3))
			mean, covariance := l.Predict(mat.NewDense(len(x)/2, 2, x))
			gotMean, got, err := p.Covariance(x)
			require.NoError(t, err)
			for i := range mean {
				sd := math.Sqrt(covariance.At(i, i))
				assert.InDelta(t, mean[i], gotMean[i], tt.tolerance*sd, "mean %d", i)
				for j := range i + 1 {
					assert.InDelta(t, covariance.At(i, j), got.At(i, j), tt.tolerance*sd*math.Sqrt(covariance.At(j, j)), "%d, %d", i, j)
				}
			}

			all, err := p.LeaveOut(t.Context())
			require.NoError(t, err)
			held := all[0]
			const row = 211
			others := slices.Delete(slices.Clone(held.Rows), row, row+1)
			mean, covariance = l.Select(others).Predict(mat.NewDense(1, 2, l.X.RawRowView(row)))
			sd := math.Sqrt(covariance.At(0, 0))
			assert.InDelta(t, mean[0], held.Mean[row], tt.tolerance*sd)
			assert.InEpsilon(t, sd, held.SD[row], tt.tolerance)
		})
	}
}

func TestLargeTableResultsDoNotDependOnTheBatch(t *testing.T) {
	const count = 150
	for k, tt := range largeCases {
		l := newLarge(t, 600, tt.kind, tt.trend, tt.length, tt.noise)
		if k == 2 { // as format 1 has it
			l.inference = l.inference.WithNeighbors(31, 600, 600)
		}
		p, x := l.condition(t), uniform(rand.New(rand.NewPCG(1, 1)), count, 2).RawMatrix().Data
		copy(x, []float64{0.3, 0.3, 0.31, 0.3})
		var all, one observe.Prediction
		require.NoError(t, p.Predict(&all, x, nil))
		mean, joint, err := p.Covariance(x)
		require.NoError(t, err)
		for i := range count {
			require.NoError(t, p.Predict(&one, x[2*i:2*i+2], nil))
			assert.InDeltaSlice(t, []float64{all.Mean[i], all.Mean[i]}, []float64{one.Mean[0], mean[i]}, 1e-6*all.SD[i])
			assert.InEpsilonSlice(t, []float64{all.SD[i], all.SD[i]}, []float64{one.SD[0], math.Sqrt(joint.At(i, i))}, 1e-6)
		}
		_, pair, err := p.Covariance(x[:4])
		require.NoError(t, err)
		assert.InEpsilon(t, pair.At(0, 1), joint.At(0, 1), 0.03, "%v", tt)

		var eigen mat.EigenSym
		require.True(t, eigen.Factorize(joint, false))
		assert.Greater(t, eigen.Values(nil)[0], -1e-10*joint.Trace())
	}
}

func TestLargeTableSlopes(t *testing.T) {
	const step = 1e-5
	for _, tt := range largeCases[:3] {
		p, x := newLarge(t, 450, tt.kind, tt.trend, tt.length, max(tt.noise, 0.1)).condition(t), []float64{0.412, 0.637}
		var slope model.Slope
		var sides observe.Prediction
		require.NoError(t, p.Slope(&slope, x))
		for k := range x {
			both := slices.Concat(x, x)
			both[k], both[2+k] = x[k]-step, x[k]+step
			require.NoError(t, p.Predict(&sides, both, nil))
			assert.InDelta(t, (sides.Mean[1]-sides.Mean[0])/(2*step), slope.DMean[k], 1e-5, "%v", tt)
			assert.InDelta(t, (sides.SD[1]-sides.SD[0])/(2*step), slope.DSD[k], 1e-5, "%v", tt)
		}
	}
}

func TestATrendOfManyFunctions(t *testing.T) {
	const n, d = 90, 40
	rng := rand.New(rand.NewPCG(2, 2))
	params := model.Params{"sigma_f": 1, "noise": 0.3}
	for k := range d {
		params[fmt.Sprint("length.x", k+1)] = 2
	}
	g := oracle.GP{X: uniform(rng, n, d), Kernel: oracle.Stationary("se", "", params), Trend: "linear", NoiseVar: slices.Repeat([]float64{0.09}, n)}
	g.Y = uniform(rng, n, 1).RawMatrix().Data
	c, err := model.Compile(model.Spec{Trend: sample.Linear, Restricted: true}, sample.Rows{X: g.X.RawMatrix().Data, Y: g.Y})
	require.NoError(t, err)
	p, err := c.Condition(params)
	require.NoError(t, err)
	nll, err := p.Measure(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, g.NLL(true), nll, 1e-8)
	x := uniform(rng, 1, d)
	mean, variance := g.Predict(x)
	var got observe.Prediction
	require.NoError(t, p.Predict(&got, x.RawRowView(0), nil))
	assert.InDeltaSlice(t, []float64{mean[0], math.Sqrt(variance.At(0, 0))}, []float64{got.Mean[0], got.SD[0]}, 1e-8)
}
