package choose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// clearGain, in nats, is what a move must earn beyond its charges. Chance does that
	// about once in two hundred tries. A smoother or rougher kernel is no structure, and needs less.
	clearGain, kernelGain = 4, 1
	// Validation vetoes a move whose error is so many times as large,
	worseError = 1.25
	// or whose density is worse by so many standard errors, or for a single block by
	// so many nats for each row.
	worseErrors, worseNats = 2, 0.5
)

// startFrom makes a fitted model the current one.
func (c *chooser) startFrom(m *fit.Model, terms []term) {
	c.rows, c.tried = m.Set.Rows, map[string]*fit.Model{}
	c.current = newCandidate(m, terms)
	c.partition, c.current.results, _ = validate.Hardest(c.ctx, m)
}

// score is the Bayesian information criterion, in nats. An analytic function's past fixes its
// future, which makes forecasts too sure. So in time such a kernel must earn a clear gain.
func (c *chooser) score(m *candidate) float64 {
	params := len(m.Free) + m.Set.Basis.Len()
	criterion := m.NLL + float64(params)*math.Log(float64(len(m.Set.Y)))/2
	form := kind.Of(m.terms[0].kernel)
	if c.open.Kernel && c.isTimeSeries() && (form == kind.SE || form == kind.RQ) {
		return criterion + clearGain
	}
	return criterion
}

// tryAll fits the proposals roughly, side by side. It leaves nil for one that fails, or
// that has been tried on the current model.
func (c *chooser) tryAll(proposals []proposal) []*candidate {
	var fresh []int
	for i, p := range proposals {
		name := p.Description + p.variant
		if c.tried[name] != c.current.Model {
			c.tried[name], fresh = c.current.Model, append(fresh, i)
		}
	}
	fits := make([]*fit.Model, len(proposals))
	_ = parallel.For(c.ctx, parallel.Cores(c.current.Spec.Workers), len(fresh), func(_, k int) error { // only ctx can fail it
		fits[fresh[k]] = c.fit(proposals[fresh[k]])
		return nil
	})
	candidates := make([]*candidate, len(proposals))
	for i, m := range fits {
		if m != nil && (!c.open.Kernel || !lostASeason(m)) {
			c.evaluations += m.History.Evaluations
			candidates[i] = newCandidate(m, proposals[i].terms)
		}
	}
	return candidates
}

// try is tryAll for one.
func (c *chooser) try(p proposal) *candidate { return c.tryAll([]proposal{p})[0] }

func (c *chooser) fit(p proposal) *fit.Model {
	spec, err := p.build(c.given)
	if err != nil {
		return nil
	}
	return fit.Trial(c.ctx, spec, c.current.Inference.Pooled, c.rows)
}

// trial is a proposal that was fitted. Its margin is what it gains beyond all that it must.
type trial struct {
	proposal
	*candidate
	margin float64
}

// rank fits the proposals, and returns them best first.
func (c *chooser) rank(proposals []proposal) (trials []trial) {
	for i, fitted := range c.tryAll(proposals) {
		if fitted == nil {
			continue
		}
		p := proposals[i]
		needed := clearGain + math.Log(float64(p.selections))
		if p.part == kernelPart {
			needed = kernelGain
		}
		p.Gain = c.current.NLL - fitted.NLL
		trials = append(trials, trial{p, fitted, c.score(c.current) - c.score(fitted) - needed})
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.margin, a.margin) })
	return trials
}

// best returns the trial that pays most, of those that validation confirms.
func (c *chooser) best(trials []trial) (trial, bool) {
	for _, t := range trials {
		if t.margin > 0 && c.confirms(t.candidate) {
			return t, true
		}
	}
	return trial{}, false
}

// take makes the best of a move's proposals the current model, if it pays.
func (c *chooser) take(m move) {
	if c.current.results == nil || c.ctx.Err() != nil {
		return
	}
	trials := c.rank(m(c))
	t, ok := c.best(trials)
	if len(trials) > 0 && trials[0].part == kernelPart {
		t, ok = c.saferKernel(trials, t, ok)
	}
	if !ok {
		return
	}
	t.validatedKernel = t.validatedKernel || c.current.validatedKernel
	c.current = t.candidate
	// A move that replaces another takes over its gain.
	c.steps = slices.DeleteFunc(c.steps, func(s step) bool {
		replaced := s.part != 0 && s.part&^t.part == 0
		if replaced {
			t.Gain += s.Gain
		}
		return replaced
	})
	c.steps, c.taken = append(c.steps, t.step), c.taken+1
}

// dropSuperseded takes out a move's term if later ones have left it nothing to do.
func (c *chooser) dropSuperseded(move string) {
	if !c.has(move) || c.steps[len(c.steps)-1].Move == move {
		return
	}
	p := c.propose(move, "no "+move)
	p.terms = slices.DeleteFunc(p.terms, func(t term) bool { return t.move == move })
	if simpler := c.try(p); simpler != nil && c.score(simpler) < c.score(c.current) && c.confirms(simpler) {
		c.current, c.steps = simpler, slices.DeleteFunc(c.steps, func(s step) bool { return s.Move == move })
	}
}

// saferKernel overrules the likelihood where blocks show that its kernel is far too sure.
// On a grid, it sees only rows that lie in line with others.
func (c *chooser) saferKernel(trials []trial, chosen trial, changed bool) (trial, bool) {
	if !c.partition.HasBlocks() || c.partition.Kind == model.Forecast {
		return chosen, changed
	}
	tooSure := func(of *candidate) bool {
		return !c.validate(of) || validate.TooNarrow(validate.New(of.Model, c.partition, of.held()))
	}
	if changed && !tooSure(chosen.candidate) || !changed && !tooSure(c.current) {
		return chosen, changed
	}
	at := slices.IndexFunc(trials, func(t trial) bool { return !tooSure(t.candidate) })
	if at < 0 {
		return chosen, changed
	}
	trials[at].validatedKernel = true
	return trials[at], true
}

// held is the candidate's predictions without the partition's blocks.
func (c *candidate) held() *model.LeftOut { return c.results[len(c.results)-1] }

// validate sets a candidate's results, and reports whether it could.
func (c *chooser) validate(of *candidate) bool {
	if of.results == nil {
		var lists []model.Partition
		if c.partition.HasBlocks() {
			lists = []model.Partition{c.partition}
		}
		of.results, _ = validate.LeaveOut(c.ctx, of.Model, lists)
	}
	return of.results != nil && len(of.held().Rows) > 0
}

// confirms reports whether a candidate predicts left-out blocks about as well as the
// current model, or better. Outliers count for neither.
func (c *chooser) confirms(next *candidate) bool {
	if !c.validate(next) {
		return false
	}
	before := validate.New(c.current.Model, c.partition, model.Without(c.current.held(), c.outliers))
	after := validate.New(next.Model, c.partition, model.Without(next.held(), c.outliers))
	loss, standardError := validate.Loss(after, before)
	errors := meanError(after.LeftOut) / meanError(before.LeftOut)
	if after.Blocks == 1 { // one stretch of the future says little
		return loss < worseNats || errors < 1
	}
	return loss <= worseErrors*standardError && errors <= worseError
}

// meanError is the absolute one. Where noise multiplies, a squared error is that of one or two rows.
func meanError(held *model.LeftOut) float64 {
	return floats.Distance(held.Y, held.Mean, 1) / float64(len(held.Y))
}
