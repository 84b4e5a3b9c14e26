package experts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/sample"
)

// gate weighs the experts.
type gate interface {
	// route calls visit, in the order of the experts, for each that has weight at
	// any of the points. At each point the weights add up to 1.
	route(points sample.Rows, visit func(expert int, c claim))
}

// claim is a weight at each of some points.
type claim struct {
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

// lean is the weight of the second side at x: a softmax of two.
func (c *cut) lean(x []float64) float64 {
	switch {
	case c.column == even:
		return 0.5
	case c.second == nil:
		step := func(width float64) float64 { return 1 / (1 + math.Exp((c.threshold-x[c.column])/width)) }
		if c.fringe > c.width {
			return (1-fringeShare)*step(c.width) + fringeShare*step(c.fringe)
		}
		return step(c.width)
	case c.second[int(x[c.column])]:
		return 1
	}
	return 0
}

// negligible is the weight at which a branch of a tree is dropped.
const negligible = 1e-4

// divide shares a weight between two sides. Each first gives up the negligible
// amount, so that a side fades to exactly nothing and predictions have no steps.
func divide(weight, lean float64) (first, second float64) {
	least := min(negligible/weight, 0.49)
	second = weight * min(max((lean-least)/(1-2*least), 0), 1)
	return weight - second, second
}

func (n *node) route(points sample.Rows, visit func(int, claim)) {
	n.descend(points, everyPoint(len(points.Y)), func(leaf *node, c claim) { visit(leaf.expert, c) })
}

func everyPoint(count int) claim {
	all := claim{make([]int, count), slices.Repeat([]float64{1}, count)}
	for i := range all.points {
		all.points[i] = i
	}
	return all
}

func (n *node) descend(points sample.Rows, c claim, visit func(*node, claim)) {
	switch {
	case len(c.points) == 0:
	case n.parts == nil:
		visit(n, c)
	case n.cut == nil:
		each := claim{c.points, floats.ScaleTo(make([]float64, len(c.points)), 1/float64(len(n.parts)), c.weights)}
		for _, part := range n.parts {
			part.descend(points, each, visit)
		}
	default:
		var first, second claim
		for at, i := range c.points {
			a, b := divide(c.weights[at], n.cut.lean(points.Input(i)))
			first.add(i, a)
			second.add(i, b)
		}
		n.parts[0].descend(points, first, visit)
		n.parts[1].descend(points, second, visit)
	}
}

// centroids is Tresp's gate: the mean of each expert's inputs.
type centroids [][]float64

func (g centroids) route(points sample.Rows, visit func(int, claim)) {
	claims, weights := make([]claim, len(g)), make([]float64, len(g))
	for i := range points.Y {
		g.weigh(weights, points.Input(i))
		for k, w := range weights {
			if w > 0x1p-53 { // less is lost in rounding
				claims[k].add(i, w)
			}
		}
	}
	for k, c := range claims {
		if len(c.points) > 0 {
			visit(k, c)
		}
	}
}

// weigh sets dst to the softmax of −‖x − c‖² over the centres c.
func (g centroids) weigh(dst, x []float64) {
	// ‖x − b‖² − ‖x − a‖², factored so that it does not cancel far from both.
	nearer := func(a, b []float64) (by float64) {
		for k := range x {
			by += (a[k] - b[k]) * (x[k] - a[k] + (x[k] - b[k]))
		}
		return by
	}
	nearest := g[0]
	for _, c := range g {
		if nearer(c, nearest) > 0 {
			nearest = c
		}
	}
	for k, c := range g {
		dst[k] = math.Exp(min(nearer(c, nearest), 0))
	}
	floats.Scale(1/floats.Sum(dst), dst)
}
