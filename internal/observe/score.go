package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/sample"
)

// Score measures predictions against observations. The zero value is empty.
type Score struct {
	rows, errors               int // errors leaves out censored rows whose mean is on the right side
	squares, surprise, covered float64
	right                      float64 // rows whose class is the likelier one
	chanceSquares              float64
}

// Add counts y[i] against point i of p, which must have that many points.
func (s *Score) Add(p *Prediction, y []float64) { s.AddCensored(p, y, nil) }

// AddCensored is Add, where censored[i] is −1 if the observation is under y[i], and 1 if it is over.
func (s *Score) AddCensored(p *Prediction, y []float64, censored []int) {
	for i, v := range y {
		side := p.side(i)
		if censored != nil {
			side = censored[i]
		}
		s.rows++
		s.surprise -= p.logChance(i, v, side)
		if miss := v - p.Mean[i]; side == 0 || float64(side)*miss > 0 {
			s.errors, s.squares = s.errors+1, s.squares+miss*miss
		}
		miss := v - p.Mean[i] // of the chance, for two classes
		if classes, ok := Components(p, i)[0].Law.(bernoulli); ok {
			miss /= classes.width()
		}
		if s.chanceSquares += miss * miss; math.Abs(miss) < 0.5 {
			s.right++
		}
		if p.covers(i, v, side) {
			s.covered++
		}
	}
}

// tail is the chance on each side of a 95% interval.
const tail = 0.025

// covers reports whether y, or some value on that side of it, is inside the 95% interval
// at point i. A prediction with no spread covers its own mean.
func (p *Prediction) covers(i int, y float64, side int) bool {
	upTo := p.CDF(i, y)
	if upTo > 1-tail {
		return side == sample.Below || p.CDF(i, math.Nextafter(y, math.Inf(-1))) <= 1-tail
	}
	return upTo >= tail || side == sample.Above
}

// Rank is the chance of a value below the observation y at point i, and half that of the observation itself.
func Rank(p *Prediction, i int, y float64) float64 {
	if side := p.side(i); side != 0 {
		return (p.CDF(i, y) + float64(max(side, 0))) / 2
	}
	if support := Components(p, i)[0].Law.Support(); support.Whole || y == support.Low || y == support.High {
		return (p.CDF(i, y) + p.CDF(i, math.Nextafter(y, math.Inf(-1)))) / 2
	}
	return p.CDF(i, y)
}

// Rows is the number of observations counted.
func (s Score) Rows() int { return s.rows }

// RMSE is the root mean squared error.
func (s Score) RMSE() float64 { return math.Sqrt(s.squares / float64(max(s.errors, min(s.rows, 1)))) }

// NLPD is the mean negative log predictive density.
func (s Score) NLPD() float64 { return s.surprise / float64(s.rows) }

// Coverage is the share of observations inside their 95% interval.
func (s Score) Coverage() float64 { return s.covered / float64(s.rows) }

// Accuracy, for two classes, is the share of observations that are of the likelier one.
func (s Score) Accuracy() float64 { return s.right / float64(s.rows) }

// Brier, for two classes, is the mean squared error of the chances.
func (s Score) Brier() float64 { return s.chanceSquares / float64(s.rows) }
