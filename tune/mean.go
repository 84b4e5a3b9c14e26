package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
)

// meanSurface is a model's posterior mean, as a function of coordinates.
type meanSurface struct {
	model Model
	space space
	// choices[k], unless nil, holds the values that the levels of axis k stand for.
	choices [][]float64
	// log is set for a model of the target's logarithm. Its mean is positive and
	// may span many orders of magnitude, so the surface is the mean's logarithm.
	log  bool
	sign float64 // multiplies the height: negative to maximise
}

// inputs returns the model's inputs at u, reading each coordinate with decode.
func (s *meanSurface) inputs(u []float64, decode func(*axis, float64) float64) []float64 {
	x := s.space.each(decode, u)
	for k, choices := range s.choices {
		if choices != nil {
			x[k] = choices[int(x[k])]
		}
	}
	return x
}

// nearest returns the coordinates of an allowed point near the inputs x.
func (s *meanSurface) nearest(x []float64) []float64 {
	u := make([]float64, len(x))
	for k, v := range x {
		a := &s.space[k]
		if s.choices[k] != nil {
			v = float64(slices.Index(s.choices[k], v)) // the first, if v is not listed
		}
		u[k] = a.snap(a.coordinate(min(max(v, a.Low), a.High)))
	}
	return u
}

// height returns the surface's height for a mean, and its derivative.
func (s *meanSurface) height(mean float64) (height, slope float64) {
	if s.log {
		return s.sign * math.Log(mean), s.sign / mean
	}
	return s.sign * mean, s.sign
}

func (s *meanSurface) heights(us [][]float64) ([]float64, error) {
	xs := make([][]float64, len(us))
	for i, u := range us {
		xs[i] = s.inputs(u, (*axis).relaxed)
	}
	heights, err := s.model.Mean(matrix(xs))
	for i, mean := range heights {
		heights[i], _ = s.height(mean)
	}
	return heights, err
}

func (s *meanSurface) problem() optimize.Problem {
	model, ok := s.model.(*gp.Model)
	if !ok {
		return shared(len(s.space), s.differences)
	}
	return shared(len(s.space), func(grad, u []float64) (float64, error) {
		x := s.inputs(u, (*axis).relaxed)
		mean, err := model.MeanSlope(grad, x)
		height, slope := s.height(mean)
		for k := range grad {
			if grad[k] *= slope * s.space[k].span; s.space[k].Log {
				grad[k] *= x[k]
			}
		}
		return height, err
	})
}

// differences returns the height at u, and sets grad by central differences.
// All the points go to the model in one call, which a mixture answers far faster.
func (s *meanSurface) differences(grad, u []float64) (float64, error) {
	const h = 1e-5
	us := [][]float64{u}
	for k := range u {
		up, down := slices.Clone(u), slices.Clone(u)
		if !s.space[k].categorical() {
			up[k], down[k] = u[k]+h, u[k]-h
		}
		us = append(us, up, down)
	}
	heights, err := s.heights(us)
	if err != nil {
		return 0, err
	}
	for k := range grad {
		grad[k] = (heights[2*k+1] - heights[2*k+2]) / (2 * h)
	}
	return heights[0], nil
}
