package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// Family is the distribution of an observation, given the function.
type Family string

// The names of observe.Families. The zero value is Gaussian.
const (
	Gaussian Family = "gaussian"
	Student  Family = "student"
	Binary   Family = "binary"
	Count    Family = "count"
	Binomial Family = "binomial"
)

// family is the stated one, or else the one that other fields imply.
func (s Spec) family() Family { return cmp.Or(s.Family, s.impliedFamily()) }

func (s Spec) impliedFamily() Family {
	switch {
	case s.Likelihood != nil:
		return Family(s.Likelihood.Name)
	case s.Exposure != "":
		return Count
	case s.Trials != "":
		return Binomial
	}
	return ""
}

// IsGaussian reports whether the target, or its logarithm, is observed with even normal
// noise, so that inference needs no approximation.
func (s Spec) IsGaussian() bool {
	return cmp.Or(s.family(), Gaussian) == Gaussian && !s.VaryingNoise && s.Range == nil && !s.Censoring
}

// SizeName names the column of exposures or trials, if there is one.
func (s Spec) SizeName() string { return cmp.Or(s.Exposure, s.Trials) }

func (s Spec) size() *int {
	if k := slices.Index(s.Names, s.SizeName()); k >= 0 {
		return &k
	}
	return nil
}

// observation returns the observation model, for a target of that scale. pivot is as in Inference.
func (s Spec) observation(target sample.Scale, pivot float64) observe.Model {
	m := observe.Model{Noise: observe.Named(string(s.family())), Varying: s.VaryingNoise, Censored: s.Censoring}
	top := target.Centre + target.Span/2
	switch {
	case s.Likelihood != nil:
		m.Noise = observe.Custom{Definition: s.Likelihood, Unit: target.Spread, Top: top}
	case s.Family == Binary:
		m.Noise = observe.Binary{Codes: s.Codes}
	case s.family() == Count:
		m.Noise = observe.Count{Top: target.Centre + target.Span, Capped: s.Exposure == "" && !s.grows(), Exposed: s.Exposure != ""}
	}
	if s.LogTarget {
		m.Warps = append(m.Warps, observe.Logarithm{Top: top})
	}
	if s.Range != nil {
		m.Warps = append(m.Warps, &observe.Range{Low: s.Range.Low, High: s.Range.High, Pivot: pivot, Spread: target.Spread, Span: target.Span})
	}
	return m
}

// withCodes takes the least and the greatest target of two classes for their Codes.
func (s Spec) withCodes(y []float64) Spec {
	if s.Family != Binary || s.Codes != [2]float64{} {
		return s
	}
	low, high := slices.Min(y), slices.Max(y)
	isOther := func(v float64) bool { return v != low && v != high }
	if low < high && (low != 0 || high != 1) && !slices.ContainsFunc(y, isOther) {
		s.Codes = [2]float64{low, high}
	}
	return s
}

// About describes the observation model.
func (s Spec) About() observe.About { return s.observation(sample.Scale{}, 0).About() }

// grows reports whether the latent process is meant to go on rising beyond the rows.
func (s Spec) grows() bool {
	return s.Trend == sample.Linear || len(s.Basis) > 0 || kind.Has(s.Kernel, kind.Linear)
}

// CheckFamily refuses parts of an observation model that do not go together, or with what the rows give.
func (s Spec) CheckFamily(rows sample.Rows) error {
	s.Censoring = rows.Censored != nil
	m, implied := s.observation(sample.Scale{}, 0), s.impliedFamily()
	m.Known = rows.NoiseVar != nil
	switch size := s.SizeName(); {
	case s.Exposure != "" && s.Trials != "" || size != "" && s.Likelihood != nil:
		return errors.New("an exposure, trials and a likelihood of your own each set the family, so only one can be given")
	case implied != "" && s.family() != implied:
		return fmt.Errorf("the family is %s, but an exposure, trials or a likelihood of your own make it %s: leave the family out", s.Family, implied)
	case s.Likelihood == nil && !slices.Contains(observe.Names(), string(cmp.Or(s.family(), Gaussian))):
		return fmt.Errorf("unknown family %q: it must be one of %s", s.Family, strings.Join(observe.Names(), ", "))
	case s.Family == Binomial && size == "":
		return errors.New("the family binomial needs a column of trials")
	case size != "" && (s.size() == nil || len(s.Levels[size]) > 0 || slices.Contains(slices.Concat(s.Groups, s.LogInputs), size)):
		return fmt.Errorf("the exposures or trials %q must be one of the columns %q, and a plain number", size, s.Names)
	case size != "" && len(s.Names) == 1+len(s.Groups):
		return fmt.Errorf("%q holds the exposures or trials, so the kernel has no input", size)
	case s.Range != nil && (!(s.Range.Low < s.Range.High) || math.IsInf(s.Range.Low, -1) && math.IsInf(s.Range.High, 1)):
		return fmt.Errorf("the range is %v to %v; it must rise, and have a finite end", s.Range.Low, s.Range.High)
	case !s.IsGaussian() && (s.LeaveOneOut || s.Neighbors > 0):
		return errors.New("the leave-one-out criterion and a given number of neighbours need even Gaussian noise, and no censored target")
	}
	return m.Validate()
}

// AdmitsStudent reports whether nothing that is stated rules out Student's t. It goes with known
// noise, so long as no row is left without any.
func (c *Compiled) AdmitsStudent() bool {
	student := c.Spec
	student.Family = Student
	if c.Set.NoiseVar == nil && c.noise >= 0 && c.Noise().Fixed {
		return false
	}
	exactRows := c.Noise().Fixed && c.Noise().Start == 0 && slices.Contains(c.Set.NoiseVar, 0)
	return !exactRows && student.CheckFamily(c.Set.Rows) == nil
}

// AdmitsFamily reports whether nothing that is stated ties the model to even Gaussian noise, or to Student's t.
func (c *Compiled) AdmitsFamily() bool {
	noiseGiven := c.Set.NoiseVar != nil || c.noise >= 0 && c.Noise().Fixed
	return !noiseGiven && !c.Spec.Censoring && c.Spec.impliedFamily() == "" && !c.Spec.LeaveOneOut && c.Spec.Neighbors == 0
}

// CheckRows finds the first fault in rows whose X has a column for each name.
func (s Spec) CheckRows(rows sample.Rows) error {
	if err := rows.Check(s.Names, s.levelCounts()); err != nil {
		return err
	}
	m, size := s.observation(sample.Scale{}, 0), s.size()
	for i, y := range rows.Y {
		if cause := m.Check(rows.Row(i, size)); cause != "" {
			return &sample.Fault{Rows: []int{i}, Cause: fmt.Sprintf("the target is %v, and %s", y, cause)}
		}
	}
	return nil
}

// checkSizes finds a new point whose exposure or trials no row could have.
func (c *Compiled) checkSizes(x []float64) error {
	for i := 0; c.Set.Size != nil && i < len(x)/c.Set.Dim(); i++ {
		size := c.pointOf(x, i)[*c.Set.Size]
		if cause := c.observation.Check(sample.Row{Size: size}); cause != "" {
			return &sample.Fault{Rows: []int{i}, Cause: fmt.Sprintf("%s is %v, and %s", c.Spec.SizeName(), size, cause)}
		}
	}
	return nil
}

// verifyCustom holds the functions of a user's likelihood to one another, at a few of the rows.
func (c *Compiled) verifyCustom() error {
	const verified = 5
	custom, ok := c.observation.Noise.(observe.Custom)
	if !ok {
		return nil
	}
	for _, row := range sample.Thin(c.Set.Canonical(), verified) {
		if err := custom.Verify(c.Set.Y[row], c.Set.Scales.Target.Centre, c.ownParams(c.Table.Starts(nil))); err != nil {
			return err
		}
	}
	return nil
}

// layOutNoise returns the kernel of the noise's logarithm, and its parameters as users see them.
func (s Spec) layOutNoise(scales []sample.Scale) (*cov.Kernel, []cov.Param, error) {
	if !s.VaryingNoise {
		return nil, nil, nil
	}
	s.Kernel = kernel.Matern52(slices.DeleteFunc(slices.Clone(s.Names), func(name string) bool { return slices.Contains(s.Groups, name) })...)
	s.Groups = nil
	k, err := s.layOut(scales, nil)
	if err != nil {
		return nil, nil, err
	}
	const noiseLeaf = -2 // apart from the kernel's leaves, and from the −1 of the observation model
	params := slices.Clone(k.Params)
	for i := range params {
		params[i].Name, params[i].Leaf, params[i].Term = "noise_"+params[i].Name, noiseLeaf, -1
	}
	params[0] = cov.Param{Name: "noise_spread", Role: cov.Shape, Leaf: -1, Low: 0.2, High: 1, Least: 1e-3, Most: 5}
	return k, params, nil
}
