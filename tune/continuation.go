package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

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
