package experts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/sample"
)

// gate weighs the experts.
type gate interface {
	// route lists, in their order, the experts that have weight at any of the points.
	// At each point the weights add up to 1.
	route(points sample.Rows) []claim
}

// claim is an expert's weight at each of some points.
type claim struct {
	expert  int
	points  []int
	weights []float64
}

func (c *claim) add(point int, weight float64) {
	if weight > 0 {
		c.points, c.weights = append(c.points, point), append(c.weights, weight)
	}
}

// node is a tree gate. It is an expert if it has no parts, a split of its two
// parts if it has a cut, and otherwise the average of its parts.
type node struct {
	cut    *cut
	parts  []*node
	expert int
	leaf   *expert
}

// cut divides the inputs' space in two, a first side and a second.
type cut struct {
	column           int // or even
	threshold, width float64
	fringe           float64 // a second, greater width that has a small share; or zero
	second           []bool  // of each level, if the input is categorical
}

// fringeShare is part of the file format.
const fringeShare = 0.02

// even is the column of a cut between rows that have the same inputs.
const even = -1

// secondWeight is that of the second side at x: a softmax of two.
func (c *cut) secondWeight(x []float64) float64 {
	switch {
	case c.column == even:
		return 0.5
	case c.second == nil:
		step := func(width float64) float64 { return 1 / (1 + math.Exp((c.threshold-x[c.column])/width)) }
		if c.fringe > c.width {
			return (1-fringeShare)*step(c.width) + fringeShare*step(c.fringe)
		}
		return step(c.width)
	case x[c.column] >= float64(len(c.second)): // a new level could be on either side
		return 0.5
	case c.second[int(x[c.column])]:
		return 1
	}
	return 0
}

// negligible is the weight at which a branch of a tree is dropped.
const negligible = 1e-4

// divide shares a weight between two sides. Each first gives up the negligible
// amount, so that a side fades to exactly nothing and predictions have no steps.
func divide(weight, share float64) (first, second float64) {
	const mostGivenUp = 0.49 // of a weight that is itself negligible
	least := min(negligible/weight, mostGivenUp)
	second = weight * min(max((share-least)/(1-2*least), 0), 1)
	return weight - second, second
}

func (n *node) route(points sample.Rows) (claims []claim) {
	n.descend(points, everyPoint(len(points.Y)), func(leaf *node, c claim) {
		c.expert = leaf.expert
		claims = append(claims, c)
	})
	return claims
}

func everyPoint(count int) claim {
	return claim{points: ints(sample.Sequence(count)), weights: slices.Repeat([]float64{1}, count)}
}

func (n *node) descend(points sample.Rows, c claim, visit func(*node, claim)) {
	switch {
	case len(c.points) == 0:
	case n.parts == nil:
		visit(n, c)
	case n.cut == nil:
		equal := claim{points: c.points, weights: floats.ScaleTo(make([]float64, len(c.points)), 1/float64(len(n.parts)), c.weights)}
		for _, part := range n.parts {
			part.descend(points, equal, visit)
		}
	default:
		var first, second claim
		for at, i := range c.points {
			a, b := divide(c.weights[at], n.cut.secondWeight(points.Input(i)))
			first.add(i, a)
			second.add(i, b)
		}
		n.parts[0].descend(points, first, visit)
		n.parts[1].descend(points, second, visit)
	}
}

func (n *node) leaves(dst []*expert) []*expert {
	if n.parts == nil {
		return append(dst, n.leaf)
	}
	for _, part := range n.parts {
		dst = part.leaves(dst)
	}
	return dst
}
