package cov

import (
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/internal/simd"
)

// A rotated leaf has the features u = V·z, where z is each numeric input over its
// length. V is upper triangular with columns of unit length, so r² = ΔzᵀCΔz for a
// correlation matrix C = VᵀV. Each tilt is the inverse hyperbolic tangent of a
// partial correlation. That keeps C valid, and makes the logarithm of a ridge's
// length linear in the tilt. The leaf's sources are z.

// maxAxes bounds the dimensions of a rotation. It is also those of the space around a sphere.
const maxAxes = 3

// startingTilt bounds the starts, at ridges e^1.5 ≈ 4.5 times as long as they are wide.
const startingTilt = 1.5

type matrix [maxAxes][maxAxes]float64

// tiltPairs lists the two inputs of each tilt, in the order of the parameters.
var tiltPairs = [...][2]int{{0, 1}, {0, 2}, {1, 2}}

// rotation is V, and its derivative with respect to each tilt.
type rotation struct {
	v      matrix
	slopes [len(tiltPairs)]matrix
}

func (c *Kernel) addRotated(n *node, columns []int, shared bool) error {
	if shared {
		return errors.New("it needs a length for each input, so it cannot be shared")
	}
	c.addLengths(n, columns, false)
	n.axes = n.to - n.from - n.labels
	if n.axes < 2 || n.axes > maxAxes {
		return fmt.Errorf("it takes two or three numeric inputs, and has %d", n.axes)
	}
	c.features = append(c.features, c.features[n.from:n.from+n.axes]...)
	for j := range n.axes {
		c.features[n.from+j].form = derived
	}
	n.tilts = len(c.Params)
	for _, pair := range n.pairs() {
		a, b := c.features[n.from+pair[0]].column, c.features[n.from+pair[1]].column
		name := "tilt." + c.inputs[a].Name + "." + c.inputs[b].Name
		c.addParam(n, Param{Name: name, Role: Shape, Columns: []int{a, b}, Low: -startingTilt, High: startingTilt, Signed: true})
	}
	return nil
}

func (n *node) pairs() [][2]int { return tiltPairs[:n.axes*(n.axes-1)/2] }

func (n *node) rotation(theta []float64) (r rotation) {
	var angles, v [maxAxes]float64
	set := func(m *matrix, k, by int, sign float64) {
		direction(v[:], angles[:k], by)
		for j := range k + 1 {
			m[j][k] = sign * v[j]
		}
	}
	for k := range n.axes {
		first := k * (k - 1) / 2 // of the tilts that turn axis k
		for j := range k {
			angles[j] = -theta[n.tilts+first+j]
		}
		set(&r.v, k, -1, 1)
		for j := range k {
			set(&r.slopes[first+j], k, j, -1)
		}
	}
	return r
}

func (w *Worker) embedRotated(n *node, u []float64) {
	v := &w.rotations[n.id].v
	z0, z1 := u[n.to*width], u[(n.to+1)*width]
	z2 := 0.0
	if n.axes == maxAxes {
		z2 = u[(n.to+2)*width]
		u[(n.from+2)*width] = v[2][2] * z2
	}
	u[n.from*width] = z0 + v[0][1]*z1 + v[0][2]*z2
	u[(n.from+1)*width] = v[1][1]*z1 + v[1][2]*z2
}

// moment is the feature whose sum holds that of Δuⱼ·Δzₖ, for j ≤ k.
func (n *node) moment(j, k int) int {
	if j == k {
		return n.from + j
	}
	return n.to + j + k - 1 // in the order of tiltPairs
}

// contractRotated sums t·Δuⱼ·Δzₖ, which every derivative is a combination of.
func (w *Worker) contractRotated(n *node, t, a, b []float64) {
	for k := range n.axes {
		z := span{n.to + k, n.to + k + 1}
		for j := range k + 1 {
			u := span{n.from + j, n.from + j + 1}
			simd.Moments(w.sum(n.moment(j, k))[:], t, u.of(a), u.of(b), z.of(a), z.of(b), nil)
		}
	}
	if n.labels > 0 {
		labels := span{n.to - n.labels, n.to}
		simd.Moments(labels.of(w.sums), t, labels.of(a), labels.of(b), labels.of(a), labels.of(b), w.capsOf(n))
	}
}

// rotatedColumns hands over the sums of the numeric lengths, and of the tilts.
func (w *Worker) rotatedColumns(n *node, add func(p int, row []float64)) {
	r := &w.rotations[n.id]
	combine := func(m *matrix, k int, scale float64) []float64 {
		row := w.spare(0, width)
		clear(row)
		for j := range k + 1 {
			for c, sum := range w.sum(n.moment(j, k)) {
				row[c] += scale * m[j][k] * sum
			}
		}
		return row
	}
	for k := range n.axes {
		add(w.features[n.to+k].length, combine(&r.v, k, 1))
	}
	for i, pair := range n.pairs() {
		add(n.tilts+i, combine(&r.slopes[i], pair[1], -w.step(n.tilts+i)))
	}
}
