package objective

import (
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/model"
)

// Options is [gp.Options], so one value describes a likelihood and the model that
// gp.New makes from its optimum. New passes over what concerns only a search or a
// prediction. The likelihood is exact unless Neighbors is set, and then the
// starting lengths decide which rows are nearest.
type Options = gp.Options

// The parts of Options, and the error for bad data, are those of package gp.
type (
	Params   = gp.Params
	Trend    = gp.Trend
	Family   = gp.Family
	Bound    = gp.Bound
	Prior    = gp.Prior
	RowError = gp.RowError
)

// The trends and the families.
const (
	ConstantTrend = gp.ConstantTrend
	ZeroTrend     = gp.ZeroTrend
	LinearTrend   = gp.LinearTrend

	Gaussian = gp.Gaussian
	Student  = gp.Student
	Binary   = gp.Binary
	Count    = gp.Count
)

// Unused, 1e100, is the length of an input that never varies in the training data.
// It is so long that predictions ignore the input.
const Unused = model.Unused

// NoiseFloor is the least that a learned noise²/sigma_f² can be. It keeps the
// covariance clear of rounding error.
const NoiseFloor = model.NoiseFloor
