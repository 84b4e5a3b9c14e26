package tune

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// acquisition assembles the surface from a model of each output, given that
// nothing is to be learnt where trials are pending or have failed. It also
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
	for _, model := range models {
		believer, err := model.believing(believed)
		if err != nil {
			return nil, nil, err
		}
		a.models, a.noise = append(a.models, believer), append(a.noise, model.Params()["noise"])
	}

	incumbents, feasible := p.incumbents(trials)
	pending, _ := columns(where(modelledPending(p.pending), func(t trial) bool { return t.inside }))
	means, err := meansAt(models, slices.Concat(incumbents, pending))
	if err != nil {
		return nil, nil, err
	}
	var attained [][]float64
	for i, mean := range means {
		if i < len(incumbents) && feasible || i >= len(incumbents) && a.violation(mean) == 0 {
			attained = append(attained, mean[:objectives])
		}
	}
	if len(attained) > 0 {
		// A trial that explores also looks far past the front, for parts that are missing.
		a.open = openRegion(attained, sdShare == 1)
	}
	leaders := a.leaders(incumbents, means[:len(incumbents)], feasible)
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
// or, if all that keep their bounds lie outside the space, the nearest points
// inside. If none does, it returns the others, and false.
func (p *proposal) incumbents(trials []trial) (us [][]float64, feasible bool) {
	us, _ = columns(thin(where(trials, isFeasible), modelRows))
	if len(us) > 0 {
		return us, true
	}
	us, _ = columns(thin(trials, modelRows))
	us = p.space.repairAll(us)
	if len(us) == 0 {
		us = p.draws
	}
	return us, len(p.goals.limits) == 0
}

// violation sums how far the means of the outputs pass their bounds.
func (a *acquisition) violation(means []float64) (sum float64) {
	for _, c := range a.chances {
		sum += max(0, c.sign*(means[c.model]-c.bound))
	}
	return sum
}

// leaders orders points by their objective or, if they are not feasible, by their
// violation. With several objectives it returns the front.
func (a *acquisition) leaders(us, means [][]float64, feasible bool) (leaders []candidate) {
	values, points := make([]float64, len(us)), make([][]float64, len(us))
	for i, mean := range means {
		values[i], points[i] = mean[0], mean[:len(a.open.cuts)]
		if !feasible {
			values[i] = a.violation(mean)
		}
	}
	if !feasible || len(a.open.cuts) == 1 {
		return ranked(us, values)
	}
	for _, i := range undominated(points) {
		leaders = append(leaders, candidate{u: us[i]})
	}
	return leaders
}
