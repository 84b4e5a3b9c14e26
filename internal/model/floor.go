package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Without noise in the data, the likelihood falls steeply all the way to the noise
// floor. That would put a kink at the optimum, where line searches fail. So within
// easeBand above the floor, the noise's logarithm eases into it along a cubic.
const easeBand = 3.0

// ease is the height above the floor for a coordinate at height u in the band, with
// its first two derivatives. It is level at the floor, and meets the identity smoothly.
func ease(u float64) (height, slope, bend float64) {
	t := u / easeBand
	return u * t * (2 - t), t * (4 - 3*t), (4 - 6*t) / easeBand
}

// inBand returns the place of the noise in x, and its height above the floor, if that is in the band.
func (c Coordinates) inBand(x []float64) (noise int, height float64, ok bool) {
	noise = slices.Index(c.Places, c.noise)
	if noise < 0 || len(x) != len(c.Places) || c.Noise().Bound.Low > 0 {
		return 0, 0, false
	}
	values := c.unscaled(nil, x)
	values[c.noise] = 0
	c.Floor(values)
	height = x[noise] - math.Log(values[c.noise])
	return noise, height, 0 < height && height < easeBand && values[c.noise]*math.Exp(easeBand) < c.Noise().Bound.High
}

// Ease returns the point at which Problem evaluates x, which is inside the bounds.
func (c Coordinates) Ease(x []float64) []float64 {
	noise, u, ok := c.inBand(x)
	if !ok {
		return x
	}
	height, _, _ := ease(u)
	x = slices.Clone(x)
	x[noise] += height - u
	return x
}

// Unease is the inverse of Ease.
func (c Coordinates) Unease(x []float64) []float64 {
	noise, wanted, ok := c.inBand(x)
	if !ok {
		return x
	}
	low, high := 0.0, easeBand
	for middle := high / 2; low < middle && middle < high; middle = (low + high) / 2 {
		if height, _, _ := ease(middle); height < wanted {
			low = middle
		} else {
			high = middle
		}
	}
	x = slices.Clone(x)
	x[noise] += high - wanted
	return x
}

// heightGradient is that of the noise's height above the floor, at w.
func (c Coordinates) heightGradient(w *Workspace) []float64 {
	grad := make([]float64, len(c.Places))
	for a, i := range c.Places {
		grad[a] = -c.floorSlope(w, i)
		if i == c.noise {
			grad[a] = 1
		}
	}
	return grad
}

// floorGradient turns the gradient at Ease(x) into that of Problem at x.
func (c Coordinates) floorGradient(w *Workspace, x, grad []float64) {
	if noise, u, ok := c.inBand(x); ok {
		_, slope, _ := ease(u)
		floats.AddScaled(grad, (slope-1)*grad[noise], c.heightGradient(w))
	}
	c.floorPenalty(w, x, grad)
}

// floorHessian does the same for the Hessian. It adds the curvature of the penalty
// or of the cubic, without which Newton's method cannot leave the floor's edge.
func (c Coordinates) floorHessian(w *Workspace, x []float64, h *mat.SymDense) {
	noise, u, ok := c.inBand(x)
	if !ok && !w.floored {
		return
	}
	height, curvature := mat.NewVecDense(len(x), c.heightGradient(w)), 1.0
	if ok {
		_, slope, bend := ease(u)
		column := mat.NewVecDense(len(x), mat.Row(nil, noise, h))
		curvature = math.Abs(bend*w.grad[c.noise]) + (slope-1)*(slope-1)*h.At(noise, noise)
		h.RankTwo(h, slope-1, column, height)
	}
	h.SymRankOne(h, curvature, height)
}

// floorPenalty is for a noise below its floor, and adds its gradient to grad
// unless that is nil. The floor moves with the amplitudes, so a search that
// passes under it needs a true slope to come back by.
func (c Coordinates) floorPenalty(w *Workspace, x, grad []float64) float64 {
	if !w.floored {
		return 0
	}
	noise := slices.Index(c.Places, c.noise)
	depth := math.Log(w.values[c.noise]) - x[noise]
	for a := range grad {
		if a == noise {
			grad[a] -= depth
		} else {
			grad[a] += depth * c.floorSlope(w, c.Places[a])
		}
	}
	return depth * depth / 2
}

// Floor raises a learned noise to its floor, and reports whether it had to.
func (c *Compiled) Floor(values []float64) bool {
	const rounding = 1e-12
	least := min(math.Sqrt(c.Spec.Floor)*c.Kernel.Signal(values), c.Noise().Bound.High)
	if c.Noise().Fixed || values[c.noise] >= least*(1-rounding) {
		return false
	}
	values[c.noise] = least
	return true
}

// followFloor passes the derivative for a noise at its floor on to the amplitudes,
// which that floor follows. The derivatives are for the parameters at places.
func (l *Likelihood) followFloor(w *Workspace, derivatives []float64, places []int) {
	noise := slices.Index(places, l.noise)
	for a, i := range places {
		derivatives[a] += derivatives[noise] * l.floorSlope(w, i)
	}
	derivatives[noise] = 0
}

// floorSlope is the derivative of the floor's logarithm with respect to a parameter's.
func (l *Likelihood) floorSlope(w *Workspace, i int) float64 {
	if w.values[l.noise] >= l.Noise().Bound.High {
		return 0
	}
	return l.Kernel.Share(w.values, i)
}
