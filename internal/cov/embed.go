package cov

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

const width = simd.Width

// Points holds embedded points in groups of Width: a row for each feature.
type Points struct {
	data   []float64
	stride int
}

// NewPoints makes room for n points.
func (c *Kernel) NewPoints(n int) Points {
	stride := len(c.features) * width
	return Points{simd.Floats((n + width - 1) / width * stride), stride}
}

// Group returns points 16i to 16i+15.
func (p Points) Group(i int) []float64 { return p.data[i*p.stride : (i+1)*p.stride] }

// Embed sets point i of p from its inputs x, at the parameters theta.
func (c *Kernel) Embed(p Points, i int, x, theta []float64) {
	group := p.Group(i / width)[i%width:]
	for at := range c.features {
		f := &c.features[at]
		if f.form == scaled { // by far the commonest, so it is spared the call
			group[at*width] = c.scaled(f, x, theta)
		} else {
			group[at*width], _ = c.embed(f, x, theta)
		}
	}
}

func (c *Kernel) scaled(f *feature, x, theta []float64) float64 {
	const far = 1e100 // keeps r² finite
	u := (x[f.column] - c.inputs[f.column].Centre) / theta[f.length]
	if u > far {
		return far
	} else if u < -far {
		return -far
	}
	return u
}

// embed returns a feature and its derivative with respect to its input.
func (c *Kernel) embed(f *feature, x, theta []float64) (u, slope float64) {
	if f.form == raw {
		return x[f.column], 1
	}
	scale := 1 / theta[f.length]
	if f.form == indicator {
		if int(x[f.column]) != f.level {
			return 0, 0
		}
		return scale / math.Sqrt2, 0
	}
	if f.form == scaled {
		return c.scaled(f, x, theta), scale
	}
	centred, rate := x[f.column]-c.inputs[f.column].Centre, 2*math.Pi/theta[f.period]
	sin, cos := math.Sincos(rate * centred)
	switch f.form {
	case cosine:
		return cos * scale, -sin * scale * rate
	case sine:
		return sin * scale, cos * scale * rate
	case cosineTangent:
		return -sin * scale * rate * centred, 0
	default:
		return cos * scale * rate * centred, 0
	}
}
