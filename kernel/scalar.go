package kernel

import (
	"fmt"
	"math"
	"slices"
)

// Scalar is a kernel of your own, one pair of points at a time. It is given
// its sigma_f like any other, so k(a, a) should be near 1. It must be safe for
// concurrent use. Define makes one from plain functions.
type Scalar interface {
	// Params declares the parameters, for inputs with these standard deviations.
	Params(spread []float64) []Param
	// Eval returns k(a, b), with a and b in the data's units. Unless grad is
	// nil, it also sets grad[i] to ∂k/∂theta[i].
	Eval(a, b, theta, grad []float64) float64
}

// Named is a Scalar whose models can be saved. The file holds the name, and
// whoever loads it supplies the kernel, with the same formula.
type Named interface {
	Scalar
	// Name returns a word that could be a Go identifier.
	Name() string
}

// Param declares a parameter of a Scalar. Searches start between Low and High.
type Param struct {
	Name      string
	Low, High float64
	// Signed allows any value, as a change point needs. Others are positive, and
	// are searched by their logarithms.
	Signed bool
}

// validate reports a starting range that no search can use.
func (p Param) validate() error {
	switch {
	case p.Signed && !(p.Low < p.High && p.High-p.Low <= math.MaxFloat64):
		return fmt.Errorf("parameter %s: the starting range %v to %v is not finite and rising", p.Name, p.Low, p.High)
	case !p.Signed && !(0 < p.Low && p.Low <= p.High):
		return fmt.Errorf("parameter %s: the starting range %v to %v is not positive and rising", p.Name, p.Low, p.High)
	}
	return nil
}

// step is the size of a change that matters, at the value v.
func (p Param) step(v float64) float64 {
	if p.Signed {
		return p.High - p.Low
	}
	return v
}

// Definition is a kernel of your own as plain functions, under the rules of Scalar.
type Definition struct {
	// Name is needed only to save a model; see Named.
	Name string
	// Params declares the parameters, for inputs with these means and standard
	// deviations. It may be nil if there are none.
	Params func(centre, spread []float64) []Param
	// Value returns k(a, b).
	Value func(a, b, theta []float64) float64
	// Grad sets grad[i] to ∂k/∂theta[i]. If it is nil, central differences stand
	// in, at two more values for each parameter.
	Grad func(grad, a, b, theta []float64)
}

// Define returns the kernel that d describes, for Custom, Check and loading.
func Define(d Definition) Named { return &defined{Definition: d} }

type defined struct {
	Definition
	params []Param // for the inputs that it is bound to, if any
}

func (d *defined) Name() string { return d.Definition.Name }

// OmitsGradient tells package scalarcheck that there is none to check.
func (d *defined) OmitsGradient() bool { return d.Grad == nil }

func (d *defined) Params(spread []float64) []Param {
	return d.bind(make([]float64, len(spread)), spread).params
}

func (d *defined) bind(centre, spread []float64) *defined {
	bound := &defined{Definition: d.Definition}
	if d.Definition.Params != nil {
		bound.params = d.Definition.Params(centre, spread)
	}
	return bound
}

func (d *defined) Eval(a, b, theta, grad []float64) float64 {
	switch {
	case grad == nil:
	case d.Grad != nil:
		d.Grad(grad, a, b, theta)
	default:
		d.differences(grad, a, b, theta)
	}
	return d.Value(a, b, theta)
}

func (d *defined) differences(grad, a, b, theta []float64) {
	const relativeStep = 6e-6              // the cube root of float64's precision, which balances truncation and rounding
	if d.params == nil && len(theta) > 0 { // called directly, so the inputs' scales are unknown
		d = d.bind(make([]float64, len(a)), slices.Repeat([]float64{1}, len(a)))
	}
	moved := slices.Clone(theta) // which other goroutines read
	for i, v := range theta {
		step := relativeStep * d.params[i].step(v)
		high, low := v+step, v-step
		moved[i] = high
		above := d.Value(a, b, moved)
		moved[i] = low
		grad[i] = (above - d.Value(a, b, moved)) / (high - low)
		moved[i] = v
	}
}
