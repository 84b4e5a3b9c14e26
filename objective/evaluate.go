package objective

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/likelihood"
)

// mode says what is added to the plain likelihood.
type mode int

const (
	plain    mode = iota
	searched      // the noise floor and the priors
	profiled      // those, at the best common multiple of the amplitudes and the noise
)

// leastScale keeps the profile finite when the trend fits the target exactly.
const leastScale = 1e-20

// evaluation is the state of one point, from its value to its curvature.
type evaluation struct {
	*likelihood.Evaluator
	key []float64 // the caller's name for the point, once it has a value

	mode    mode
	values  []float64 // of the parameters
	at      likelihood.Point
	floored bool
	scale   float64 // that profiling multiplies the covariance by
	raw     []float64
	grad    []float64 // with respect to each log parameter; empty until asked for
}

// floor raises a learned noise to its floor, and reports whether it had to.
func (o *Objective) floor(values []float64) bool {
	noise, least := &values[len(values)-1], min(math.Sqrt(NoiseFloor)*o.model.Kernel.Signal(values), o.noise().bound.High)
	if o.noise().fixed || *noise >= least*(1-1e-12) {
		return false
	}
	*noise = least
	return true
}

// point converts values to internal units, reusing theta.
func (o *Objective) point(theta, values []float64) likelihood.Point {
	unit := o.model.Set.Unit()
	theta = append(theta[:0], values...)
	for i := range theta {
		if o.params[i].scalesTarget() {
			theta[i] /= unit
		}
	}
	noise := theta[len(theta)-1]
	at := likelihood.Point{Theta: theta[:len(theta)-1], NoiseVar: noise * noise}
	if signal := o.model.Kernel.Signal(theta); o.jitter {
		at.Jitter = NoiseFloor * signal * signal
	}
	return at
}

func (o *Objective) value(ctx context.Context, e *evaluation, values []float64, m mode) (float64, error) {
	o.pool.equip(e)
	e.mode, e.values, e.scale, e.key, e.grad = m, append(e.values[:0], values...), 1, e.key[:0], e.grad[:0]
	e.floored = m != plain && o.floor(e.values)
	e.at = o.point(e.at.Theta, e.values)
	v, err := e.Value(ctx, o.pool.share(), e.at)
	if err != nil {
		return 0, err
	}
	if m == profiled {
		e.scale = max(v.Quad/v.Count, leastScale)
	}
	f := v.NLL(e.scale) + o.model.Set.Jacobian(v.Count, e.at.NoiseVar)
	for i := range o.params {
		z, _ := o.surprise(e, i)
		f += z * z / 2
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, errNotFinite
	}
	return f, nil
}

// surprise is how many standard deviations a parameter is from its prior's
// median, and the derivative of that with respect to its logarithm.
func (o *Objective) surprise(e *evaluation, i int) (z, slope float64) {
	p := &o.params[i]
	if e.mode == plain || p.fixed || p.prior == (Prior{}) {
		return 0, 0
	}
	return math.Log(e.values[i]/p.prior.Median) / p.prior.LogSD, 1 / p.prior.LogSD
}

// chain turns the likelihood's derivatives, for the kernel's parameters in some
// and then the noise and the jitter, into those for their logarithms and the
// noise's. The jitter, and a noise at its floor, follow the amplitudes.
func (o *Objective) chain(e *evaluation, dst, raw []float64, some []int) {
	noise := len(some)
	copy(dst, raw[:noise])
	dst[noise] = 2 * e.at.NoiseVar * raw[noise]
	follows := 2 * e.at.Jitter * raw[noise+1]
	if e.floored {
		if e.values[o.noise().index] < o.noise().bound.High {
			follows += dst[noise]
		}
		dst[noise] = 0
	}
	for a := 0; a < noise && follows != 0; a++ {
		dst[a] += follows * o.share(e, some[a])
	}
}

// share is a parameter's part in the sum of the squared amplitudes.
func (o *Objective) share(e *evaluation, i int) float64 {
	if o.params[i].Role != cov.Amplitude {
		return 0
	}
	part := e.values[i] / o.model.Kernel.Signal(e.values)
	return part * part
}

// gradient follows value, and sets e.grad.
func (o *Objective) gradient(ctx context.Context, e *evaluation) error {
	count := len(o.params)
	e.raw, e.grad = append(e.raw[:0], make([]float64, count+1)...), e.grad[:0]
	if err := e.Gradient(ctx, o.pool.share(), e.scale, e.raw); err != nil {
		return err
	}
	if z, slope := o.surprise(e, count-1); z != 0 {
		e.raw[count-1] += z * slope / (2 * e.at.NoiseVar)
	}
	e.grad = append(e.grad, make([]float64, count)...)
	o.chain(e, e.grad, e.raw, o.kernelParams)
	for i := range count - 1 {
		z, slope := o.surprise(e, i)
		e.grad[i] += z * slope
	}
	return nil
}

// information follows value, and sets dst to the curvature in the logarithms of
// some free parameters. Fixed ones cost nothing.
func (o *Objective) information(ctx context.Context, e *evaluation, dst *mat.SymDense, coordinates []int) error {
	some := slices.DeleteFunc(slices.Clone(o.free), func(i int) bool { return i == o.noise().index })
	raw, err := e.Information(ctx, o.pool.share(), e.scale, some)
	if err != nil {
		return err
	}
	covered := slices.Concat(some, []int{o.noise().index})
	count := len(covered)
	half, info, line := mat.NewDense(count+1, count, nil), mat.NewSymDense(count, nil), make([]float64, count+1)
	for a := range count + 1 {
		o.chain(e, half.RawRowView(a), mat.Row(line, a, raw), some)
	}
	direction := mat.NewVecDense(count, nil) // in which profiling moves
	for a, i := range covered {
		row := info.RawSymmetric().Data[a*count:][:count]
		o.chain(e, row, mat.Col(line, a, half), some)
		_, slope := o.surprise(e, i)
		if row[a] += slope * slope; o.params[i].scalesTarget() {
			direction.SetVec(a, 1)
		}
	}
	var pull mat.VecDense
	if pull.MulVec(info, direction); e.mode == profiled && mat.Dot(&pull, direction) > 0 {
		info.SymRankOne(info, -1/mat.Dot(&pull, direction), &pull)
	}
	places := make([]int, len(coordinates))
	for a, i := range coordinates {
		places[a], _ = slices.BinarySearch(covered, i)
	}
	dst.SubsetSym(info, places)
	return nil
}
