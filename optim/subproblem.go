package optim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// gonum's methods know no bounds, so they solve a series of subproblems. Each is
// one run of the method over the coordinates that no bound holds. A trial point
// outside the bounds is evaluated at the nearest point inside. A step that is
// accepted there ends the run, so that the next can hold that coordinate.
type subproblem struct {
	*search
	origin []float64
	free   []int
	units  []float64     // x = origin + units·basis·u, in the free coordinates
	scale  float64       // the step unit when the run began
	basis  *mat.TriDense // nil for the identity

	steepest   float64   // the largest slope of a free coordinate at the origin
	stationary bool      // whether the origin leaves the method nothing to gain
	newtonGain float64   // the gain that the preconditioner predicts
	meanTrial  float64   // a running mean of the trials' values
	accepted   []float64 // the last accepted point
	history    []float64 // the best value at each step
	requests   int       // for a value, over the whole run
	trials     int       // such requests since the last step
	clamped    bool      // whether any trial was outside the bounds
	crossed    bool      // whether the last step was
	finished   bool      // whether the steps have stopped gaining
}

const (
	// A line search is lost after so many trials. A preconditioned one begins
	// near the right length, and a method without gradients gets its trials for
	// each coordinate.
	maxTrials, maxPreconditionedTrials, maxTrialsPerCoordinate = 40, 8, 100
	// A method without gradients may spend so many values without a gain, and so
	// many more for each coordinate: several simplices or generations.
	idleValues, idleValuesPerCoordinate = 20, 15
	// Its trials have closed in when their running mean, over about meanWindow
	// of them, is within closeTrials tolerances of the best. One trial counts for
	// at most farTrial tolerances.
	meanWindow, closeTrials, farTrial = 4, 10, 1e4
	// Until then, each run has its unit divided by zoomFactor, down to minZoom.
	zoomFactor, minZoom = 3, 1e-6
	// A run begins again in new units when the point has grown by this factor.
	maxUnitGrowth = 4
)

// runSubproblem runs the method once, and ends the search unless another run may gain.
func (s *search) runSubproblem() {
	p := s.newSubproblem()
	before, nonFinite := s.F, s.nonFinite
	p.chooseCoordinates()
	if !p.stationary && s.Stop == "" {
		p.run()
	}
	p.review(before-s.F >= s.threshold(), s.nonFinite > nonFinite)
}

// chooseCoordinates sets those that are free, and any preconditioner for them.
func (p *subproblem) chooseCoordinates() {
	grad := make([]float64, len(p.X))
	if p.uses.Grad {
		grad = p.record(p.iterateAt(p.origin)).grad
	}
	p.free, p.steepest = p.movable(p.origin, grad)
	p.stationary = len(p.free) == 0 || p.uses.Grad && p.level(p.steepest)
	if !p.stationary && p.Stop == "" && p.Method.Precondition {
		p.precondition(grad)
		p.stationary = p.newtonGain < p.threshold()
	}
	if p.Method.projects {
		p.free, _ = p.movable(p.origin, make([]float64, len(grad)))
	}
}

// review ends the search after a run, or sets up the next. A run was blocked if it
// met values that are not finite.
func (p *subproblem) review(gained, blocked bool) {
	// A bound that held a coordinate at the start of the run may no longer do so.
	interrupted := !p.finished || p.clamped || len(p.free) < len(p.X) || blocked || p.zoom < 1 || p.Method.Precondition
	switch {
	case p.Stop != "" || p.outgrown():
	case !p.stationary && p.widen():
	case !p.uses.Grad && p.meanTrial-p.F > closeTrials*p.threshold() && p.zoom > minZoom:
		// The trials never closed in, as those of gonum's CMA-ES seldom do: it
		// adapts a step size but does not sample with it. So look nearer.
		p.zoom /= zoomFactor
	case gained && interrupted:
	case p.crossed && !gained && !p.Method.Precondition && !slices.Equal(p.accepted, p.X) && !slices.Equal(p.accepted, p.origin):
		// A method that overshoots goes on from the bound that it met. From the
		// best point it would only take the same steps again.
		p.resume = p.accepted
	case !p.uses.Grad:
		p.endOn(blocked && p.trials > 0, blocked)
	case p.WellScaled && p.Method.Precondition:
		// Steps that were accepted, yet gained nothing, show that rounding limits the gain.
		steep := !p.stationary && min(p.newtonGain, p.steepest/levelSlope) > steepGain*p.tolerance()
		stuck := p.trials > 0 || len(p.history) < 2
		p.endOn(steep && (stuck || blocked) || blocked && p.trials > 0, blocked)
	case p.Method.quasiNewton:
		// The secant model has the last word, since it needs no right Hessian and
		// allows for many bounds at once.
		p.Method.Precondition = false
	default:
		p.conclude(blocked)
	}
}

func (s *search) newSubproblem() *subproblem {
	p := &subproblem{search: s, origin: s.X, scale: s.stepUnit(), meanTrial: s.F, newtonGain: math.Inf(1)}
	if s.resume != nil {
		p.origin, s.resume = s.resume, nil
	}
	unit := s.zoom
	if s.Method.builtIn && !s.Method.Precondition {
		unit *= p.scale
	}
	p.units = slices.Repeat([]float64{unit}, len(s.X))
	if s.Method.builtIn && !s.uses.Grad && !s.WellScaled {
		for i := range p.units { // or else most trials would miss a narrow box
			p.units[i] = min(unit, s.zoom*(s.Upper[i]-s.Lower[i]))
		}
	}
	p.accepted = p.origin
	return p
}

// outgrown reports whether the point has left the run's units far behind.
func (p *subproblem) outgrown() bool {
	return p.Method.builtIn && p.stepUnit() > maxUnitGrowth*p.scale
}

// point maps the subproblem's coordinates to the problem's: as they are, and inside the bounds.
func (p *subproblem) point(u []float64) (x, inside []float64) {
	if p.basis != nil {
		var move mat.VecDense
		move.MulVec(p.basis, mat.NewVecDense(len(u), u))
		u = move.RawVector().Data
	}
	x = slices.Clone(p.origin)
	for a, i := range p.free {
		x[i] += p.units[i] * u[a]
	}
	return x, p.clamp(x)
}

// project moves u back to the bounds that it has passed, or beyond them by
// rounding alone, so that point meets them exactly.
func (p *subproblem) project(u []float64) {
	for a, i := range p.free {
		low, high := (p.Lower[i]-p.origin[i])/p.units[i], (p.Upper[i]-p.origin[i])/p.units[i]
		u[a] = min(max(u[a], low*(1+rounding)), high*(1+rounding))
	}
}

// stoppedGaining reports whether the run has nothing more to give.
func (p *subproblem) stoppedGaining() bool {
	switch {
	case p.basis != nil:
		return p.idle(p.history, 1) // the next preconditioner decides
	case p.uses.Grad:
		// A method with momentum climbs for many steps, so the slope must agree,
		// unless it is only roughly known or the steps are too short to change anything.
		frozen := p.Method.builtIn && math.Abs(p.last.f-p.first.f) <= rounding*math.Abs(p.first.f)
		return p.idle(p.history, idleSteps) && (frozen || p.forwardDifferences() || p.predictedGain(p.free) < p.threshold())
	case p.BudgetOnly && !p.Method.builtIn:
		return false
	}
	values := idleValues + idleValuesPerCoordinate*len(p.origin)
	return p.idle(p.history, max(idleSteps, values*len(p.history)/(p.requests+1)))
}
