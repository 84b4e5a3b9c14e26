package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// acquisition assembles the surface from a model of each output, given that
// nothing is to be learnt where trials are pending, failed or lack the output. It also
// returns the leading trials, near which the surface has narrow peaks.
func (p *proposal) acquisition(models []*surrogate, trials []trial, sdShare float64) (*acquisition, []candidate, error) {
	a := &acquisition{sdShare: sdShare}
	outputs := where(p.goals.objectives, func(j int) bool { return models[j] != nil })
	objectives := len(outputs)
	for _, l := range p.goals.limits {
		if models[l.output] == nil {
			continue
		}
		if !slices.Contains(outputs, l.output) {
			outputs = append(outputs, l.output)
		}
		bound := models[l.output].standard(l.bound)
		a.chances = append(a.chances, chance{model: slices.Index(outputs, l.output), sign: l.sign, bound: bound, power: 1})
	}
	models = pick(models, outputs)
	believed := uninformative(p.pending, p.bad)
	for i, model := range models {
		unmeasured, _ := columns(spread(where(p.good, func(t trial) bool { return math.IsNaN(t.scores[outputs[i]]) }), modelRows/2))
		believer, err := model.believing(slices.Concat(believed, unmeasured))
		if err != nil {
			return nil, nil, err
		}
		a.models, a.noise = append(a.models, believer), append(a.noise, model.Params()["noise"])
	}

	incumbents := p.incumbents(trials)
	pending, _ := columns(where(modelledPending(p.pending), func(t trial) bool { return t.inside }))
	means, err := meansAt(models, slices.Concat(incumbents, pending))
	if err != nil {
		return nil, nil, err
	}
	var attained [][]float64
	for _, mean := range means {
		if a.violation(mean) == 0 { // a trial may have kept its bounds only by luck
			attained = append(attained, mean[:objectives])
		}
	}
	if len(attained) > 0 {
		// A trial that explores also looks far past the front, for parts that are missing.
		a.open = openRegion(attained, sdShare == 1)
	}
	leaders := a.leaders(incumbents, means[:len(incumbents)])
	if len(p.bad) > 0 {
		a.chances = append(a.chances, chance{model: len(a.models), sign: -1, noise: p.success.Params()["noise"], power: successPower})
		a.models = append(a.models, p.success.Model)
	}
	return a, leaders, nil
}

// meansAt returns, for each point, the mean of every model.
func meansAt(models []*surrogate, us [][]float64) ([][]float64, error) {
	x, means := matrix(us), mat.NewDense(len(us), len(models), nil)
	for j, model := range models {
		column, err := model.Mean(x)
		if err != nil {
			return nil, err
		}
		means.SetCol(j, column)
	}
	return rowsOf(means), nil
}

// incumbents returns the points that a trial has to improve on: the feasible trials
// or, if there are none, the nearest points of the space to the others.
func (p *proposal) incumbents(trials []trial) [][]float64 {
	us, _ := columns(thin(preferring(trials, isFeasible), modelRows))
	if us = p.space.repairAll(us); len(us) > 0 {
		return us
	}
	return p.draws
}

// violation sums how far the means of the outputs pass their bounds.
func (a *acquisition) violation(means []float64) (sum float64) {
	for _, c := range a.chances {
		sum += max(0, c.sign*(means[c.model]-c.bound))
	}
	return sum
}

// leaders orders points by their violation, and then by their objective. With several
// objectives it returns the front of those that keep their bounds, if any does.
func (a *acquisition) leaders(us, means [][]float64) (leaders []candidate) {
	points := make([][]float64, len(us))
	for i, mean := range means {
		points[i] = append([]float64{a.violation(mean)}, mean[:len(a.open.cuts)]...)
	}
	order := lexical(points)
	if len(a.open.cuts) > 1 {
		order = preferring(undominated(points), func(i int) bool { return points[i][0] == 0 })
	}
	for _, i := range order {
		leaders = append(leaders, candidate{u: us[i]})
	}
	return leaders
}
