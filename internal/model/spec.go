// Package model holds the one description of a model, Spec, and compiles it with
// training rows into a table of parameters, a likelihood and a posterior.
// Everything that goes in or comes out is in the data's units.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/likelihood"
)

// Spec describes a model. gp.Options documents the fields that users set. Those
// with a JSON name are the settings of a model file, so the names must stay.
// Its maps and slices are never changed, and so copies may share them.
type Spec struct {
	Names  []string            `json:"-"`
	Levels map[string][]string `json:"-"`
	Source Source              `json:"-"`

	// LogInputs names those whose logarithms the kernel and the trend see.
	LogInputs []string `json:"log_inputs,omitempty"`
	// Groups names the inputs whose equal values share an offset.
	Groups GroupNames `json:"group,omitempty"`

	// Time names the input along which the table is a series.
	Time string `json:"time,omitempty"`

	Kernel       kernel.Kernel               `json:"-"`
	Trend        sample.Trend                `json:"trend"`
	Basis        []func(x []float64) float64 `json:"-"`
	BasisName    string                      `json:"basis,omitempty"`
	LogTarget    bool                        `json:"log_target,omitempty"`
	NoTransform  bool                        `json:"no_transform,omitempty"`
	Family       Family                      `json:"family,omitempty"`
	VaryingNoise bool                        `json:"varying_noise,omitempty"`
	Range        *Bound                      `json:"range,omitempty"`
	Exposure     string                      `json:"exposure,omitempty"`
	Trials       string                      `json:"trials,omitempty"`
	Likelihood   *likelihood.Definition      `json:"-"` // the file has its name, as the Family
	LearnNoise   bool                        `json:"learn_noise,omitempty"`
	Restricted   bool                        `json:"restricted,omitempty"`
	LeaveOneOut  bool                        `json:"leave_one_out,omitempty"`
	Exact        bool                        `json:"exact,omitempty"`
	KeepCopies   bool                        `json:"keep_copies,omitempty"`
	AllLengths   bool                        `json:"all_lengths,omitempty"`
	PlugIn       bool                        `json:"plug_in,omitempty"`
	Neighbors    int                         `json:"neighbors,omitempty"`

	// AverageKernels is whether draws also range over the Forms of the kernel.
	AverageKernels bool `json:"average_kernels,omitempty"`

	Fix    Params           `json:"fix,omitempty"`
	Start  Params           `json:"start,omitempty"`
	Bounds map[string]Bound `json:"bounds,omitempty"`
	Priors map[string]Prior `json:"priors,omitempty"`
	// Scales replaces the rows' own, if they are part of a larger table.
	Scales *sample.Scales `json:"scales,omitempty"`
	// Untrimmed counts extreme cells in the scales, as format 1 did.
	Untrimmed bool `json:"untrimmed,omitempty"`

	// Codes are the two values of a Binary target, unless they are 0 and 1. Compile finds them.
	Codes [2]float64 `json:"codes,omitzero"`
	// PlainLogs gives the logarithms of inputs no knee above zero, as in formats 1 and 2.
	PlainLogs bool `json:"plain_logs,omitempty"`

	Seed    uint64 `json:"seed,omitempty"`
	Workers int    `json:"-"`

	// Censoring is whether any row is censored. Compile sets it.
	Censoring bool `json:"-"`

	// Floor, if positive, replaces NoiseFloor as the least noise²/sigma_f².
	Floor float64 `json:"-"`

	Limits Limits `json:"-"`
}

// Source describes the table that the rows came from.
type Source struct {
	Target    string   `json:"target,omitempty"`
	Dates     []string `json:"dates,omitempty"`   // the columns that hold days since 1970
	Noise     string   `json:"noise,omitempty"`   // the column of known noise
	Classes   []string `json:"classes,omitempty"` // the labels of a target of 0 and 1
	Missing   []string `json:"missing,omitempty"` // the table's own spellings of a missing value
	NoiseIsSD bool     `json:"noise_is_sd,omitempty"`
	ClassOf   string   `json:"class_of,omitempty"`
}

// withDefaults fills in what zero values stand for, in a table of dim inputs.
func (s Spec) withDefaults(dim int) Spec {
	if len(s.Names) == 0 {
		s.Names = make([]string, dim)
		for k := range s.Names {
			s.Names[k] = fmt.Sprint("x", k+1)
		}
	}
	s.Family = s.family()
	s.Trend = cmp.Or(s.Trend, sample.Constant)
	s.Floor = cmp.Or(s.Floor, NoiseFloor)
	s.Limits = cmp.Or(s.Limits, Limits{ExactStartsLimit, ExactFitLimit, ExactPredictLimit})
	return s
}

// check finds what is wrong with a Spec that has its defaults, for a table of dim inputs.
func (s Spec) check(dim int) error {
	switch {
	case len(s.Names) != dim:
		return fmt.Errorf("x has %d columns, but there are %d names", dim, len(s.Names))
	case s.Trend != sample.Constant && s.Trend != sample.Zero && s.Trend != sample.Linear:
		return fmt.Errorf("unknown trend %q: the trends are zero, constant and linear", s.Trend)
	case min(s.Neighbors, s.Workers) < 0:
		return errors.New("the numbers of neighbours and workers cannot be negative")
	case s.BasisName != "" && len(s.Basis) == 0:
		return fmt.Errorf("the basis %q has no functions", s.BasisName)
	case s.Exact && s.Neighbors != 0:
		return errors.New("the likelihood cannot be both exact and nearest-neighbour")
	case s.LeaveOneOut && s.Neighbors > 0:
		return errors.New("the leave-one-out criterion is exact, so it cannot use neighbours")
	case s.LeaveOneOut && s.Restricted:
		return errors.New("the criterion cannot be both leave-one-out and the restricted likelihood")
	case s.Scales != nil && (len(s.Scales.Inputs) != dim || !(s.Scales.Target.Spread > 0)):
		return fmt.Errorf("the scales are not those of a table of %d inputs", dim)
	}
	seen := map[string]bool{"": true}
	for _, name := range s.Names {
		if seen[name] {
			return fmt.Errorf("the input name %q is empty or used twice", name)
		}
		seen[name] = true
	}
	if err := cmp.Or(s.Groups.check(s.Names), s.checkRelated()); err != nil {
		return err
	}
	if !seen[s.Time] || len(s.Levels[s.Time]) > 0 {
		return fmt.Errorf("the time %q must be a number or a date among the inputs %q", s.Time, s.Names)
	}
	for i, name := range s.LogInputs {
		if name == "" || !seen[name] || len(s.Levels[name]) > 0 || slices.Contains(s.LogInputs[:i], name) {
			return fmt.Errorf("the logarithm of %q cannot be taken: it must be named once, and be a number among the inputs %q", name, s.Names)
		}
	}
	if len(s.LogInputs) > 0 && len(s.Basis) > 0 {
		return errors.New("a trend of your own functions does not go with logarithms of inputs: take those yourself")
	}
	for name := range s.Levels {
		if !seen[name] {
			return fmt.Errorf("levels are given for %q, but the inputs are %q", name, s.Names)
		}
	}
	return nil
}

// Layout is how package sample is to arrange the rows.
func (s Spec) Layout() sample.Layout {
	return sample.Layout{LogInputs: s.columns(s.LogInputs), Groups: s.columns(s.Groups), Related: s.related(), OwnUnits: s.hasOwnUnits(),
		Levels: s.levelCounts(), GapLevels: s.gapLevels(), PlainLogs: s.PlainLogs, Longitude: s.longitude(),
		Trend: s.Trend, Functions: s.Basis, Size: s.size(), Scales: s.Scales, Untrimmed: s.Untrimmed}
}

// longitude is the input that is named as one, beside a latitude.
func (s Spec) longitude() *int {
	k := profile.NamedLongitude(s.Names)
	if k == profile.None || len(s.Levels[s.Names[k]]) > 0 || slices.Contains(s.Groups, s.Names[k]) {
		return nil
	}
	return &k
}

// columns finds some inputs by name.
func (s Spec) columns(names []string) (columns []int) {
	for _, name := range names {
		columns = append(columns, slices.Index(s.Names, name))
	}
	return columns
}

// levelCounts is the number of levels of each input, or zero for a number.
func (s Spec) levelCounts() []int {
	counts := make([]int, len(s.Names))
	for k, name := range s.Names {
		counts[k] = len(s.Levels[name])
	}
	return counts
}
