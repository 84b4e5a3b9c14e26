package cov

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/sample"
)

// A leaf of kind Levels looks its value up in a covariance matrix among the levels
// of a label. Each level has a vector, and the matrix holds their products. The
// vector's length is the level's scale, and its direction comes from a coupling with
// each earlier level. The leaf's one feature is the level's index.

// Weak priors, with these standard deviations, keep a level of very few rows from
// being fitted exactly.
const (
	scaleLogSD = 1.0
	couplingSD = 2.0
)

// startingCoupling bounds the starts, at correlations of ±0.9.
const startingCoupling = 1.5

func (c *Kernel) addLevels(n *node, columns []int) error {
	in := c.inputs[columns[0]]
	switch {
	case len(columns) > 1:
		return errors.New("it takes one label")
	case in.Group:
		return fmt.Errorf("%q is a group, whose labels are all alike: use same for it", in.Name)
	case in.Levels == 0:
		return fmt.Errorf("%q holds numbers: make it categorical", in.Name)
	}
	c.addUnscaled(n, columns, level)
	n.related = in.Related
	n.couplings = len(c.Params)
	for l, own := range in.Related {
		for _, other := range in.Related[:l] {
			c.addParam(n, Param{Name: "coupling." + other.Name + "." + own.Name, Role: Shape,
				Low: -startingCoupling, High: startingCoupling, Signed: true, PriorSD: couplingSD})
		}
	}
	n.scales = len(c.Params)
	for _, own := range in.Related[1:] {
		c.addParam(n, own.Ratio("scale", scaleLogSD))
	}
	return nil
}

// Level is one of a label whose levels have a covariance.
type Level struct {
	Name string
	Unit float64 // its target's internal unit, over that of the first level
}

// Ratio is a parameter that compares the level with the first, in the data's units.
func (l Level) Ratio(name string, logSD float64) Param {
	const startingReach = 2
	return Param{Name: name + "." + l.Name, Role: Shape, Low: l.Unit / startingReach, High: l.Unit * startingReach, PriorSD: logSD}
}

// couplingsOf returns the place of a level's first coupling among the parameters.
func (n *node) couplingsOf(level int) int { return n.couplings + level*(level-1)/2 }

// direction sets v to a unit vector, whose products with those of earlier levels or
// axes are correlations. Each angle is the inverse hyperbolic tangent of a partial
// correlation, so any values are valid. Unless by is −1, v is the derivative with
// respect to that angle. It has one more element than the angles.
func direction(v, angles []float64, by int) {
	rest := 1.0
	for i, angle := range angles {
		along, across := math.Tanh(angle), 1/math.Cosh(angle)
		switch {
		case i < by:
			along = 0
		case i == by:
			along, across = across*across, -along*across
		}
		v[i] = rest * along
		rest *= across
	}
	v[len(angles)] = rest
}

// relation is a worker's state for such a leaf. Its matrices have one more row and
// column than there are levels, for a level that is new.
type relation struct {
	size       int
	vectors    []float64 // lower triangular
	covariance []float64
	sums       []float64 // a row of weights for each pair of levels
	slope      []float64 // of one vector
}

func newRelation(levels int) *relation {
	size := levels + 1
	return &relation{size, make([]float64, size*size), make([]float64, size*size), make([]float64, size*size*width), make([]float64, size)}
}

func (r *relation) vector(level int) []float64 { return r.vectors[level*r.size:][:r.size] }

func (r *relation) sum(a, b int) []float64 { return r.sums[(a*r.size+b)*width:][:width] }

// indices reads a row of labels. All that are new get the last index.
func (r *relation) indices(labels []float64) (indices [width]int) {
	for i, label := range labels[:width] {
		indices[i] = sample.LevelOf(label, r.size-1)
	}
	return indices
}

// setVector sets v to a level's vector, or to its derivative as in direction.
func (w *Worker) setVector(v []float64, n *node, level, by int) {
	clear(v)
	direction(v, w.theta[n.couplingsOf(level):][:level], by)
	if level > 0 {
		floats.Scale(w.theta[n.scales+level-1]/n.related[level].Unit, v)
	}
}

func (w *Worker) setRelation(n *node) {
	r := w.relations[n.id]
	for a := range n.related {
		w.setVector(r.vector(a), n, a, -1)
		for b := range a + 1 {
			k := w.variance(n) * floats.Dot(r.vector(a), r.vector(b))
			r.covariance[a*r.size+b], r.covariance[b*r.size+a] = k, k
		}
	}
}

// evaluateLevels sets k. A new level is related to no other, and has a scale of 1.
func (w *Worker) evaluateLevels(n *node, k, a, b []float64) {
	r := w.relations[n.id]
	down, across := r.indices(a), r.indices(b)
	for i := range len(k) / width {
		row, covariances := k[i*width:][:width], r.covariance[down[i]*r.size:][:r.size]
		if earlier := slices.Index(a[:i], a[i]); earlier >= 0 {
			copy(row, k[earlier*width:])
			continue
		}
		for c, level := range &across {
			row[c] = covariances[level]
			if level == len(n.related) && a[i] == b[c] {
				row[c] = w.variance(n)
			}
		}
	}
}

// levelVariance is the leaf's value for a label and itself.
func (w *Worker) levelVariance(n *node, label float64) float64 {
	r, level := w.relations[n.id], sample.LevelOf(label, len(n.related))
	if level == len(n.related) {
		return w.variance(n)
	}
	return r.covariance[level*r.size+level]
}

func (w *Worker) contractLevels(n *node, weights, a, b []float64) {
	r := w.relations[n.id]
	down, across := r.indices(a), r.indices(b)
	for i := range len(weights) / width {
		sums := r.sums[down[i]*r.size*width:]
		for c, weight := range weights[i*width:][:width] {
			sums[across[c]*width+c] += weight
		}
	}
}

// levelColumns hands over the sums of the scales and couplings, and clears them.
// Each moves the vector of one level, and so one row and column of the matrix.
func (w *Worker) levelColumns(n *node, add func(p int, row []float64)) {
	r, row := w.relations[n.id], w.spare(0, width)
	hand := func(p, level int, slope []float64, step float64) {
		clear(row)
		for other := range n.related {
			change := step * w.variance(n) * floats.Dot(slope, r.vector(other))
			floats.AddScaled(row, change, r.sum(level, other))
			floats.AddScaled(row, change, r.sum(other, level))
		}
		add(p, row)
	}
	for level := 1; level < len(n.related); level++ {
		hand(n.scales+level-1, level, r.vector(level), 1)
		for by := range level {
			p := n.couplingsOf(level) + by
			w.setVector(r.slope, n, level, by)
			hand(p, level, r.slope, w.step(p))
		}
	}
	clear(r.sums)
}

// isLabel reports whether a leaf only tells points apart, and so has no length or slope.
func (n *node) isLabel() bool { return n.kind == kind.Same || n.kind == kind.Levels }
