// Package observe says how observations arise from a latent Gaussian process.
// An observation model turns each site's rows into one Gaussian observation for
// package infer, and a latent distribution into a predictive one.
package observe

import "github.com/kernfit/kernfit/internal/sample"

// Sites gives each site a Gaussian value and variance, and carries derivatives
// back to the logarithms of the observation model's parameters.
type Sites interface {
	// Observe sets dst[i] for the site listed[i] of records.
	Observe(dst []sample.Observation, records *sample.Sites, listed []int32)
	// Back adds to grad the effect of derivatives with respect to each site's
	// value and variance. Either list may be nil.
	Back(grad []float64, sites []sample.Observation, dValue, dVariance []float64)
	// BackWithin adds the derivatives of the scatter within sites: its
	// log-determinant, plus its quadratic form times weight.
	BackWithin(grad []float64, scatter sample.Within, weight float64)
}

// Latent is the process at one point, on the scale that is modelled, with the
// variance of any Gaussian noise on that scale. Size is the point's exposure or
// number of trials, if the model has those.
type Latent struct{ Mean, Variance, Noise, Size float64 }

// Law is the distribution of a new observation, in the data's units.
type Law interface {
	// Moments returns the mean and standard deviation of the function, which is an
	// observation's expected value, and the standard deviation of an observation.
	Moments(f Latent) (mean, sd, sdObs float64)
	// CDF returns the probability of y or less, and its derivative.
	CDF(f Latent, y float64) (below, density float64)
	LogDensity(f Latent, y float64) float64
	// Bracket returns values between which a quantile lies. They are equal if it is known.
	Bracket(f Latent, q float64) (low, high float64)
	// Link puts a target on the scale where errors are judged.
	Link(y float64) float64
	Form() Form
	Support() Support
}

// Form is how the function depends on the latent process.
type Form int

// The forms.
const (
	Linear Form = iota // it is the process
	Exponential
	Nonlinear
)

// Support is the values that an observation can take.
type Support struct {
	Low, High float64
	Whole     bool // whether they are whole numbers
}
