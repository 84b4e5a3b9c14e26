package gp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
)

// trial is a table and the options to fit it with.
type trial struct {
	x     *mat.Dense
	y     []float64
	opts  gp.Options
	about string
	shape string // of a healthy table's function
}

func (s trial) fit(t testing.TB) *gp.Model {
	t.Helper()
	m, err := gp.Fit(t.Context(), s.x, s.y, s.opts)
	require.NoError(t, err, s.about)
	return m
}

// with returns the trial with one more input.
func (s trial) with(name string, value func(row int) float64) trial {
	rows, inputs := s.x.Dims()
	column, wider := mat.NewDense(rows, 1, nil), &mat.Dense{}
	for i := range rows {
		column.Set(i, 0, value(i))
	}
	wider.Augment(s.x, column)
	for k := len(s.opts.Names); k < inputs; k++ {
		s.opts.Names = append(slices.Clip(s.opts.Names), fmt.Sprint("x", k+1))
	}
	s.x, s.opts.Names = wider, append(slices.Clip(s.opts.Names), name)
	return s
}

// pick returns the trial with those of its rows.
func (s trial) pick(rows []int) trial {
	picked := trial{x: mat.NewDense(len(rows), s.x.RawMatrix().Cols, nil), opts: s.opts, about: s.about}
	picked.opts.NoiseVar = nil
	for i, row := range rows {
		picked.x.SetRow(i, s.x.RawRowView(row))
		if picked.y = append(picked.y, s.y[row]); s.opts.NoiseVar != nil {
			picked.opts.NoiseVar = append(picked.opts.NoiseVar, s.opts.NoiseVar[row])
		}
	}
	return picked
}

func verdictOf(m *gp.Model) (codes []string) {
	for _, f := range m.Findings() {
		codes = append(codes, f.Code+":"+f.Column)
	}
	return codes
}

// dice draws tables.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 77))} }

func (r dice) between(low, high float64) float64 { return low + (high-low)*r.Float64() }

func (r dice) logBetween(low, high float64) float64 {
	return math.Exp(r.between(math.Log(low), math.Log(high)))
}

func (r dice) scatter(rows, inputs int) *mat.Dense {
	x := mat.NewDense(rows, inputs, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return r.Float64() }, x)
	return x
}

// observe gives f at the rows of x, with noise in proportion to its spread.
func (r dice) observe(x *mat.Dense, f func(x []float64) float64, noise float64) trial {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = f(x.RawRowView(i))
	}
	sd := noise * stat.StdDev(y, nil)
	for i := range y {
		y[i] += sd * r.NormFloat64()
	}
	return trial{x: x, y: y}
}

// waves is a sum of one sine wave an input, and an interaction.
func (r dice) waves(inputs int) func([]float64) float64 {
	shape := r.scatter(inputs, 3)
	return func(x []float64) (y float64) {
		for k, v := range x[:inputs] {
			y += (1 + shape.At(k, 0)) * math.Sin((3+6*shape.At(k, 1)/float64(inputs))*v+7*shape.At(k, 2))
		}
		return y + x[0]*x[inputs-1]
	}
}

// process is a draw from a squared-exponential process, by random Fourier features.
func (r dice) process(inputs int) func([]float64) float64 {
	length := r.between(0.12, 0.3) * math.Pow(float64(inputs), 0.7)
	features := mat.NewDense(200, inputs+1, nil)
	features.Apply(func(_, k int, _ float64) float64 {
		if k == inputs {
			return r.between(0, 2*math.Pi)
		}
		return r.NormFloat64() / length
	}, features)
	return func(x []float64) (y float64) {
		for i := range 200 {
			phase := features.At(i, inputs)
			for k, v := range x {
				phase += features.At(i, k) * v
			}
			y += math.Cos(phase) / 10
		}
		return y
	}
}

// bowl is a plane, or a quadratic.
func (r dice) bowl(inputs int) func([]float64) float64 {
	slopes, curve := r.scatter(1, inputs), float64(r.IntN(3))
	return func(x []float64) (y float64) {
		for k, v := range x {
			y += (1+slopes.At(0, k))*v + curve*(v-0.5)*(v-0.5)
		}
		return y
	}
}

// smooth is an ordinary table, to be spoiled.
func (r dice) smooth(inputs int) trial {
	return r.observe(r.scatter(40*inputs+r.IntN(60), inputs), r.waves(inputs), r.between(0.03, 0.2))
}

// healthy is a table in which every input matters, the function is smooth, and
// the noise is even.
func (r dice) healthy() trial {
	inputs := []int{1, 1, 1, 2, 2, 3, 4, 6}[r.IntN(8)]
	rows := int(r.logBetween(float64(12*inputs), 300))
	x, design := r.scatter(rows, inputs), []string{"scattered", "scattered", "indexed", "latin", "rounded"}[r.IntN(5)]
	for k := range inputs {
		for i, place := range r.Perm(rows) {
			switch {
			case design == "indexed" && k == 0:
				x.Set(i, k, float64(i)/float64(rows))
			case design == "latin":
				x.Set(i, k, float64(place)/float64(rows))
			case design == "rounded" && inputs == 1:
				x.Set(i, k, float64(place/2*2)/float64(rows))
			case design == "rounded":
				x.Set(i, k, math.Round(10*x.At(i, k))/10)
			}
		}
	}
	kind, noise := r.IntN(5)/2, r.logBetween(0.01, min(1, float64(rows/inputs)/40))
	if design != "rounded" && r.IntN(5) == 0 {
		noise = 0
	}
	s := r.observe(x, []func(int) func([]float64) float64{r.waves, r.process, r.bowl}[kind](inputs), noise)
	shift, unit := 0.0, r.logBetween(1e-3, 1e3)
	if r.IntN(2) == 0 { // a positive target
		shift = r.logBetween(0.1, 10)*stat.StdDev(s.y, nil) - slices.Min(s.y)
	}
	for i := range s.y {
		s.y[i] = unit * (s.y[i] + shift)
	}
	s.x.Scale(float64(rows), s.x)
	s.shape = []string{"waves", "process", "bowl"}[kind]
	s.about = fmt.Sprintf("%d by %d, %s, %s, noise %.2g", rows, inputs, design, s.shape, noise)
	return s
}
