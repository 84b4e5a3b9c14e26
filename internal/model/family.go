package model

import (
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

// The names of observe.Families that other packages ask for. The zero value is Gaussian.
const (
	Gaussian Family = "gaussian"
	Student  Family = "student"
	Binary   Family = "binary"
	Count    Family = "count"
)

func (f Family) isGaussian() bool { return f == "" || f == Gaussian }

// IsGaussian reports whether the target, or its logarithm, has even normal noise, so
// that inference needs no approximation.
func (s Spec) IsGaussian() bool {
	return s.Family.isGaussian() && !s.VaryingNoise && s.Range == nil
}

// observation returns the observation model, for a target of that scale. pivot is as in Inference.
func (s Spec) observation(target sample.Scale, pivot float64) observe.Model {
	family := observe.Named(string(s.Family))
	capped, isCapped := family.(observe.Capped)
	switch {
	case isCapped && !s.grows():
		return capped.WithCeiling(target)
	case s.LogTarget && s.Family == Student:
		return observe.LogStudent{}
	case family != nil:
		return family
	case s.VaryingNoise:
		return observe.Varying{}
	case s.Range != nil:
		return observe.Bounded{Low: s.Range.Low, High: s.Range.High, Pivot: pivot, Spread: target.Spread, Span: target.Span}
	}
	return observe.Gaussian{Log: s.LogTarget}
}

// About describes the observation model.
func (s Spec) About() observe.About { return s.observation(sample.Scale{}, 0).About() }

// grows reports whether the latent process is meant to go on rising beyond the rows.
func (s Spec) grows() bool {
	return s.Trend == sample.Linear || len(s.Basis) > 0 || kind.Has(s.Kernel, kind.Linear)
}

// checkFamily refuses what has no meaning together.
func (s Spec) checkFamily(rows sample.Rows) error {
	named, stated := !s.Family.isGaussian(), 0
	for _, given := range []bool{named, s.VaryingNoise, s.Range != nil, s.LogTarget && s.Family != Student} {
		if given {
			stated++
		}
	}
	switch {
	case named && observe.Named(string(s.Family)) == nil:
		return fmt.Errorf("unknown family %q: it must be one of %s", s.Family, strings.Join(observe.Names(), ", "))
	case stated > 1:
		return errors.New("a family other than the Gaussian, varying noise, a range and a log target each say how the target scatters about the function, so only one can be given, or Student's t with a log target")
	case s.Range != nil && (!(s.Range.Low < s.Range.High) || math.IsInf(s.Range.Low, -1) && math.IsInf(s.Range.High, 1)):
		return fmt.Errorf("the range is %v to %v; it must rise, and have a finite end", s.Range.Low, s.Range.High)
	case s.IsGaussian():
		return nil
	case rows.NoiseVar != nil:
		return errors.New("known noise is the variance of even Gaussian noise, so it does not go with another family, varying noise or a range")
	case s.LeaveOneOut || s.Neighbors > 0:
		return errors.New("the leave-one-out criterion and a given number of neighbours need even Gaussian noise")
	}
	return nil
}

// AdmitsFamily reports whether nothing that is stated ties the model to even Gaussian noise.
func (c *Compiled) AdmitsFamily() bool {
	noiseGiven := c.Set.NoiseVar != nil || c.Spec.IsGaussian() && c.Noise().Fixed
	return !noiseGiven && !c.Spec.LeaveOneOut && c.Spec.Neighbors == 0
}

// CheckTargets finds one that does not suit the observation model.
func (s Spec) CheckTargets(y []float64) error {
	family, approximate := s.observation(sample.Scale{}, 0).(observe.Approximate)
	for row := 0; approximate && row < len(y); row++ {
		if cause := family.Check(y[row]); cause != "" {
			return &sample.Fault{Rows: []int{row}, Cause: fmt.Sprintf("the target is %v, and %s", y[row], cause)}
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

// NoiseShape returns the parameters of a noise that varies.
func (c *Compiled) NoiseShape() (spread *Param, lengths Table) {
	own := c.Table[len(c.Table)-len(c.noiseKernel.Params):]
	return &own[0], own[1:]
}
