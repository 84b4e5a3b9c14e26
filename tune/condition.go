package tune

import (
	"fmt"
	"math"
	"slices"
)

// link resolves an axis's condition.
func (s *space) link(a *axis) (err error) {
	if a.When.Param == "" {
		return nil
	}
	a.parent = s.index(a.When.Param)
	if a.parent < 0 {
		return fmt.Errorf("its condition names %q, which is not a parameter", a.When.Param)
	}
	parent := &s.axes[a.parent]
	parent.isParent = true
	if len(a.When.Levels) > 0 {
		a.enabled, err = parent.isAmong(a.When.Levels)
	} else {
		a.enabled, err = parent.compares(a.When.Relation, a.When.Bound)
	}
	// The last axis of a cycle to be linked finds the way back to itself.
	for above := parent; err == nil && above.enabled != nil; above = &s.axes[above.parent] {
		if above == a {
			return fmt.Errorf("its condition leads back to itself, through %q", a.When.Param)
		}
	}
	return err
}

// isAmong returns the test that a value of the axis is one of the levels.
func (a *axis) isAmong(levels []string) (func(v float64) bool, error) {
	if !a.categorical() {
		return nil, fmt.Errorf("its condition names %q, which is not a parameter with levels", a.Name)
	}
	var indices []float64
	for _, level := range levels {
		i := slices.Index(a.allLevels(), level)
		if i < 0 {
			return nil, fmt.Errorf("its condition names the level %q, which %q does not have", level, a.Name)
		}
		indices = append(indices, float64(i))
	}
	return func(v float64) bool { return slices.Contains(indices, v) }, nil
}

// compares returns the test that a value of the axis has a relation to a bound.
func (a *axis) compares(relation Relation, bound float64) (func(v float64) bool, error) {
	c := Constraint{Terms: map[string]float64{a.Name: 1}, Relation: relation, Bound: bound}
	if err := c.validate(); err != nil {
		return nil, err
	}
	signs, slack := c.signs(), gridSlack*a.Step
	holds := func(v float64) bool {
		return !slices.ContainsFunc(signs, func(sign float64) bool { return !(sign*(v-bound) <= slack) })
	}
	switch {
	case a.numbers != nil:
		return a.isAmong(where(a.allLevels(), func(level string) bool { return holds(numbersOf([]string{level})[0]) }))
	case a.Step == 0:
		return nil, fmt.Errorf("its condition, %v, needs %q to be whole numbers or a grid", c, a.Name)
	}
	return holds, nil
}

// exists reports whether parameter k exists at a point.
func (s *space) exists(k int, x []float64) bool {
	a := &s.axes[k]
	return a.enabled == nil || s.exists(a.parent, x) && a.enabled(x[a.parent])
}

// blank sets the parameters that do not exist at x to NaN, and returns x.
func (s *space) blank(x []float64) []float64 {
	for k := range x {
		if !s.exists(k, x) {
			x[k] = math.NaN()
		}
	}
	return x
}

// existsAt is exists for coordinates.
func (s *space) existsAt(k int, u []float64) bool {
	a := &s.axes[k]
	return a.enabled == nil || s.existsAt(a.parent, u) && a.enabled(s.axes[a.parent].value(u[a.parent]))
}
