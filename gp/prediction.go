package gp

import (
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

// Prediction is the predictive distribution at some points. Its methods are for a new
// observation at point i, so they include the noise.
type Prediction struct {
	// Mean and SD are of the function, which is an observation's expected value.
	Mean, SD []float64
	// SDObs is of a new observation, so it includes the noise.
	SDObs []float64

	distribution
}

type distribution = mirror.Box[observe.Prediction]

// Quantile returns the value that a new observation at point i falls below with
// probability q. It is NaN unless 0 < q < 1.
func (p *Prediction) Quantile(i int, q float64) float64 { return mirror.Ref(p).Quantile(i, q) }

// Interval returns the central interval that holds a new observation at point i with
// the chance level, such as 0.95. It is NaN unless 0 < level < 1.
func (p *Prediction) Interval(i int, level float64) (lower, upper float64) {
	return mirror.Ref(p).Interval(i, level)
}

// CDF returns the probability that a new observation at point i is at most y.
func (p *Prediction) CDF(i int, y float64) float64 { return mirror.Ref(p).CDF(i, y) }

// Above returns the probability that a new observation at point i exceeds y.
func (p *Prediction) Above(i int, y float64) float64 { return mirror.Ref(p).Above(i, y) }

// LogDensity returns the log density of a new observation y at point i.
func (p *Prediction) LogDensity(i int, y float64) float64 { return mirror.Ref(p).LogDensity(i, y) }

// Score measures predictions against observations. The zero value is empty.
type Score struct{ sums }

type sums = mirror.Box[observe.Score]

// Add counts y[i] against point i of p. Unless there is one target for each point,
// it counts nothing and returns an error.
func (s *Score) Add(p *Prediction, y []float64) error { return s.AddCensored(p, y, nil) }

// AddCensored is Add for targets of which some give only a bound, as in Options.Censored.
// Such a target counts by the probability of its side, is covered if the interval reaches
// that side, and has an error only if the mean does not.
func (s *Score) AddCensored(p *Prediction, y []float64, censored []int) error {
	switch points := len(mirror.Ref(p).Mean); {
	case points != len(y):
		return fmt.Errorf("there are %d targets for %d predictions", len(y), points)
	case censored != nil && (points != len(censored) || slices.ContainsFunc(censored, func(side int) bool { return side < -1 || side > 1 })):
		return fmt.Errorf("censored must hold −1, 0 or 1 for each of the %d targets", points)
	}
	mirror.Ref(s).AddCensored(mirror.Ref(p), y, censored)
	return nil
}

// Rows is the number of observations counted.
func (s Score) Rows() int { return mirror.Inside(s).Rows() }

// RMSE is the root mean squared error.
func (s Score) RMSE() float64 { return mirror.Inside(s).RMSE() }

// NLPD is the mean negative log predictive density.
func (s Score) NLPD() float64 { return mirror.Inside(s).NLPD() }

// Coverage is the share of observations inside their 95% interval.
func (s Score) Coverage() float64 { return mirror.Inside(s).Coverage() }

// Accuracy, for classes, is the share of observations that are of the likeliest one.
func (s Score) Accuracy() float64 { return mirror.Inside(s).Accuracy() }

// Brier, for classes, is the mean squared error of the chances.
func (s Score) Brier() float64 { return mirror.Inside(s).Brier() }
