package objective

import (
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// Params holds hyperparameters by name, in the data's units.
//
// The names are "sigma_f", "noise" (both standard deviations), "length.COLUMN",
// and for some kernels "period.COLUMN" and "alpha". In a sum or product each
// name but "noise" starts with the kernel's position, as in "k3.period.year".
// Wherever you give a name, you may leave out the position or the column to
// address all that match; the more specific name wins.
type Params = model.Params

// Unused is the length of an input that never varies in the training data. It
// is so long that predictions ignore the input.
const Unused = model.Unused

// Trend is the form of the prior mean. Its coefficients are generalised least
// squares estimates.
type Trend = sample.Trend

// The trends. The zero value is ConstantTrend.
const (
	ConstantTrend = sample.Constant
	ZeroTrend     = sample.Zero
	LinearTrend   = sample.Linear
)

// Family is the distribution of an observation, given the function.
type Family = model.Family

// The families. The zero value is Gaussian.
const (
	Gaussian = model.Gaussian
	// Student has heavy tails, and so discounts outliers.
	Student = model.Student
	// Binary is for a target of 0 and 1. The function is the chance of 1.
	Binary = model.Binary
	// Count is for whole numbers from 0: Poisson, or more dispersed if the rows are.
	Count = model.Count
)

// Bound limits a parameter, from Low to High. Low may be 0, and High may be +Inf.
type Bound = model.Bound

// Prior is log-normal: the parameter's logarithm has mean log(Median) and
// standard deviation LogSD.
type Prior = model.Prior

// RowError is the error for bad data. Its field Rows []int holds one or two
// rows, counted from 0, and its field Cause string says what is wrong with them.
type RowError = sample.Fault

// Options describe the model. The zero value is a squared-exponential kernel
// with a constant trend and learned noise.
type Options struct {
	// Names label the inputs. The default is x1, x2, and so on.
	Names []string
	// Levels makes the named inputs categorical. They hold indices of their levels.
	Levels map[string][]string
	// LogInputs names the inputs whose natural logarithms the kernel and the trend see.
	// Their lengths are on that scale, and their values must be positive.
	LogInputs []string
	// Group names an input that only labels the rows. Those with one value share an
	// offset, whose standard deviation is "sigma_group". A new point may have any
	// value there: one that no row has is a new group.
	Group string
	// Groups names several such inputs, each with its own "sigma_group.COLUMN".
	Groups []string

	Kernel kernel.Kernel
	Trend  Trend
	// Basis adds functions of your own to the Trend, each with a coefficient. They
	// take a row of x, which they must not change, and must be safe for concurrent
	// use. A model that has them cannot be saved.
	Basis []func(x []float64) float64
	// LogTarget models the target's logarithm. sigma_f and noise are then on
	// that scale; the likelihood and NoiseVar stay in the data's units.
	LogTarget bool
	// Family, VaryingNoise and Range each replace even Gaussian noise. With
	// VaryingNoise, the noise's logarithm is a second smooth process. With a Range,
	// whose ends may be infinite, no prediction leaves it; targets may lie on its ends.
	Family       Family
	VaryingNoise bool
	Range        *Bound

	// NoiseVar is each row's known noise variance. With it, the parameter
	// "noise" is 0, unless LearnNoise is set or "noise" is fixed.
	NoiseVar   []float64
	LearnNoise bool

	// Fix holds parameters at values, and Start is where a search begins.
	Fix, Start Params
	Bounds     map[string]Bound
	Priors     map[string]Prior

	// Restricted selects the restricted likelihood, which allows for the
	// trend's being estimated.
	Restricted bool
	// LeaveOneOut selects, in place of the likelihood, the sum of the negative log
	// densities of each row given the others. Rows with the same inputs are left out together.
	LeaveOneOut bool
	// Neighbors, if positive, selects the nearest-neighbour likelihood: each row
	// given that many of those before it, in an order that Seed draws. The
	// starting lengths decide which are nearest.
	Neighbors int
	Seed      uint64
	// Workers limits the cores in use. The default is GOMAXPROCS.
	Workers int
}

// NoiseFloor is the least that a learned noise²/sigma_f² can be. It keeps the
// covariance clear of rounding error.
const NoiseFloor = model.NoiseFloor

func (o Options) spec() model.Spec {
	return model.Spec{
		Names: o.Names, Levels: o.Levels, Kernel: o.Kernel, Trend: o.Trend, LogTarget: o.LogTarget, LearnNoise: o.LearnNoise,
		Fix: o.Fix, Start: o.Start, Bounds: o.Bounds, Priors: o.Priors, Restricted: o.Restricted,
		LogInputs: o.LogInputs, Groups: model.JoinGroups(o.Group, o.Groups), Family: o.Family, VaryingNoise: o.VaryingNoise, Range: o.Range,
		Basis: o.Basis, LeaveOneOut: o.LeaveOneOut,
		Neighbors: o.Neighbors, Seed: o.Seed, Workers: o.Workers,
	}.Clone()
}
