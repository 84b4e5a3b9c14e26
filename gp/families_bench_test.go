package gp_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
)

func BenchmarkFamilies(b *testing.B) {
	for _, f := range families {
		for _, rows := range []int{100, 300, 1000} {
			x, y := f.rows(1, rows, 1)
			f.options.Kernel, f.options.PlugIn, f.options.Workers = kernel.SE(), true, 1
			b.Run(fmt.Sprint(f.name, "/", rows), func(b *testing.B) {
				for b.Loop() {
					m, err := gp.Fit(b.Context(), x, y, f.options)
					require.NoError(b, err)
					b.ReportMetric(float64(m.Record().Evaluations), "evaluations")
					b.ReportMetric(m.NLL(), "nll")
				}
			})
		}
	}
}
