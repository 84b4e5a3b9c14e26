package report

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

// BenchmarkPresent times the summary and the page.
func BenchmarkPresent(b *testing.B) {
	for _, c := range []struct{ rows, inputs, experts int }{
		{100, 1, 0}, {100, 2, 0}, {100, 6, 0}, {2000, 2, 0}, {2000, 6, 0}, {20_000, 6, 0}, {200_000, 2, 0}, {300, 300, 0},
		{400, 2, 4}, {4000, 6, 40}, {40_000, 6, 400}, {40_000, 1, 400},
	} {
		b.Run(fmt.Sprintf("rows=%d,inputs=%d,experts=%d", c.rows, c.inputs, c.experts), func(b *testing.B) {
			opts := gp.Options{Fix: gp.Params{"sigma_f": 1, "length": 0.3 * float64(c.inputs), "noise": 0.1}}
			for k := range c.inputs {
				opts.Names = append(opts.Names, fmt.Sprint("x", k))
			}
			x, y := simulate(c.rows, opts)
			var m kernfit.Model
			var err error
			if c.experts > 0 {
				m, err = experts.Fit(b.Context(), x, y, experts.Options{Count: c.experts, GP: opts})
			} else {
				m, err = gp.Fit(b.Context(), x, y, opts)
			}
			require.NoError(b, err)
			s, err := Examine(b.Context(), kernfit.Target{Model: m})
			require.NoError(b, err)
			b.Run("summary", func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, Summary(io.Discard, s))
				}
			})
			b.Run("page", func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, Page(b.Context(), io.Discard, s))
				}
			})
		})
	}
}
