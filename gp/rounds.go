package gp

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	// Terms of each round, for objective.DefaultNeighbors. More neighbours cost
	// more, and say more, so they get fewer.
	pilotTerms  = 1000
	searchTerms = 3000
	mostTerms   = 100_000
	growth      = 4 // from one polish to the next

	// settled is the gain for each row, in nats, that no longer matters to predictions.
	settled = 1e-3

	// asGood is the difference of nll that a rough search cannot be held to.
	asGood = 0.5

	// Smooth data with little noise is predicted from far away. It gets
	// wideNeighbors, if they gain that many nats for each row.
	littleNoise   = 0.05 // of the target's spread
	wideNeighbors = 127
	widerGain     = 0.2
)

// rough is a search whose result another will refine.
var rough = optim.Options{Tolerance: 0.01}

// rounds fits with the nearest-neighbour likelihood. Each round freezes its
// terms and its neighbours, which are the nearest at the last round's lengths.
type rounds struct {
	*fitter
	neighbors int
}

// searchByNeighbors first runs a pilot, the same in every shard, to learn which
// rows are near. It then compares starts and kernels on one subset of the terms,
// and polishes the best.
func (f *fitter) searchByNeighbors() (*outcome, error) {
	r := rounds{fitter: f}
	r.neighbors, _ = f.data.Neighbors()
	best, err := r.pilot()
	if err == nil {
		best, err = r.compare(best)
	}
	if err == nil {
		best = r.polish(best)
		err = f.ctx.Err()
	}
	if best != nil {
		if f.record.Neighbors = best.options.Neighbors; best.options.Subset < f.data.Distinct() {
			f.record.Terms = best.options.Subset
		}
	}
	return best, err
}

// ratio is how many times the default the neighbours are, or 1 if they are fewer.
func (r rounds) ratio() float64 { return max(1, float64(r.neighbors)/objective.DefaultNeighbors) }

// limit scales a number of terms to the neighbours and the data.
func (r rounds) limit(terms float64) int {
	return min(max(int(terms/r.ratio()), 200), r.data.Distinct())
}

func (r rounds) round(k kernel.Kernel, terms int, at Params) objective.Options {
	o := r.options(k)
	o.Neighbors, o.Subset, o.NeighborsAt, o.Multiscale = r.neighbors, terms, at, true
	return o
}

// pilot also settles the number of neighbours, unless that is given.
func (r *rounds) pilot() (*outcome, error) {
	k := r.kernels[len(r.kernels)/2]
	narrow, err := r.search(r.round(k, r.limit(pilotTerms), nil), restarts.Options{Search: rough})
	if err != nil || r.opts.Neighbors > 0 || narrow.params["noise"] > littleNoise*r.data.Scales().Target.Spread {
		return narrow, err
	}
	wider := rounds{r.fitter, wideNeighbors}
	terms := wider.limit(pilotTerms)
	wide, _ := r.search(wider.round(k, terms, narrow.params), restarts.Options{Count: 2, Search: rough})
	same := r.round(k, terms, narrow.params)
	same.Start = narrow.params
	rival, _ := r.search(same, restarts.Options{Count: 1, Search: rough})
	if wide == nil || rival == nil || rival.nll-wide.nll < widerGain*float64(r.rows) {
		return narrow, r.ctx.Err()
	}
	*r = wider
	return wide, r.ctx.Err()
}

// warmStart finds a start for the exact likelihood with this cheaper one. It is
// sure if every start found as good an optimum; if not, the exact likelihood may
// rank them otherwise, or have one more.
func (r rounds) warmStart(k kernel.Kernel) (start Params, sure bool) {
	for _, terms := range []float64{pilotTerms, searchTerms} {
		o := r.round(k, r.limit(terms), start)
		o.Start = start
		if found, _ := r.search(o, restarts.Options{Search: rough}); found != nil {
			start, sure = found.params, !slices.ContainsFunc(found.Optima(), func(o Optimum) bool { return o.Best.NLL > found.nll+asGood })
		}
	}
	return start, sure
}

func (r rounds) compare(pilot *outcome) (*outcome, error) {
	run := r.asked()
	if run.Search = rough; run.Count == 0 && (len(r.kernels) > 1 || r.neighbors == wideNeighbors) {
		run.Count = 2 // the pilot has searched widely
	}
	best, err := r.rank(func(k kernel.Kernel) (*outcome, error) {
		o := r.round(k, r.limit(searchTerms), pilot.params)
		if len(o.Start) == 0 {
			o.Start = pilot.params
		}
		return r.search(o, run)
	})
	return cmp.Or(best, pilot), err
}

// polish goes on with more terms while that matters. Once it has all that it
// may take, it goes on with renewed neighbours while those do better.
func (r rounds) polish(best *outcome) *outcome {
	for renewals := 0; renewals < 2; {
		terms := r.limit(mostTerms / r.ratio()) // a term's cost grows as the square
		if more := growth * best.options.Subset; 3*more < 2*terms {
			terms = more
		}
		options := r.round(best.options.Kernel, terms, best.params)
		options.Start, options.Jitter = best.params, best.options.Jitter
		next, _ := r.search(options, restarts.Options{Count: 1, Search: optim.Options{Tolerance: 1e-3, MaxEvaluations: 60 + 4*len(best.params)}})
		if next == nil {
			break
		}
		gain := next.Starts[0].Trace[0].NLL - next.nll
		if options.Subset == best.options.Subset {
			if renewals++; next.nll > best.nll {
				break
			}
		}
		if best = next; gain < settled*float64(r.rows) {
			break
		}
	}
	return best
}
