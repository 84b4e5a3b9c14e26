package cov

import (
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/simd"
)

// Contract adds Σᵣ weights[r,c]·∂k[r,c]/∂log θ to the worker's sums, for every
// parameter θ (but see Param.Signed) and column c. Total or Columns collects them.
func (w *Worker) Contract(weights, a, b []float64) {
	w.evaluate(w.root, w.value(w.root, len(weights)), a, b, true)
	w.distribute(w.root, weights, a, b, (*Worker).contractParams)
}

// Total adds the sums over all columns to grad, and clears them.
func (w *Worker) Total(grad []float64) {
	w.Columns(func(p int, row []float64) {
		var even, odd float64
		for c := 0; c < width; c += 2 {
			even, odd = even+row[c], odd+row[c+1]
		}
		grad[p] += even + odd
	})
}

// Columns hands over the sums, one or more rows for each parameter p, and
// clears them. With weights[r,c] = v[r], those add up to ∂K·v.
func (w *Worker) Columns(add func(p int, row []float64)) {
	for _, n := range w.leaves {
		w.leafColumns(n, add)
	}
	clear(w.sums)
}

func (w *Worker) leafColumns(n *node, add func(p int, row []float64)) {
	if n.amplitude >= 0 {
		add(n.amplitude, w.paramSum(n.amplitude)[:])
	}
	for p := n.shapes; p < n.shapes+n.nShapes; p++ {
		add(p, w.paramSum(p)[:])
	}
	lengths := n.span
	switch n.geometry {
	case kind.Custom, kind.Same:
		return
	case kind.Levels:
		w.levelColumns(n, add)
		return
	case kind.Rotated:
		w.rotatedColumns(n, add)
		lengths.from += n.axes
	case kind.Periodic:
		for at := n.to; at < n.tangents().to; at++ {
			add(w.features[at].period, w.sum(at)[:])
		}
	}
	for at := lengths.from; at < lengths.to; at++ {
		add(w.features[at].length, w.sum(at)[:])
	}
}

// tangents are those of a periodic leaf.
func (n *node) tangents() span { return span{n.to, 2*n.to - n.from} }

func (w *Worker) sum(feature int) *simd.Row { return (*simd.Row)(w.sums[feature*width:]) }
func (w *Worker) paramSum(p int) *simd.Row  { return w.sum(len(w.features) + p) }

// distribute takes weights down to the leaves by the product rule.
func (w *Worker) distribute(n *node, weights, a, b []float64, leaf func(w *Worker, n *node, weights, a, b []float64)) {
	if n.parts == nil {
		leaf(w, n, weights, a, b)
	}
	for _, part := range n.parts {
		share := weights
		for _, other := range n.parts {
			if n.kind == kind.Product && other != part {
				mul(w.weight(n, len(weights)), share, w.value(other, len(weights)), 1)
				share = w.weight(n, len(weights))
			}
		}
		w.distribute(part, share, a, b, leaf)
	}
}

// isOwnSlope reports whether a stationary leaf's slope is its value, and so is not kept apart.
func (n *node) isOwnSlope() bool { return n.kind == kind.SE || n.kind == kind.Periodic }

var minusTwo = []float64{-2}

func (w *Worker) contractParams(n *node, weights, a, b []float64) {
	size := len(weights)
	t := w.spare(0, size)
	if n.amplitude >= 0 || n.isOwnSlope() {
		mul(t, weights, w.value(n, size), 1)
	}
	if n.amplitude >= 0 {
		simd.VecMulSub(w.paramSum(n.amplitude), minusTwo, 0, t)
	}
	switch n.kind {
	case kind.Same:
		return
	case kind.Levels:
		w.contractLevels(n, weights, n.of(a), n.of(b))
		return
	case kind.Linear:
		w.contractLinear(n, weights, a, b)
		return
	case kind.Custom:
		theta, grad := w.shapes(n), w.grad[:n.nShapes]
		for i, weight := range weights {
			if weight == 0 { // padding, perhaps outside the kernel's domain
				continue
			}
			x, y := w.pair(n.of(a), n.of(b), i)
			n.scalar.Eval(x, y, theta, grad)
			for p, g := range grad {
				w.paramSum(n.shapes + p)[i%width] += weight * w.variance(n) * g * w.step(n.shapes+p)
			}
		}
		return
	case kind.RQ:
		mul(t, weights, w.shapeSlope(n, size), -1)
		simd.VecMulSub(w.paramSum(n.shapes), ones, 0, t)
	}
	if !n.isOwnSlope() {
		mul(t, weights, w.slope(n, size), 1)
	}
	if n.geometry == kind.Rotated {
		w.contractRotated(n, t, a, b)
		return
	}
	simd.Moments(n.of(w.sums), t, n.of(a), n.of(b), n.of(a), n.of(b), w.capsOf(n))
	if n.kind == kind.Periodic {
		tangents := n.tangents()
		simd.Moments(tangents.of(w.sums), t, n.of(a), n.of(b), tangents.of(a), tangents.of(b), nil)
	}
}
