package tune

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	spec "github.com/kernfit/kernfit/internal/model"

	"github.com/kernfit/kernfit/restarts"
)

// domain is where Optimum looks: a space with an axis for each input of a model.
// A list of values for an input is an axis whose levels have those numbers.
type domain struct {
	space
	columns   []Param // the inputs, by name and levels alone
	x         *mat.Dense
	y         []float64
	optimised aligned
	others    map[string]aligned
}

func newDomain(model Model, opts OptimumOptions) (d *domain, err error) {
	described := model.Options()
	if err := opts.checkNames(described.Names); err != nil {
		return nil, err
	}
	d = &domain{optimised: aligned{Model: model}, others: map[string]aligned{}}
	d.x, d.y, _ = model.Data()
	d.x = spec.SpecOf(described).Filled(d.x, d.y)
	for k, name := range described.Names {
		d.columns = append(d.columns, Param{Name: name, Levels: described.Levels[name]})
		d.optimised.inputs = append(d.optimised.inputs, alignedInput{column: k})
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Outputs)) {
		if slices.Contains(described.Names, name) {
			return nil, fmt.Errorf("output %q has the name of an input", name)
		}
		d.others[name], err = align(opts.Outputs[name], d.columns)
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", name, err)
		}
	}
	for k, input := range d.columns {
		a, err := d.newAxis(k, opts, slices.Contains(described.LogInputs, input.Name))
		if err != nil {
			return nil, err
		}
		d.axes = append(d.axes, a)
	}
	return d, nil
}

func (o OptimumOptions) checkNames(inputs []string) error {
	named := slices.Concat(slices.Sorted(maps.Keys(o.At)), slices.Sorted(maps.Keys(o.Among)))
	for _, p := range o.Ranges {
		named = append(named, p.Name)
	}
	for i, name := range named {
		if !slices.Contains(inputs, name) {
			return fmt.Errorf("the model has no input %q: its inputs are %q", name, inputs)
		}
		if slices.Contains(named[:i], name) {
			return fmt.Errorf("input %q is given more than one range or value", name)
		}
	}
	return nil
}

// newAxis returns where input k may lie. By default, one whose logarithm the model
// sees is searched on that scale.
func (d *domain) newAxis(k int, opts OptimumOptions, log bool) (axis, error) {
	input := d.columns[k]
	choices, err := d.choices(k, opts)
	if err != nil {
		return axis{}, err
	}
	p := Param{Name: input.Name}
	switch i := slices.IndexFunc(opts.Ranges, func(p Param) bool { return p.Name == input.Name }); {
	case i >= 0 && (input.categorical() || opts.Ranges[i].categorical()):
		return axis{}, fmt.Errorf("input %q: a range is for numbers, and levels are given as a list of values", p.Name)
	case i >= 0 && opts.Ranges[i].When.Param != "":
		return axis{}, fmt.Errorf("input %q: a model's inputs exist everywhere, so it cannot have a condition", p.Name)
	case i >= 0:
		p = opts.Ranges[i]
	case choices != nil:
		for i := range choices {
			p.Levels = append(p.Levels, strconv.Itoa(i))
		}
	default:
		p.Low, p.High = d.extent(k)
		p.Log = log && p.Low > 0
	}
	if err := p.Validate(); err != nil {
		return axis{}, err
	}
	a := newAxis(p)
	a.numbers = choices
	return a, nil
}

// choices lists the values that input k may take, or is nil for a range.
func (d *domain) choices(k int, opts OptimumOptions) ([]float64, error) {
	input := d.columns[k]
	choices, listed := opts.Among[input.Name]
	if v, held := opts.At[input.Name]; held {
		choices, listed = []float64{v}, true
	}
	if !listed && d.isSize(k) { // or else the optimum would be the largest or the smallest
		sizes := slices.Sorted(slices.Values(mat.Col(nil, k, d.x)))
		choices, listed = []float64{sizes[len(sizes)/2]}, true
	}
	if listed && len(choices) == 0 {
		return nil, fmt.Errorf("the list of values for input %q is empty", input.Name)
	}
	// The list of a numeric input may hold any finite numbers.
	whole := newAxis(input)
	for _, v := range choices {
		if err := whole.check(v); err != nil {
			return nil, err
		}
	}
	if !listed {
		for level := range input.Levels {
			choices = append(choices, float64(level))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.others)) {
		known := where(choices, func(v float64) bool { return d.others[name].knows(k, v) })
		if len(choices) > 0 && len(known) == 0 {
			return nil, fmt.Errorf("the model of %q has no row where %q is %q", name, input.Name, input.Levels[int(choices[0])])
		}
		choices = known
	}
	if slices.Contains(d.optimised.Options().AllGroups(), input.Name) && len(choices) > searchedGroups && len(d.others) == 0 {
		return d.leadingGroups(k, choices, opts.Maximize)
	}
	return choices, nil
}

// searchedGroups is how many of a model's groups are searched, unless a bound on another
// output may rule some out. A group only adds an offset, so the same few lead everywhere.
const searchedGroups = 50

// leadingGroups returns the groups, in input k, whose offsets are best.
func (d *domain) leadingGroups(k int, groups []float64, maximize bool) ([]float64, error) {
	x := matrix(slices.Repeat([][]float64{d.x.RawRowView(0)}, len(groups)))
	x.SetCol(k, groups)
	means, err := d.optimised.Mean(x)
	if err != nil {
		return nil, err
	}
	return pick(groups, bestFirst(means, maximize)[:searchedGroups]), nil
}

// isSize reports whether column k holds exposures or trials, to which the mean is proportional.
func (d *domain) isSize(k int) bool {
	return d.columns[k].Name == spec.SpecOf(d.optimised.Options()).SizeName()
}

// extent is the range of input k over the training rows.
func (d *domain) extent(k int) (low, high float64) {
	column := mat.Col(nil, k, d.x)
	return floats.Min(column), floats.Max(column)
}

// inputs returns the model's inputs at u, reading each coordinate with decode.
func (d *domain) inputs(u []float64, decode func(*axis, float64) float64) []float64 {
	x := d.each(decode, u)
	for k := range x {
		if numbers := d.axes[k].numbers; numbers != nil {
			x[k] = numbers[int(x[k])]
		}
	}
	return x
}

// nearest returns the coordinates of allowed values near the inputs x.
func (d *domain) nearest(x []float64) []float64 {
	return d.each(func(a *axis, v float64) float64 {
		if a.numbers != nil {
			v = float64(slices.Index(a.numbers, v)) // the first, if v is not listed
		}
		return a.coordinate(a.nearest(v))
	}, x)
}

// relations returns those of the training rows that leave the search something to move.
func (d *domain) relations(stated []Constraint) []Constraint {
	return where(Relations(d.columns, rowsOf(d.x), stated), func(c Constraint) bool {
		return slices.ContainsFunc(d.axes, func(a axis) bool { return c.Terms[a.Name] != 0 && a.count() > 1 })
	})
}

// A search for an optimum chooses its starts among so many random points, and so many
// of the best training rows. A finite space of about that size is listed whole.
const optimumDraws, optimumRows, listedPoints = 1000, 250, 2000

func (d *domain) candidates(opts OptimumOptions) [][]float64 {
	if d.count() <= listedPoints {
		return d.list(listedPoints)
	}
	us, order := d.draw(optimumDraws, restarts.Rand(opts.Seed, 0)), bestFirst(d.y, opts.Maximize)
	for _, i := range order[:min(len(order), optimumRows)] {
		us = append(us, d.nearest(d.x.RawRowView(i)))
	}
	return d.repairAll(us)
}
