package objective

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
type Params map[string]float64

// SplitName splits a parameter's name, such as "k3.period.year", into "k3.",
// "period" and "year". The first and the last may be empty.
func SplitName(name string) (position, family, column string) {
	if first, rest, found := strings.Cut(name, "."); found && len(first) > 1 && strings.TrimRight(first, "0123456789") == "k" {
		position, name = first+".", rest
	}
	family, column, _ = strings.Cut(name, ".")
	return position, family, column
}

// Unused is the length of an input that never varies in the training data. It
// is so long that predictions ignore the input.
const Unused = 1e100

// Trend is the form of the prior mean. Its coefficients are generalised least
// squares estimates.
type Trend string

// The trends. The zero value is ConstantTrend.
const (
	ConstantTrend Trend = "constant"
	ZeroTrend     Trend = "zero"
	LinearTrend   Trend = "linear"
)

// Bound limits a parameter. Low may be 0, and High may be +Inf.
type Bound struct{ Low, High float64 }

// Prior is log-normal: the parameter's logarithm has mean log(Median) and
// standard deviation LogSD.
type Prior struct{ Median, LogSD float64 }

// Scales holds the centre and spread of each input and of the target. They set
// the starts, the automatic bounds, and the centre of the linear kernel. Get
// them from Objective.Scales.
type Scales = sample.Scales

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

	Kernel kernel.Kernel
	Trend  Trend
	// LogTarget models the target's logarithm. sigma_f and noise are then on
	// that scale; the likelihood and NoiseVar stay in the data's units.
	LogTarget bool

	// NoiseVar is each row's known noise variance. With it, the parameter
	// "noise" is 0, unless LearnNoise is set or "noise" is fixed.
	NoiseVar   []float64
	LearnNoise bool
	// Jitter adds NoiseFloor·sigma_f² to the diagonal. Package gp turns it on
	// only if the noise is fixed and the plain matrix is singular.
	Jitter bool

	// Fix holds parameters at values, and Start is where a search begins.
	Fix, Start Params
	Bounds     map[string]Bound
	Priors     map[string]Prior

	// Restricted selects the restricted likelihood, which allows for the
	// trend's being estimated.
	Restricted bool
	// Neighbors, if positive, selects the nearest-neighbour likelihood: each row
	// given that many of those before it, in an order that Seed draws.
	Neighbors int
	// NeighborsAt holds the lengths that decide which rows are nearest. The
	// default is the starting lengths.
	NeighborsAt Params
	// Subset, if positive, estimates that likelihood from so many of its terms.
	Subset int
	// Multiscale favours the terms whose neighbours are far apart. That finds long
	// lengths far better, but the value is then no fair estimate of the whole.
	Multiscale bool
	Seed       uint64
	// ExactLimit, if positive, is the most distinct rows for which the likelihood
	// is exact by default. Past it, DefaultNeighbors and DefaultSubset apply.
	ExactLimit int

	// Scales replaces the data's own, for data that is part of a larger table.
	Scales *Scales
	// Workers limits the cores in use. The default is GOMAXPROCS.
	Workers int
}

// The nearest-neighbour likelihood that Options.ExactLimit turns to.
const (
	DefaultNeighbors = 31 // with the row itself, two whole tiles
	DefaultSubset    = 20_000
)

// NoiseFloor is the least that a learned noise²/sigma_f² can be. It keeps the
// covariance clear of rounding error.
const NoiseFloor = 1e-10

// columns returns the name and the number of levels of each input.
func (o Options) columns(dim int) (names []string, levels []int, err error) {
	if names = slices.Clone(o.Names); len(names) == 0 {
		for k := range dim {
			names = append(names, fmt.Sprint("x", k+1))
		}
	}
	if len(names) != dim {
		return nil, nil, fmt.Errorf("x has %d columns, but there are %d names", dim, len(names))
	}
	seen := map[string]bool{"": true}
	for _, name := range names {
		if seen[name] {
			return nil, nil, fmt.Errorf("the input name %q is empty or used twice", name)
		}
		seen[name], levels = true, append(levels, len(o.Levels[name]))
	}
	for name := range o.Levels {
		if !seen[name] {
			return nil, nil, fmt.Errorf("levels are given for %q, but the inputs are %q", name, names)
		}
	}
	return names, levels, nil
}

func (o Options) check(dim int) (sample.Trend, error) {
	trend, known := map[Trend]sample.Trend{
		"": sample.Constant, ConstantTrend: sample.Constant, ZeroTrend: sample.Zero, LinearTrend: sample.Linear,
	}[o.Trend]
	switch {
	case !known:
		return 0, fmt.Errorf("unknown trend %q: the trends are zero, constant and linear", o.Trend)
	case min(o.Neighbors, o.Subset, o.Workers) < 0:
		return 0, errors.New("the numbers of neighbours, terms and workers cannot be negative")
	case o.Subset > 0 && o.Neighbors == 0:
		return 0, errors.New("a subset of terms needs the nearest-neighbour likelihood")
	case o.Scales != nil && (len(o.Scales.Inputs) != dim || !(o.Scales.Target.Spread > 0)):
		return 0, fmt.Errorf("the scales are not those of a table of %d inputs", dim)
	}
	return trend, nil
}
