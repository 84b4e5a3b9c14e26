package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// Problem returns the likelihood for an optimiser that knows of no bounds.
// objective.Objective.Problem describes it.
func (l *Likelihood) Problem() optimize.Problem {
	c, ctx := l.Coordinates(), context.Background()
	return optimize.Problem{
		Func: func(x []float64) float64 {
			x, _ = c.Fold(x)
			eased := c.Ease(x)
			w := l.Take(eased)
			defer l.Give(w)
			f, err := c.Value(ctx, w, eased)
			if err != nil {
				return math.Inf(1)
			}
			return f + c.floorPenalty(w, x, nil)
		},
		Grad: func(grad, x []float64) {
			x, slopes := c.Fold(x)
			eased := c.Ease(x)
			w := l.Take(eased)
			defer l.Give(w)
			if c.Gradient(ctx, w, grad, eased) != nil { // NaN says it
				return
			}
			c.floorGradient(w, x, grad)
			if slopes != nil {
				floats.Mul(grad, slopes)
			}
		},
		Hess: func(h *mat.SymDense, x []float64) {
			x, slopes := c.Fold(x)
			eased := c.Ease(x)
			w := l.Take(eased)
			defer l.Give(w)
			if c.Hessian(ctx, w, h, eased) != nil { // NaN says it
				return
			}
			c.floorHessian(w, x, h)
			for a := range slopes {
				for b := range a + 1 {
					h.SetSym(a, b, h.At(a, b)*slopes[a]*slopes[b])
				}
				if slopes[a] != 1 { // the fold's own curvature, at most
					h.SetSym(a, a, h.At(a, a)+2*foldRate*foldRate*math.Abs(w.grad[c.Places[a]]))
				}
			}
		},
	}
}

const (
	// deepestFold bounds how far inside a coordinate is folded, if it has one bound.
	deepestFold = 20
	// With a foldRate of 1, a quarter of BFGS's searches stalled at a bound.
	foldRate = 12
)

// Fold takes a coordinate that is d past a bound to about (foldRate·d)² inside it. A value
// that stayed flat out there would strand a search that overshot, and a penalty
// would put a kink at an optimum on the bound. It also returns the derivatives of
// the coordinates, or nil if none has moved.
func (c Coordinates) Fold(x []float64) (folded, slopes []float64) {
	folded = x
	for a := 0; a < len(x) && len(x) == len(c.Places); a++ {
		if !c.outside(x, a) {
			continue
		}
		if slopes == nil {
			folded, slopes = slices.Clone(x), slices.Repeat([]float64{1}, len(x))
		}
		p := c.Param(a)
		low, high := p.Coordinate(p.Bound.Low), p.Coordinate(p.Bound.High)
		bound, inward, depth := low, 1.0, min(high-low, deepestFold)
		if x[a] > high {
			bound, inward = high, -1
		}
		sin, cos := math.Sincos(foldRate * (x[a] - bound) / math.Sqrt(depth))
		folded[a] = min(max(bound+inward*depth*sin*sin, low), high)
		slopes[a] = inward * 2 * foldRate * math.Sqrt(depth) * sin * cos
	}
	return folded, slopes
}
