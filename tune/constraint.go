package tune

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Constraint compares a weighted sum with a bound. Its Terms name either some
// parameters, and then no proposal breaks it, or one output, and then trials
// that break it are run but not recommended. A parameter that does not exist at
// a point adds nothing to the sum.
type Constraint struct {
	Terms    map[string]float64
	Relation Relation
	Bound    float64
}

// Relation is how a constraint's sum compares with its bound.
type Relation int

// The relations. Equal is for parameters only.
const (
	AtMost Relation = iota
	AtLeast
	Equal
)

// ErrInfeasible is wrapped by the error for constraints that leave no point.
var ErrInfeasible = errors.New("no point within the ranges was found that meets the constraints")

// String spells the constraint, as in "a + 2*b <= 1".
func (c Constraint) String() string {
	var text strings.Builder
	for i, name := range slices.Sorted(maps.Keys(c.Terms)) {
		weight := c.Terms[name]
		switch {
		case weight < 0 && i == 0:
			text.WriteString("-")
		case weight < 0:
			text.WriteString(" - ")
		case i > 0:
			text.WriteString(" + ")
		}
		if math.Abs(weight) != 1 {
			fmt.Fprintf(&text, "%v*", math.Abs(weight))
		}
		text.WriteString(name)
	}
	return fmt.Sprintf("%s %s %v", &text, map[Relation]string{AtMost: "<=", AtLeast: ">=", Equal: "="}[c.Relation], c.Bound)
}

func (c Constraint) validate() error {
	weights := slices.Collect(maps.Values(c.Terms))
	switch {
	case c.Relation < AtMost || c.Relation > Equal:
		return fmt.Errorf("a constraint has the unknown relation %d", c.Relation)
	case !slices.ContainsFunc(weights, func(w float64) bool { return w != 0 }):
		return errors.New("a constraint needs a term whose weight is not zero")
	case slices.ContainsFunc(append(weights, c.Bound), not(finite)):
		return fmt.Errorf("constraint %v: its numbers must be finite", c)
	}
	return nil
}

// onOutput reads a constraint that names an output as a bound on it.
func (c Constraint) onOutput() (bound float64, lower bool, err error) {
	if err := c.validate(); err != nil {
		return 0, false, err
	}
	if len(c.Terms) > 1 || c.Relation == Equal {
		return 0, false, fmt.Errorf("constraint %v: an output can only be given an upper or a lower bound of its own", c)
	}
	weight := slices.Collect(maps.Values(c.Terms))[0]
	return c.Bound / weight, (c.Relation == AtLeast) == (weight > 0), nil
}

// signs lists the factors that turn the constraint into upper bounds.
func (c Constraint) signs() []float64 {
	return map[Relation][]float64{AtMost: {1}, AtLeast: {-1}, Equal: {1, -1}}[c.Relation]
}

// constrain adds constraints on parameters, and makes sure that some point meets them.
func (s *space) constrain(constraints []Constraint) error {
	for _, c := range constraints {
		if err := c.validate(); err != nil {
			return err
		}
		c.Terms = maps.Clone(c.Terms)
		for _, sign := range c.signs() {
			h := halfspace{weights: make([]float64, len(s.axes)), bound: sign * c.Bound, source: c}
			for _, name := range slices.Sorted(maps.Keys(c.Terms)) {
				k := s.index(name)
				if k < 0 {
					return fmt.Errorf("constraint %v: there is no parameter %q", c, name)
				}
				if s.axes[k].categorical() && s.axes[k].numbers == nil {
					return fmt.Errorf("constraint %v: the levels of %q are not numbers", c, name)
				}
				h.weights[k] = sign * c.Terms[name]
			}
			s.polytope.faces = append(s.polytope.faces, h)
		}
	}
	if len(constraints) > 0 && !s.findAnchors() {
		return fmt.Errorf("%w: %q", ErrInfeasible, constraints)
	}
	return nil
}
