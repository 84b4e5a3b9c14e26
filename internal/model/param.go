package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cov"
)

// Params holds hyperparameters by name.
type Params = map[string]float64

// Unused is the length of an input that never varies. It is so long that
// predictions ignore the input.
const Unused = 1e100

// largest bounds a parameter and its reciprocal.
const largest = 1e200

// Bound limits a parameter. Low may be 0, and High may be +Inf.
type Bound struct{ Low, High float64 }

// savedBound leaves out a High of +Inf, and has −largest for a Low of −Inf. JSON can hold neither.
type savedBound struct {
	Low  float64  `json:"low"`
	High *float64 `json:"high,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (b Bound) MarshalJSON() ([]byte, error) {
	if math.IsInf(b.High, 1) {
		return json.Marshal(savedBound{Low: max(b.Low, -largest)})
	}
	return json.Marshal(savedBound{max(b.Low, -largest), &b.High})
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bound) UnmarshalJSON(text []byte) error {
	b.High = math.Inf(1)
	saved := savedBound{High: &b.High}
	err := json.Unmarshal(text, &saved)
	b.Low = saved.Low
	if b.Low <= -largest {
		b.Low = math.Inf(-1)
	}
	return err
}

// Prior is log-normal.
type Prior struct {
	Median float64 `json:"median"`
	LogSD  float64 `json:"log_sd"`
}

// Param is a parameter, and what the Spec and the rows say of it.
type Param struct {
	cov.Param
	Unit     float64 // its natural size; zero if its inputs never vary
	Diagonal float64 // √d, for the d inputs of its leaf that are in use
	Fixed    bool
	Start    float64 // its value, if it is fixed
	Bound    Bound
	Bounded  bool
	Prior    Prior
}

// ScalesTarget reports whether the parameter is in the target's units.
func (p *Param) ScalesTarget() bool { return p.Role == cov.Amplitude || p.Role == cov.Noise }

// Constrained reports whether the Spec ties the parameter to any value.
func (p *Param) Constrained() bool { return p.Fixed || p.Bounded || p.Prior != Prior{} }

// Clamp moves a value inside the bounds.
func (p *Param) Clamp(v float64) float64 { return min(max(v, p.Bound.Low), p.Bound.High) }

// Coordinate transforms a value to the scale on which it is searched.
func (p *Param) Coordinate(v float64) float64 {
	if p.Signed {
		return (v - p.Low) / p.Unit
	}
	return math.Log(v)
}

// PriorScore is how many standard deviations a value is from the median of the Prior,
// and the derivative of that with respect to its Coordinate. The prior of a Signed
// parameter is normal.
func (p *Param) PriorScore(v float64) (z, slope float64) {
	switch {
	case p.Prior == Prior{}:
		return 0, 0
	case p.Signed:
		return (v - p.Prior.Median) / p.Prior.LogSD, p.Unit / p.Prior.LogSD
	}
	return math.Log(v/p.Prior.Median) / p.Prior.LogSD, 1 / p.Prior.LogSD
}

// Step is the derivative of the value v with respect to its Coordinate.
func (p *Param) Step(v float64) float64 {
	if p.Signed {
		return p.Unit
	}
	return v
}

// ValueAt is the inverse of Coordinate, held within the bounds.
func (p *Param) ValueAt(x float64) float64 {
	switch {
	case x <= p.Coordinate(p.Bound.Low): // exactly, as exp(log(v)) need not be v
		return p.Bound.Low
	case x >= p.Coordinate(p.Bound.High):
		return p.Bound.High
	case p.Signed:
		return p.Clamp(p.Low + x*p.Unit)
	}
	return p.Clamp(math.Exp(x))
}

// allValues is the Bound of a parameter that is given none.
func allValues(p cov.Param) Bound {
	if p.Signed {
		return Bound{math.Inf(-1), math.Inf(1)}
	}
	return Bound{0, math.Inf(1)}
}

func (p *Param) checkBound(b Bound) error {
	if p.Signed && !(b.Low <= b.High && b.Low <= largest && b.High >= -largest) {
		return fmt.Errorf("the bounds of %s are %v to %v; they must rise", p.Name, b.Low, b.High)
	}
	if !p.Signed && !(0 <= b.Low && b.Low <= b.High && b.High > 0 && b.Low <= largest) {
		return fmt.Errorf("the bounds of %s are %v to %v; they must rise, from zero or more to above zero", p.Name, b.Low, b.High)
	}
	return nil
}

func (p *Param) checkPrior(prior Prior) error {
	if p.Signed {
		return fmt.Errorf("%s may be negative, so it cannot have a log-normal prior: bound it instead", p.Name)
	}
	if !(prior.Median > 0 && prior.LogSD > 0 && prior.Median+prior.LogSD <= largest) {
		return fmt.Errorf("the prior of %s has median %v and log sd %v; both must be positive and finite", p.Name, prior.Median, prior.LogSD)
	}
	return nil
}

func (p *Param) check(v float64) error {
	if p.Signed && !(math.Abs(v) <= largest) {
		return fmt.Errorf("%s is %v; it must be within ±1e200", p.Name, v)
	}
	if p.Signed || 1/largest <= v && v <= largest || v == 0 && p.Role == cov.Noise {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be positive, from 1e-200 to 1e200 (only noise may be 0)", p.Name, v)
}

// aliases lists the names that address p, the least specific first.
func (p *Param) aliases() [4]string {
	position, base, _ := SplitName(p.Name)
	name := p.Name[len(position):]
	if position == "" && p.Leaf >= 0 { // of the only kernel
		position = "k1."
	}
	return [...]string{base, position + base, name, position + name}
}

// SplitName splits a parameter's name, such as "k3.period.year", into "k3.",
// "period" and "year". The first and the last may be empty.
func SplitName(name string) (position, base, column string) {
	first, rest, found := strings.Cut(name, ".")
	if found && len(first) > 1 && strings.TrimRight(first, "0123456789") == "k" {
		position, name = first+".", rest
	}
	base, column, _ = strings.Cut(name, ".")
	return position, base, column
}

// Table lists a model's parameters. A list of values follows its order.
type Table []Param

// Names lists the parameters at some places.
func (t Table) Names(places []int) []string {
	names := make([]string, len(places))
	for a, i := range places {
		names[a] = t[i].Name
	}
	return names
}

// AllNames lists every parameter.
func (t Table) AllNames() []string { return t.Names(t.Where(func(*Param) bool { return true })) }

// Where lists the places of the parameters that pass a test.
func (t Table) Where(test func(*Param) bool) (places []int) {
	for i := range t {
		if test(&t[i]) {
			places = append(places, i)
		}
	}
	return places
}

// Starts appends every parameter's starting or fixed value to dst[:0].
func (t Table) Starts(dst []float64) []float64 {
	dst = dst[:0]
	for i := range t {
		dst = append(dst, t[i].Start)
	}
	return dst
}

// From is Starts, but for the free parameters that an earlier model, perhaps of another kind, has too.
func (t Table) From(earlier Params) []float64 {
	values := t.Starts(nil)
	for i := range t {
		if v, has := earlier[t[i].Name]; has && !t[i].Fixed && (v > 0 || t[i].Signed) {
			values[i] = t[i].Clamp(v)
		}
	}
	return values
}

// Named gives each value its name.
func (t Table) Named(values []float64) Params {
	params := make(Params, len(values))
	for i, v := range values {
		params[t[i].Name] = v
	}
	return params
}

// assign hands each value to the parameters that its name addresses, the least
// specific names first.
func assign[V float64 | Bound | Prior](t Table, values map[string]V, set func(i int, v V) error) error {
	used := map[string]bool{}
	for i := 0; i < len(t) && len(values) > 0; i++ {
		for _, name := range t[i].aliases() {
			v, given := values[name]
			if !given {
				continue
			}
			used[name] = true
			if err := set(i, v); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !used[name] {
			return fmt.Errorf("unknown parameter %q: the parameters are %s", name, strings.Join(t.AllNames(), ", "))
		}
	}
	return nil
}

// overlay writes params over values, and tells which places they addressed.
func (t Table) overlay(values []float64, params Params) (given []bool, err error) {
	given = make([]bool, len(t))
	return given, assign(t, params, func(i int, v float64) error {
		values[i], given[i] = v, true
		return t[i].check(v)
	})
}

// Values lists a value for every parameter: the given one, or else the fixed or optional one.
func (c *Compiled) Values(params Params) ([]float64, error) {
	values := c.Table.Starts(nil)
	given, err := c.Table.overlay(values, params)
	if err != nil {
		return nil, err
	}
	for _, i := range c.Free {
		if !given[i] && !c.Table[i].Optional {
			return nil, fmt.Errorf("no value is given for %s", c.Table[i].Name)
		}
	}
	return values, c.conflict(c.noiseIn(values) / c.Set.Unit())
}
