package report

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

// predictPage makes the predictions that a page of numeric inputs draws.
func predictPage(b *testing.B, t *trainingView) {
	var err error
	if t.mappable() {
		_, err = t.model.Predict(t.plane(t.inputs[0], t.inputs[1]).points)
		require.NoError(b, err)
	} else {
		steps := sliceSteps
		if len(t.inputs) == 1 {
			steps = curveSteps
		}
		for _, in := range t.inputs[:min(len(t.inputs), maxInputs)] {
			p, err := t.model.Predict(t.through(in, in.steps(steps)))
			require.NoError(b, err)
			for i := range steps {
				require.Less(b, p.Quantile(i, 0.025), p.Quantile(i, 0.975))
			}
		}
	}
	if t.mixture == nil {
		return
	}
	if in := t.splitInputs(); len(in) > 1 {
		_, err = t.mixture.Weights(t.plane(in[0], in[1]).points)
	} else {
		_, err = t.mixture.Weights(t.through(in[0], in[0].steps(gateSteps)))
	}
	require.NoError(b, err)
}

// BenchmarkPresent times the summary and the page. predict-ms is the time of the
// page's predictions alone.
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
				t, began := newTrainingView(newFit(s)), time.Now()
				for range b.N {
					predictPage(b, t)
				}
				b.ReportMetric(time.Since(began).Seconds()*1e3/float64(b.N), "predict-ms")
			})
		})
	}
}
