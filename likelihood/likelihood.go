// Package likelihood describes a family of your own: the distribution of an
// observation, given its mean. Set gp.Options.Likelihood to use one.
package likelihood

import "github.com/kernfit/kernfit/kernel"

// Link says how the mean follows from the Gaussian process f.
type Link int

// The links.
const (
	Identity Link = iota // the mean is f
	Log                  // it is exp(f), and so positive
	Logit                // it is 1/(1 + exp(−f)), and so from 0 to 1
)

// Definition is a family as plain functions of the mean, and of its own parameters
// theta. They must be safe for concurrent use.
type Definition struct {
	// Name is the family's in a model file, and whoever loads that supplies the
	// Definition. Change the name when the formulas change.
	Name   string
	Link   Link
	Params []kernel.Param

	// Observations lie from Low to High, which may be infinite. If both are zero, they
	// may be any number. Whole is whether they are whole numbers.
	Low, High float64
	Whole     bool

	// LogDensity returns that of y, or its log probability if it is Whole. It must be smooth
	// in the mean. The fit's gradient is exact if it is also concave in f.
	LogDensity func(y, mean float64, theta []float64) float64
	// Grad returns the derivative of LogDensity for the mean, and sets grad[i] to that for
	// theta[i]. A fit first checks it. If it is nil, central differences stand in.
	Grad func(grad []float64, y, mean float64, theta []float64) float64
	// CDF returns the probability of y or less.
	CDF func(y, mean float64, theta []float64) float64
	// SD returns an observation's standard deviation.
	SD func(mean float64, theta []float64) float64
}
