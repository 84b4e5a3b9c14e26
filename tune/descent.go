package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/optim"
)

// firstStep is the length of a descent's first step, short enough to stay in the
// start's own basin. It is a power of two, so that bounds are met exactly.
const firstStep = 1.0 / 32

// descend follows the gradient from each start, along the continuous axes and, if
// relax is set, the grids.
func (s *search) descend(ctx context.Context, starts []candidate, relax bool) ([]candidate, error) {
	method := s.quasiNewton
	if s.space.constrained() {
		method = s.projectedGradient
	}
	ends := slices.Clone(starts)
	err := parallel.For(ctx, parallel.Cores(s.workers), len(starts), func(_, i int) error {
		if free := s.space.movable(s.space.values(starts[i].u), relax); len(free) > 0 {
			ends[i] = method(ctx, starts[i], free)
		}
		return nil
	})
	return ends, cmp.Or(err, ctx.Err())
}

// evaluate is +Inf where f fails, so that a descent retreats from there.
func (f gradientFunc) evaluate(grad, u []float64) float64 {
	value, err := f(grad, u)
	if err != nil || floats.HasNaN(grad) {
		return math.Inf(1)
	}
	return value
}

// patience is how many gains in a row, each under the tolerance, end a descent. The
// predictions of a large model jump where its neighbourhoods change, and a line search
// would creep up to such an edge for a hundred values.
const patience = 5

// progress follows the values of one descent.
type progress struct {
	lowest, tolerance float64
	smallGains        int
}

func (p *progress) record(value float64) {
	if value < p.lowest {
		p.smallGains++
		if p.lowest-value > p.tolerance {
			p.smallGains = 0
		}
		p.lowest = value
	}
}

func (p *progress) stalled() bool { return p.smallGains >= patience }

// quasiNewton moves the free axes within their ranges. If it fails, the start stands.
func (s *search) quasiNewton(ctx context.Context, start candidate, free []int) candidate {
	opts, from := s.local, make([]float64, len(free))
	opts.WellScaled = true
	for j, k := range free {
		a := &s.space.axes[k]
		from[j] = start.u[k] / firstStep
		opts.Lower = append(opts.Lower, a.coordinate(a.Low)/firstStep)
		opts.Upper = append(opts.Upper, a.coordinate(a.High)/firstStep)
	}
	place := func(moved []float64) []float64 {
		u := slices.Clone(start.u)
		for j, k := range free {
			u[k] = moved[j] * firstStep
		}
		return u
	}
	f, last := s.surface.withGradient(), make([]float64, len(start.u))
	gains := progress{lowest: math.Inf(1), tolerance: opts.Tolerance}
	end := optim.Minimize(ctx, optimize.Problem{
		Func: func(moved []float64) float64 {
			value := f.evaluate(last, place(moved))
			gains.record(value)
			return value
		},
		Status: func() (optimize.Status, error) {
			if gains.stalled() {
				return optimize.FunctionConvergence, nil
			}
			return optimize.NotTerminated, nil
		},
		// optim calls Grad only right after Func, at the same point.
		Grad: func(grad, _ []float64) {
			for j, k := range free {
				grad[j] = last[k] * firstStep
			}
		},
	}, opts, from)
	if !finite(end.F) {
		return start
	}
	return candidate{place(end.X), end.F}
}

// projectedGradient descends with the step lengths of Barzilai and Borwein. Every
// point that it visits meets the constraints.
func (s *search) projectedGradient(ctx context.Context, start candidate, free []int) candidate {
	const (
		retreat = 4 // the factor by which a step that fails is shortened
		// Across an equality the gradient need not vanish, and a longer step would cost digits.
		longest = 100
		// A method with no curvature needs this many times the evaluations.
		slowness = 2
	)
	f := s.surface.withGradient()
	evaluate := func(u []float64) (candidate, []float64) {
		whole, grad := make([]float64, len(u)), make([]float64, len(u))
		value := f.evaluate(whole, u)
		for _, k := range free {
			grad[k] = whole[k]
		}
		return candidate{u, value}, grad
	}
	at, grad := evaluate(start.u)
	length := firstStep / floats.Norm(grad, 2)
	gains := progress{lowest: at.value, tolerance: s.local.Tolerance}
	for range slowness * s.local.MaxEvaluations {
		if gains.stalled() || !finite(length) || ctx.Err() != nil {
			break
		}
		u := s.space.projectStep(at.u, grad, length, free)
		if u == nil {
			length /= retreat
			continue
		}
		moved := floats.SubTo(make([]float64, len(u)), u, at.u)
		if floats.Norm(moved, 2) < roundingTolerance {
			break
		}
		next, nextGrad := evaluate(u)
		if !(next.value < at.value) {
			length /= retreat
			continue
		}
		gains.record(next.value)
		length *= retreat
		if curvature := floats.Dot(moved, nextGrad) - floats.Dot(moved, grad); curvature > 0 {
			length = floats.Dot(moved, moved) / curvature
		}
		at, grad, length = next, nextGrad, min(length, longest/floats.Norm(nextGrad, 2))
	}
	return at
}

// projectStep returns the feasible coordinates nearest to u − length·grad, or nil.
func (s *space) projectStep(u, grad []float64, length float64, free []int) []float64 {
	from := s.values(u)
	for _, k := range free {
		from[k] = s.axes[k].relaxed(u[k])
	}
	x := slices.Clone(from)
	for _, k := range free {
		x[k] -= length * grad[k] * s.axes[k].rate(from[k])
	}
	x = s.project(x, from, free)
	if x == nil {
		return nil
	}
	return s.coordinates(x)
}
