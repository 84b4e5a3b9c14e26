package kernfit_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

// BenchmarkSmallFits times the ways to fit one of many tables of 50 rows.
func BenchmarkSmallFits(b *testing.B) {
	for _, way := range []struct {
		name string
		fit  func(context.Context, mat.Matrix, []float64, gp.Options) (*gp.Model, error)
		opts gp.Options
	}{
		{"chosen", kernfit.Fit, gp.Options{}},
		{"stated", gp.Fit, gp.Options{}},
		{"plug-in", gp.Fit, gp.Options{PlugIn: true}},
		{"one start", gp.Fit, gp.Options{PlugIn: true, Restarts: 1}},
	} {
		b.Run(way.name, func(b *testing.B) {
			const tables = 20
			var score gp.Score
			fresh, truth := scatter(tables, 200, 2, twoWaves)
			way.opts.Workers = 1
			for table := uint64(0); b.Loop(); table++ {
				x, y := scatter(table%tables, 50, 2, twoWaves)
				m, err := way.fit(b.Context(), x, y, way.opts)
				require.NoError(b, err)
				b.StopTimer()
				p, err := m.Predict(fresh)
				require.NoError(b, err)
				require.NoError(b, score.Add(p, truth))
				b.StartTimer()
			}
			b.ReportMetric(score.Coverage(), "coverage")
		})
	}
}
