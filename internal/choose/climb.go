package choose

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/parallel"
)

// candidate is a design that has been fitted, and starts where that ended.
type candidate struct {
	design
	*fit.Trial
	// score is the negative log of its posterior odds, and rough the same by the cheap likelihood.
	score, rough float64
	// lostTo holds, by name, the NLL of the forebear that a proposal failed to better.
	lostTo map[string]float64
	// evenError is the leave-one-out error of the model whose noise this one reshapes, if any.
	evenError float64
}

func (m *candidate) isReshaped() bool { return m.evenError > 0 }

// A move lists the changes to a model that are worth a trial, which are often none.
type move func(c *chooser, m *candidate) []design

// moves are all tried on the same model, so their order does not matter.
var moves = []move{changeForm, logInputs, addTrend, addSeason, letSeasonDrift, addScale, addGroupEffect, varyByGroup, relateLevels, rotate, useSphere, dropTerm}

const (
	// A move that adds a step must gain leastGain nats, and slightGain for each row, since
	// many rows make a slight one certain, but not worth having.
	leastGain, slightGain = 0.1, 0.005
	// A proposal whose rough score is behind by more than nearMiss nats is not tried again, until
	// the model has gained enough for each row to uncover what its errors hid.
	nearMiss, uncovering = 1, 0.15
	// Of the others, so many get an exact score.
	mostJudged = 3
)

// climb takes the best of all moves, for as long as any pays. It returns nil for a model that
// then discounts what it may not.
func (c *chooser) climb(m *candidate) *candidate {
	const mostRounds = 10
	rows := float64(len(c.rows.Y))
	// Even noise finds the same structure as one that varies, in a fraction of the time.
	for round := 0; round < mostRounds && !m.spec.VaryingNoise; round++ {
		var proposals []design
		for _, propose := range moves {
			proposals = append(proposals, propose(c, m)...)
		}
		tried := c.sketch(m, slices.DeleteFunc(proposals, func(d design) bool {
			nll, lost := m.lostTo[d.name]
			return lost && nll-m.NLL < uncovering*rows
		}))
		promising := 0
		for _, t := range tried {
			if t.rough > m.rough+nearMiss+slightGain*rows {
				m.lostTo[t.name] = m.NLL
			} else {
				promising++
			}
		}
		tried = c.judge(m, tried[:min(promising, mostJudged)])
		best := slices.IndexFunc(tried, func(t *candidate) bool { return m.score-t.score > neededGain(m, t, rows) })
		if best < 0 {
			break
		}
		tried[best].lostTo = m.lostTo
		m = tried[best]
	}
	if m.isReshaped() && !c.mayDiscount(m) {
		return nil
	}
	return m
}

func neededGain(from, to *candidate, rows float64) float64 {
	switch added := len(to.allSteps()) - len(from.allSteps()); {
	case added < 0:
		return 0
	case added == 0: // another form costs no time
		return leastGain + min(slightGain*rows, nearMiss)
	}
	return leastGain + slightGain*rows
}

// try fits changes to a model, which may be nil. It returns those that do not fail, best first.
func (c *chooser) try(from *candidate, designs ...design) []*candidate {
	return c.judge(from, c.sketch(from, designs))
}

// sketch is try with only rough scores. It begins from random starts if there is no model to go on from.
func (c *chooser) sketch(from *candidate, designs []design) []*candidate {
	all := c.each(len(designs), func(k int) (*candidate, error) {
		spec, start := designs[k].build()
		if from == nil {
			start = nil
		}
		trial, err := fit.Try(c.ctx, spec, c.rows, start)
		if err != nil || c.open.terms && c.lostASeason(trial) {
			return nil, err
		}
		m := &candidate{design: designs[k].startingAt(trial.Model), Trial: trial, lostTo: map[string]float64{}}
		m.rough = trial.Evidence + m.charge()
		m.score = m.rough
		return m, nil
	})
	for _, m := range all {
		c.evaluations += m.History.Evaluations
	}
	return all
}

// judge gives sketches their exact scores, and their new steps their gains.
func (c *chooser) judge(from *candidate, sketches []*candidate) []*candidate {
	defer c.progress()
	return c.each(len(sketches), func(k int) (*candidate, error) {
		m, gain := sketches[k], 0.0
		if err := m.Judge(c.ctx); err != nil {
			return nil, err
		}
		m.score = m.Evidence + m.charge()
		if from != nil {
			m.evenError, gain = from.evenError, from.NLL-m.NLL
		}
		for _, s := range m.allSteps() {
			if math.IsNaN(s.Gain) {
				s.Gain = gain
			}
		}
		return m, nil
	})
}

// each runs tasks side by side, and returns the candidates that they give, best first.
func (c *chooser) each(count int, task func(k int) (*candidate, error)) []*candidate {
	all, errs := make([]*candidate, count), make([]error, count)
	_ = parallel.For(c.ctx, parallel.Cores(c.table.Spec.Workers), count, func(_, k int) error { // only ctx can fail it
		all[k], errs[k] = task(k)
		return nil
	})
	c.failure = cmp.Or(c.failure, cmp.Or(errs...))
	all = slices.DeleteFunc(all, func(m *candidate) bool { return m == nil })
	slices.SortStableFunc(all, byScore)
	return all
}
