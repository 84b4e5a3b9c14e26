package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/model"
)

// density is the negative log posterior of a Space's coordinates x, for one
// goroutine. It is a function of unbounded u, with
//
//	x = lower + arith.Softplus(u − lower) − arith.Softplus(u − upper),
//
// which is u itself far from the bounds.
type density struct {
	*Space
	ctx    context.Context
	w      *model.Workspace
	belief *hyperprior
}

func (s *Space) density(ctx context.Context) *density {
	d := &density{Space: s, ctx: ctx, w: &model.Workspace{}, belief: s.hyperprior()}
	d.w.Begin()
	return d
}

func logistic(v float64) float64 { return 1 / (1 + math.Exp(-v)) }

func (d *density) bounded(u []float64) []float64 {
	x := make([]float64, len(u))
	for a, v := range u {
		x[a] = min(d.Lower[a]+arith.Softplus(v-d.Lower[a])-arith.Softplus(v-d.Upper[a]), d.Upper[a])
	}
	return x
}

// jacobian returns ∂x/∂u, and the first two derivatives of minus its logarithm.
func (d *density) jacobian(u []float64, a int) (slope, first, second float64) {
	above, below := logistic(u[a]-d.Lower[a]), logistic(d.Upper[a]-u[a])
	return above * below * -math.Expm1(d.Lower[a]-d.Upper[a]), above - below, above*(1-above) + below*(1-below)
}

func (d *density) value(u []float64) float64 {
	x := d.bounded(u)
	f, err := d.Value(d.ctx, d.w, x)
	if err != nil {
		return math.Inf(1)
	}
	for a := range u {
		slope, _, _ := d.jacobian(u, a)
		f -= math.Log(slope)
	}
	return f + d.belief.penalty(nil, x)
}

func (d *density) gradient(grad, u []float64) {
	x := d.bounded(u)
	_ = d.Gradient(d.ctx, d.w, grad, x) // NaN says it
	d.belief.penalty(grad, x)
	for a := range u {
		slope, first, _ := d.jacobian(u, a)
		grad[a] = grad[a]*slope + first
	}
}

// curvature is positive definite. Against a bound, the jacobian and the slope that
// presses on it together have a curvature of about 1.
func (d *density) curvature(h *mat.SymDense, u []float64) {
	if d.Curvature(d.ctx, d.w, h, d.bounded(u)) != nil {
		return // NaN says it
	}
	d.belief.curve(h)
	slopes := make([]float64, len(u))
	for a := range u {
		slope, first, second := d.jacobian(u, a)
		slopes[a] = slope
		for b := range a + 1 {
			h.SetSym(a, b, h.At(a, b)*slope*slopes[b])
		}
		h.SetSym(a, a, h.At(a, a)+second+first*first)
	}
}

func (d *density) problem() optimize.Problem {
	return optimize.Problem{Func: d.value, Grad: d.gradient, Hess: d.curvature}
}
