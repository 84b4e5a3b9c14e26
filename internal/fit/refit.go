package fit

import (
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
)

// nearOptimum is the most that a start may lose to the optimum below it, in nats
// for each parameter, and still be taken for an earlier fit of like rows.
const nearOptimum = 2

// refitStart takes a start that gives every parameter down to its optimum. That is
// warm if little was gained, so that the rows are like those that the start came
// from, whose search was wide.
//
// An earlier fit may have switched an input off, or the noise. The likelihood is
// flat there, and a search would never switch it on again. So those parameters
// are also tried at their default start.
func (f *fitter) refitStart(a attempt) (start model.Params, warm bool) {
	space, err := NewSpace(f.data, a.Spec, a.Inference, a.near)
	if err != nil || !f.opts.Refit || len(space.Places) == 0 {
		return a.Start, false
	}
	if _, err := space.Values(a.Start); err != nil {
		return a.Start, false
	}
	earlier := space.inside(space.Table.Starts(nil))
	starts := [][]float64{earlier}
	if revived := f.offPlateaus(a, space, earlier); revived != nil {
		starts = append(starts, revived)
	}
	best := optim.Result{F: math.Inf(1)}
	var first float64
	for i, x := range starts {
		r := f.descend(space, x, rough)
		if i == 0 && len(r.Trace) > 0 {
			first = r.Trace[0].F
		}
		if r.F < best.F-rough.Tolerance {
			best = r
		}
	}
	if best.X == nil {
		return a.Start, false
	}
	return space.Params(best.X), first-best.F < nearOptimum*float64(len(space.Free))
}

// offPlateaus is x with each coordinate on a plateau at its default, or nil if there is none.
func (f *fitter) offPlateaus(a attempt, space *Space, x []float64) []float64 {
	a.Start = nil
	fresh, err := f.data.With(a.Spec, a.Inference)
	if err != nil {
		return nil
	}
	defaults, moved := space.inside(fresh.Table.Starts(nil)), false
	for k := range x {
		low, high := space.plateaus(k)
		if x[k] > high || x[k] < low {
			moved = true
		} else {
			defaults[k] = x[k]
		}
	}
	if !moved {
		return nil
	}
	return defaults
}
