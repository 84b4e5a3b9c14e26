package fit

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/restarts"
)

// Space is a likelihood as a fit searches it: inside bounds, from starts that suit
// the data, and where possible with the overall amplitude solved in closed form.
type Space struct {
	model.Coordinates
	Lower, Upper []float64

	start  []float64   // every parameter, for job 0
	prior  *hyperprior // nil unless it is added
	scales sync.Map    // the profile's scale at each point evaluated
}

// NewSpace returns that of spec, on the rows of data.
func NewSpace(data *model.Compiled, spec model.Spec, in model.Inference, near model.Neighborhoods) (*Space, error) {
	c, err := data.With(spec, in)
	if err != nil {
		return nil, err
	}
	l, err := c.Likelihood(near)
	if err != nil {
		return nil, err
	}
	s := &Space{Coordinates: l.Profiled(), start: c.Table.Starts(nil)}
	for a := range s.Places {
		p := s.Param(a)
		low, high := s.bounds(p)
		s.Lower, s.Upper = append(s.Lower, p.Coordinate(low)), append(s.Upper, p.Coordinate(high))
	}
	return s, nil
}

// automaticBounds are wide enough that an optimum on one says something of the data.
func (s *Space) automaticBounds(p *model.Param) (low, high float64) {
	switch unit := p.Unit; {
	case p.Most > 0:
		return p.Least, p.Most
	case p.Role == cov.Amplitude && s.Set.Latent != nil: // a latent process this large already separates all
		return 1e-3 * unit, 1e2 * unit
	case p.Role == cov.Noise && s.Pinned >= 0:
		return math.Sqrt(s.Spec.Floor) * unit, 1e3 * unit
	case p.Role == cov.Noise:
		return 1e-9 * unit, 1e3 * unit
	case p.Role == cov.Amplitude || p.Role == cov.Weight:
		return 1e-7 * unit, 1e4 * unit
	case p.Role == cov.Length && p.Kind == kind.Linear:
		return 1e-5 * unit, 1e5 * unit
	case p.Role == cov.Length:
		return min(1e-2*unit, s.spacing(p)/10), 1e5 * unit
	case p.Role == cov.Period:
		return s.spacing(p) / 20, 1e3 * unit // irregular rows resolve periods below their spacing
	case p.Role == cov.Roughness:
		return 1e-2, 1e4
	}
	return p.Low / 1e4, p.High * 1e4
}

// bounds are the Spec's, or else the automatic ones, widened to hold any prior.
func (s *Space) bounds(p *model.Param) (low, high float64) {
	const (
		signedReach = 10 // starting ranges
		priorSDs    = 5
		widestSD    = 3
		leastSpan   = 10 // between a given bound and an automatic one
	)
	if p.Signed {
		reach := signedReach * p.Unit
		return p.Clamp(min(p.Low, p.Start) - reach), p.Clamp(max(p.High, p.Start) + reach)
	}
	low, high = s.automaticBounds(p)
	if p.Prior.Median > 0 {
		reach := math.Exp(priorSDs * min(p.Prior.LogSD, widestSD))
		low, high = min(low, p.Prior.Median/reach), max(high, p.Prior.Median*reach)
	}
	switch given := p.Bound; {
	case given.Low > 0 && !math.IsInf(given.High, 1):
		return given.Low, given.High
	case given.Low > 0:
		return given.Low, max(high, leastSpan*given.Low)
	case !math.IsInf(given.High, 1):
		return min(low, given.High/leastSpan), given.High
	}
	return low, high
}

// Source returns the jobs of package restarts. Job 0 begins at the Spec's start.
// Evaluations stop when ctx ends. Each job holds memory until it is Done.
func (s *Space) Source(ctx context.Context) restarts.Source {
	return func(i int, rng *rand.Rand) restarts.Job {
		var job restarts.Job
		for _, values := range s.candidates(i, rng) {
			job.Starts = append(job.Starts, s.inside(values))
		}
		w := s.Take(nil)
		w.Begin()
		job.Problem, job.Done = s.problem(ctx, w), func() { s.Give(w) }
		return job
	}
}

// problem evaluates with w. A subset of terms is
// left unscaled, so that tolerances keep their meaning.
func (s *Space) problem(ctx context.Context, w *model.Workspace) optimize.Problem {
	var failure error // other than a point to retreat from
	note := func(err error) {
		if err != nil && !errors.Is(err, model.ErrSingular) && !errors.Is(err, model.ErrNotFinite) {
			failure = err
		}
	}
	return optimize.Problem{
		Func: func(x []float64) float64 {
			f, err := s.Value(ctx, w, x)
			if err != nil {
				note(err)
				return math.Inf(1)
			}
			s.scales.Store(key(x), w.Scale)
			return f/s.Weight() + s.prior.penalty(nil, x)
		},
		Grad: func(grad, x []float64) {
			note(s.Gradient(ctx, w, grad, x))
			floats.Scale(1/s.Weight(), grad)
			s.prior.penalty(grad, x)
		},
		Hess: func(h *mat.SymDense, x []float64) {
			note(s.Hessian(ctx, w, h, x))
			floats.Scale(1/s.Weight(), h.RawSymmetric().Data)
			s.prior.curve(h)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, failure },
	}
}

func key(x []float64) string {
	bits, _ := binary.Append(nil, binary.NativeEndian, x) // fails only for types of no fixed size
	return string(bits)
}

// Locate returns the coordinates of params, moved inside the bounds.
func (s *Space) Locate(params model.Params) ([]float64, error) {
	values, err := s.Values(params)
	if err != nil {
		return nil, err
	}
	return s.inside(values), nil
}

func (s *Space) inside(values []float64) []float64 {
	x := s.Vector(values)
	for a := range x {
		x[a] = min(max(x[a], s.Lower[a]), s.Upper[a])
	}
	return x
}

// atBounds names the coordinates of x that lie on their lower and upper bounds.
func (s *Space) atBounds(x []float64) (low, high []string) {
	for a := range x {
		if x[a] <= s.Lower[a] {
			low = append(low, s.Param(a).Name)
		} else if x[a] >= s.Upper[a] {
			high = append(high, s.Param(a).Name)
		}
	}
	return low, high
}

// NLL converts a job's value to that of all the rows.
func (s *Space) NLL(f float64) float64 { return f * s.Weight() }

// Params returns every parameter at a point that a job has evaluated, or else nil.
func (s *Space) Params(x []float64) model.Params {
	stored, _ := s.scales.Load(key(x))
	scale, ok := stored.(float64)
	if !ok {
		return nil
	}
	return s.Table.Named(s.ValuesAt(x, scale))
}

// Lengths past so many spreads are all alike, and so are noises within so many
// natural logarithms of their floor.
const (
	flatLength = 30
	flatNoise  = 3
)

// plateaus returns where coordinate a ceases to matter, below and above.
func (s *Space) plateaus(a int) (low, high float64) {
	switch p := s.Param(a); {
	case p.Role == cov.Length || p.Role == cov.Roughness:
		return math.Inf(-1), math.Log(flatLength * p.Unit)
	case p.Role == cov.Noise && s.Pinned >= 0:
		return s.Lower[a] + flatNoise, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}

// Distance is the largest difference of a coordinate that makes a difference.
func (s *Space) Distance(x, y []float64) float64 {
	largest := 0.0
	for a := range x {
		p := s.Param(a)
		low, high := s.plateaus(a)
		d := math.Abs(min(max(x[a], low), high) - min(max(y[a], low), high))
		if p.Role == cov.Period { // a change that slips half a cycle over the data is large
			d *= max(1, s.Set.Scales.Inputs[p.Columns[0]].Span/math.Exp(x[a]))
		}
		largest = max(largest, d)
	}
	return largest
}
