package optim

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// run hands the subproblem to gonum, which calls back the methods below.
func (p *subproblem) run() {
	method := p.Method.New(p.Rand)
	if bfgs, ok := method.(*optimize.BFGS); ok && p.basis != nil {
		// Should the curvature turn negative, the next run starts afresh.
		bfgs.Linesearcher = &optimize.Backtracking{}
	}
	if a, ok := method.(*adam); ok && p.Method.projects {
		a.project = p.project
	}
	problem := optimize.Problem{
		Func: func(u []float64) float64 {
			f := math.Inf(1)
			p.guard(func() { f = p.valueAt(u) })
			return f
		},
		Status: p.status,
	}
	if p.uses.Grad {
		problem.Grad = func(grad, u []float64) { p.guard(func() { p.gradientAt(grad, u) }) }
	}
	if p.uses.Hess {
		problem.Hess = func(h *mat.SymDense, u []float64) { p.guard(func() { p.hessianAt(h, u) }) }
	}
	safe := &guarded{Method: method}
	// The search has the best point, and what went wrong shows in the gain.
	_, _ = optimize.Minimize(problem, make([]float64, len(p.free)), &optimize.Settings{Converger: p}, safe)
	if safe.failure != nil {
		p.end(Failed, safe.failure)
	}
}

func (p *subproblem) valueAt(u []float64) float64 {
	x, inside := p.point(u)
	if p.basis != nil && floats.Distance(inside, p.accepted, math.Inf(1)) > p.longestStep() {
		return math.Inf(1) // the line search retreats, at no cost
	}
	p.requests++
	p.trials++
	outside, f := p.distance(x, inside), p.value(inside)
	p.clamped = p.clamped || outside > 0
	switch {
	case !p.uses.Grad:
		p.meanTrial += (min(f, p.F+farTrial*p.tolerance()) - p.meanTrial) / meanWindow
		// A plateau outside the bounds would hold the method there.
		return f + p.valueUnit()*outside*outside
	case outside > 0 && p.basis == nil && len(p.history) > 0 && p.history[len(p.history)-1]-f < p.threshold() && !p.Method.projects:
		return math.Inf(1) // the plateau's zero slope would pass for a minimum
	}
	return f
}

// distance is measured in the units that the run would have without zoom.
func (p *subproblem) distance(a, b []float64) float64 {
	distance := 0.0
	for _, i := range p.free {
		distance = math.Hypot(distance, (a[i]-b[i])/(p.units[i]/p.zoom))
	}
	return distance
}

func (p *subproblem) gradientAt(grad, u []float64) {
	x, inside := p.point(u)
	all := p.gradient(inside)
	for a, i := range p.free {
		grad[a] = p.units[i] * all[i]
		if x[i] != inside[i] && !p.Method.projects {
			grad[a] = 0
		}
	}
	if p.basis != nil {
		g := mat.NewVecDense(len(grad), grad)
		g.MulVec(p.basis.T(), g)
	}
}

func (p *subproblem) hessianAt(h *mat.SymDense, u []float64) {
	_, inside := p.point(u)
	unit := p.units[0] // with gradients, all are alike
	h.ScaleSym(unit*unit, p.hessian(inside, p.free))
	if p.basis != nil {
		var turned mat.Dense
		turned.Product(p.basis.T(), h, p.basis)
		h.CopySym(mat.NewSymDense(len(u), turned.RawMatrix().Data))
	}
}

// status ends a run whose line search is lost.
func (p *subproblem) status() (optimize.Status, error) {
	limit := maxTrials
	if p.basis != nil {
		limit = maxPreconditionedTrials
	} else if !p.uses.Grad {
		limit = maxTrialsPerCoordinate * (len(p.free) + 1)
	}
	// Asking for the last value again costs no evaluation, so requests need a limit too.
	if p.Stop != "" || p.trials > limit || p.requests/2 > p.MaxEvaluations {
		return optimize.Failure, nil
	}
	return optimize.NotTerminated, nil
}

// Init implements optimize.Converger.
func (*subproblem) Init(int) {}

// Converged implements optimize.Converger. It is called at the start, and after each step.
func (p *subproblem) Converged(at *optimize.Location) optimize.Status {
	x, inside := p.point(at.X)
	p.accepted, p.trials, p.history = inside, 0, append(p.history, p.F)
	p.crossed = p.uses.Grad && !p.Method.projects && !slices.Equal(x, inside)
	p.guard(func() {
		if p.last.grad != nil && slices.Equal(p.last.x, inside) {
			p.record(p.last)
		}
		p.afterStep()
		p.finished = p.Stop == "" && p.stoppedGaining()
	})
	if p.Stop != "" || p.finished || p.crossed || p.outgrown() || p.basis != nil && len(p.history) > preconditionerSteps {
		return optimize.Success
	}
	return optimize.NotTerminated
}

// guarded catches a panic in Run, which gonum calls on a goroutine of its own.
type guarded struct {
	optimize.Method
	failure error
}

// Run implements optimize.Method.
func (g *guarded) Run(operations chan<- optimize.Task, results <-chan optimize.Task, tasks []optimize.Task) {
	defer func() {
		if r := recover(); r != nil {
			g.failure = fmt.Errorf("panic: %v", r)
			operations <- optimize.Task{Op: optimize.MethodDone}
			for range results {
			}
			close(operations)
		}
	}()
	g.Method.Run(operations, results, tasks)
}

// Status implements optimize.Statuser. A search judges the outcome for itself.
func (*guarded) Status() (optimize.Status, error) { return optimize.MethodConverge, nil }
