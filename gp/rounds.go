package gp

import (
	"maps"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	pilotTerms  = 1000
	searchTerms = 3000
	// growth is how many times more terms each polish takes.
	growth = 4
	// settled is the gain for each row, in nats, that no longer matters to predictions.
	settled = 1e-3
)

// searchByNeighbors fits in rounds, each with its own frozen neighbours. A pilot,
// the same in every shard, learns the lengths that say which rows are near. The
// starts and the kernels are then compared on one subset of terms, and the best
// is polished on ever more until that stops mattering.
func (f *fitter) searchByNeighbors() (*outcome, error) {
	neighbors, _ := f.data.Neighbors()
	round := func(k kernel.Kernel, terms int, at Params) objective.Options {
		o := f.options(k)
		o.Neighbors, o.Subset, o.NeighborsAt = neighbors, terms, at
		return o
	}
	note := func(o *outcome) *outcome {
		if f.record.Neighbors, f.record.Terms = neighbors, 0; o != nil && o.options.Subset < f.data.Distinct() {
			f.record.Terms = o.options.Subset
		}
		return o
	}
	pilot, err := f.search(round(f.kernels[len(f.kernels)/2], pilotTerms, nil), restarts.Options{Search: optim.Options{Tolerance: 0.01}})
	if err != nil {
		return note(pilot), err
	}
	best, err := f.rank(func(k kernel.Kernel) objective.Options {
		o := round(k, searchTerms, pilot.params)
		if len(o.Start) == 0 {
			o.Start = pilot.params
		}
		return o
	})
	if best == nil {
		return note(pilot), err
	}
	// Once there are no more terms to add, only the neighbours change.
	for terms, repeats := searchTerms, 0; err == nil && repeats < 4; {
		if terms = min(growth*terms, f.data.Distinct()); terms == f.data.Distinct() {
			repeats++
		}
		options := round(best.options.Kernel, terms, best.params)
		options.Start, options.Jitter = maps.Clone(best.params), best.options.Jitter
		var polished *outcome
		if polished, err = f.search(options, restarts.Options{Count: 1, Search: optim.Options{Tolerance: 0.01}}); polished == nil {
			break
		}
		if best = polished; best.Starts[0].Trace[0].NLL-best.nll < settled*float64(f.rows) {
			break
		}
	}
	return note(best), f.ctx.Err()
}
