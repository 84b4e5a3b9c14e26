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
	"errors"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Params holds hyperparameters by name: "sigma_f", "length.COLUMN", "noise".
type Params = objective.Params

// Sizes, in rows with distinct inputs, past which approximations take over
// unless Options.Exact is set.
const (
	// ExactFitLimit is the most for which Fit uses the exact likelihood.
	ExactFitLimit = 4000
	// ExactPredictLimit is the most for which a prediction uses every row.
	ExactPredictLimit = 10_000
)

// Options describe a model and its search. The zero value is a
// squared-exponential kernel, a constant trend, learned noise, and BFGS from as
// many starts as it takes to confirm the best optimum.
type Options struct {
	// These fields are as in objective.Options. Kernel may also be kernel.Auto().
	Names      []string
	Levels     map[string][]string
	Kernel     kernel.Kernel
	Trend      objective.Trend
	LogTarget  bool
	NoiseVar   []float64
	LearnNoise bool
	Fix, Start Params
	Bounds     map[string]objective.Bound
	Priors     map[string]objective.Prior
	Restricted bool
	Scales     *objective.Scales

	// Neighbors, if positive, forces the nearest-neighbour likelihood, and Exact
	// forces the exact one.
	Neighbors int
	Exact     bool
	// KeepCopies counts every row. By default, Fit counts identical rows once if
	// they are far more common than chance and the noise is all learned.
	KeepCopies bool
	// AllLengths fits a length for every input, however few the rows. By default,
	// Fit pools those that a wide table cannot support.
	AllLengths bool

	Method optim.Method
	// Restarts, if positive, is the exact number of starts. Start is start 0.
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

// Source describes the table that the data came from, so that the kernfit
// command can read new rows for a saved model.
type Source struct {
	Target    string
	Dates     []string // the columns that hold days since 1970
	Noise     string   // the column that NoiseVar came from
	NoiseIsSD bool
}

// Objective returns the options of the likelihood that o describes.
func (o Options) Objective() objective.Options {
	limit := ExactFitLimit
	if o.Exact {
		limit = 0
	}
	return objective.Options{
		Names: o.Names, Levels: o.Levels, Kernel: o.Kernel, Trend: o.Trend, LogTarget: o.LogTarget,
		NoiseVar: o.NoiseVar, LearnNoise: o.LearnNoise, Fix: o.Fix, Start: o.Start, Bounds: o.Bounds, Priors: o.Priors,
		Restricted: o.Restricted, Scales: o.Scales, Neighbors: o.Neighbors, ExactLimit: limit, Seed: o.Seed, Workers: o.Workers,
	}
}

func (o Options) check() error {
	if o.Exact && o.Neighbors != 0 {
		return errors.New("the likelihood cannot be both exact and nearest-neighbour")
	}
	return nil
}

// clone shares nothing that a caller could change.
func (o Options) clone() Options {
	o.Names, o.NoiseVar, o.Source.Dates = slices.Clone(o.Names), slices.Clone(o.NoiseVar), slices.Clone(o.Source.Dates)
	o.Fix, o.Start, o.Bounds, o.Priors = maps.Clone(o.Fix), maps.Clone(o.Start), maps.Clone(o.Bounds), maps.Clone(o.Priors)
	o.Levels = maps.Clone(o.Levels)
	for name, levels := range o.Levels {
		o.Levels[name] = slices.Clone(levels)
	}
	o.Scales = o.Scales.Clone()
	return o
}
