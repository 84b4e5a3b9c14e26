package cov

import (
	"math"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/simd"
)

const width = simd.Width

// Points holds embedded points in groups of Width: a row for each feature.
type Points struct {
	data   []float64
	stride int
}

// NewPoints makes room for n points.
func (c *Kernel) NewPoints(n int) Points {
	stride := len(c.features) * width
	return Points{simd.Floats((n + width - 1) / width * stride), stride}
}

// Group returns points 16i to 16i+15.
func (p Points) Group(i int) []float64 { return p.data[i*p.stride : (i+1)*p.stride] }

// far bounds a feature, which keeps r² finite.
const far = 1e100

func bound(v float64) float64 {
	if v*v > far*far {
		return math.Copysign(far, v)
	}
	return v
}

// affine takes an input to a feature or, for a periodic kernel, to its phase.
type affine struct {
	column         int
	centre, factor float64
	bounded        bool // by far
}

// Set gives the worker its parameters, which must not change while it uses them.
// Points that it compares must be embedded at the same ones.
func (w *Worker) Set(theta []float64) {
	w.theta = theta
	for at, f := range w.features {
		m := affine{column: f.column, centre: w.inputs[f.column].Centre, bounded: true}
		switch f.form {
		case scaled:
			m.factor = 1 / theta[f.length]
		case label:
			apart := min(1/theta[f.length], far)
			m = affine{column: f.column, factor: 2 * apart}
			w.caps[at] = apart * apart
		case derived:
		case raw, highBits, lowBits, level:
			m = affine{column: f.column, factor: 1}
		default:
			m.factor = 2 * math.Pi / theta[f.period]
		}
		w.maps[at] = m
	}
	for _, n := range w.leaves {
		switch {
		case n.geometry == kind.Rotated:
			w.rotations[n.id] = n.rotation(theta)
		case n.pivoted:
			w.setPivots(n)
		case n.kind == kind.Levels:
			w.setRelation(n)
		}
	}
}

// Embed sets point i of p from its inputs x.
func (w *Worker) Embed(p Points, i int, x []float64) {
	u := p.data[uint(i)/width*uint(p.stride)+uint(i)%width:]
	for at, m := range w.maps {
		v := (x[m.column] - m.centre) * m.factor
		if m.bounded {
			v = bound(v)
		}
		u[at*width] = v
	}
	for _, n := range w.mapped {
		switch n.geometry {
		case kind.Same:
			embedBits(n, u)
		case kind.Rotated:
			w.embedRotated(n, u)
		case kind.Sphere:
			w.embedSphere(n, u)
		default:
			w.embedCircles(n, u)
		}
	}
}

// embedCircles turns each phase of a periodic leaf into a point and its tangent.
func (w *Worker) embedCircles(n *node, u []float64) {
	for at := n.from; at < n.to; at += 2 {
		phase, length, tangent := u[at*width], w.theta[w.features[at].length], at+n.to-n.from
		sin, cos := math.Sincos(phase)
		sin, cos = sin/length, cos/length
		u[at*width], u[(at+1)*width] = cos, sin
		u[tangent*width], u[(tangent+1)*width] = -sin*phase, cos*phase
	}
}

// embedBits turns each input into the two halves of its bits. Values that differ
// at all then lie at least 1 apart in one half.
func embedBits(n *node, u []float64) {
	for at := n.from; at < n.to; at += 2 {
		var bits uint64
		if x := u[at*width]; x != 0 { // −0 equals 0
			bits = math.Float64bits(x)
		}
		u[at*width], u[(at+1)*width] = float64(bits>>32), float64(uint32(bits))
	}
}

// featureSlope is the derivative of a feature of a group's first point with
// respect to its input.
func (w *Worker) featureSlope(group []float64, at int) float64 {
	switch factor := w.maps[at].factor; w.features[at].form {
	case scaled, raw:
		return factor
	case cosine:
		return -factor * group[(at+1)*width]
	case sine:
		return factor * group[(at-1)*width]
	default:
		return 0
	}
}
