package gp_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/gp"
)

func BenchmarkFit(b *testing.B) {
	for _, n := range []int{100, 1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			x, y := friedman(1, n)
			for b.Loop() {
				fitted(b, x, y, gp.Options{})
			}
		})
	}
}

// BenchmarkModel times what a fitted model can do.
func BenchmarkModel(b *testing.B) {
	params := gp.Params{"sigma_f": 10, "length": 0.8, "noise": 1}
	points, targets := friedman(2, 1000)
	one := points.Slice(0, 1, 0, 5)
	for _, n := range []int{200, 2000, 200_000} {
		x, y := friedman(1, n)
		m, err := gp.New(x, y, params, gp.Options{})
		require.NoError(b, err)
		file, p, slope := saved(b, m), &gp.Prediction{}, &gp.Slope{}
		for _, job := range []struct {
			name string
			run  func() error
		}{
			{"New", func() error { _, err := gp.New(x, y, params, gp.Options{}); return err }},
			{"PredictOne", func() error { return m.PredictTo(p, one, nil) }},
			{"Predict1000", func() error { return m.PredictTo(p, points, nil) }},
			{"Mean1000", func() error { _, err := m.Mean(points); return err }},
			{"Slope", func() error { return m.SlopeTo(slope, points.RawRowView(0)) }},
			{"Covariance1000", func() error { _, _, err := m.Covariance(points); return err }},
			{"Sample1000x100", func() error { _, err := m.Sample(points, 100, 0); return err }},
			{"LeaveOneOut", func() error { _, err := m.LeaveOneOut(b.Context()); return err }},
			{"Intervals", func() error { _, err := m.Intervals(b.Context()); return err }},
			{"AddOne", func() error { _, err := m.Add(one, targets[:1], nil); return err }},
			{"Save", func() error { return m.Save(io.Discard) }},
			{"Load", func() error { _, err := gp.Load(strings.NewReader(file)); return err }},
		} {
			b.Run(fmt.Sprintf("n=%d/%s", n, job.name), func(b *testing.B) {
				b.ReportAllocs()
				for range b.N {
					if err := job.run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
