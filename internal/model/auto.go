package model

import (
	"maps"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/kernel"
)

// Stationary lists what kernel.Auto stands for, from smooth to rough. The last has every
// parameter of the others.
var Stationary = []func(columns ...string) kernel.Kernel{kernel.SE, kernel.Matern52, kernel.Matern32, kernel.Matern12, kernel.RQ}

// IsAuto reports whether s leaves the kernel to a fit.
func (s Spec) IsAuto() bool { return kind.Of(s.Kernel) == kind.Auto }

// IsStationary reports whether the kernel is kernel.Auto, or of a kind that it tries.
func (s Spec) IsStationary() bool {
	return s.IsAuto() || kind.Of(s.Kernel).IsStationary()
}

// Candidates lists the models that s stands for: itself, unless it IsAuto.
func (s Spec) Candidates() []Spec {
	if !s.IsAuto() {
		return []Spec{s}
	}
	var candidates []Spec
	for _, form := range Stationary {
		k := form()
		if mirror.Inside(s.Kernel).IsShared() {
			k = kernel.Shared(k)
		}
		candidates = append(candidates, s.Candidate(k))
	}
	return candidates
}

// Averaged lists the kernels that draws range over.
func (s Spec) Averaged() (all []kernel.Kernel) {
	if !s.AverageKernels {
		return []kernel.Kernel{s.Kernel}
	}
	for _, form := range Stationary {
		if k := WithForm(s.Kernel, form); len(all) == 0 || k.String() != all[0].String() {
			all = append(all, k)
		}
	}
	return all
}

// WithForm returns k with another stationary kernel for each in its first term.
func WithForm(k kernel.Kernel, form func(...string) kernel.Kernel) kernel.Kernel {
	switch parts := k.Parts(); {
	case kind.Of(k) == kind.Sum:
		return kernel.Sum(WithForm(parts[0], form), parts[1:]...)
	case kind.Of(k) == kind.Product:
		return kernel.Product(WithForm(parts[0], form), WithForm(kernel.Product(parts[1], parts[2:]...), form))
	case kind.Of(k) == kind.Rotated:
		return kernel.Rotated(WithForm(mirror.Inside(k).Inner(), form))
	case kind.Of(k) == kind.Sphere:
		return kernel.Sphere(WithForm(mirror.Inside(k).Inner(), form))
	case !kind.Of(k).IsStationary():
		return k
	case mirror.Inside(k).IsShared():
		return kernel.Shared(form(k.Columns()...))
	}
	return form(k.Columns()...)
}

// Widest returns the one of the Candidates that has every parameter of the others.
func (s Spec) Widest() Spec {
	candidates := s.Candidates()
	return candidates[len(candidates)-1]
}

// Candidate returns s with one of the kernels of kernel.Auto. It drops what is
// said of alpha, unless that kernel has one.
func (s Spec) Candidate(k kernel.Kernel) Spec {
	s.Kernel = k
	if kind.Of(k) != kind.RQ {
		s.Fix, s.Start = withoutAlpha(s.Fix), withoutAlpha(s.Start)
		s.Bounds, s.Priors = withoutAlpha(s.Bounds), withoutAlpha(s.Priors)
	}
	return s
}

func withoutAlpha[V float64 | Bound | Prior](m map[string]V) map[string]V {
	m = maps.Clone(m)
	delete(m, "alpha")
	delete(m, "k1.alpha")
	return m
}
