package objective

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

const (
	// A search ends at a gradient under levelSlope, or after valuesPerCoordinate values.
	levelSlope, valuesPerCoordinate = 1e-3, 1000
	// It also ends after idleSteps that gain less than idleGain. A method without a
	// gradient takes many such steps, and gets idleStepsPerCoordinate.
	idleGain, idleSteps, idleStepsPerCoordinate = 1e-6, 3, 20
	// At the noise floor, rounding may hide a gain of roundingGain nats, and Newton's
	// step may predict up to slopeGain where none is left.
	roundingGain, slopeGain = 0.01, 0.1
	// A line search ends the search after settledTrials within roundingGain of where it
	// began, if under settledGain is left, or after lostTrials if under roundingGain is.
	settledTrials, settledGain, lostTrials = 2, 1e-4, 4
	// It has collapsed when two trials are closer than this.
	collapsedStep = 1e-9
	// A trial's rise counts in full up to so many nats, and logarithmically beyond.
	steepRise = 1e5
)

// Settings returns new settings for optimize.Minimize, under which reaching the
// optimum is convergence, and a line search that fails short of it is an error. gonum's
// defaults ask for more precision than rounding allows, and end in a line-search
// error either way. Use them for one search at a time.
func (o *Objective) Settings() *optimize.Settings {
	dim := len(o.likelihood.Free)
	recorder := &lineSearchRecorder{objective: o}
	return &optimize.Settings{FuncEvaluations: valuesPerCoordinate * (dim + 1), Recorder: recorder, Converger: &stallConverger{recorder: recorder}}
}

// gainLeft is what Newton's step from a point predicts, or NaN if that is unknown.
func (o *Objective) gainLeft(x, grad []float64) float64 {
	h := mat.NewSymDense(len(x), nil)
	o.Problem().Hess(h, x)
	g := mat.NewVecDense(len(x), nil)
	for a, i := range o.likelihood.Free {
		// A parameter that the likelihood ignores must not make the matrix singular.
		h.SetSym(a, a, h.At(a, a)+levelSlope)
		if !o.heldByBound(i, x[a], grad[a]) {
			g.SetVec(a, grad[a])
		}
	}
	var chol mat.Cholesky
	var step mat.VecDense
	if !chol.Factorize(h) || chol.SolveVecTo(&step, g) != nil {
		return math.NaN()
	}
	return mat.Dot(g, &step) / 2
}

// heldByBound reports whether parameter i meets a bound before it can gain anything down a slope.
func (o *Objective) heldByBound(i int, x, slope float64) bool {
	p := &o.likelihood.Table[i]
	bound := p.Bound.Low
	if slope < 0 {
		bound = p.Bound.High
	}
	return math.Abs((p.Coordinate(bound)-x)*slope) < roundingGain
}

// stallConverger ends a search whose steps no longer gain, unless it is on a slope.
type stallConverger struct {
	optimize.FunctionConverge
	recorder *lineSearchRecorder
}

// Converged implements optimize.Converger.
func (s *stallConverger) Converged(at *optimize.Location) optimize.Status {
	if s.recorder.settled {
		return optimize.FunctionConvergence
	}
	if at.Gradient != nil && floats.Norm(at.Gradient, math.Inf(1)) < levelSlope {
		return optimize.GradientThreshold
	}
	s.Absolute, s.Iterations = idleGain, idleSteps
	if at.Gradient == nil {
		s.Iterations = idleStepsPerCoordinate * (len(at.X) + 1)
	}
	status := s.FunctionConverge.Converged(at)
	if status != optimize.NotTerminated && at.Gradient != nil && s.recorder.objective.gainLeft(at.X, at.Gradient) > roundingGain {
		return optimize.NotTerminated
	}
	return status
}

// lineSearchRecorder ends a search whose line search is decided by rounding. Within
// a line search, gonum can end only with an error or at a limit. So the recorder has
// the line search accept its trial, and puts back the point where it began as the result.
type lineSearchRecorder struct {
	objective *Objective
	settled   bool

	from        optimize.Location // where the line search began
	lastTrial   []float64
	levelTrials int
}

// Init implements optimize.Recorder.
func (r *lineSearchRecorder) Init() error {
	*r = lineSearchRecorder{objective: r.objective}
	return nil
}

// Record implements optimize.Recorder.
func (r *lineSearchRecorder) Record(at *optimize.Location, op optimize.Operation, _ *optimize.Stats) (err error) {
	switch {
	case op == optimize.PostIteration && r.settled:
		at.X, at.F, at.Gradient = r.from.X, r.from.F, r.from.Gradient
		return nil
	case at.Gradient == nil || r.settled:
	case op == optimize.MajorIteration:
		r.from.X, r.from.F = append(r.from.X[:0], at.X...), at.F
		r.from.Gradient = append(r.from.Gradient[:0], at.Gradient...)
		r.lastTrial, r.levelTrials = nil, 0
	case op&optimize.FuncEvaluation != 0 && r.from.X != nil:
		r.temper(at, op)
		err = r.trial(at)
	}
	if r.settled { // no line search refuses a level point far below
		at.F = r.from.F - steepRise
		clear(at.Gradient)
	}
	return err
}

func (r *lineSearchRecorder) trial(at *optimize.Location) error {
	collapsed := r.lastTrial != nil && floats.Distance(r.lastTrial, at.X, math.Inf(1)) < collapsedStep
	r.lastTrial = append(r.lastTrial[:0], at.X...)
	level := math.Abs(at.F-r.from.F) < roundingGain
	if level {
		r.levelTrials++
	}
	var enough float64
	switch {
	case collapsed:
		enough = slopeGain
	case level && r.levelTrials == settledTrials:
		enough = settledGain
	case level && r.levelTrials == lostTrials:
		enough = roundingGain
	default:
		return nil
	}
	gain := r.objective.gainLeft(r.from.X, r.from.Gradient)
	r.settled = gain < enough
	if collapsed && !r.settled {
		return fmt.Errorf("%w short of the optimum: Newton's step predicts a further gain of %.2g", optimize.ErrLinesearcherFailure, gain)
	}
	return nil
}

// temper lowers a trial that is far too high to be accepted. The likelihood grows
// exponentially in its coordinates, and from such a value the line search of CG
// would interpolate a step so short that rounding hides its gain.
func (r *lineSearchRecorder) temper(at *optimize.Location, op optimize.Operation) {
	excess := (at.F - r.from.F) / steepRise
	if excess > 1 && !math.IsInf(excess, 1) && op&optimize.GradEvaluation != 0 {
		at.F = r.from.F + steepRise*(1+math.Log(excess))
		floats.Scale(1/excess, at.Gradient)
	}
}
