package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// space is all the axes. A point holds values, and u its coordinates.
type space []axis

func newSpace(params []Param) (space, error) {
	s, seen := make(space, len(params)), map[string]bool{}
	for k, p := range params {
		if err := p.Validate(); err != nil {
			return nil, err
		}
		if seen[p.Name] {
			return nil, fmt.Errorf("parameter %q is given twice", p.Name)
		}
		s[k], seen[p.Name] = newAxis(p), true
	}
	return s, nil
}

// each applies a function of one axis to all of them.
func (s space) each(f func(*axis, float64) float64, from []float64) []float64 {
	to := make([]float64, len(s))
	for k := range s {
		to[k] = f(&s[k], from[k])
	}
	return to
}

func (s space) coordinates(x []float64) []float64 { return s.each((*axis).coordinate, x) }
func (s space) snap(u []float64) []float64        { return s.each((*axis).snap, u) }
func (s space) point(u []float64) []float64       { return s.each((*axis).tidy, s.each((*axis).value, u)) }

// count is the number of points, which is +Inf if any parameter is continuous.
func (s space) count() float64 {
	n := 1.0
	for k := range s {
		n *= s[k].count()
	}
	return n
}

// hasLevels reports whether any parameter offers a choice of levels.
func (s space) hasLevels() bool {
	return slices.ContainsFunc(s, func(a axis) bool { return len(a.Levels) > 1 })
}

// check accepts any point that has coordinates, even outside the ranges.
func (s space) check(x []float64) error {
	if len(x) != len(s) {
		return fmt.Errorf("the point has %d values, but there are %d parameters", len(x), len(s))
	}
	for k, v := range x {
		switch a := &s[k]; {
		case !finite(v):
			return fmt.Errorf("parameter %q is %v, which is not finite", a.Name, v)
		case a.categorical() && a.value(v) != v:
			return fmt.Errorf("parameter %q is %v, which is not the index of one of its %d levels", a.Name, v, len(a.Levels))
		case a.Log && v <= 0:
			return fmt.Errorf("parameter %q is %v, but its scale is logarithmic", a.Name, v)
		}
	}
	return nil
}

func (s space) contains(x []float64) bool {
	for k, v := range x {
		if a := &s[k]; v < a.Low || v > a.High || a.Int && v != math.Round(v) {
			return false
		}
	}
	return true
}

// distance is the squared distance between coordinates. Levels are 1 apart.
// It stops counting once it has passed limit.
func (s space) distance(u, w []float64, limit float64) float64 {
	sum := 0.0
	for k := 0; k < len(s) && sum <= limit; k++ {
		d := u[k] - w[k]
		if s[k].categorical() && d != 0 {
			d = 1
		}
		sum += d * d
	}
	return sum
}

// draw returns the coordinates of n uniformly random points.
func (s space) draw(n int, rng *rand.Rand) [][]float64 {
	all := make([][]float64, n)
	for i := range all {
		all[i] = make([]float64, len(s))
		for k := range s {
			all[i][k] = s[k].quantile(rng.Float64())
		}
	}
	return all
}

// list returns the coordinates of the first n points of a finite space.
func (s space) list(n int) [][]float64 {
	all := make([][]float64, int(min(float64(n), s.count())))
	for i := range all {
		all[i] = make([]float64, len(s))
		for k, rest := 0, float64(i); k < len(s); k++ {
			a := &s[k]
			all[i][k], rest = a.coordinate(a.Low+math.Mod(rest, a.count())), math.Floor(rest/a.count())
		}
	}
	return all
}

// around returns n points near the centres, at distances of every order of
// magnitude. Half of them are near the first.
func (s space) around(centres []spot, n int, rng *rand.Rand) [][]float64 {
	us := make([][]float64, n)
	for i := range us {
		centre, radius := centres[i%2*rng.IntN(len(centres))].u, 0.3*math.Exp(-7*rng.Float64())
		us[i] = s.each(func(a *axis, u float64) float64 {
			if a.categorical() && rng.IntN(2*len(s)) == 0 {
				return a.quantile(rng.Float64())
			} else if a.categorical() {
				return u
			}
			return a.snap(u + radius*rng.NormFloat64())
		}, centre)
	}
	return us
}
