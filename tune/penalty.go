package tune

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/optim"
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
	logChance, slope := logCDF((b.level - value) / sd)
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

// The effort of one search for an optimum.
const (
	optimumStarts = 16  // of descents, at each of three spacings
	farApart      = 0.5 // the widest of those
	finalists     = 3   // local optima that are followed to their last digits

	optimumSteps, optimumStepsPerAxis = 200, 20 // of a descent

	// The gains that are not worth having, at first and for the finalists.
	roughTolerance, fineTolerance = 1e-4, 1e-11
)

// The softness of the bounds in each rough descent, and then in each fine one. A descent
// could not follow a hard bound far, so each goes on from the last.
var roughSoftness, fineSoftness = []float64{1e-2, 1e-3}, []float64{1e-4, 1e-5, 1e-6}

// minimize returns the coordinates of the lowest point below any of the candidates that
// keeps the bounds. Most starts share a few basins, so they go only far enough to tell which.
func (p *penalised) minimize(ctx context.Context, candidates [][]float64, workers int) ([]float64, error) {
	first, err := p.evaluate(candidates)
	if err != nil {
		return nil, err
	}
	p.rescale(first)
	p.softness = roughSoftness[0]
	find := search{space: &p.objective.space, surface: p, workers: workers}
	find.local = optim.Options{MaxEvaluations: optimumSteps + optimumStepsPerAxis*len(find.space.axes)}

	// descend returns the minima at the last softness, and keeps those at each in found.
	found := p.bestFeasible(first)
	descend := func(us [][]float64, tolerance float64, softness []float64) (ends []candidate, err error) {
		find.local.Tolerance = tolerance
		if len(p.bounds) == 0 {
			softness = softness[:1]
		}
		for i := 0; i < len(softness) && err == nil; i++ {
			p.softness = softness[i]
			ends, err = find.rank(us)
			if err == nil {
				ends, err = find.minimize(ctx, find.distinct(ends))
			}
			us = coordinatesOf(ends)
			found = append(found, us...)
		}
		return ends, err
	}

	var starts []candidate
	order := ranked(candidates, p.total(first))
	for _, radius := range []float64{sameMinimum, neighborhood, farApart} {
		starts = append(starts, find.apart(order, optimumStarts, radius)...)
	}
	ends, err := descend(slices.Concat(coordinatesOf(starts), found), roughTolerance, roughSoftness)
	if err != nil {
		return nil, err
	}
	_, err = descend(coordinatesOf(find.apart(ends, finalists, neighborhood/2)), fineTolerance, fineSoftness)
	if err != nil {
		return nil, err
	}
	return p.choose(found)
}

// choose returns the best of the points that keep the bounds.
func (p *penalised) choose(us [][]float64) ([]float64, error) {
	if len(us) > 0 {
		e, err := p.evaluate(us)
		if err != nil {
			return nil, err
		}
		us = p.bestFeasible(e)
	}
	if len(us) > 0 {
		return us[0], nil
	}
	var bounds []Constraint
	for _, b := range p.bounds {
		bounds = append(bounds, b.source)
	}
	return nil, fmt.Errorf("%w: %q", ErrInfeasible, bounds)
}
