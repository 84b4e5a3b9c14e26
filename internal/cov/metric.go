package cov

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/kernel"
)

// Metric places points so that those which the kernel ties most closely are nearest.
type Metric []axis

// axis is a scaled input, or one bit of a category's index. Bits put any two
// levels about equally far apart, in few dimensions.
type axis struct {
	column, bit    int // bit is −1 for a number
	centre, factor float64
}

// Factors measures each input in its shortest length or, without one, its
// spread. The input that spans the most lengths gets a spread of 1.
func (c *Kernel) Factors(theta []float64) []float64 {
	factors, reach := make([]float64, len(c.inputs)), 0.0
	for _, f := range c.features {
		in := c.inputs[f.column]
		if in.Spread == 0 {
			continue
		}
		length := in.Spread
		if f.form != raw && c.Params[f.length].Role == Length && c.Params[f.length].Kind != kernel.KindLinear {
			length = theta[f.length]
		}
		factors[f.column] = max(factors[f.column], 1/length)
		reach = max(reach, in.Spread/length)
	}
	if reach > 0 {
		floats.Scale(1/reach, factors)
	}
	return factors
}

// Metric scales the inputs by their Factors.
func (c *Kernel) Metric(theta []float64) (m Metric) {
	factors := c.Factors(theta)
	for k, in := range c.inputs {
		if factors[k] == 0 {
			continue
		}
		if in.Levels == 0 {
			m = append(m, axis{k, -1, in.Centre, factors[k]})
			continue
		}
		count := bits.Len(uint(in.Levels - 1))
		for bit := range count {
			m = append(m, axis{k, bit, 0, factors[k] * math.Sqrt(min(1, 2/float64(count)))})
		}
	}
	return m
}

// Place sets the coordinates of x. They are rounded to a fine grid, so that
// equal distances stay equal, and pick the same neighbours, in any units.
func (m Metric) Place(dst, x []float64) {
	const absorber = 0x1.8p22 // of what is below 2⁻³⁰
	for i, a := range m {
		v := x[a.column] - a.centre
		if a.bit >= 0 {
			v = float64(int(v) >> a.bit & 1)
		}
		if v *= a.factor; math.Abs(v) > 1e100 {
			v = math.Copysign(1e100, v)
		}
		dst[i] = float64(v+absorber) - absorber
	}
}
