package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// The default search goes from cheap to exact:
//
//	a pilot  →  starts on the cheap likelihood  →  their optima on the dearest  →  a large table's polish

const (
	// So many starts must agree on the best optimum, and fewer if the first is an earlier fit.
	agreeingStarts, agreeingWithRefit = 3, 2
	// samePlace is the Distance within which two points are in one basin.
	samePlace = 0.5
	// sameValue, in nats, is the same for their values.
	sameValue = 0.5
	// finalTolerance makes a small table's result the same in any units, to many digits.
	finalTolerance = 1e-8
	// approximateTolerance is well within the error of any likelihood that is not exact.
	approximateTolerance, tolerancePerRow = 3e-3, 2e-5
	// pilotTolerance is enough to tell which rows are near.
	pilotTolerance = 1
)

// A cheap optimum is a rival if, on the dearest likelihood, it is within rivalGap nats
// of the best one, plus what that one's descent has gained.
const rivalGap = 3

func (f *fitter) best() (best *outcome, err error) {
	if f.pooled, err = f.pool(); err != nil {
		return f.pooled, err
	}
	pilot := f.pilot()
	if err := f.ctx.Err(); err != nil {
		return cmp.Or(pilot, f.pooled), err
	}
	best, err = f.rank(func(a attempt) (*outcome, error) {
		if pilot != nil {
			a.near = model.Near(pilot.params, searchRows)
		}
		if f.opts.Restarts > 0 {
			run := f.opts.restarts()
			run.Search, run.Refine = f.last()
			return f.search(a, f.starts(run))
		}
		return f.fromCheap(a, pilot)
	})
	if err == nil && !best.attempt.inference.IsExact() {
		best, err = f.polish(best), f.ctx.Err()
	}
	return cmp.Or(best, pilot, f.pooled), err
}

// cheap returns a with the likelihood of the starts. The hyperprior keeps them off the
// plateaus, where an input or the noise is off and no slope leads back.
func (f *fitter) cheap(a attempt) attempt {
	pooled := a.inference.Pooled
	a.inference, a.believing = f.data.Cheap(), true
	a.inference.Pooled, a.inference.Jitter = pooled, f.data.MayBeSingular()
	a.spec.LeaveOneOut = a.spec.LeaveOneOut && a.inference.IsExact() // which has no cheap form
	return a
}

// pilot learns which rows are near one another, the same in every shard. It returns nil
// if no likelihood needs that.
func (f *fitter) pilot() *outcome {
	a := f.cheap(f.typical())
	if f.inference.IsExact() && (a.inference.IsExact() || f.opts.Restarts > 0) {
		return nil
	}
	a.near = model.Near(nil, searchRows)
	pilot, _ := f.search(a, f.once(optim.Options{Tolerance: pilotTolerance})) // the starts will meet any error again
	return pilot
}

// last returns the search of the dearest likelihood, and any finer tolerance for its end.
func (f *fitter) last() (search optim.Options, refine float64) {
	switch {
	case !f.inference.IsExact() || !f.spec.IsGaussian():
		return optim.Options{Tolerance: max(approximateTolerance, tolerancePerRow*float64(min(f.sites(), model.CheapTerms)))}, 0
	case f.data.Cheap().IsExact():
		return optim.Options{}, finalTolerance
	}
	return optim.Options{}, 0
}

// fromCheap runs the starts on the cheap likelihood, and follows their optima on the dearest.
func (f *fitter) fromCheap(a attempt, pilot *outcome) (*outcome, error) {
	cheap, run := f.cheap(a), restarts.Options{Search: rough, Agreeing: agreeingStarts}
	if pilot != nil {
		cheap.start, cheap.near = pilot.params, model.Near(pilot.params, searchRows) // blocks alone have an order of their own
	}
	if _, err := f.data.Values(f.spec.Start); err == nil && f.opts.Refit {
		run.Agreeing = agreeingWithRefit
	}
	var scouts restarts.Result
	scouted, err := f.outcome(cheap, func(space *Space) (_ restarts.Result, err error) {
		scouts, err = f.starts(run)(space)
		return scouts, err
	})
	if scouted == nil || err != nil {
		return scouted, err
	}
	best, err := f.search(a, func(space *Space) (restarts.Result, error) { return f.follow(space, scouts) })
	if best == nil && f.ctx.Err() != nil {
		return scouted, err
	}
	return best, err
}

// origin is where a descent of the dearest likelihood may begin.
type origin struct {
	x      []float64
	starts []int        // that led there
	first  optim.Result // its value
}

// origins lists those of the scouts' optima that lie apart, and a start that is stated or pooled.
func (f *fitter) origins(space *Space, scouts restarts.Result) (all []origin) {
	add := func(x []float64, starts []int) {
		at := slices.IndexFunc(all, func(o origin) bool { return space.Distance(x, o.x) < samePlace })
		if at < 0 {
			at, all = len(all), append(all, origin{x: x})
		}
		all[at].starts = append(all[at].starts, starts...)
	}
	if len(f.spec.Start) > 0 || f.pooled != nil {
		add(space.inside(space.start), []int{0})
	}
	for _, o := range scouts.Optima {
		// Where the cheap likelihood is level, as in a length that hardly matters, starts stop anywhere.
		level := slices.IndexFunc(scouts.Optima, func(better restarts.Optimum) bool { return o.F-better.F < sameValue })
		add(scouts.Optima[level].X, o.Starts)
	}
	if len(all) == 1 {
		return all
	}
	for k, o := range all {
		all[k].first = f.descend(space, o.x, optim.Options{MaxEvaluations: 1})
		all[k].first.Stop = optim.Abandoned
	}
	slices.SortStableFunc(all, func(a, b origin) int { return cmp.Compare(a.first.F, b.first.F) })
	return all
}

// follow descends from the best origin, and from its rivals. Each start ends where its origin does.
func (f *fitter) follow(space *Space, scouts restarts.Result) (restarts.Result, error) {
	starts := slices.Clone(scouts.Starts)
	for i := range starts {
		starts[i].F = math.Inf(1)
	}
	var known []restarts.Optimum
	var failure error
	bar := math.Inf(1)
	for _, o := range f.origins(space, scouts) {
		found := o.first
		if len(known) > 0 && found.F < bar {
			found = f.descend(space, o.x, optim.Options{Tolerance: rough.Tolerance, Abandon: space.isLost(known)})
			o.x = found.X
		}
		if len(known) == 0 || found.F < known[0].F {
			found = f.descendFully(space, o.x)
		}
		if len(known) == 0 && len(found.Trace) > 0 {
			bar = 2*found.Trace[0].F - found.F + rivalGap
		}
		failure = cmp.Or(failure, found.Err)
		for _, i := range o.starts {
			if found.F < starts[i].F {
				cost := starts[i].Cost.Plus(found.Cost)
				starts[i].Result, starts[i].Cost = found, cost
			}
			found.Cost = optim.Cost{}
		}
		known = space.grouped(starts).Optima
	}
	if len(known) > 0 {
		failure = nil
	}
	return space.grouped(starts), cmp.Or(f.ctx.Err(), failure)
}

// descendFully descends from x to the end.
func (f *fitter) descendFully(space *Space, x []float64) optim.Result {
	run := restarts.Options{Count: 1, Distance: space.Distance}
	run.Search, run.Refine = f.last()
	run.Search = f.within(space, run.Search)
	result, err := restarts.Run(f.ctx, func(i int, rng *rand.Rand) restarts.Job {
		job := space.Source(f.ctx)(i, rng)
		job.Starts = [][]float64{x}
		return job
	}, run)
	if len(result.Starts) == 0 {
		return optim.Result{F: math.Inf(1), Stop: optim.Cancelled, Err: err}
	}
	f.history.Evaluations += result.Cost().Values
	return result.Starts[0].Result
}

// isLost returns the test of a search that nears a known optimum, or cannot catch up with the best.
func (s *Space) isLost(known []restarts.Optimum) func(x []float64, f float64) bool {
	isSlow := cannotReach(known[0].F)
	return func(x []float64, f float64) bool {
		return isSlow(x, f) || slices.ContainsFunc(known, func(o restarts.Optimum) bool { return f >= o.F && s.Distance(x, o.X) < samePlace })
	}
}

// cannotReach returns the test of a search that, at its recent pace, would take too long to get down to a value.
func cannotReach(value float64) func(x []float64, f float64) bool {
	const recent, patience = 2, 5 // steps; times as many
	var values []float64
	return func(_ []float64, f float64) bool {
		values = append(values, f)
		return len(values) > recent && f-value > patience*(values[len(values)-1-recent]-f)
	}
}
