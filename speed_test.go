package kernfit_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// These benchmarks time the library's entry points.

const inputs = 6

// ridges draws noisy rows of a function of up to four of d inputs.
func ridges(seed uint64, n, d int) (*mat.Dense, []float64) {
	rng, x, y := rand.New(rand.NewPCG(seed, 7)), mat.NewDense(n, d, nil), make([]float64, n)
	for i := range y {
		row := x.RawRowView(i)
		for k := range row {
			row[k] = rng.Float64()
		}
		y[i] = 6 + math.Sin(4*row[0]+2*row[1%d]) + math.Exp(row[2%d]*row[3%d]) + 0.2*rng.NormFloat64()
	}
	return x, y
}

type job struct {
	name string
	run  func() error
}

func (j job) measure(b *testing.B) {
	for b.Loop() {
		if err := j.run(); err != nil {
			b.Fatal(err)
		}
	}
}

func runAll(b *testing.B, jobs []job) {
	for _, j := range jobs {
		b.Run(j.name, j.measure)
	}
}

func failure[T any](_ T, err error) error { return err }

// labelled turns the last input into that many levels.
func labelled(x *mat.Dense, levels int) map[string][]string {
	n, d := x.Dims()
	var names []string
	for level := range levels {
		names = append(names, fmt.Sprint(level))
	}
	for i := range n {
		x.Set(i, d-1, math.Floor(x.At(i, d-1)*float64(levels)))
	}
	return map[string][]string{fmt.Sprint("x", d): names}
}

// bump is a kernel of a user's own.
type bump struct{}

func (bump) Params([]float64) []kernel.Param { return []kernel.Param{{Name: "width", Low: 1, High: 2}} }

func (bump) Eval(a, b, theta, grad []float64) float64 {
	r := floats.Distance(a, b, 1) / theta[0]
	k := math.Exp(-r)
	if grad != nil {
		grad[0] = k * r / theta[0]
	}
	return k
}

func BenchmarkEvaluation(b *testing.B) {
	parsed := func(expression string) objective.Options {
		k, err := kernel.Parse(expression)
		require.NoError(b, err)
		return objective.Options{Kernel: k}
	}
	for _, c := range []struct {
		name      string
		d, levels int
		opts      objective.Options
	}{
		{"se", inputs, 0, objective.Options{}},
		{"matern12", inputs, 0, parsed("matern12")},
		{"matern32", inputs, 0, parsed("matern32")},
		{"matern52", inputs, 0, parsed("matern52")},
		{"rq", inputs, 0, parsed("rq")},
		{"periodic", inputs, 0, parsed("periodic")},
		{"linear", inputs, 0, parsed("linear")},
		{"sum", inputs, 0, parsed("se + matern32*linear")},
		{"custom", inputs, 0, objective.Options{Kernel: kernel.Custom(bump{})}},
		{"60 inputs", 60, 0, objective.Options{}},
		{"500 levels", inputs, 500, objective.Options{}},
		{"log target", inputs, 0, objective.Options{LogTarget: true}},
		{"linear trend", 60, 0, objective.Options{Trend: objective.LinearTrend}},
		{"restricted", 60, 0, objective.Options{Trend: objective.LinearTrend, Restricted: true}},
	} {
		for _, rows := range []int{120, 1200} {
			b.Run(fmt.Sprintf("%s/n=%d", c.name, rows), func(b *testing.B) {
				x, y := ridges(1, rows, c.d)
				opts := c.opts
				if c.levels > 0 {
					opts.Levels = labelled(x, c.levels)
				}
				obj, err := objective.New(x, y, opts)
				require.NoError(b, err)
				p, at, grad := obj.Problem(), obj.Start(), make([]float64, len(obj.Names()))
				p.Grad(grad, at)
				for b.Loop() {
					p.Func(at)
					p.Grad(grad, at)
				}
			})
		}
	}
}

// BenchmarkTerms reports what a row costs in the value and gradient of each large-table likelihood.
func BenchmarkTerms(b *testing.B) {
	const rows = 4096
	x, y := ridges(1, rows, inputs)
	var in model.Inference
	for _, in := range []model.Inference{in.WithNeighbors(31, rows, rows), in.WithBlocks(0), in.WithBlocks(model.LeastInducing), in.WithBlocks(256)} {
		b.Run(fmt.Sprintf("block=%d/neighbors=%d/inducing=%d", max(in.Block, 1), in.Neighbors, in.Inducing), func(b *testing.B) {
			c, err := in.Compile(model.Spec{}, sample.Rows{X: x.RawMatrix().Data, Y: y})
			require.NoError(b, err)
			l, err := c.Likelihood(model.Neighborhoods{})
			require.NoError(b, err)
			values, grad := c.Table.Starts(nil), make([]float64, len(c.Table))
			evaluate := func() error { return failure(l.Evaluate(b.Context(), values, grad)) }
			require.NoError(b, evaluate())
			job{run: evaluate}.measure(b)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range [][2]int{{30, 2}, {120, inputs}, {1200, inputs}, {120, 60}, {300, 600}, {30_000, inputs}} {
		b.Run(fmt.Sprintf("n=%d/d=%d", size[0], size[1]), func(b *testing.B) {
			x, y := ridges(1, size[0], size[1])
			job{run: func() error { return failure(gp.Fit(b.Context(), x, y, gp.Options{})) }}.measure(b)
		})
	}
}

var given = gp.Params{"sigma_f": 1, "length": 0.7, "noise": 0.2}

// stored lists the jobs of a model's file.
func stored(b *testing.B, m kernfit.Model) []job {
	var file bytes.Buffer
	require.NoError(b, m.Save(&file))
	return []job{
		{"Save", func() error { return m.Save(io.Discard) }},
		{"Load", func() error { return failure(kernfit.Load(bytes.NewReader(file.Bytes()))) }},
	}
}

const points = 1000

func BenchmarkModel(b *testing.B) {
	at, targets := ridges(2, points, inputs)
	one, p, slope := at.Slice(0, 1, 0, inputs), &gp.Prediction{}, &gp.Slope{}
	for _, rows := range []int{120, 1200, 8000, 30_000, 300_000} {
		b.Run(fmt.Sprint("n=", rows), func(b *testing.B) {
			x, y := ridges(1, rows, inputs)
			m, err := gp.New(x, y, given, gp.Options{})
			require.NoError(b, err)
			runAll(b, append([]job{
				{"New", func() error { return failure(gp.New(x, y, given, gp.Options{})) }},
				{"PredictOne", func() error { return m.PredictTo(p, one, nil) }},
				{"Predict", func() error { return m.PredictTo(p, at, nil) }},
				{"Mean", func() error { return failure(m.Mean(at)) }},
				{"Slope", func() error { return m.SlopeTo(slope, at.RawRowView(0)) }},
				{"Covariance", func() error { _, _, err := m.Covariance(at); return err }},
				{"Sample", func() error { return failure(m.Sample(at, 100, 0)) }},
				{"LeaveOneOut", func() error { return failure(m.LeaveOneOut(b.Context())) }},
				{"Intervals", func() error { return failure(m.Intervals(b.Context())) }},
				{"NewAndDiagnose", func() error {
					fresh, err := gp.New(x, y, given, gp.Options{})
					if err != nil {
						return err
					}
					return failure(fresh.Diagnose(b.Context()))
				}},
				{"Add", func() error { return failure(m.Add(one, targets[:1], nil)) }},
			}, stored(b, m)...))
		})
	}
}

// BenchmarkMap predicts a million points from 100,000 rows of two inputs.
func BenchmarkMap(b *testing.B) {
	x, y := ridges(1, 100_000, 2)
	at, _ := ridges(2, 1_000_000, 2)
	for _, k := range []kernel.Kernel{kernel.SE(), kernel.Matern12()} {
		b.Run(k.String(), func(b *testing.B) {
			m, err := gp.New(x, y, given, gp.Options{Kernel: k})
			require.NoError(b, err)
			job{run: func() error { return failure(m.Predict(at)) }}.measure(b)
		})
	}
}

func BenchmarkMixture(b *testing.B) {
	const size = 500
	at, _ := ridges(2, 10*points, inputs)
	one, p := at.Slice(0, 1, 0, inputs), &gp.Prediction{}
	for _, count := range []int{2, 20, 200} {
		b.Run(fmt.Sprint("experts=", count), func(b *testing.B) {
			x, y := ridges(1, size*count, inputs)
			m, err := experts.Fit(b.Context(), x, y, experts.Options{Count: count, GP: gp.Options{Fix: given}})
			require.NoError(b, err)
			runAll(b, append([]job{
				{"PredictOne", func() error { return m.PredictTo(p, one, nil) }},
				{"Predict", func() error { return m.PredictTo(p, at, nil) }},
				{"Mean", func() error { return failure(m.Mean(at)) }},
				{"LeaveOneOut", func() error { return failure(m.LeaveOneOut(b.Context())) }},
			}, stored(b, m)...))
		})
	}
}
