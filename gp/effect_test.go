package gp_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// setTo returns the rows with column k at a value.
func setTo(x *mat.Dense, k int, value float64) *mat.Dense {
	set := mat.DenseCopyOf(x)
	set.SetCol(k, slices.Repeat([]float64{value}, x.RawMatrix().Rows))
	return set
}

func TestEffectOfGivenParametersIsExact(t *testing.T) {
	const rows, z90 = 45, 1.6448536269514722
	r := newDice(1)
	s := r.observe(r.scatter(rows, 2), r.waves(2), 0.2)
	opts := gp.Options{Kernel: kernel.Matern32(), Trend: objective.LinearTrend, LogInputs: []string{"x2"}}
	opts.Fix = gp.Params{"sigma_f": 0.8, "length": 0.4, "noise": 0.2}
	m, err := gp.Fit(t.Context(), s.x, s.y, opts)
	require.NoError(t, err)
	effects, err := m.Effect(t.Context(), "x2", gp.EffectOptions{At: []float64{0.2, 0.9}, Level: 0.9})
	require.NoError(t, err)

	var both mat.Dense
	both.Stack(setTo(s.x, 1, 0.2), setTo(s.x, 1, 0.9))
	mean, joint, err := m.Covariance(&both)
	require.NoError(t, err)
	want := func(first float64) []float64 {
		w := mat.NewVecDense(2*rows, slices.Concat(slices.Repeat([]float64{first / rows}, rows), slices.Repeat([]float64{1.0 / rows}, rows)))
		value, reach := mat.Dot(w, mat.NewVecDense(2*rows, mean)), z90*math.Sqrt(mat.Inner(w, joint, w))
		return []float64{value, value - reach, value + reach}
	}
	e := effects[1]
	assert.InDeltaSlice(t, want(0), []float64{e.Mean, e.Lower, e.Upper}, 1e-9)
	assert.InDeltaSlice(t, want(-1), []float64{e.Change, e.ChangeLower, e.ChangeUpper}, 1e-9)
	assert.Equal(t, gp.Effect{At: 0.2, Mean: effects[0].Mean, Lower: effects[0].Lower, Upper: effects[0].Upper}, effects[0])
}

// On many rows the search switches a weak input off. Its interval must still be that of least squares.
func TestEffectOfAnInputThatWasSwitchedOffStaysOpen(t *testing.T) {
	const rows, noise = 200, 0.3
	r := newDice(2)
	s := r.observe(r.scatter(rows, 1), r.waves(1), noise).with("dose", func(i int) float64 { return float64(i % 2) })
	s.opts.Fix, s.opts.PlugIn = gp.Params{"length.dose": 1e6}, true
	effects, err := s.fit(t).Effect(t.Context(), "dose", gp.EffectOptions{})
	require.NoError(t, err)
	assert.InEpsilon(t, 2*1.96*2*noise/math.Sqrt(rows), effects[1].ChangeUpper-effects[1].ChangeLower, 0.15)
}

// designed is a table whose first input has a known effect: mean gives the expected target at a row.
type designed struct {
	trial
	mean func(x []float64) float64
}

func (r dice) designed(kind int) designed {
	rows, size := []int{24, 48, 96}[r.IntN(3)], r.between(-1, 1)
	x := r.scatter(rows, 3)
	for i := range rows {
		x.Set(i, 0, float64(i%2))
		if kind%2 == 1 {
			x.Set(i, 0, r.Float64())
		}
	}
	wave, opts := r.waves(1), gp.Options{}
	f := func(x []float64) float64 { return size*x[0]*(0.5+x[1]) + wave(x[1:])/2 }
	d, draw := designed{mean: f}, func(x []float64) float64 { return f(x) + 0.4*r.NormFloat64() }
	switch kind / 2 {
	case 1: // blocks
		offsets := make([]float64, rows/4)
		for i := range rows {
			x.Set(i, 2, float64(i/4))
			offsets[i/4] = r.NormFloat64()
		}
		opts.Groups = []string{"x3"}
		d.mean = func(x []float64) float64 { return f(x) + offsets[int(x[2])] }
		draw = func(x []float64) float64 { return d.mean(x) + 0.4*r.NormFloat64() }
	case 2:
		opts.LogTarget = true
		d.mean = func(x []float64) float64 { return math.Exp(f(x) + 0.08) }
		draw = func(x []float64) float64 { return math.Exp(f(x) + 0.4*r.NormFloat64()) }
	case 3:
		opts.Family = objective.Binary
		d.mean = func(x []float64) float64 { return 1 / (1 + math.Exp(-2*f(x))) }
		draw = func(x []float64) float64 { return math.Floor(d.mean(x) + r.Float64()) }
	}
	d.trial = r.observe(x, draw, 0)
	d.opts = opts
	return d
}

func TestEffectsHoldTheTruth(t *testing.T) {
	const kinds = 8
	var means, changes [kinds]float64
	for seed := range *simulated {
		d := newDice(seed).designed(seed % kinds)
		effects, err := d.fit(t).Effect(t.Context(), "x1", gp.EffectOptions{At: []float64{0, 1}})
		require.NoError(t, err)
		truth := func(value float64) (sum float64) {
			for row := range slices.Chunk(setTo(d.x, 0, value).RawMatrix().Data, 3) {
				sum += d.mean(row) / float64(len(d.y))
			}
			return sum
		}
		e, each := effects[1], kinds/float64(*simulated)
		if e.Lower <= truth(1) && truth(1) <= e.Upper {
			means[seed%kinds] += each
		}
		if change := truth(1) - truth(0); e.ChangeLower <= change && change <= e.ChangeUpper {
			changes[seed%kinds] += each
		}
	}
	t.Logf("means %.2f, changes %.2f", means, changes)
	chance := 2.5 * math.Sqrt(0.95*0.05/float64(*simulated))
	assert.InDelta(t, 0.95, stat.Mean(means[:], nil), chance)
	assert.InDelta(t, 0.95, stat.Mean(changes[:], nil), chance)
}

func TestEffectRefusesWhatItCannotMeasure(t *testing.T) {
	s := newDice(3).smooth(2)
	s.opts = gp.Options{Names: []string{"a", "b"}, PlugIn: true}
	m := s.fit(t)
	_, err := m.Effect(t.Context(), "c", gp.EffectOptions{})
	require.ErrorContains(t, err, `no input "c"`)
	_, err = m.Effect(t.Context(), "a", gp.EffectOptions{Level: 95})
	require.ErrorContains(t, err, "between 0 and 1")
	_, err = m.Effect(t.Context(), "a", gp.EffectOptions{At: []float64{math.Inf(1)}})
	require.ErrorContains(t, err, `"a" cannot be set to +Inf`)
}
