package choose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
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

// score is the Bayesian information criterion, in nats.
func score(m *fit.Model) float64 {
	params := len(m.Free) + m.Set.Basis.Len()
	return m.NLL + float64(params)*math.Log(float64(len(m.Set.Y)))/2
}

// try fits a proposal roughly, unless it has been tried on the current model.
func (c *chooser) try(p proposal) *candidate {
	name := p.Description + p.variant
	if c.tried[name] == c.current.Model || c.ctx.Err() != nil {
		return nil
	}
	c.tried[name] = c.current.Model
	spec, err := p.build(c.given)
	if err != nil {
		return nil
	}
	spec.KeepCopies, spec.AllLengths, spec.PlugIn = true, true, true
	spec.Inference = model.Inference{Pooled: spec.Inference.Pooled}
	m, _ := fit.Fit(c.ctx, spec, c.rows, fit.Options{Restarts: 1, Rough: true})
	if m == nil || m.History.Interrupted || c.open.Kernel && lostASeason(m) {
		return nil
	}
	c.evaluations += m.History.Evaluations
	return newCandidate(m, p.terms)
}

// trial is a proposal that was fitted. Its margin is what it gains beyond all that it must.
type trial struct {
	proposal
	*candidate
	margin float64
}

// rank fits the proposals, and returns them best first.
func (c *chooser) rank(proposals []proposal) (trials []trial) {
	for _, p := range proposals {
		fitted := c.try(p)
		if fitted == nil {
			continue
		}
		needed := clearGain + math.Log(float64(p.selections))
		if p.part == kernelPart {
			needed = kernelGain
		}
		p.Gain = c.current.NLL - fitted.NLL
		trials = append(trials, trial{p, fitted, score(c.current.Model) - score(fitted.Model) - needed})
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

func (c *chooser) takeBest(proposals []proposal) {
	if c.current.results == nil {
		return
	}
	trials := c.rank(proposals)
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
		replaced := t.part != 0 && s.part == t.part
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
	if simpler := c.try(p); simpler != nil && score(simpler.Model) < score(c.current.Model) && c.confirms(simpler) {
		c.current, c.steps = simpler, slices.DeleteFunc(c.steps, func(s step) bool { return s.Move == move })
	}
}

// saferKernel overrules the likelihood where blocks show that its kernel is far too sure.
// On a grid, it sees only rows that lie in line with others.
func (c *chooser) saferKernel(trials []trial, chosen trial, changed bool) (trial, bool) {
	if c.partition.Kind == model.Rows || c.partition.Kind == model.Settings || c.partition.Kind == model.Forecast {
		return chosen, changed
	}
	tooSure := func(of *candidate) bool {
		return !c.validate(of) || validate.New(of.Model, c.partition, of.held()).TooNarrow()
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
		if c.partition.Kind != model.Rows && c.partition.Kind != model.Settings {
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
	loss, standardError := after.Loss(before)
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
