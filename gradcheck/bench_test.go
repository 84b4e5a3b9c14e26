package gradcheck_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/gradcheck"
)

// BenchmarkCheck sets a check beside the bare calls of Func that it makes, on a
// function so cheap that the checker's own work shows.
func BenchmarkCheck(b *testing.B) {
	f := functions.ExtendedRosenbrock{}
	for _, dim := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(dim), func(b *testing.B) {
			x, calls := make([]float64, dim), 0
			for i := range x {
				x[i] = math.Sin(float64(i + 1))
			}
			p := counted(optimize.Problem{Func: f.Func, Grad: f.Grad}, &calls)
			for b.Loop() {
				_, err := gradcheck.Check(p, x, gradcheck.Options{})
				require.NoError(b, err)
			}
			made, began := calls, time.Now()
			for range made {
				p.Func(x)
			}
			b.ReportMetric(float64(time.Since(began))/float64(b.N), "need-ns/op")
			b.ReportMetric(float64(made)/float64(b.N*dim), "calls/parameter")
		})
	}
}
