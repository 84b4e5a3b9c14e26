package experts_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

// friedman is the first test function of Friedman (1991), with three irrelevant inputs.
var friedman = law{8, func(x []float64) (float64, float64) {
	return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4], 1
}}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// With experts of 500 rows, the costs for each row should not grow with the table.
func BenchmarkScaling(b *testing.B) {
	for _, rows := range []int{10_000, 30_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			x, y := friedman.draw(rows, 1)
			before := liveBytes()
			var m *experts.Mixture
			for b.Loop() {
				m = fit(b, x, y, experts.Options{Count: rows / 500})
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*rows), "µs/row")
			b.ReportMetric((liveBytes()-before)/float64(rows), "kept-B/row")
			b.ReportMetric(friedman.score(b, m).RMSE(), "rmse")
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	at, _ := friedman.draw(10_000, 2)
	fixed := gp.Options{Fix: gp.Params{"sigma_f": 20, "length": 1.5, "length.x6": 100, "length.x7": 100, "length.x8": 100, "noise": 1}}
	for _, count := range []int{20, 60, 200} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			x, y := friedman.draw(500*count, 1)
			m := fit(b, x, y, experts.Options{Count: count, GP: fixed})
			for b.Loop() {
				predict(b, m, at)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*10_000), "µs/point")
			consulted := floats.Count(func(w float64) bool { return w > 0 }, weights(b, m, at).RawMatrix().Data)
			b.ReportMetric(float64(consulted)/10_000, "experts/point")
		})
	}
}

func BenchmarkRealData(b *testing.B) {
	for _, name := range []string{"power", "protein"} {
		b.Run(name, func(b *testing.B) {
			x, y := realData(b, name+".train.csv")
			var m *experts.Mixture
			for b.Loop() {
				m = fit(b, x, y, experts.Options{})
			}
			var score gp.Score
			x, y = realData(b, name+".test.csv")
			require.NoError(b, score.Add(predict(b, m, x), y))
			b.ReportMetric(float64(m.Count()), "experts")
			b.ReportMetric(score.RMSE(), "rmse")
			b.ReportMetric(score.NLPD(), "nlpd")
		})
	}
}
