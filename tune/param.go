package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// maxWhole bounds integers and the steps of a grid, so that float64 tells
	// neighbours apart in every coordinate system used here.
	maxWhole = 1e12
	// logRatio is the ratio of a range's ends from which it wants a logarithmic
	// scale: on a linear one, a hundred trials would likely miss its lowest decade.
	logRatio = 1000
)

// Param is one thing to choose: a number from Low to High, both included, or
// one of some Levels. In a point, a level appears as its index.
type Param struct {
	Name      string
	Low, High float64
	// Log searches on a logarithmic scale, and Int takes whole numbers only.
	Log, Int bool
	// Step, if positive, allows only Low, Low + Step, and so on up to High.
	Step float64
	// Levels, if there are any, are the choices, and have no order.
	Levels []string
	// Dropped are levels that earlier trials have, but that are no longer to be
	// chosen. Their indices follow those of Levels.
	Dropped []string
	// When, if set, makes the parameter exist only at some values of another.
	// Where it does not exist, its value in a point is NaN.
	When Condition
}

// Condition holds where the parameter of that name is at one of the Levels or,
// if none are listed, where it has the Relation to the Bound. That needs a
// parameter of whole numbers, a grid, or levels that are all numbers.
type Condition struct {
	Param    string
	Levels   []string
	Relation Relation
	Bound    float64
}

// Validate reports a parameter that describes no values.
func (p Param) Validate() error {
	var problem string
	switch sorted := slices.Sorted(slices.Values(p.allLevels())); {
	case p.Name == "":
		return errors.New("a parameter needs a name")
	case p.categorical() && (p.Low != 0 || p.High != 0 || p.Log || p.Int || p.Step != 0):
		problem = "it cannot have both levels and a range"
	case !p.categorical() && len(p.Dropped) > 0:
		problem = "all its levels are dropped"
	case len(slices.Compact(sorted)) < len(sorted):
		problem = "a level is listed twice"
	case !finite(p.High - p.Low):
		problem = "its range must be finite"
	case p.Low > p.High:
		problem = fmt.Sprintf("its range, %v to %v, is reversed", p.Low, p.High)
	case p.Log && p.Low <= 0:
		problem = "a logarithmic range must be above zero"
	case p.Int && math.Ceil(p.Low) > p.High:
		problem = fmt.Sprintf("there is no whole number from %v to %v", p.Low, p.High)
	case p.Int && max(-p.Low, p.High) > maxWhole:
		problem = fmt.Sprintf("whole numbers are limited to ±%g", maxWhole)
	case p.Step < 0 || !finite(p.Step) || !finite(p.High-p.Low+p.Step):
		problem = "its step must be finite and above zero"
	case p.Int && p.Step != math.Round(p.Step):
		problem = "a step between whole numbers must be whole"
	case p.Step > 0 && max(-p.Low, p.High) > maxWhole*p.Step:
		problem = fmt.Sprintf("its step is too small: the range must lie within %g steps of zero", maxWhole)
	case p.When.Param == "" && (len(p.When.Levels) > 0 || p.When.Relation != AtMost || p.When.Bound != 0):
		problem = "its condition needs a parameter"
	default:
		return nil
	}
	return fmt.Errorf("parameter %q: %s", p.Name, problem)
}

// WantsLog reports whether a linear range spans so many orders of magnitude that
// a search would hardly visit the lower ones.
func (p Param) WantsLog() bool {
	return !p.Log && p.Step == 0 && p.Low > 0 && p.High >= logRatio*p.Low
}

func (p Param) categorical() bool { return len(p.Levels) > 0 }

func (p Param) allLevels() []string { return slices.Concat(p.Levels, p.Dropped) }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
