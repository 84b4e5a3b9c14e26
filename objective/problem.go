package objective

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// space maps logarithmic coordinates to some of the parameters.
type space struct {
	*Objective
	coordinates []int
	mode        mode
	pinned      int // the amplitude that profiling holds at its unit, or −1
}

func (o *Objective) space() space { return space{o, o.free, searched, -1} }

// valuesAt lists every parameter at x, within its bounds.
func (s space) valuesAt(dst, x []float64) []float64 {
	if dst = s.values(dst); s.pinned >= 0 {
		dst[s.pinned] = s.params[s.pinned].unit
	}
	for a, i := range s.coordinates {
		switch p := &s.params[i]; {
		case x[a] <= math.Log(p.bound.Low): // exactly, as exp(log(v)) need not be v
			dst[i] = p.bound.Low
		case x[a] >= math.Log(p.bound.High):
			dst[i] = p.bound.High
		default:
			dst[i] = p.clamp(math.Exp(x[a]))
		}
	}
	return dst
}

// outside reports whether coordinate a of x is past its parameter's bounds.
func (s space) outside(x []float64, a int) bool {
	b := s.params[s.coordinates[a]].bound
	return x[a] < math.Log(b.Low) || x[a] > math.Log(b.High)
}

func (s space) valueAt(ctx context.Context, e *evaluation, x []float64) (float64, error) {
	if e.key = e.key[:0]; len(x) != len(s.coordinates) {
		return 0, fmt.Errorf("%d coordinates for %d free parameters", len(x), len(s.coordinates))
	}
	e.values = s.valuesAt(e.values, x)
	for _, i := range s.coordinates {
		if s.params[i].check(e.values[i]) != nil {
			return 0, errNotFinite
		}
	}
	f, err := s.value(ctx, e, e.values, s.mode)
	if err == nil {
		e.key = append(e.key, x...)
	}
	return f, err
}

// gradientAt reuses the factor if e is at x. A failure gives NaN.
func (s space) gradientAt(ctx context.Context, e *evaluation, grad, x []float64) (err error) {
	if !e.holds(x) || e.mode != s.mode {
		_, err = s.valueAt(ctx, e, x)
	}
	if err == nil {
		err = s.gradient(ctx, e)
	}
	for a := range grad {
		if grad[a] = 0; err != nil {
			grad[a] = math.NaN()
		} else if !s.outside(x, a) {
			grad[a] = e.grad[s.coordinates[a]]
		}
	}
	return err
}

// hessianAt is the average information plus ½·|gradient| on the diagonal. The
// addition keeps Newton's steps short where the likelihood is nearly flat.
func (s space) hessianAt(ctx context.Context, e *evaluation, h *mat.SymDense, x []float64) (err error) {
	if !e.holds(x) || e.mode != s.mode || len(e.grad) == 0 {
		err = s.gradientAt(ctx, e, make([]float64, len(x)), x)
	}
	if err == nil {
		err = s.information(ctx, e, h, s.coordinates)
	}
	if err != nil {
		h.ScaleSym(math.NaN(), h)
		return err
	}
	for a, i := range s.coordinates {
		h.SetSym(a, a, h.At(a, a)+math.Abs(e.grad[i])/2)
	}
	return nil
}

// Problem returns the negative log likelihood, plus any priors' penalty, with a
// logarithmic coordinate for each of Names. Its value at x is that of Params(x),
// or +Inf where the covariance is singular. Past a bound the value is flat, and
// Grad gives the slope at the bound if that leads back inside. Below the noise
// floor, the value rises by half the squared distance. Hess is an approximation,
// the average-information matrix. The functions are safe for concurrent calls.
func (o *Objective) Problem() optimize.Problem {
	s, ctx := o.space(), context.Background()
	return optimize.Problem{
		Func: func(x []float64) float64 {
			e := o.pool.take(x)
			defer o.pool.give(e)
			f, err := s.valueAt(ctx, e, x)
			if err != nil {
				return math.Inf(1)
			}
			return f + s.undershoot(e, x, nil)
		},
		Grad: func(grad, x []float64) {
			e := o.pool.take(x)
			defer o.pool.give(e)
			if s.gradientAt(ctx, e, grad, x) == nil { // or else NaN says it
				s.beckon(e, x, grad)
				s.undershoot(e, x, grad)
			}
		},
		Hess: func(h *mat.SymDense, x []float64) {
			e := o.pool.take(x)
			defer o.pool.give(e)
			_ = s.hessianAt(ctx, e, h, x)
		},
	}
}

// beckon sets the gradient, where x is past a bound, to the slope at the bound if
// that falls inwards. The true gradient there is zero, which would strand a
// search that has overshot. A penalty would put a kink at an optimum on the bound.
func (s space) beckon(e *evaluation, x, grad []float64) {
	for a, i := range s.coordinates {
		if s.outside(x, a) && e.grad[i]*(x[a]-math.Log(e.values[i])) > 0 {
			grad[a] = e.grad[i]
		}
	}
}

// undershoot is a penalty for a noise below its floor, and adds its gradient to
// grad unless that is nil. The floor moves with the amplitudes, so a search
// that passes under it needs a true slope to come back by.
func (s space) undershoot(e *evaluation, x, grad []float64) float64 {
	if !e.floored {
		return 0
	}
	last, floor := len(x)-1, e.values[len(e.values)-1]
	depth := math.Log(floor) - x[last]
	for a := range grad {
		if a == last {
			grad[a] -= depth
		} else if floor < s.noise().bound.High && !s.outside(x, a) {
			grad[a] += depth * s.share(e, s.coordinates[a])
		}
	}
	return depth * depth / 2
}

// Start returns the coordinates of Options.Start, completed from the data's scales.
func (o *Objective) Start() []float64 { return o.space().vector(o.values(nil)) }

func (s space) vector(values []float64) []float64 {
	x := make([]float64, len(s.coordinates))
	for a, i := range s.coordinates {
		x[a] = math.Log(values[i])
	}
	return x
}

// Params returns every parameter at the coordinates x, held within its bounds
// and the noise floor. It returns nil if x has the wrong length.
func (o *Objective) Params(x []float64) Params {
	if len(x) != len(o.free) {
		return nil
	}
	values := o.space().valuesAt(nil, x)
	o.floor(values)
	return o.named(values)
}

// Vector returns the coordinates of params, which must give every free parameter.
func (o *Objective) Vector(params Params) ([]float64, error) {
	values, err := o.complete(params)
	if err != nil {
		return nil, err
	}
	return o.space().vector(values), nil
}

// Information returns the average-information matrix of the free parameters'
// logarithms, priors included. Its inverse estimates their covariance.
func (o *Objective) Information(ctx context.Context, params Params) (*mat.SymDense, error) {
	values, err := o.complete(params)
	free := &mat.SymDense{}
	if err != nil || len(o.free) == 0 {
		return free, err
	}
	e := o.pool.take(nil)
	defer o.pool.give(e)
	if _, err := o.value(ctx, e, values, searched); err != nil {
		return nil, err
	}
	return free, o.information(ctx, e, free, o.free)
}
