package cov

import (
	"math"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/simd"
)

// ContractInputs adds Σ_c weights[c]·∂k(x, b[c])/∂x to the worker's sums, where
// x is the first point of a. InputTotal collects them.
func (w *Worker) ContractInputs(weights, a, b []float64) {
	const size = simd.RowStep * width // only the first row matters
	w.evaluate(w.root, w.value(w.root, size), a, b, true)
	padded := w.spare(0, size)
	clear(padded)
	copy(padded[:width], weights)
	w.distribute(w.root, padded, a, b, (*Worker).contractInputs)
}

// InputTotal adds the sums to grad, which has an element for each input of the
// first point of a, and clears them.
func (w *Worker) InputTotal(grad, a []float64) {
	for _, n := range w.mapped {
		w.carryToSources(n, a)
	}
	for at, f := range w.features {
		slope := w.featureSlope(a, at)
		for _, s := range w.sum(at) {
			grad[f.column] += s * slope
		}
	}
	clear(w.sums)
}

// carryToSources takes the sums of a leaf's derived features back to their sources, by the chain rule.
func (w *Worker) carryToSources(n *node, a []float64) {
	slopes, sources := w.rotations[n.id].v, n.axes
	if n.geometry == kind.Sphere {
		slopes, sources = w.sphereSlopes(n, a), 2
	}
	for j := range n.axes {
		for k := range sources {
			for c, sum := range w.sum(n.from + j) {
				w.sum(n.to + k)[c] += slopes[j][k] * sum
			}
		}
	}
}

func (w *Worker) contractInputs(n *node, weights, a, b []float64) {
	if n.isLabel() {
		return
	}
	if n.kind != kind.Linear && n.kind != kind.Custom { // ∂k/∂u = −g·(u − u')
		t, slope := w.spare(1, len(weights)), w.slope(n, len(weights))
		if n.isOwnSlope() {
			slope = w.value(n, len(weights))
		}
		mul(t, weights, slope, -1)
		for f := n.from; f < n.to; f += width { // a second factor of 1 − 0 leaves first moments
			part := span{f, min(f+width, n.to)}
			simd.Moments(part.of(w.sums), t, part.of(a), part.of(b), ones, zeros, nil)
		}
		return
	}
	for f := n.from; f < n.to; f++ {
		sum := w.sum(f)
		for c, other := range (*simd.Row)(b[f*width:]) {
			switch {
			case weights[c] == 0:
			case n.kind == kind.Linear:
				sum[c] += weights[c] * w.variance(n) * other
			default:
				sum[c] += weights[c] * w.customSlope(n, a, b, f, c)
			}
		}
	}
}

// customSlope is a central difference, since a Scalar has no derivative in x.
func (w *Worker) customSlope(n *node, a, b []float64, f, c int) float64 {
	x, y := w.pair(n.of(a), n.of(b), c)
	in, at := w.inputs[w.features[f].column], &x[f-n.from]
	middle := *at
	const ofSpread, ofValue = 1e-6, 1e-12 // the second keeps the step clear of rounding
	step := max(ofSpread*in.Spread, ofValue*math.Abs(middle))
	if step == 0 || in.Levels > 0 {
		return 0
	}
	*at = middle + step
	above := n.scalar.Eval(x, y, w.shapes(n), nil)
	*at = middle - step
	return w.variance(n) * (above - n.scalar.Eval(x, y, w.shapes(n), nil)) / (middle + step - *at)
}
