package tune

import (
	"math"
	"slices"
)

// A halfspace holds the points x with weights·x ≤ bound.
type halfspace struct {
	weights []float64
	bound   float64
	source  Constraint
}

// A polytope is what linear constraints allow. An equality is two of its faces.
type polytope struct {
	faces   []halfspace
	anchors [][]float64 // some of its points, spread over it
}

// How far a point may lie outside a face, as a share of the sizes of the terms.
const (
	roundingTolerance = 1e-12 // a proposal
	typedTolerance    = 1e-6  // a trial, which may have been rounded on its way back
)

// excess returns how far x lies outside, and the size of what was summed.
func (h *halfspace) excess(x []float64) (excess, size float64) {
	excess, size = -h.bound, math.Abs(h.bound)
	for k, w := range h.weights {
		if w != 0 {
			excess += w * x[k]
			size += math.Abs(w * x[k])
		}
	}
	return excess, size
}

// broken returns a face that x lies outside, or nil.
func (p *polytope) broken(x []float64, tolerance float64) *halfspace {
	for i := range p.faces {
		if excess, size := p.faces[i].excess(x); !(excess <= tolerance*size) {
			return &p.faces[i]
		}
	}
	return nil
}

// involves reports whether any constraint has a term in axis k.
func (p *polytope) involves(k int) bool {
	return slices.ContainsFunc(p.faces, func(h halfspace) bool { return h.weights[k] != 0 })
}
