// Package gp fits Gaussian processes and predicts from them.
//
//	model, err := gp.Fit(ctx, x, y, gp.Options{})
//	pred, err := model.Predict(xNew) // pred.Mean, pred.SD
//
// Rows of x are points. Every number that goes in or comes out is in the data's
// units, so there is nothing to standardise. A Model never changes, and is safe
// for concurrent use.
package gp

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/likelihood"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Options describe a model and its search. The zero value is a
// squared-exponential kernel, a constant trend, learned noise, and BFGS from as
// many starts as it takes to confirm the best optimum.
type Options struct {
	// Names label the inputs. The default is x1, x2, and so on.
	Names []string
	// Levels makes the named inputs categorical. They hold indices of their levels.
	Levels map[string][]string
	// LogInputs names the inputs whose natural logarithms the kernel and the trend see.
	// Their lengths are on that scale, and their values must be positive.
	LogInputs []string
	// Time names the input that is time, whatever its name: new points come after the
	// last row. That decides how the model is chosen and validated.
	Time string
	// Group names an input that only labels the rows. Those with one value share an
	// offset, whose standard deviation is "sigma_group", and validation leaves them out
	// together. A new point may have any value there: one that no row has is a new group.
	Group string
	// Groups names several such inputs, each with its own "sigma_group.COLUMN".
	Groups []string

	// Kernel is the covariance function. It may be kernel.Auto().
	Kernel kernel.Kernel
	Trend  Trend
	// Basis adds functions of your own to the Trend, each with a coefficient. They
	// take a row of x, which they must not change, and must be safe for concurrent
	// use.
	Basis []func(x []float64) float64
	// BasisName is needed only to save a model that has a Basis: see NamedBasis.
	BasisName string
	// LogTarget models the target's logarithm. sigma_f and noise are then on
	// that scale; the likelihood and NoiseVar stay in the data's units.
	LogTarget bool
	// NoTransform keeps kernfit.Fit from choosing LogTarget.
	NoTransform bool
	// Family, VaryingNoise and Range say how observations scatter. With
	// VaryingNoise, the noise's logarithm is a second smooth process. With a Range,
	// whose ends may be infinite, no prediction leaves it; targets may lie on its ends.
	Family       Family
	VaryingNoise bool
	Range        *Bound

	// Exposure names a column of x to which the mean of a Count is proportional. Trials names
	// one that holds the number of which a Binomial target are successes. Each implies its
	// family. The kernel and the trend do not see that column, but new points need it.
	Exposure, Trials string
	// Censored is nil, or for each row −1 if its target is only known to be under y, 1 if it
	// is only known to be over y, and otherwise 0.
	Censored []int
	// Likelihood is a family of your own.
	Likelihood *likelihood.Definition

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
	// Neighbors, if positive, forces the nearest-neighbour likelihood: each row given
	// that many of those before it, in an order that Seed draws. Exact forces the
	// exact one. By default the likelihood is exact up to 4,000 rows with distinct
	// inputs, and predictions up to 10,000.
	Neighbors int
	Exact     bool
	// KeepCopies counts every row. By default, Fit counts identical rows once if
	// they are far more common than chance and the noise is all learned.
	KeepCopies bool
	// AllLengths fits a length for every input, however few the rows. By default,
	// Fit pools those that a wide table cannot support.
	AllLengths bool
	// PlugIn predicts from the best hyperparameters alone. By default, where the rows
	// leave them uncertain, predictions average over their plausible values.
	PlugIn bool
	// AverageKernels also averages over the smoothness of the kernel's first term: SE,
	// the three Matérn kernels and RQ. kernel.Auto implies it.
	AverageKernels bool

	Method optim.Method
	// Restarts, if positive, is the exact number of starts. Start is start 0. By
	// default, if Start is an earlier model's Params, the search ends once that
	// proves to be near an optimum that a fresh start also finds.
	Restarts int
	// Shard runs a share of the Restarts, for a Merger to join.
	Shard restarts.Shard
	Seed  uint64
	// Workers limits the cores in use, and changes no result. The default is GOMAXPROCS.
	Workers int
	// Progress is told, one call at a time, how many starts have ended and how
	// many are planned so far.
	Progress func(done, planned int)

	// Source is saved with the model.
	Source Source
}

// AllGroups lists the inputs that Group and Groups name.
func (o Options) AllGroups() []string { return model.JoinGroups(o.Group, o.Groups) }

// Options returns the model's options, with the inputs' names and the chosen
// kernel filled in. NoiseVar is left to Data, and Censored is of its rows. A file cannot
// hold a Method of your own, so a loaded model has the default in its place.
func (m *Model) Options() Options {
	o, search := mirror.Of[Options](m.fitted().Spec), m.fitted().Options
	o.Method, o.Restarts, o.Shard = search.Method, search.Restarts, search.Shard
	if _, err := optim.MethodNamed(o.Method.Name); err != nil && o.Method.New == nil {
		o.Method = optim.Method{}
	}
	o.Family, o.Censored = cmp.Or(o.Family, Gaussian), slices.Clone(m.fitted().Set.Censored)
	if len(o.Groups) == 1 {
		o.Group, o.Groups = o.Groups[0], nil
	}
	return o
}

// Params holds hyperparameters by name, in the data's units.
//
// The names are "sigma_f", "noise" (both standard deviations), "length.COLUMN",
// and for some kernels "period.COLUMN" and "alpha". In a sum or product each
// name but "noise" starts with the kernel's position, as in "k3.period.year".
// Wherever you give a name, you may leave out the position or the column to
// address all that match; the more specific name wins.
type Params map[string]float64

// Trend is the form of the prior mean. Its coefficients are generalised least
// squares estimates.
type Trend string

// The trends. The zero value stands for ConstantTrend, and lets kernfit.Fit choose.
const (
	ConstantTrend Trend = "constant"
	ZeroTrend     Trend = "zero"
	LinearTrend   Trend = "linear"
)

// Family is the distribution of an observation, given the function.
type Family string

// The families. The zero value stands for Gaussian, and lets kernfit.Fit choose.
const (
	Gaussian Family = "gaussian"
	// Student has heavy tails, and so discounts outliers.
	Student Family = "student"
	// Binary is for a target of two values. For 0 and 1, the function is the chance of 1.
	Binary Family = "binary"
	// Count is for whole numbers from 0: Poisson, or more dispersed if the rows are.
	Count Family = "count"
	// Binomial is for successes out of Options.Trials, more dispersed if the rows are.
	Binomial Family = "binomial"
)

// Bound limits a parameter. Low may be 0, and High may be +Inf.
type Bound struct{ Low, High float64 }

// Prior is log-normal: the parameter's logarithm has mean log(Median) and
// standard deviation LogSD.
type Prior struct{ Median, LogSD float64 }

// Source describes the table that the data came from, so that the kernfit
// command can read new rows for a saved model.
type Source struct {
	Target    string
	Dates     []string // the columns that hold days since 1970
	Noise     string   // the column of known noise
	NoiseIsSD bool     // whether that holds standard deviations, and not variances
	Classes   []string // the labels of a target of 0 and 1
	Missing   []string // the table's own spellings of a missing value
	// ClassOf names the target column, if the model is part of a kernfit.Classifier.
	ClassOf string
}
