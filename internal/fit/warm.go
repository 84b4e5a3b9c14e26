package fit

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	// An optimum of the large-table likelihood that is further behind than this, in nats,
	// is not polished. The two likelihoods were seen to rank optima otherwise by up to 60.
	rivalGap = 100
	// pilotTolerance is enough to tell which rows are near.
	pilotTolerance = 0.1
	// samePlace is the Distance within which two points are in one basin.
	samePlace = 0.5
)

// warmRun runs the starts on the large-table likelihood, and takes every optimum that
// they find down to the exact likelihood's.
type warmRun struct {
	*fitter
	exact *Space
	first []float64 // where the best start's exact search begins, which a global part may bring closer
	restarts.Result
	origins [][]float64 // of each start's exact search
}

// runWarm returns no optima if the cheaper starts all fail. They run twice, since
// neighbours that suit one optimum hide others: with every input alike, and then
// with the best lengths.
func (f *fitter) runWarm(exact *Space, a attempt, run restarts.Options) restarts.Result {
	r := rounds{f}
	space, pilot, _ := f.run(r.round(a, 0, pilotTerms, model.Near(nil, 0)), restarts.Options{Search: optim.Options{Tolerance: pilotTolerance}})
	if len(pilot.Optima) == 0 {
		return restarts.Result{}
	}
	a.Start = space.Params(pilot.Optima[0].X)
	whole := r.round(a, 0, f.sites(), model.Near(a.Start, 0))
	wholeSpace, cheap, _ := f.run(whole, restarts.Options{Search: rough})
	if len(cheap.Optima) == 0 {
		return restarts.Result{}
	}
	w := &warmRun{fitter: f, exact: exact, first: cheap.Optima[0].X}
	// A larger global part saves little, and with almost no noise it strays into other basins.
	if closer := r.polishGlobal(&outcome{attempt: whole, params: wholeSpace.Params(w.first)}, cheapInducing); closer != nil {
		if x, err := exact.Locate(closer.params); err == nil {
			w.first = x
		}
	}
	for _, optimum := range cheap.Optima {
		for _, i := range optimum.Starts {
			w.follow(optimum.X, cheap.Starts[i].Cost, optimum.F-cheap.Optima[0].F < rivalGap)
		}
	}
	for _, optimum := range pilot.Optima[1:] {
		if space.NLL(optimum.F-pilot.Optima[0].F) < rivalGap && w.earlier(optimum.X) < 0 {
			w.follow(optimum.X, pilot.Starts[optimum.Starts[0]].Cost, true)
		}
	}
	w.refine(run.Refine)
	return w.Result
}

// earlier returns the start whose exact search began near x, or −1.
func (w *warmRun) earlier(x []float64) int {
	return slices.IndexFunc(w.origins, func(origin []float64) bool { return w.exact.Distance(x, origin) < samePlace })
}

// follow records a start that came to x at some cost. Unless it is a rival of the
// best, it gets only its exact value.
func (w *warmRun) follow(x []float64, cost optim.Cost, rival bool) {
	var found optim.Result
	switch earlier := w.earlier(x); {
	case earlier >= 0:
		found = w.Starts[earlier].Result
		found.Cost = optim.Cost{}
	case len(w.Starts) == 0:
		found = w.explore(w.first)
	case len(w.Optima) == 0:
		found = w.explore(x)
	case !rival:
		found = w.descend(w.exact, x, optim.Options{MaxEvaluations: 1})
		found.Stop = optim.Abandoned
	default:
		found = w.descend(w.exact, x, optim.Options{Tolerance: rough.Tolerance, Abandon: w.isLost()})
		if found.F < w.Optima[0].F-rough.Tolerance {
			cost = cost.Plus(found.Cost)
			found = w.explore(found.X)
		}
	}
	found.Cost = found.Cost.Plus(cost)
	w.Starts, w.origins = append(w.Starts, restarts.Start{Index: len(w.Starts), Result: found}), append(w.origins, x)
	w.Optima = restarts.Group(w.Starts, w.exact.Distance)
}

// explore searches from x, and tries the basins next to its optimum.
func (w *warmRun) explore(x []float64) optim.Result {
	const tolerance = 1e-3
	result, _ := w.runJobs(w.exact, restarts.Options{Count: 1, Search: optim.Options{Tolerance: tolerance}}, func(job *restarts.Job) {
		job.Starts = [][]float64{x}
	})
	if len(result.Starts) == 0 {
		return optim.Result{F: math.Inf(1), Stop: optim.Cancelled, Err: w.ctx.Err()}
	}
	return result.Starts[0].Result
}

// isLost returns the test of a search that nears a known optimum, or that at its recent
// pace would take too long to catch up with the best.
func (w *warmRun) isLost() func(x []float64, f float64) bool {
	const recent, patience = 3, 10 // steps; times as many
	var values []float64
	return func(x []float64, f float64) bool {
		values = append(values, f)
		slow := len(values) > recent && f-w.Optima[0].F > patience*(values[len(values)-1-recent]-f)
		return slow || slices.ContainsFunc(w.Optima, func(o restarts.Optimum) bool { return f >= o.F && w.exact.Distance(x, o.X) < samePlace })
	}
}

// refine takes the best start a few steps further, to that tolerance, unless it is zero.
func (w *warmRun) refine(tolerance float64) {
	const values = 7
	if len(w.Optima) == 0 || tolerance == 0 {
		return
	}
	best := &w.Starts[w.Optima[0].Starts[0]]
	found := w.descend(w.exact, best.X, optim.Options{Tolerance: tolerance, MaxEvaluations: values})
	best.Cost = best.Cost.Plus(found.Cost)
	if found.F < best.F {
		best.X, best.F, best.Trace = found.X, found.F, append(slices.Clip(best.Trace), optim.Step{Cost: best.Cost, F: found.F})
		w.Optima = restarts.Group(w.Starts, w.exact.Distance)
	}
}
