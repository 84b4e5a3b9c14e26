// Package kernel describes covariance functions.
//
// A Kernel is an immutable description with no parameter values: those are
// found by package gp, or given to it. Below, r² = Σₖ ((xₖ − x'ₖ)/ℓₖ)², with one
// length ℓₖ for each input, and every kernel is multiplied by sigma_f². For a
// categorical input, xₖ − x'ₖ is 0 for equal levels and 1 otherwise.
//
// Each constructor takes the names of the inputs to use; none means all.
package kernel

import (
	"cmp"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
)

// Kernel describes a covariance function. The zero value is SE().
type Kernel struct{ description }

type description = mirror.Box[node]

// node is what a Kernel holds. Its exported methods are for this module's packages.
type node struct {
	kind    kind.Kind
	columns []string
	shared  bool
	parts   []Kernel
	inner   *Kernel // of Rotated and Sphere
	scalar  Scalar
}

func (n node) kernel() Kernel { return *mirror.Wrap[Kernel](n) }

func leaf(form kind.Kind, columns []string) Kernel {
	return node{kind: form, columns: slices.Clone(columns)}.kernel()
}

// SE is the squared exponential, exp(−r²/2).
func SE(columns ...string) Kernel { return leaf(kind.SE, columns) }

// Matern12 is exp(−r).
func Matern12(columns ...string) Kernel { return leaf(kind.Matern12, columns) }

// Matern32 is (1 + √3·r)·exp(−√3·r).
func Matern32(columns ...string) Kernel { return leaf(kind.Matern32, columns) }

// Matern52 is (1 + √5·r + 5r²/3)·exp(−√5·r).
func Matern52(columns ...string) Kernel { return leaf(kind.Matern52, columns) }

// RQ is the rational quadratic, (1 + r²/(2·alpha))^−alpha.
func RQ(columns ...string) Kernel { return leaf(kind.RQ, columns) }

// Periodic is exp(−2·Σₖ sin²(π(xₖ − x'ₖ)/periodₖ)/ℓₖ²). Its lengths have no
// units. By default it takes the inputs that are not categorical.
func Periodic(columns ...string) Kernel { return leaf(kind.Periodic, columns) }

// Linear is Σₖ (xₖ − x̄ₖ)(x'ₖ − x̄ₖ)/ℓₖ², where x̄ is the mean of the training
// inputs. Times Same, it gives each group a slope, and x̄ₖ is the fitted "pivot.COLUMN".
// By default it takes the inputs that are not categorical.
func Linear(columns ...string) Kernel { return leaf(kind.Linear, columns) }

// Same is 1 where the inputs are all exactly equal, and 0 elsewhere. In a sum it
// gives each place or setting an offset of its own. It has only a sigma_f,
// and its slope is zero.
func Same(columns ...string) Kernel { return leaf(kind.Same, columns) }

// Levels is a fitted covariance among the levels of a label, such as the outputs that
// a table stacks, or a simulator's fidelities. Multiply another kernel by it. Between
// levels a and b it is scale.a·scale.b·ρ, where the first level's scale is 1. The
// correlation ρ is tanh(coupling.a.b) if a is the first level; other couplings give
// partial correlations, given the levels before a. Each level also gets a trend of its
// own, and a Gaussian noise: noise·noise_scale.LEVEL. Kernels that name no inputs
// leave the label out, but for Same.
func Levels(label string) Kernel { return leaf(kind.Levels, []string{label}) }

// Rotated fits the axes of k, which is SE, a Matérn kernel or RQ, over two or
// three numeric inputs. With zₖ = (xₖ − x'ₖ)/ℓₖ, for two inputs
// r² = z₁² + z₂² − 2·tanh(tilt)·z₁·z₂. Three have a tilt for each pair. A tilt has
// no units, and is 0 for the plain kernel. Categorical inputs are not rotated.
func Rotated(k Kernel) Kernel { return node{kind: kind.Rotated, inner: &k}.kernel() }

// Sphere puts k, which is SE, a Matérn kernel or RQ, on the globe. Its two inputs
// are the longitude and then the latitude, in degrees. Then r is the straight
// distance between two places, over one length in km.
func Sphere(k Kernel) Kernel { return node{kind: kind.Sphere, inner: &k}.kernel() }

// Auto asks gp.Fit to try SE, the three Matérn kernels and RQ.
func Auto() Kernel { return leaf(kind.Auto, nil) }

// Sum adds kernels, each with its own sigma_f.
func Sum(first Kernel, rest ...Kernel) Kernel { return combine(kind.Sum, first, rest) }

// Product multiplies kernels. The product has one sigma_f.
func Product(first Kernel, rest ...Kernel) Kernel { return combine(kind.Product, first, rest) }

func combine(form kind.Kind, first Kernel, rest []Kernel) Kernel {
	if len(rest) == 0 {
		return first
	}
	n := node{kind: form}
	for _, part := range append([]Kernel{first}, rest...) {
		if kind.Of(part) == form {
			n.parts = append(n.parts, part.Parts()...)
		} else {
			n.parts = append(n.parts, part)
		}
	}
	return n.kernel()
}

// Shared returns k with one length for all inputs, in each of its parts. That
// suits inputs in the same units, such as map coordinates.
func Shared(k Kernel) Kernel {
	n := mirror.Inside(k)
	if n.inner != nil {
		n.inner = new(Shared(*n.inner))
		return n.kernel()
	}
	n.shared = len(n.parts) == 0
	n.parts = k.Parts() // a copy
	for i, part := range n.parts {
		n.parts[i] = Shared(part)
	}
	return n.kernel()
}

// Columns returns the inputs that the kernel was given; none means all.
func (k Kernel) Columns() []string { return slices.Clone(mirror.Inside(k).innermost().columns) }

// Parts returns the terms of a sum or the factors of a product.
func (k Kernel) Parts() []Kernel { return slices.Clone(mirror.Inside(k).parts) }

// Kind returns the kernel's form.
func (n node) Kind() kind.Kind { return cmp.Or(n.kind, kind.SE) }

// Inner returns the kernel that Rotated or Sphere was given, or else this one.
func (n node) Inner() Kernel { return n.innermost().kernel() }

func (n node) innermost() node {
	if n.inner != nil {
		return mirror.Inside(*n.inner)
	}
	return n
}

// IsShared reports whether the kernel has one length for all its inputs.
func (n node) IsShared() bool { return n.innermost().shared }

// Has reports whether the kernel or any part of it is of that kind.
func (n node) Has(form kind.Kind) bool {
	has := func(k Kernel) bool { return mirror.Inside(k).Has(form) }
	return n.Kind() == form || n.inner != nil && has(*n.inner) || slices.ContainsFunc(n.parts, has)
}

// String returns the expression that Parse reads back.
func (k Kernel) String() string {
	n := mirror.Inside(k)
	if n.inner != nil {
		return string(n.kind) + "(" + n.inner.String() + ")"
	}
	var words []string
	for _, part := range n.parts {
		word := part.String()
		if kind.Of(part) == kind.Sum {
			word = "(" + word + ")"
		}
		words = append(words, word)
	}
	switch n.kind {
	case kind.Sum:
		return strings.Join(words, " + ")
	case kind.Product:
		return strings.Join(words, "*")
	}
	for _, name := range n.columns {
		if !token.IsIdentifier(name) {
			name = strconv.Quote(name)
		}
		words = append(words, name)
	}
	text := string(n.Kind())
	if name := n.name(); name != "" {
		text = customPrefix + name
	}
	if len(words) > 0 {
		text += "(" + strings.Join(words, ",") + ")"
	}
	if n.shared {
		text = "shared(" + text + ")"
	}
	return text
}
