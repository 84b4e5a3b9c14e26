package optim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// A search is a series of legs. A leg is one run of gonum's method from the
// best point so far, over the coordinates that no bound holds. A trial point
// outside the bounds is evaluated at the nearest point inside; a step that is
// accepted there ends the leg, so that the next can hold that coordinate.
type leg struct {
	*search
	origin []float64
	free   []int
	basis  *mat.TriDense // x[free] = origin[free] + basis·u; nil for the identity

	promise  float64   // the gain that the preconditioner predicts
	scatter  float64   // a running mean of the trials' values
	anchor   []float64 // the last accepted point
	history  []float64 // the best value at each step
	spent    int       // evaluations before the leg
	trials   int       // evaluations since the last step
	clamped  bool      // whether any trial was outside the bounds
	finished bool      // whether the steps have stopped gaining
}

const (
	// legSteps is how long a preconditioner lasts.
	legSteps = 3
	// maxStep bounds each coordinate's move in one preconditioned step.
	maxStep = 3.0
)

func (s *search) runLeg() {
	l := &leg{search: s, origin: s.X, anchor: s.X, spent: s.Cost.Values, scatter: s.F, promise: math.Inf(1)}
	before, walls, grad := s.F, s.walls, make([]float64, len(s.X))
	if s.uses.Grad {
		grad = s.gradient(s.X)
	}
	var steepest float64
	if l.free, steepest = s.movable(s.X, grad); len(l.free) == 0 || s.uses.Grad && steepest < 10*s.Tolerance {
		s.end(Converged, nil)
	}
	if s.Stop == "" && s.Method.Precondition {
		if l.precondition(grad); l.promise < s.Tolerance {
			s.end(Converged, nil)
		}
	}
	if s.Stop != "" {
		return
	}
	l.run()
	// A bound that held a coordinate at the start of the leg may no longer do so.
	walled, held := s.walls > walls, len(l.free) < len(s.X)
	steep := s.uses.Grad && min(l.promise, steepest/10) > 100*s.Tolerance
	switch gain := before - s.F; {
	case !s.uses.Grad && l.scatter-s.F > 10*s.Tolerance && s.reach > 1e-6:
		// The trials never closed in, as those of gonum's CMA-ES seldom do: it
		// adapts a step size but does not sample with it. So look nearer.
		s.reach /= 3
	case gain >= s.Tolerance && (!l.finished || l.clamped || held || walled || s.reach < 1 || s.Method.Precondition):
	case walled && (l.trials > 0 || steep):
		s.end(Blocked, nil)
	case steep && (l.trials > 0 || len(l.history) < 2):
		s.end(Stalled, nil)
	default:
		s.end(Converged, nil)
	}
}

// precondition sets the basis to λ·U⁻¹, where UᵀU is the Hessian and
// λ = ‖U⁻ᵀg‖. gonum's first step has length 1, which is then Newton's.
func (l *leg) precondition(grad []float64) {
	h, g := l.hessian(l.origin, l.free), mat.NewVecDense(len(l.free), nil)
	for a, i := range l.free {
		g.SetVec(a, grad[i])
		// A coordinate about to meet its bound must not drag others along.
		if next := l.origin[i] - grad[i]/h.At(a, a); next < l.Lower[i] || next > l.Upper[i] {
			for b := range l.free {
				if b != a {
					h.SetSym(a, b, 0)
				}
			}
		}
	}
	var chol mat.Cholesky
	for ridge := 1e-12 * mat.Norm(h, 1); !chol.Factorize(h); ridge = max(10*ridge, 1e-300) {
		for a := range l.free {
			h.SetSym(a, a, h.At(a, a)+ridge)
		}
	}
	l.basis = &mat.TriDense{}
	_ = l.basis.InverseTri(chol.RawU()) // only warns of a large condition number
	var whitened mat.VecDense
	whitened.MulVec(l.basis.T(), g)
	size := whitened.Norm(2)
	if l.promise = size * size / 2; !(size*mat.Norm(l.basis, 1) < 1e100) {
		l.basis = nil
		return
	}
	// gonum's line search gives up before it can shorten a huge step enough.
	var step mat.VecDense
	step.MulVec(l.basis, &whitened)
	l.basis.ScaleTri(size*min(1, 1024*maxStep/step.Norm(math.Inf(1))), l.basis)
}

// point maps the leg's coordinates to the problem's: as they are, and inside the bounds.
func (l *leg) point(u []float64) (x, inside []float64) {
	if l.basis != nil {
		var move mat.VecDense
		move.MulVec(l.basis, mat.NewVecDense(len(u), u))
		u = move.RawVector().Data
	}
	x = slices.Clone(l.origin)
	for a, i := range l.free {
		x[i] += l.reach * u[a]
	}
	return x, l.clamp(x)
}

func (l *leg) run() {
	method := l.Method.New(l.Rand)
	if bfgs, ok := method.(*optimize.BFGS); ok && l.basis != nil {
		// Should the curvature turn negative, the next leg starts afresh.
		bfgs.Linesearcher = &optimize.Backtracking{}
	}
	p := optimize.Problem{
		Func: func(u []float64) (f float64) {
			f = math.Inf(1)
			l.guard(func() { f = l.valueAt(u) })
			return f
		},
		Status: l.status,
	}
	if l.uses.Grad {
		p.Grad = func(grad, u []float64) { l.guard(func() { l.gradientAt(grad, u) }) }
	}
	if l.uses.Hess {
		p.Hess = func(h *mat.SymDense, u []float64) { l.guard(func() { l.hessianAt(h, u) }) }
	}
	safe := &guarded{Method: method}
	// The search has the best point, and what went wrong shows in the gain.
	_, _ = optimize.Minimize(p, make([]float64, len(l.free)), &optimize.Settings{Converger: l}, safe)
	if safe.failure != nil {
		l.end(Failed, safe.failure)
	}
}

func (l *leg) valueAt(u []float64) float64 {
	x, inside := l.point(u)
	if l.basis != nil && floats.Distance(inside, l.anchor, math.Inf(1)) > maxStep {
		return math.Inf(1) // the line search retreats, at no cost
	}
	l.trials++
	outside, f := floats.Distance(x, inside, 2), l.value(inside)
	l.clamped = l.clamped || outside > 0
	switch {
	case !l.uses.Grad:
		l.scatter += (min(f, l.F+1) - l.scatter) / 4
		return f + outside*outside // a plateau would hold the method there
	case outside > 0 && l.basis == nil && len(l.history) > 0 && l.history[len(l.history)-1]-f < l.Tolerance:
		return math.Inf(1) // the plateau's zero slope would pass for a minimum
	}
	return f
}

func (l *leg) gradientAt(grad, u []float64) {
	x, inside := l.point(u)
	all := l.gradient(inside)
	for a, i := range l.free {
		if grad[a] = all[i]; x[i] != inside[i] {
			grad[a] = 0
		}
	}
	if l.basis != nil {
		g := mat.NewVecDense(len(grad), grad)
		g.MulVec(l.basis.T(), g)
	}
}

func (l *leg) hessianAt(h *mat.SymDense, u []float64) {
	_, inside := l.point(u)
	if h.CopySym(l.hessian(inside, l.free)); l.basis != nil {
		var turned mat.Dense
		turned.Product(l.basis.T(), h, l.basis)
		h.CopySym(mat.NewSymDense(len(u), turned.RawMatrix().Data))
	}
}

// status ends a leg whose line search is lost.
func (l *leg) status() (optimize.Status, error) {
	limit := 40
	if l.basis != nil {
		limit = 8
	} else if !l.uses.Grad {
		limit = 100 * (len(l.free) + 1)
	}
	if l.Stop != "" || l.trials > limit {
		return optimize.Failure, nil
	}
	return optimize.NotTerminated, nil
}

// Init implements optimize.Converger.
func (*leg) Init(int) {}

// Converged implements optimize.Converger. It is called at the start, and after each step.
func (l *leg) Converged(at *optimize.Location) optimize.Status {
	x, inside := l.point(at.X)
	l.anchor, l.trials, l.history = inside, 0, append(l.history, l.F)
	steps, patience := len(l.history)-1, 3
	if !l.uses.Grad {
		patience = max(3, (20+15*len(x))*(steps+1)/(l.Cost.Values-l.spent+1))
	}
	l.guard(func() {
		if l.Abandon != nil && l.Abandon(slices.Clone(l.X), l.F) {
			l.end(Abandoned, nil)
		}
	})
	if l.last.grad != nil && slices.Equal(l.last.x, l.X) {
		if _, steepest := l.movable(l.X, l.last.grad); steepest < 10*l.Tolerance {
			l.end(Converged, nil)
		}
	}
	if l.basis != nil {
		patience = 1 // the next leg's promise decides
	}
	l.finished = steps >= patience && l.history[steps-patience]-l.F < l.Tolerance
	if l.Stop != "" || l.finished || l.uses.Grad && !slices.Equal(x, inside) || l.basis != nil && steps >= legSteps {
		return optimize.Success
	}
	return optimize.NotTerminated
}
