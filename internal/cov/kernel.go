// Package cov evaluates a kernel on tiles of 16 by 16 pairs of points.
//
// Points are first embedded: each input becomes one or more features, already
// divided by its length, so that every stationary kernel is a function of the
// squared distance r² between features. Derivative matrices are never formed.
// They are contracted with a tile of weights as they are made.
package cov

import (
	"math"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/kernel"
)

// Input is what a kernel knows of a column.
type Input struct {
	Name           string
	Levels         int // categories, or zero for a number
	Centre, Spread float64
	// Group marks an input that the kernel does not see. Its equal values share an offset.
	Group bool
	// Hidden marks a column that is no input, such as an exposure.
	Hidden bool
	// Related lists the levels of the label that the kernel's leaves of kind Levels take.
	// Other leaves see it only if they name it.
	Related []Level
}

// Role says what a parameter does.
type Role int

// The roles.
const (
	Amplitude Role = iota // in the target's units
	Weight                // an amplitude relative to another
	Length                // in the input's units
	Roughness             // a periodic kernel's length
	Period
	Shape // alpha, a tilt, a pivot, a coupling, a level's scale, or a parameter of a custom kernel
	Noise // an observation model's, in the target's units
)

// Param describes one parameter.
type Param struct {
	Name      string
	Role      Role
	Kind      kind.Kind // of its leaf
	Leaf      int
	Term      int     // the leaf whose amplitude scales this one's
	Columns   []int   // the inputs that it concerns
	Low, High float64 // the starting range of a Shape
	// Least and Most, if not zero, bound the search of a Shape.
	Least, Most float64
	// Signed marks a Shape that may be zero or negative. Its derivatives are with
	// respect to θ/(High − Low), in place of log θ.
	Signed bool
	// PriorSD, if not zero, gives a Shape a prior about the middle of its starting range:
	// normal if it is Signed, and otherwise log-normal.
	PriorSD float64
	// Optional marks a Shape that, if it is given no value, takes its start.
	Optional bool
	// Spherical marks a Length in km, whose Columns are a longitude and a latitude.
	Spherical bool
}

// Kernel is a kernel laid out for particular inputs. It does not change.
type Kernel struct {
	Params []Param

	inputs   []Input
	root     *node
	leaves   []*node
	mapped   []*node // the leaves whose features are not affine in the inputs
	nodes    int
	features []feature
}

// node is a sum, a product, or a leaf.
type node struct {
	kind      kind.Kind
	geometry  kind.Kind // Rotated or Sphere, or else the same as kind
	id        int
	parts     []*node
	amplitude int // index of its parameter, or −1
	shapes    int // index of its first Shape, other than a tilt
	nShapes   int
	tilts     int // index of its first
	// The features that make r². A periodic leaf's tangents follow them, as do the
	// sources of those that are derived.
	span
	axes    int // how many of the features, the first, are derived
	labels  int // how many, the last, are categorical
	scalar  kernel.Scalar
	pivoted bool // whether a linear leaf's Shapes are its pivots

	related           []Level
	couplings, scales int // indices of the first of each
}

// span is a run of features.
type span struct{ from, to int }

func (s span) of(group []float64) []float64 { return group[s.from*width : s.to*width] }

// feature is one coordinate of an embedded point.
type feature struct {
	form           form
	column         int
	length, period int // indices of parameters
}

type form int

const (
	scaled form = iota // (x − centre)/ℓ
	label              // 2·level/ℓ, with its squared differences capped at 1/ℓ²
	raw                // x
	cosine             // cos(φ)/ℓ, with φ = 2π(x − centre)/period
	sine
	cosineTangent // −∂/∂log period of the above
	sineTangent
	derived  // from its leaf's sources: a coordinate of a rotation or a sphere
	highBits // of x; see embedBits
	lowBits
	level // x, which is the index of one
)

// Names lists the inputs.
func (c *Kernel) Names() []string {
	names := make([]string, len(c.inputs))
	for i, in := range c.inputs {
		names[i] = in.Name
	}
	return names
}

// Signal is the root of the sum of the squared amplitudes.
func (c *Kernel) Signal(theta []float64) float64 {
	total := 0.0
	for i := range c.Params {
		if c.Params[i].Role == Amplitude {
			total = math.Hypot(total, theta[i])
		}
	}
	return total
}

// Share is the part of Signal² that parameter i makes.
func (c *Kernel) Share(theta []float64, i int) float64 {
	if i >= len(c.Params) || c.Params[i].Role != Amplitude {
		return 0
	}
	part := theta[i] / c.Signal(theta)
	return part * part
}

// Custom is a leaf that the user wrote.
type Custom struct {
	Scalar   kernel.Scalar
	Columns  []int // the inputs that it is given
	From, To int   // its own parameters, among all
}

// Customs lists those leaves.
func (c *Kernel) Customs() (customs []Custom) {
	for _, n := range c.leaves {
		if n.kind == kind.Custom {
			customs = append(customs, Custom{n.scalar, c.columns(n), n.shapes, n.shapes + n.nShapes})
		}
	}
	return customs
}

// columns lists the input of each of a leaf's features.
func (c *Kernel) columns(n *node) (columns []int) {
	for _, f := range c.features[n.from:n.to] {
		columns = append(columns, f.column)
	}
	return columns
}
