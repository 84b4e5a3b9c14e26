package cov

import (
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/simd"
)

// Tiles in this package are slices of whole rows: element [r,c] pairs point r
// of the group a with point c of the group b. The number of rows is a multiple
// of simd.RowStep.

var (
	zeros = simd.Floats(simd.Area)
	ones  = slices.Repeat([]float64{1}, simd.Area)
)

// Worker evaluates a kernel for one goroutine, without allocating.
type Worker struct {
	*Kernel
	theta     []float64
	maps      []affine    // of each feature
	caps      []float64   // of each feature that is a label
	rotations []rotation  // of each node that has one
	relations []*relation // likewise

	tiles      []float64 // value, slope and weight of each node; then two spare
	sums       []float64 // a row for each feature, then one for each parameter
	a, b, grad []float64 // arguments of a custom kernel
}

// NewWorker returns a worker whose parameters are yet to be Set.
func (c *Kernel) NewWorker() *Worker {
	relations := make([]*relation, c.nodes)
	for _, n := range c.leaves {
		if n.kind == kind.Levels {
			relations[n.id] = newRelation(len(n.related))
		}
	}
	return &Worker{
		Kernel: c, maps: make([]affine, len(c.features)), caps: make([]float64, len(c.features)),
		rotations: make([]rotation, c.nodes), relations: relations,
		tiles: simd.Floats((3*c.nodes + 2) * simd.Area),
		sums:  simd.Floats((len(c.features) + len(c.Params)) * width),
		a:     make([]float64, len(c.inputs)), b: make([]float64, len(c.inputs)), grad: make([]float64, len(c.Params)),
	}
}

func (w *Worker) tile(i, size int) []float64         { return w.tiles[i*simd.Area:][:size] }
func (w *Worker) value(n *node, size int) []float64  { return w.tile(3*n.id, size) }
func (w *Worker) slope(n *node, size int) []float64  { return w.tile(3*n.id+1, size) }
func (w *Worker) weight(n *node, size int) []float64 { return w.tile(3*n.id+2, size) }
func (w *Worker) spare(i, size int) []float64        { return w.tile(3*w.nodes+i, size) }

// variance is the square of a leaf's amplitude.
func (w *Worker) variance(n *node) float64 {
	if n.amplitude < 0 {
		return 1
	}
	return w.theta[n.amplitude] * w.theta[n.amplitude]
}

// step is the derivative of a parameter with respect to the coordinate that sums refer to.
func (w *Worker) step(p int) float64 {
	if param := &w.Params[p]; param.Signed {
		return param.High - param.Low
	}
	return w.theta[p]
}

func (w *Worker) capsOf(n *node) []float64 { return w.caps[n.to-n.labels : n.to] }

// mul sets dst = scale·x·y.
func mul(dst, x, y []float64, scale float64) { simd.PolyMul(dst, x, y, zeros, 0, scale, 0) }

// Fill sets k to the covariances between two groups of points.
func (w *Worker) Fill(k, a, b []float64) { w.evaluate(w.root, k, a, b, false) }

// evaluate sets k to a node's values. For a contraction, it also keeps those
// of the node's parts, and the slopes of its leaves.
func (w *Worker) evaluate(n *node, k, a, b []float64, slopes bool) {
	if n.parts == nil {
		w.evaluateLeaf(n, k, n.of(a), n.of(b), slopes)
		return
	}
	var sofar []float64
	for i, part := range n.parts {
		value := w.value(part, len(k))
		w.evaluate(part, value, a, b, slopes)
		switch {
		case i == 0:
			sofar = value
			continue
		case n.kind == kind.Sum:
			simd.PolyMul(k, zeros, value, sofar, 1, 0, 0)
		default:
			mul(k, sofar, value, 1)
		}
		sofar = k
	}
}

// evaluateLeaf sets k, and if asked the slope g = −2·∂k/∂r². That scaling makes
// ∂k/∂log ℓ = g·Δ² for a feature difference Δ.
func (w *Worker) evaluateLeaf(n *node, k, a, b []float64, slopes bool) {
	v, g, s, e := w.variance(n), w.slope(n, len(k)), w.spare(0, len(k)), w.spare(1, len(k))
	switch n.kind {
	case kind.Linear:
		w.evaluateLinear(n, k, a, b)
		return
	case kind.Same:
		w.evaluateSame(n, k, a, b)
		return
	case kind.Levels:
		w.evaluateLevels(n, k, a, b)
		return
	case kind.Custom:
		for i := range k {
			x, y := w.pair(a, b, i)
			k[i] = v * n.scalar.Eval(x, y, w.shapes(n), nil)
		}
		return
	}
	simd.Distances(s, a, b, w.capsOf(n))
	switch n.kind {
	case kind.Matern12, kind.Matern32, kind.Matern52:
		m := maternOf(n.kind)
		simd.Sqrt(s, s, m.twoNu)
		simd.Exp(e, s, -1)
		simd.PolyMul(k, s, e, zeros, v, v*m.k1, v*m.k2)
		if slopes && n.kind == kind.Matern12 {
			simd.Div(g, k, s)
		} else if slopes {
			simd.PolyMul(g, s, e, zeros, v*m.g0, v*m.g1, 0)
		}
	case kind.RQ:
		alpha := w.theta[n.shapes]
		simd.Log1p(e, s, 0.5/alpha)
		simd.Exp(k, e, -alpha)
		Scale(k, v)
		if slopes {
			// With u = r²/2α: g = k/(1+u), and ∂k/∂log α = g·r²/2 − α·k·log(1+u).
			simd.PolyMul(g, s, ones, zeros, 1, 0.5/alpha, 0)
			simd.Div(g, k, g)
			mul(s, s, g, 0.5)
			simd.PolyMul(w.shapeSlope(n, len(k)), e, k, s, 0, -alpha, 0)
		}
	default: // squared exponential, also on periodic's circles; g is k
		simd.Exp(k, s, -0.5)
		if v != 1 {
			Scale(k, v)
		}
	}
}

// evaluateSame needs no exponential. With s the number of an input's two halves that
// differ, (1 − s)(2 − s)/2 is 1 if none does, and otherwise 0.
func (w *Worker) evaluateSame(n *node, k, a, b []float64) {
	const halves = 2
	s, sofar, scale := w.spare(0, len(k)), ones, w.variance(n)
	for ; len(a) > 0; a, b = a[halves*width:], b[halves*width:] {
		simd.Distances(s, a[:halves*width], b, ones[:halves])
		simd.PolyMul(k, s, sofar, zeros, 2, -3, 1)
		Scale(k, scale/2)
		sofar, scale = k, 1
	}
}

// shapeSlope is ∂k/∂log alpha. A leaf has no parts to weigh, so that tile is free.
func (w *Worker) shapeSlope(n *node, size int) []float64 { return w.weight(n, size) }

// matern gives, with s = √(2ν)·r, k = (1 + k1·s + k2·s²)·e⁻ˢ and g = (g0 + g1·s)·e⁻ˢ.
type matern struct{ twoNu, k1, k2, g0, g1 float64 }

func maternOf(form kind.Kind) matern {
	switch form {
	case kind.Matern32:
		return matern{twoNu: 3, k1: 1, g0: 3}
	case kind.Matern52:
		return matern{twoNu: 5, k1: 1, k2: 1.0 / 3, g0: 5.0 / 3, g1: 5.0 / 3}
	}
	return matern{twoNu: 1} // g = k/s
}

func (w *Worker) shapes(n *node) []float64 { return w.theta[n.shapes : n.shapes+n.nShapes] }

// pair gathers the two points of element i of a tile.
func (w *Worker) pair(a, b []float64, i int) (x, y []float64) {
	x, y = w.a[:len(a)/width], w.b[:len(a)/width]
	for f := range x {
		x[f], y[f] = a[f*width+i/width], b[f*width+i%width]
	}
	return x, y
}

// Diagonal returns k(x, x) for point i of a group.
func (w *Worker) Diagonal(group []float64, i int) float64 { return w.diagonal(w.root, group, i) }

func (w *Worker) diagonal(n *node, group []float64, i int) float64 {
	k := w.variance(n)
	switch n.kind {
	case kind.Sum:
		k = 0
		for _, part := range n.parts {
			k += w.diagonal(part, group, i)
		}
	case kind.Product:
		for _, part := range n.parts {
			k *= w.diagonal(part, group, i)
		}
	case kind.Linear:
		squares := 0.0
		for f := n.from; f < n.to; f++ {
			squares += group[f*width+i] * group[f*width+i]
		}
		k *= squares
	case kind.Levels:
		k = w.levelVariance(n, group[n.from*width+i])
	case kind.Custom:
		x, y := w.pair(n.of(group), n.of(group), i*width+i)
		k *= n.scalar.Eval(x, y, w.shapes(n), nil)
	}
	return k
}

// Scale multiplies a tile by a number.
func Scale(t []float64, by float64) { mul(t, t, ones, by) }
