package infer

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/observe"
)

// Rounding can keep the change from ever reaching the tolerance. So the loop also ends at a
// good change that has not fallen for some sweeps, or at a passable one once the sweeps run out.
const (
	patience, mostSweeps       = 6, 300
	goodChange, passableChange = 1e-3, 0.05
	// A search needs only that share of its step's first change, and so many sweeps of a bound.
	stepShare, boundSweeps = 0.1, 15
	// Nor does it need a sweep that gains under that share of what its step has changed a bound.
	gainShare = 0.02
	// A change has fallen if it is under that share of the least so far.
	fallen = 0.9
	// The damping halves at a plain step that fails, and recovers at each that is kept.
	leastDamping, recovery = 1.0 / 16, 1.5
)

func (a *Approximation) converge(ctx context.Context, workers int) (Value, error) {
	best, err := a.sweep(ctx, workers)
	if err != nil {
		return Value{}, err
	}
	change, least, idle, damping := best.largestChange(), math.Inf(1), 0, 1.0
	tolerance, limit := a.Tolerance, mostSweeps
	if a.InSearch {
		tolerance = max(tolerance, min(stepShare*change, passableChange))
	}
	if a.InSearch && a.IsLowerBound { // which it is after any sweep
		limit = boundSweeps
	}
	for sweeps := 1; ; sweeps++ {
		idle++
		if change < fallen*least {
			idle, least = 0, change
		}
		stalled := idle > patience && change < goodChange
		switch last := sweeps >= limit; {
		case change < tolerance || stalled || last && (change < passableChange || a.IsLowerBound):
			return best.value, nil
		case last:
			return Value{}, ErrNotConverged
		}
		// A step that does worse gives way to a plain one, and that to a shorter one.
		for ; ; sweeps++ {
			plain := a.mixer.isEmpty()
			a.moveTo(a.mixer.step(best, damping), best)
			next, err := a.sweep(ctx, workers)
			shortest := plain && damping <= leastDamping
			if ctx.Err() != nil || err != nil && shortest {
				return Value{}, cmp.Or(ctx.Err(), err)
			}
			if shortest && a.IsLowerBound && a.worse(next, best) { // which only rounding explains
				return next.value, nil
			}
			if err == nil && (shortest || !a.worse(next, best)) {
				if a.InSearch && a.IsLowerBound && a.merit(best)-a.merit(next) < gainShare*math.Abs(a.merit(next)-a.before) {
					return next.value, nil
				}
				change, best, damping = next.largestChange(), next, min(1, recovery*damping)
				break
			}
			if plain {
				damping /= 2
			}
			a.mixer.reset()
		}
	}
}

// merit must fall for a step to be kept: the negated bound, or else the size of the changes.
func (a *Approximation) merit(r *refinement) float64 {
	if a.IsLowerBound {
		return r.value.NLL(1)
	}
	return floats.Norm(r.whitened, 2)
}

func (a *Approximation) worse(next, best *refinement) bool {
	const (
		rounding = 1e-9
		rise     = 1.5 // the changes need not fall at every step
	)
	before := a.merit(best)
	if a.IsLowerBound {
		return a.merit(next) > before+rounding*(1+math.Abs(before))
	}
	return a.merit(next) > rise*before
}

// moveTo takes a step from a refinement. A mix of steps may ask for a precision
// that is not positive; that is raised, and the slope at the site's mean is kept.
func (a *Approximation) moveTo(x []float64, from *refinement) {
	const mostFall = 0.25
	for i, f := range from.marginals {
		approx := a.Approx[i%len(a.Approx)]
		slope := x[2*i+1] - x[2*i]*f.Mean
		precision := max(x[2*i], mostFall*min(from.x[2*i], from.x[2*i]+from.change[2*i]))
		if !(precision > 0) { // the sum cancelled
			precision = mostFall * from.x[2*i]
		}
		approx.Sites[a.sites[i/len(a.Approx)]] = observe.Gauss{Mean: approx.Shift + f.Mean + slope/precision, Variance: 1 / precision}
	}
}
