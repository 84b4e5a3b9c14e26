package fit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	// The rows whose terms a round takes.
	pilotTerms  = 1500
	searchTerms = 3000
	mostTerms   = 100_000
	leastTerms  = 200
	growth      = 4 // from one round to the next

	// searchRows bounds the rows that the starts' terms and their neighbours come from.
	searchRows = 100_000

	// negligibleGain is the gain for each row, in nats, that no longer matters to predictions.
	negligibleGain = 1e-3

	// clearSignal is the gain over mere noise, in nats, that pins down the right optimum.
	clearSignal = 50

	mostInducing  = 1024
	cheapInducing = 128 // cost no more, with few neighbours, than the usual terms do
	// inducingGain is what each further inducing row must earn, in nats, on
	// inducingTerms. Smooth functions earn several, and rough ones a fraction of this.
	inducingGain  = 0.5
	inducingTerms = 4 * mostInducing
)

// rounds fits with the large-table likelihood. Each round freezes its terms, its
// neighbours and its inducing rows, as they suit the last round's parameters.
type rounds struct{ *fitter }

// searchByNeighbors first runs a pilot, the same in every shard, to learn which
// rows are near. It then compares starts and kernels on one subset of the terms,
// and polishes the best.
func (f *fitter) searchByNeighbors() (*outcome, error) {
	r := rounds{f}
	best, err := r.search(r.round(r.typical(), 0, pilotTerms, model.Near(nil, searchRows)), restarts.Options{Search: rough})
	if err == nil {
		best, err = r.compare(best)
	}
	if err == nil {
		best = r.measured(r.polish(best))
		err = f.ctx.Err()
	}
	return best, err
}

// round is a with so many inducing rows and terms. A given number of neighbours has no
// inducing rows, and fewer terms if it is large.
func (r rounds) round(a attempt, inducing, terms int, near model.Neighborhoods) attempt {
	if r.spec.Neighbors > 0 {
		return attempt{Spec: a.Spec, Inference: a.Inference.WithNeighbors(r.spec.Neighbors, max(int(float64(terms)/r.ratio()), leastTerms), r.sites()), near: near}
	}
	return attempt{Spec: a.Spec, Inference: a.Inference.WithBlocks(inducing).WithTerms(terms, r.sites()), near: near}
}

// ratio is how many times the usual number the given neighbours are, or 1 if they are fewer.
func (r rounds) ratio() float64 {
	const usual = 31
	return max(1, float64(r.spec.Neighbors)/usual)
}

// affordable is how many terms the last round may take. Its factors are what a term
// was measured to cost, against one with no inducing rows.
func (r rounds) affordable(inducing int) int {
	cost := func(inducing int) float64 { return (1 + float64(inducing)/32) * (1 + float64(inducing)/256) }
	terms := mostTerms * min(1, cost(model.LeastInducing)/cost(inducing)) / r.ratio()
	return max(int(terms), inducingTerms)
}

// weakSignalRun looks for a signal that fewer terms did not show: from the default start, and
// from one each of long and short lengths.
var weakSignalRun = restarts.Options{Count: 3, Search: optim.Options{Tolerance: 0.3}}

// compare runs the starts of each kernel, on more terms if the signal is too weak to see.
func (r rounds) compare(pilot *outcome) (*outcome, error) {
	near, start, terms := model.Near(pilot.params, searchRows), pilot.params, searchTerms
	for terms < min(mostTerms/growth, r.sites()) && !r.seesSignal(r.round(pilot.attempt, model.LeastInducing, terms, near), start) {
		terms *= growth
		if wider, _ := r.search(r.round(r.typical(), model.LeastInducing, terms, near), weakSignalRun); wider != nil {
			near, start = model.Near(wider.params, searchRows), wider.params
		}
	}
	run := r.opts.restarts()
	run.Search = rough
	if terms > searchTerms {
		run.Search = weakSignalRun.Search
	}
	if run.Count == 0 && (r.history.Auto || terms > searchTerms) {
		run.Count = 2 // the pilot has searched widely
	}
	best, err := r.rank(func(a attempt) (*outcome, error) {
		return r.search(r.round(a, model.LeastInducing, terms, near).defaultStart(start), run)
	})
	return cmp.Or(best, pilot), err
}

// seesSignal reports whether params do clearly better than noise alone.
func (r rounds) seesSignal(a attempt, params model.Params) bool {
	const off = 1e-6
	c, err := r.data.With(a.Spec, a.Inference)
	if err != nil {
		return true
	}
	flat := maps.Clone(params)
	for _, p := range c.Table {
		if p.ScalesTarget() {
			flat[p.Name] *= off
		}
	}
	flat[c.Noise().Name] = params[c.Noise().Name]
	nll := r.values(a, params, flat)
	return !(nll[1]-nll[0] < clearSignal)
}

// values returns the likelihood of a's terms, as a search sees it, at each of some
// parameters. It is NaN where there is none.
func (r rounds) values(a attempt, all ...model.Params) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(all))
	space, err := NewSpace(r.data, a.Spec, a.Inference, a.near)
	if err != nil {
		return values
	}
	w := space.Take(nil)
	defer space.Give(w)
	for i, params := range all {
		if x, err := space.Locate(params); err == nil {
			r.history.Evaluations++
			if f, err := space.Value(r.ctx, w, x); err == nil {
				values[i] = f / space.Weight()
			}
		}
	}
	return values
}

// moreInducing returns the number of inducing rows, raised for as long as that pays at the best parameters.
func (r rounds) moreInducing(best *outcome, near model.Neighborhoods) int {
	inducing := best.attempt.Inference.Inducing
	for inducing > 0 && inducing < mostInducing {
		more := max(2*inducing, 4*model.LeastInducing)
		wide := r.round(best.attempt, more, inducingTerms, near)
		narrow := wide
		narrow.Inference.Inducing = inducing
		if gain := r.values(narrow, best.params)[0] - r.values(wide, best.params)[0]; !(gain > inducingGain*float64(more-inducing)) {
			break
		}
		inducing = more
	}
	return inducing
}

// refine runs one search from the best parameters, and returns what it gained.
func (r rounds) refine(a attempt, best *outcome) (next *outcome, gain float64) {
	const values = 60 // and four more for each parameter
	search := rough
	search.MaxEvaluations = values + 4*len(best.params)
	a.Start, a.polishing = best.params, true
	next, _ = r.search(a, restarts.Options{Count: 1, Search: search})
	if next == nil {
		return nil, 0
	}
	return next, next.Starts[0].Trace[0].NLL - next.nll
}

// polishGlobal refines the best with a global part that leaves the neighbours next to
// nothing, so that the likelihood is all but exact. It returns nil if there is no such part,
// of at most so many inducing rows.
func (r rounds) polishGlobal(best *outcome, most int) *outcome {
	c, err := r.data.With(best.attempt.Spec, best.attempt.Inference)
	if err != nil || r.spec.Neighbors > 0 {
		return nil
	}
	inducing := c.EnoughInducing(r.ctx, best.params, mostTerms)
	if inducing == 0 || inducing > most {
		return nil
	}
	terms := min(mostTerms, mostTerms*cheapInducing*cheapInducing/(inducing*inducing))
	next, _ := r.refine(attempt{Spec: best.attempt.Spec, Inference: best.attempt.Inference.WithGlobal(inducing).WithTerms(terms, r.sites()), near: model.Near(best.params, terms)}, best)
	return next
}

// polish goes on with more inducing rows, or else more terms, while that matters. Once
// it has all the terms, it goes on with renewed neighbours while those do better.
func (r rounds) polish(best *outcome) *outcome {
	const mostRenewals = 2
	if next := r.polishGlobal(best, mostInducing); next != nil {
		return next
	}
	terms, gain := cmp.Or(best.attempt.Inference.Terms, r.sites()), math.Inf(1)
	near := model.Near(best.params, 0)
	for renewals := 0; ; {
		before := best.attempt.Inference
		if r.sites() <= searchRows { // or else ordering them anew costs more than the round
			near = model.Near(best.params, 0)
		}
		inducing := r.moreInducing(best, near)
		most := min(r.affordable(inducing), r.sites())
		renewal := inducing == before.Inducing && terms >= most
		switch {
		case inducing > before.Inducing:
			terms = min(inducingTerms, most)
		case gain < negligibleGain*float64(r.rows()), renewal && (before.Terms > 0 || renewals == mostRenewals || inducing > model.LeastInducing):
			return best
		case renewal:
			renewals++
		case 3*growth*terms < 2*most:
			terms *= growth
		default:
			terms = most
		}
		var next *outcome
		next, gain = r.refine(r.round(best.attempt, inducing, terms, near), best)
		if next == nil || renewal && next.nll > best.nll {
			return best
		}
		best = next
	}
}

// measured gives the outcome as many terms as its one last value can afford. A subset
// overstates what the global part costs.
func (r rounds) measured(best *outcome) *outcome {
	const cheaper = 8 // than a search
	if a := &best.attempt; a.Inference.Inducing > 0 {
		a.Inference = a.Inference.WithTerms(min(mostTerms, cheaper*r.affordable(a.Inference.Inducing)), r.sites())
	}
	return best
}
