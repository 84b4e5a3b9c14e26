package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
)

// ErrSingular reports a covariance matrix that cannot be factored.
var ErrSingular = linalg.ErrSingular

// NoiseFloor is the least that a learned noise²/sigma_f² can be. It keeps the
// covariance clear of rounding error.
const NoiseFloor = 1e-10

// Compiled is a Spec laid out for some rows. It holds no matrices, and does not change.
type Compiled struct {
	Spec Spec // as stated, with its defaults
	// Inference is what the rows called for, and no user states.
	Inference Inference
	Set       *sample.Set
	Kernel    *cov.Kernel
	Table     Table // the kernel's parameters, and then the observation model's
	Free      []int // the places in Table of those that are not fixed
	// Parts, if any, are independent tables that share the parameters. Set then
	// holds all their rows, and gives only the scales.
	Parts []*sample.Set

	// Profile describes the rows, on first use.
	Profile func() *profile.Profile

	open        []int // how many levels each label has; zero for an input that may be any number
	observation observe.Model
	noiseKernel *cov.Kernel // nil unless the noise varies
	noise       int         // its place in Table, or −1
	noiseScales int         // how many related levels have a multiple of it, which follow it there
}

// Compile checks the rows, which it keeps, and lays the model out for them, with exact inference.
func Compile(spec Spec, rows sample.Rows) (*Compiled, error) {
	return Inference{}.Compile(spec, rows)
}

// Compile is the function of that name, with this inference.
func (in Inference) Compile(spec Spec, rows sample.Rows) (*Compiled, error) {
	spec, rows = spec.withDefaults(rows.Dim()).withCodes(rows.Y), rows.WithGaps()
	spec.Censoring = rows.Censored != nil
	if err := cmp.Or(spec.check(rows.Dim()), spec.CheckFamily(rows), in.check(spec)); err != nil {
		return nil, err
	}
	if err := spec.CheckRows(rows); err != nil {
		return nil, err
	}
	if err := cmp.Or(sample.CheckFunctions(spec.Basis, rows.X, rows.Dim()), spec.checkLogInputs(rows.X)); err != nil {
		return nil, err
	}
	spec = spec.withGapLevels(rows)
	set := sample.New(rows, spec.observation(sample.Scale{}, 0).Arrange(spec.Layout(), rows))
	names := slices.Concat(spec.Names, []string{"the target"})
	for k, scale := range append(slices.Clone(set.Scales.Inputs), set.Scales.Target) {
		if 0 < scale.Spread && scale.Spread < 1/sample.Largest {
			return nil, fmt.Errorf("%s varies by only %.1g: rescale it to vary by more than 1e-150", names[k], scale.Spread)
		}
	}
	return (&Compiled{Set: set}).With(spec, in)
}

// With compiles another model of the same rows, without preparing them again unless
// it relates other levels. Its columns, trend and scale of the target must be the same.
func (c *Compiled) With(spec Spec, in Inference) (*Compiled, error) {
	spec, set := spec.withDefaults(c.Set.Dim()), c.Set
	spec = spec.withGapLevels(set.Rows).withCodes(set.Y)
	spec.Censoring = set.Censored != nil
	if !spec.relatesAs(set) {
		return in.Compile(spec, set.Rows)
	}
	levels := spec.relatedLevels(set.UnitOf)
	k, err := spec.layOut(set.Scales.Inputs, levels)
	if err != nil {
		return nil, err
	}
	if spec.Range != nil && in.Pivot == 0 {
		in.Pivot = set.Scales.Target.Centre
	}
	noiseKernel, noiseParams, err := spec.layOutNoise(set.Scales.Inputs)
	if err != nil {
		return nil, err
	}
	next := &Compiled{noiseKernel: noiseKernel, open: spec.openLevels(), Spec: spec, Inference: in, Set: set, Kernel: k, Parts: c.Parts, observation: spec.observation(set.Scales.Target, in.Pivot)}
	next.describe()
	if err := next.checkDomain(set.X); err != nil {
		return nil, err
	}
	noiseScales := spec.noiseScales(levels, levels != nil && set.HasTiedRepeats())
	next.noiseScales = len(noiseScales)
	if err := next.defineParams(append(noiseScales, noiseParams...)); err != nil {
		return nil, err
	}
	for _, set := range next.tables() {
		if spec.Restricted && len(set.Y) <= set.Basis.Len() {
			return nil, fmt.Errorf("the restricted likelihood needs more rows than the trend's %d coefficients", set.Basis.Len())
		}
		if spec.LeaveOneOut && set.Sites() <= set.Basis.Len() {
			return nil, fmt.Errorf("the leave-one-out criterion needs more distinct rows than the trend's %d coefficients", set.Basis.Len())
		}
	}
	if noise := next.Noise(); noise.Fixed {
		if err := next.conflict(noise.Start); err != nil {
			return nil, err
		}
	}
	return next, next.verifyCustom()
}

// describe sets the Profile, for the rows that c now has.
func (c *Compiled) describe() {
	set, stated := c.Set, profile.Stated{Names: c.Spec.Names, Dates: c.Spec.Source.Dates, Time: c.Spec.Time}
	c.Profile = sync.OnceValue(func() *profile.Profile { return profile.New(set, stated) })
}

func (s Spec) layOut(scales []sample.Scale, levels []cov.Level) (*cov.Kernel, error) {
	inputs := make([]cov.Input, len(s.Names))
	for k, name := range s.Names {
		inputs[k] = cov.Input{Name: name, Levels: len(s.Levels[name]), Centre: scales[k].Centre, Spread: scales[k].Spread, Group: slices.Contains(s.Groups, name), Hidden: name == s.SizeName()}
	}
	if levels != nil {
		inputs[*s.related()].Related = levels
	}
	return cov.New(s.Kernel, inputs)
}

func (s Spec) openLevels() []int {
	levels := s.levelCounts()
	for _, k := range s.columns(s.Groups) {
		levels[k] = 0
	}
	return levels
}

// ParamNames lists the parameters that a Spec with Names has, whatever its rows.
func (s Spec) ParamNames() ([]string, error) {
	scales := slices.Repeat([]sample.Scale{{Spread: 1}}, len(s.Names))
	levels := s.relatedLevels(func(int) float64 { return 1 })
	k, err := s.Widest().layOut(scales, levels)
	if err != nil {
		return nil, err
	}
	_, noiseParams, err := s.layOutNoise(scales)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range slices.Concat(k.Params, s.observation(scales[0], 0).Params(), s.noiseScales(levels, false), noiseParams) {
		names = append(names, p.Name)
	}
	return names, nil
}

// WithoutCopies returns the model of the rows that count in a fit, and how many
// were left out as copies.
func (c *Compiled) WithoutCopies() (*Compiled, int, error) {
	rows := c.Set.Rows
	if c.Spec.KeepCopies || !c.LearnsNoise() || c.Spec.Censoring { // whose bounds tie
		return c, 0, nil
	}
	kept := c.Set.Distinct()
	if len(kept) == len(rows.Y) {
		return c, 0, nil
	}
	distinct, err := c.Inference.Compile(c.Spec, rows.Select(kept))
	return distinct, len(rows.Y) - len(kept), err
}

// Noise returns that parameter. A family without one has it fixed, at a value that plays no part.
func (c *Compiled) Noise() *Param {
	if c.noise < 0 {
		return &Param{Fixed: true, Start: 1}
	}
	return &c.Table[c.noise]
}

// noiseIn returns its value in a list.
func (c *Compiled) noiseIn(values []float64) float64 {
	if c.noise < 0 {
		return 0
	}
	return values[c.noise]
}

// LearnsNoise reports whether all the noise is learned: none is known or fixed.
func (c *Compiled) LearnsNoise() bool { return !c.Noise().Fixed && c.Set.NoiseVar == nil }

// MayBeSingular reports whether the noise lacks the floor that keeps the covariance regular.
func (c *Compiled) MayBeSingular() bool {
	return c.noise >= 0 && (c.Noise().Fixed || c.Noise().Bounded)
}

// conflict reports rows that cannot both be right at that noise.
func (c *Compiled) conflict(noise float64) error {
	if noise*noise > 0 || c.noise < 0 {
		return nil
	}
	if !c.Spec.IsGaussian() && (c.Set.NoiseVar == nil || slices.Contains(c.Set.NoiseVar, 0)) {
		return errors.New("the noise can be zero only if it is Gaussian and even, or if every row has known noise above zero")
	}
	for _, set := range c.tables() {
		if a, b, found := set.Conflict(); found {
			return &sample.Fault{Rows: []int{a, b}, Cause: "the inputs are the same and the targets differ, " +
				"which cannot happen without noise: let the noise be learned, or fix it above zero"}
		}
	}
	return nil
}

// tables lists the independent sets of rows: usually one.
func (c *Compiled) tables() []*sample.Set {
	if c.Parts == nil {
		return []*sample.Set{c.Set}
	}
	return c.Parts
}

func (c *Compiled) process(set *sample.Set) infer.Process {
	return infer.Process{Set: set, Kernel: c.Kernel, SiteParams: len(c.Table) - len(c.Kernel.Params), Restricted: c.Spec.Restricted}
}

// internal converts every parameter to internal units, reusing dst.
func (c *Compiled) internal(dst, values []float64) []float64 {
	dst = append(dst[:0], values...)
	for i := range dst {
		if c.Table[i].ScalesTarget() {
			dst[i] /= c.Set.Unit()
		}
	}
	return dst
}

// point is where Gaussian inference is done, for parameters in internal units.
func (c *Compiled) point(theta []float64) infer.Point {
	return infer.Point{Theta: theta[:len(c.Kernel.Params)], Sites: c.gaussianSites(theta), Jitter: c.jitter(theta)}
}

func (c *Compiled) jitter(theta []float64) float64 {
	if !c.Inference.Jitter && c.noiseScales == 0 { // the floor holds only the first level's noise
		return 0
	}
	return NoiseFloor * arith.Square(c.Kernel.Signal(theta))
}

// nll puts a likelihood in the data's units, with its covariance times scale.
func (c *Compiled) nll(v infer.Value, scale float64, theta []float64) float64 {
	nll := v.NLL(scale) + v.Count*math.Log(c.Set.Unit())
	for _, set := range c.tables() {
		nll += set.Jacobian(arith.Square(c.noiseIn(theta)))
	}
	return nll
}
