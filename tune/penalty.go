package tune

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
)

// penalised is the surface of an optimum: a model's centre, less the logarithm of the
// chance of keeping each bound if its output had a normal error. That is a barrier
// within the bound and a quadratic penalty beyond it. As the error shrinks, the minima
// close in on the constrained ones, from the inside.
type penalised struct {
	objective *centre
	bounds    []outputBound
	softness  float64 // the error, as a share of each output's extent
}

// An outputBound requires that a surface is at most level.
type outputBound struct {
	*centre
	level, extent float64
	source        Constraint
}

// newPenalised also returns the constraints that name no output.
func newPenalised(d *domain, opts OptimumOptions) (p *penalised, linear []Constraint, err error) {
	p = &penalised{}
	p.objective, err = newCentre(d, d.optimised, opts.Maximize)
	if err != nil {
		return nil, nil, err
	}
	isOutput := func(name string) bool { return opts.Outputs[name] != nil }
	for _, c := range opts.Constraints {
		names := slices.Sorted(maps.Keys(c.Terms))
		if slices.ContainsFunc(names, isOutput) {
			err = p.addBound(d.others[names[0]], c)
		} else {
			linear, err = append(linear, c), d.checkNumeric(names, c)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return p, linear, nil
}

func (d *domain) checkNumeric(names []string, c Constraint) error {
	for _, name := range names {
		if k := d.index(name); k < 0 || d.columns[k].categorical() {
			return fmt.Errorf("constraint %v: the model has no numeric input %q", c, name)
		}
	}
	return nil
}

func (p *penalised) addBound(model aligned, c Constraint) error {
	bound, lower, err := c.onOutput()
	if err != nil {
		return err
	}
	output, err := newCentre(p.objective.domain, model, lower)
	if err != nil {
		return err
	}
	level, _ := output.valueOf(bound)
	p.bounds = append(p.bounds, outputBound{centre: output, level: level, source: c})
	return nil
}

// penalty returns what a value of the bound's surface adds, and its derivative.
func (b *outputBound) penalty(value, softness float64) (penalty, slope float64) {
	sd := softness * b.extent
	logChance, slope := arith.LogCDF((b.level - value) / sd)
	return -logChance, slope / sd
}

// evaluation holds the values at some points of the objective, and of each bound's surface.
type evaluation struct {
	us        [][]float64
	objective []float64
	bounded   [][]float64
}

func (p *penalised) evaluate(us [][]float64) (e evaluation, err error) {
	e = evaluation{us: us, bounded: make([][]float64, len(p.bounds))}
	e.objective, err = p.objective.values(us)
	for j := 0; j < len(p.bounds) && err == nil; j++ {
		e.bounded[j], err = p.bounds[j].values(us)
	}
	return e, err
}

func (p *penalised) total(e evaluation) []float64 {
	sums := slices.Clone(e.objective)
	for j, values := range e.bounded {
		for i, v := range values {
			penalty, _ := p.bounds[j].penalty(v, p.softness)
			sums[i] += penalty
		}
	}
	return sums
}

// bestFeasible returns the lowest point that keeps every bound, if any does, as a list.
func (p *penalised) bestFeasible(e evaluation) [][]float64 {
	var feasible []int
	for i := range e.us {
		keeps := true
		for j, b := range p.bounds {
			keeps = keeps && e.bounded[j][i] <= b.level
		}
		if keeps {
			feasible = append(feasible, i)
		}
	}
	order := ranked(pick(e.us, feasible), pick(e.objective, feasible))
	return coordinatesOf(order[:min(len(order), 1)])
}

func (p *penalised) values(us [][]float64) ([]float64, error) {
	e, err := p.evaluate(us)
	if err != nil {
		return nil, err
	}
	return p.total(e), nil
}

func (p *penalised) withGradient() gradientFunc {
	objective, own := p.objective.withGradient(), make([]float64, len(p.objective.axes))
	var outputs []gradientFunc
	for _, b := range p.bounds {
		outputs = append(outputs, b.withGradient())
	}
	return func(grad, u []float64) (float64, error) {
		sum, err := objective(grad, u)
		for j := 0; j < len(outputs) && err == nil; j++ {
			var value float64
			value, err = outputs[j](own, u)
			penalty, slope := p.bounds[j].penalty(value, p.softness)
			sum += penalty
			floats.AddScaled(grad, slope, own)
		}
		return sum, err
	}
}

// rescale takes the units of the surfaces from their values over the domain. That of
// the objective is what a typical point could gain. It rescales e to match.
func (p *penalised) rescale(e evaluation) {
	order := ranked(e.us, e.objective)
	if gain := order[len(order)/2].value - order[0].value; finite(gain) && finite(1/gain) {
		p.objective.weight /= gain
		floats.Scale(1/gain, e.objective)
	}
	for j, values := range e.bounded {
		p.bounds[j].extent = 1
		if extent := floats.Max(values) - floats.Min(values); finite(extent) && finite(1/extent) {
			p.bounds[j].extent = extent
		}
	}
}
