package tune

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// space is the axes, and the linear constraints among them. A point x holds
// values, and u its coordinates.
type space struct {
	axes     []axis
	polytope polytope
}

func newSpace(params []Param) (*space, error) {
	s := &space{}
	for _, p := range params {
		if err := p.Validate(); err != nil {
			return nil, err
		}
		if s.index(p.Name) >= 0 {
			return nil, fmt.Errorf("parameter %q is given twice", p.Name)
		}
		s.axes = append(s.axes, newAxis(p))
	}
	for k := range s.axes {
		if err := s.link(&s.axes[k]); err != nil {
			return nil, fmt.Errorf("parameter %q: %w", s.axes[k].Name, err)
		}
	}
	return s, nil
}

// index returns the position of the axis of that name, or −1.
func (s *space) index(name string) int {
	return slices.IndexFunc(s.axes, func(a axis) bool { return a.Name == name })
}

// hold leaves parameters only one value each. Their coordinates stay as they were.
func (s *space) hold(at map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(at)) {
		k := s.index(name)
		if k < 0 {
			return fmt.Errorf("there is no parameter %q to hold at a value", name)
		}
		a := &s.axes[k]
		if err := a.check(at[name]); err != nil {
			return err
		}
		a.Low, a.High, a.decimals = at[name], at[name], max(a.decimals, decimalsOf(at[name]))
	}
	return nil
}

// each applies a function of one axis to all of them.
func (s *space) each(f func(*axis, float64) float64, from []float64) []float64 {
	to := make([]float64, len(s.axes))
	for k := range s.axes {
		to[k] = f(&s.axes[k], from[k])
	}
	return to
}

func (s *space) coordinates(x []float64) []float64 { return s.each((*axis).coordinate, x) }

// snap returns the coordinates of allowed values near u, whatever the constraints.
func (s *space) snap(u []float64) []float64 {
	u = s.each((*axis).snap, u)
	for k := range u {
		if !s.existsAt(k, u) {
			u[k] = s.axes[k].absent()
		}
	}
	return u
}

// values returns the allowed values nearest to u, with all their digits.
func (s *space) values(u []float64) []float64 { return s.blank(s.each((*axis).value, u)) }

// point returns the values at u, as short as the constraints let them be.
func (s *space) point(u []float64) []float64 {
	x := s.values(u)
	short := s.blank(s.each((*axis).tidy, s.each((*axis).value, u)))
	if s.obeys(short) {
		return short
	}
	return s.roundInTurn(x, s.movable(x, false), (*axis).tidy)
}

// count is the number of points, which is +Inf if any parameter is continuous.
// Conditions and constraints may leave fewer.
func (s *space) count() float64 {
	n := 1.0
	for k := range s.axes {
		n *= s.axes[k].count()
	}
	return n
}

func (s *space) constrained() bool { return len(s.polytope.faces) > 0 }

// hasLevels reports whether any parameter has several levels.
func (s *space) hasLevels() bool {
	return slices.ContainsFunc(s.axes, func(a axis) bool { return len(a.Levels)+len(a.Dropped) > 1 })
}

// ErrMissingValue is wrapped by the error for a NaN where a parameter exists.
var ErrMissingValue = errors.New("is missing or not finite")

// check accepts any point that has coordinates, even outside the ranges.
func (s *space) check(x []float64) error {
	if len(x) != len(s.axes) {
		return fmt.Errorf("the point has %d values, but there are %d parameters", len(x), len(s.axes))
	}
	for k, v := range x {
		if err := s.axes[k].check(v); err != nil && s.exists(k, x) {
			return err
		}
	}
	return nil
}

func (a *axis) check(v float64) error {
	switch levels := len(a.Levels) + len(a.Dropped); {
	case math.IsNaN(v):
		return fmt.Errorf("parameter %q %w", a.Name, ErrMissingValue)
	case !finite(v):
		return fmt.Errorf("parameter %q is %v, which is not finite", a.Name, v)
	case a.categorical() && (v != math.Round(v) || v < 0 || v >= float64(levels)):
		return fmt.Errorf("parameter %q is %v, which is not the index of one of its %d levels", a.Name, v, levels)
	case a.Log && v <= 0:
		return fmt.Errorf("parameter %q is %v, but its scale is logarithmic", a.Name, v)
	}
	return nil
}

// admit returns the allowed point that x is, but for rounding, or says why there
// is none. x has passed check.
func (s *space) admit(x []float64) ([]float64, error) {
	allowed := s.blank(s.each((*axis).nearest, x))
	for k, v := range x {
		if a := &s.axes[k]; math.Abs(allowed[k]-v) > gridSlack*a.Step {
			return nil, fmt.Errorf("parameter %q is %v, which is not one of its values", a.Name, v)
		}
	}
	if broken := s.polytope.broken(s.amounts(allowed), typedTolerance); broken != nil {
		return nil, fmt.Errorf("the point does not meet the constraint %v", broken.source)
	}
	return allowed, nil
}
