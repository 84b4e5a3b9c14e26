package choose

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/parallel"
)

// candidate is a design that has been fitted, and starts where that ended.
type candidate struct {
	design
	*fit.Trial
	score float64 // the negative log of its posterior odds
	// lostTo holds, by name, the score of the forebear that a proposal failed to better.
	lostTo map[string]float64
}

// A move lists the changes to a model that are worth a trial, which are often none.
type move func(c *chooser, m *candidate) []design

// moves are all tried on the same model, so their order does not matter.
var moves = []move{changeForm, logInputs, addTrend, addSeason, letSeasonDrift, addScale, addGroupEffect, varyByGroup, relateLevels, rotate, useSphere, dropTerm}

var (
	// A step must also gain so many nats for each row, since many rows make a slight one
	// certain, but not worth having.
	slightGain = model.Env("SLIGHT", 0.005)
	// A proposal that lost by more than nearMiss nats is not tried again, until the model
	// has gained enough for each row to uncover what its errors hid.
	nearMiss, uncovering = model.Env("MISS", 1), model.Env("UNC", 0.15)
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
		tried := c.try(m, slices.DeleteFunc(proposals, func(d design) bool {
			score, lost := m.lostTo[d.name]
			return lost && score-m.score < uncovering*rows
		})...)
		for _, t := range tried {
			if t.score > m.score+nearMiss {
				m.lostTo[t.name] = m.score
			}
		}
		if len(tried) == 0 || tried[0].score >= m.score {
			break
		}
		tried[0].lostTo = m.lostTo
		m = tried[0]
	}
	if c.open.scatter && !c.mayDiscount(m) {
		return nil
	}
	return m
}

// try fits changes to a model, which may be nil, side by side. It returns those that do not fail, best first.
func (c *chooser) try(from *candidate, designs ...design) []*candidate {
	all, errs := make([]*candidate, len(designs)), make([]error, len(designs))
	_ = parallel.For(c.ctx, parallel.Cores(c.table.Spec.Workers), len(designs), func(_, k int) error { // only ctx can fail it
		all[k], errs[k] = c.fit(from, designs[k])
		return nil
	})
	c.failure = cmp.Or(c.failure, cmp.Or(errs...))
	all = slices.DeleteFunc(all, func(m *candidate) bool { return m == nil })
	for _, m := range all {
		c.evaluations += m.History.Evaluations
		if os.Getenv("K_TRACE") != "" {
			fmt.Fprintf(os.Stderr, "%9.1f nll %9.1f ev %3d %-40.40s %s %s %v log=%v %s vary=%v range=%v\n", m.score, m.NLL, m.History.Evaluations, m.name, m.Spec.Kernel, m.Spec.Trend, m.Spec.LogInputs, m.Spec.LogTarget, m.Spec.Family, m.Spec.VaryingNoise, m.Spec.Range)
			if os.Getenv("K_TRACE") == "2" {
				fmt.Fprintf(os.Stderr, "      %.3v\n", m.Relative())
			}
		}
	}
	if os.Getenv("K_TRACE") != "" {
		fmt.Fprintln(os.Stderr, "--", errs)
	}
	c.progress()
	slices.SortStableFunc(all, byScore)
	return all
}

// fit begins from random starts if there is no model to go on from.
func (c *chooser) fit(from *candidate, d design) (*candidate, error) {
	spec, start := d.build()
	if from == nil {
		start = nil
	}
	trial, err := fit.Try(c.ctx, spec, c.rows, start)
	if err != nil || c.open.terms && c.lostASeason(trial) {
		return nil, err
	}
	m := &candidate{d.startingAt(trial.Model), trial, trial.Evidence, map[string]float64{}}
	for _, s := range m.allSteps() {
		m.score += s.charge
		if s.charge > 0 {
			m.score += slightGain * float64(len(c.rows.Y))
		}
		if math.IsNaN(s.Gain) {
			s.Gain = 0
			if from != nil {
				s.Gain = from.NLL - m.NLL
			}
		}
	}
	return m, nil
}
