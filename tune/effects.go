package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/restarts"
)

const (
	importanceDraws = 512
	slicePoints     = 64
	sliceLevel      = 0.95 // of the interval
)

// Effect is how an objective depends on one parameter, by a model of the trials.
type Effect struct {
	// Output and Param are indices.
	Output, Param int
	// Importance is the parameter's share of the total effects over the space:
	// of the mean squared change when one parameter alone is drawn again. Long
	// tails of the values are drawn in first, as for the search.
	Importance float64
	// Through is the best feasible trial in this objective at which the parameter
	// exists, or the best of any if none is feasible.
	Through Trial
	// X holds values of the parameter, evenly spaced on its own scale. Median, Low
	// and High are the function there and its 95% interval, with the other
	// parameters as in Through and whatever the constraints.
	X, Median, Low, High []float64
}

// Effects returns the effect of each parameter that can vary on each objective,
// the most important first. There are none until the trials can guide a model.
func (s *Study) Effects(ctx context.Context) (effects []Effect, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	if !s.informative() {
		return nil, nil
	}
	good, _ := s.splitPenalties()
	for _, j := range s.goals.objectives {
		trials := scoring(j, good)
		if !varies(trials) {
			continue
		}
		model, err := s.refit(ctx, nil, trials)
		if err != nil {
			return nil, err
		}
		importance, err := s.importance(model)
		if err != nil {
			return nil, err
		}
		best := slices.Concat(where(trials, isFeasible), trials)
		for _, k := range bestFirst(importance, true) {
			through := slices.IndexFunc(best, func(t trial) bool { return s.space.exists(k, t.X) })
			if through < 0 || s.space.axes[k].count() == 1 {
				continue
			}
			e := Effect{Output: j, Param: k, Importance: importance[k], Through: best[through].clone()}
			if err := s.slice(&e, model); err != nil {
				return nil, err
			}
			effects = append(effects, e)
		}
	}
	return effects, nil
}

// importance returns each axis's share of the total effects, by Jansen's estimator.
func (s *Study) importance(model *surrogate) ([]float64, error) {
	rng, effects := restarts.Rand(s.seed, 0), make([]float64, len(s.space.axes))
	us := s.space.draw(importanceDraws, rng)
	means, err := model.Mean(matrix(us))
	if err != nil {
		return nil, err
	}
	for k := range effects {
		moved := slices.Clone(us)
		for i, u := range us {
			if w := s.space.repairWith(u, k, s.space.axes[k].quantile(rng.Float64())); w != nil {
				moved[i] = w
			}
		}
		changed, err := model.Mean(matrix(moved))
		if err != nil {
			return nil, err
		}
		effects[k] = math.Pow(floats.Distance(means, changed, 2), 2)
	}
	if total := floats.Sum(effects); total > 0 {
		floats.Scale(1/total, effects)
	}
	return effects, nil
}

// slice fills in the curves of an effect.
func (s *Study) slice(e *Effect, model *surrogate) error {
	a := &s.space.axes[e.Param]
	for _, t := range floats.Span(make([]float64, max(slicePoints, 2*len(a.Levels))), 0, 1) {
		e.X = append(e.X, a.value(a.quantile(t)))
	}
	e.X = slices.Compact(e.X)
	us := make([][]float64, len(e.X))
	for i, v := range e.X {
		x := slices.Clone(e.Through.X)
		x[e.Param] = v
		us[i] = s.space.coordinates(s.space.blank(x))
	}
	p, err := model.Predict(matrix(us))
	if err != nil {
		return err
	}
	z := distuv.UnitNormal.Quantile((1 + sliceLevel) / 2)
	for i, mean := range p.Mean {
		at := func(sds float64) float64 { return s.goals.value(e.Output, model.invert(mean+sds*p.SD[i])) }
		e.Median, e.Low, e.High = append(e.Median, at(0)), append(e.Low, min(at(-z), at(z))), append(e.High, max(at(-z), at(z)))
	}
	return nil
}
