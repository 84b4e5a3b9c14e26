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
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Params holds hyperparameters by name: "sigma_f", "length.COLUMN", "noise".
type Params = objective.Params

// Options describe a model and its search. The zero value is a
// squared-exponential kernel, a constant trend, learned noise, and BFGS from as
// many starts as it takes to confirm the best optimum.
type Options struct {
	// These fields are as in objective.Options. Kernel may also be kernel.Auto().
	Names        []string
	Levels       map[string][]string
	LogInputs    []string
	Kernel       kernel.Kernel
	Trend        objective.Trend
	Basis        []func(x []float64) float64
	LogTarget    bool
	Family       objective.Family
	VaryingNoise bool
	Range        *objective.Bound
	NoiseVar     []float64
	LearnNoise   bool
	Fix, Start   Params
	Bounds       map[string]objective.Bound
	Priors       map[string]objective.Prior
	Restricted   bool
	LeaveOneOut  bool

	// Group and Groups are as in objective.Options. Validation leaves out one group at a time.
	Group  string
	Groups []string

	// Neighbors, if positive, forces the nearest-neighbour likelihood, and Exact
	// forces the exact one. By default the likelihood is exact up to 4,000 rows
	// with distinct inputs, and predictions up to 10,000.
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

// Source describes the table that the data came from, so that the kernfit
// command can read new rows for a saved model: its Target, the Dates that hold
// days since 1970, the column of known Noise, with NoiseIsSD, the labels of two Classes,
// and the table's own spellings of a Missing value.
type Source = model.Source

// AllGroups lists the inputs that Group and Groups name.
func (o Options) AllGroups() []string { return model.JoinGroups(o.Group, o.Groups) }

// Spec returns the options in the form that this module's packages work on.
func (o Options) Spec() (model.Spec, fit.Options) {
	spec := model.Spec{
		Names: o.Names, Levels: o.Levels, Source: o.Source,
		Kernel: o.Kernel, Trend: o.Trend, LogTarget: o.LogTarget, LearnNoise: o.LearnNoise, Restricted: o.Restricted,
		LogInputs: o.LogInputs, Groups: o.AllGroups(), Family: o.Family, VaryingNoise: o.VaryingNoise, Range: o.Range,
		Basis: o.Basis, PlugIn: o.PlugIn, LeaveOneOut: o.LeaveOneOut,
		Exact: o.Exact, KeepCopies: o.KeepCopies, AllLengths: o.AllLengths, Neighbors: o.Neighbors,
		Fix: o.Fix, Start: o.Start, Bounds: o.Bounds, Priors: o.Priors, Seed: o.Seed, Workers: o.Workers,
	}
	return spec.Clone(), fit.Options{Method: o.Method, Restarts: o.Restarts, Shard: o.Shard, Progress: o.Progress, Refit: true}
}

// Options returns the model's options, with the inputs' names and the chosen
// kernel filled in. NoiseVar is left to Data.
func (m *Model) Options() Options {
	s, search := m.fitted().Spec.Clone(), m.fitted().Options
	var group string
	if len(s.Groups) == 1 {
		group, s.Groups = s.Groups[0], nil
	}
	return Options{
		Names: s.Names, Levels: s.Levels, Source: s.Source,
		Kernel: s.Kernel, Trend: s.Trend, LogTarget: s.LogTarget, LearnNoise: s.LearnNoise, Restricted: s.Restricted,
		LogInputs: s.LogInputs, Group: group, Groups: s.Groups, Family: s.Family, VaryingNoise: s.VaryingNoise, Range: s.Range,
		Basis: s.Basis, PlugIn: s.PlugIn, LeaveOneOut: s.LeaveOneOut,
		Exact: s.Exact, KeepCopies: s.KeepCopies, AllLengths: s.AllLengths, Neighbors: s.Neighbors,
		Fix: s.Fix, Start: s.Start, Bounds: s.Bounds, Priors: s.Priors, Seed: s.Seed, Workers: s.Workers,
		Method: search.Method, Restarts: search.Restarts, Shard: search.Shard,
	}
}
