package experts_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

// friedman is the first test function of Friedman (1991), with three irrelevant inputs.
var friedman = law{8, func(x []float64) (float64, float64) {
	return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4], 1
}}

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

// BenchmarkAccuracy scores mixtures of small and middling tables on fresh points.
func BenchmarkAccuracy(b *testing.B) {
	const seeds = 20
	for name, l := range map[string]law{"two": twoRegimes, "third": thirdInput, "rising": risingNoise, "slanted": slanted, "smooth": smooth} {
		b.Run(name, func(b *testing.B) {
			var nlpd, coverage float64
			for b.Loop() {
				nlpd, coverage = 0, 0
				for seed := range uint64(seeds) {
					x, y := l.draw(50+10*int(seed), seed)
					score := l.score(b, fit(b, x, y, experts.Options{}))
					nlpd, coverage = nlpd+score.NLPD(), coverage+score.Coverage()
				}
			}
			b.ReportMetric(nlpd/seeds, "nlpd")
			b.ReportMetric(coverage/seeds, "coverage")
		})
	}
}
