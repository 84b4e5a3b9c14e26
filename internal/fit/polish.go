package fit

import (
	"cmp"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
)

const (
	// searchRows bounds the rows that the starts' terms and their neighbours come from.
	searchRows = 100_000
	// The terms of a round grow so many times, up to mostTerms.
	growth, mostTerms = 4, 65_536
	// negligibleGain is the gain for each row, in nats, that no longer matters to predictions.
	negligibleGain = 1e-3
	// inducingGain is what each further inducing row must earn, in nats, on model.CheapTerms.
	// Smooth functions without noise earn several. Short of this, more neighbours predict better.
	inducingGain, mostInducing = 1, 1024
	// roundValues limits a round, with four more for each parameter.
	roundValues = 60
	// Any new set of neighbours gains up to chanceGain nats for each parameter.
	chanceGain, mostRenewals = 2, 3
)

// polish takes a large table's best parameters through rounds, with more inducing rows or
// else more terms, while that matters. Each round freezes its terms, its neighbours and
// its inducing rows, as they suit the last round's parameters.
func (f *fitter) polish(best *outcome) *outcome {
	for gain := float64(f.rows()); ; {
		before := best.attempt.inference
		if before.Inducing == 0 && before.Terms == 0 {
			return f.renew(best)
		}
		a := best.attempt
		a.start, a.near = best.params, model.Near(best.params, 0)
		a.inference = f.moreInducing(a)
		if a.inference.Inducing == before.Inducing {
			terms := cmp.Or(before.Terms, f.sites())
			more := min(growth*terms, affordable(before), f.sites())
			if more <= terms || gain < negligibleGain*float64(f.rows()) {
				return best
			}
			a.inference = before.WithTerms(more, f.sites())
		}
		next, gained := f.round(a)
		if next == nil {
			return best
		}
		best, gain = next, gained
	}
}

// renew picks the neighbours again, until the parameters suit their own. With no inducing
// rows behind them, a search can trade on the inputs that its neighbours happen to share.
func (f *fitter) renew(best *outcome) *outcome {
	for range mostRenewals {
		a := best.attempt
		a.start, a.near = best.params, model.Near(best.params, 0)
		next, gain := f.round(a)
		if next == nil || gain < chanceGain*float64(len(best.params)) {
			break
		}
		best = next
	}
	return best
}

// round descends from a's start, and returns what that gained. The outcome is nil if it fails.
func (f *fitter) round(a attempt) (next *outcome, gain float64) {
	search := rough
	search.MaxEvaluations = roundValues + 4*len(a.start)
	if next, _ = f.search(a, f.once(search)); next == nil {
		return nil, 0
	}
	return next, next.Starts[0].Trace[0].NLL - next.nll
}

// affordable is how many terms a round may take, by what one was measured to cost.
func affordable(in model.Inference) int {
	cost := func(in model.Inference) float64 {
		const usualNeighbors = 48
		inducing := float64(in.Inducing)
		return (1 + inducing/32) * (1 + inducing/256) * max(1, float64(in.Neighbors)/usualNeighbors)
	}
	return int(mostTerms * min(1, cost(in.WithBlocks(model.LeastInducing))/cost(in)))
}

// moreInducing returns a's inference, with more inducing rows for as long as that pays at its start.
func (f *fitter) moreInducing(a attempt) model.Inference {
	in := a.inference
	for 0 < in.Inducing && in.Inducing < mostInducing {
		wide := f.data.Thinned(in.WithBlocks(max(2*in.Inducing, growth*model.LeastInducing)))
		narrow := wide
		narrow.Inducing = in.Inducing
		if gain := f.valueAt(a, narrow) - f.valueAt(a, wide); !(gain > inducingGain*float64(wide.Inducing-in.Inducing)) {
			break
		}
		in = wide
	}
	return in
}

// valueAt is the likelihood of the terms of some inference, at a's start.
func (f *fitter) valueAt(a attempt, in model.Inference) float64 {
	a.inference = in
	space, err := a.space(f.data)
	if err != nil {
		return 0
	}
	return f.descend(space, space.inside(space.start), optim.Options{MaxEvaluations: 1}).F
}
