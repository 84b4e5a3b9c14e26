package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
)

// Coordinates is the likelihood, with its priors and noise floor, as a function
// of a vector: one coordinate for each of some parameters.
type Coordinates struct {
	*Likelihood
	Places []int // in the Table
	// Pinned is the amplitude that profiling holds at its unit, or −1.
	Pinned int
}

// Coordinates has one for each free parameter.
func (l *Likelihood) Coordinates() Coordinates { return Coordinates{l, l.Free, -1} }

// Profiled has one fewer, if the overall amplitude can be solved in closed form.
// The other amplitudes and the noise are then relative to it.
func (l *Likelihood) Profiled() Coordinates {
	tied := func(p Param) bool { return p.ScalesTarget() && p.Constrained() && !(p.Fixed && p.Start == 0) }
	if !l.scalable || slices.ContainsFunc(l.Table, tied) {
		return l.Coordinates()
	}
	pinned := slices.IndexFunc(l.Table, func(p Param) bool { return p.Role == cov.Amplitude })
	return Coordinates{l, slices.DeleteFunc(slices.Clone(l.Free), func(i int) bool { return i == pinned }), pinned}
}

func (c Coordinates) mode() mode {
	if c.Pinned >= 0 {
		return profiled
	}
	return penalised
}

// Param returns the parameter of coordinate a.
func (c Coordinates) Param(a int) *Param { return &c.Table[c.Places[a]] }

// Vector returns the coordinates of every parameter's values.
func (c Coordinates) Vector(values []float64) []float64 {
	x := make([]float64, len(c.Places))
	for a, i := range c.Places {
		x[a] = c.Table[i].Coordinate(values[i])
		if c.Pinned >= 0 && c.Table[i].ScalesTarget() {
			x[a] += math.Log(c.Set.Unit() / values[c.Pinned])
		}
	}
	return x
}

// ValuesAt is the inverse of Vector, within the bounds and the noise floor, for a
// covariance that profiling multiplied by scale.
func (c Coordinates) ValuesAt(x []float64, scale float64) []float64 {
	values := c.unscaled(nil, x)
	c.Floor(values)
	for i := range values {
		if c.Table[i].ScalesTarget() {
			values[i] *= math.Sqrt(scale)
		}
	}
	return values
}

func (c Coordinates) unscaled(dst, x []float64) []float64 {
	dst = c.Table.Starts(dst)
	if c.Pinned >= 0 {
		dst[c.Pinned] = c.Table[c.Pinned].Unit
	}
	for a, i := range c.Places {
		dst[i] = c.Table[i].ValueAt(x[a])
	}
	return dst
}

// outside reports whether coordinate a of x is past its parameter's bounds.
func (c Coordinates) outside(x []float64, a int) bool {
	p := c.Param(a)
	return x[a] < p.Coordinate(p.Bound.Low) || x[a] > p.Coordinate(p.Bound.High)
}

// Value evaluates at x, and leaves the factor in w.
func (c Coordinates) Value(ctx context.Context, w *Workspace, x []float64) (float64, error) {
	w.key = w.key[:0]
	if len(x) != len(c.Places) {
		return 0, fmt.Errorf("%d coordinates for %d free parameters", len(x), len(c.Places))
	}
	w.values = c.unscaled(w.values, x)
	for _, i := range c.Places {
		if c.Table[i].check(w.values[i]) != nil {
			return 0, ErrNotFinite
		}
	}
	f, err := c.value(ctx, w, w.values, c.mode())
	if err == nil {
		w.key = append(w.key, x...)
	}
	return f, err
}

// Gradient reuses the factor if w is at x. A failure gives NaN.
func (c Coordinates) Gradient(ctx context.Context, w *Workspace, grad, x []float64) (err error) {
	if !w.holds(x) || w.mode != c.mode() {
		_, err = c.Value(ctx, w, x)
	}
	if err == nil {
		err = c.gradient(ctx, w)
	}
	for a := range grad {
		grad[a] = math.NaN()
		if err == nil {
			grad[a] = w.grad[c.Places[a]]
		}
	}
	return err
}

// Curvature is the average information. A failure gives NaN.
func (c Coordinates) Curvature(ctx context.Context, w *Workspace, h *mat.SymDense, x []float64) (err error) {
	if !w.holds(x) || w.mode != c.mode() {
		_, err = c.Value(ctx, w, x)
	}
	if err == nil {
		err = c.information(ctx, w, h, c.Places)
	}
	if err != nil {
		h.ScaleSym(math.NaN(), h)
	}
	return err
}

// Hessian is the average information plus ½·|gradient| on the diagonal. The
// addition keeps Newton's steps short where the likelihood is nearly flat.
func (c Coordinates) Hessian(ctx context.Context, w *Workspace, h *mat.SymDense, x []float64) (err error) {
	if !w.holds(x) || w.mode != c.mode() || len(w.grad) == 0 {
		err = c.Gradient(ctx, w, make([]float64, len(x)), x)
	}
	if err = cmp.Or(c.Curvature(ctx, w, h, x), err); err != nil {
		return err
	}
	for a, i := range c.Places {
		h.SetSym(a, a, h.At(a, a)+math.Abs(w.grad[i])/2)
	}
	return nil
}
