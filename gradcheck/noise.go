package gradcheck

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Noise is measured as Moré and Wild proposed: along a short line a smooth function
// is a low polynomial, and what remains is rounding error.

const (
	samples    = 9
	cubicTerms = 4
	lineLength = 1009 // a prime, like the offsets before it
	// A line for the roughness of f, or of its derivative, is a step divided by these.
	valueLineDivisor, slopeLineDivisor = 50, 4
)

// noiseLengths are tried in turn, as shares of each coordinate, until f changes along
// the line. Single precision needs the longer ones.
var noiseLengths = []float64{1e-11, 1e-9, 1e-7, 1e-5, 1e-3}

// A line places the samples, from x itself to lineLength.
type line struct {
	offsets [samples]float64
	// rest is an orthonormal basis of what no cubic in the offsets can fit.
	rest [samples - cubicTerms][]float64
}

func newLine(offsets [samples]float64) *line {
	powers := mat.NewDense(samples, cubicTerms, nil)
	powers.Apply(func(j, k int, _ float64) float64 { return math.Pow(offsets[j]/lineLength, float64(k)) }, powers)
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(powers)
	qr.QTo(&q)
	l := &line{offsets: offsets}
	for k := range l.rest {
		l.rest[k] = mat.Col(nil, cubicTerms+k, &q)
	}
	return l
}

var (
	// whole offsets can be reached exactly. They are uneven because rounding errors
	// at even spacing can themselves follow a polynomial.
	whole = newLine([samples]float64{0, 89, 211, 367, 463, 613, 761, 907, lineLength})
	// fractional offsets have no common measure that could be a period of the function.
	fractional = newLine([samples]float64{0, 89.41421, 211.73205, 367.23607, 463.64575, 613.31662, 761.60555, 907.12311, lineLength})
)

// along returns coordinate x at an offset on a line of the given length. The unit is
// rounded first, so that the position of a whole offset adds no noise.
func along(x, length, offset float64) float64 {
	unit := (x + length/lineLength) - x
	return x + offset*unit
}

// measureNoise sets the noise of f near x, looking on whichever side f is finite.
func (c *checker) measureNoise() {
	const epsilon = 0x1p-52
	c.noise = epsilon * math.Abs(c.f)
	for _, direction := range []float64{1, -1} {
		if noise := c.jointScatter(direction); finite(noise) {
			c.noise, c.noiseKnown = max(c.noise, noise), true
			return
		}
	}
}

// jointScatter returns the scatter of f on a line that moves all coordinates at once,
// because one alone may be rounded away before it disturbs the rest of the computation.
func (c *checker) jointScatter(direction float64) float64 {
	var length float64
	point := make([]float64, len(c.x))
	sample := func(offset float64) float64 {
		for i, v := range c.x {
			// Unequal shares keep the line from following a symmetry of f.
			share := direction * (1 + math.Sin(float64(i))/2)
			point[i] = along(v, share*length*cmp.Or(v, 1), offset)
		}
		return c.problem.Func(point)
	}
	var first float64
	for _, length = range noiseLengths {
		first = sample(whole.offsets[1])
		if first != c.f {
			break
		}
	}
	return whole.scatter(c.f, func(offset float64) float64 {
		if offset == whole.offsets[1] {
			return first
		}
		return sample(offset)
	})
}

// roughness returns the scatter of f and of its analytic derivative along coordinate i,
// on the scale of the given step. The line for f is shorter, lest its shape count as noise.
func (c *checker) roughness(i int, step float64) (f, grad float64) {
	f = whole.scatter(c.f, func(offset float64) float64 {
		return c.problem.Func(c.moved(i, along(c.x[i], step/valueLineDivisor, offset)))
	})
	if !finite(c.grad[i]) {
		return f, 0 // it is wrong however rough it is
	}
	return f, fractional.scatter(c.grad[i], func(offset float64) float64 {
		return c.derivative(i, along(c.x[i], step/slopeLineDivisor, offset))
	})
}

// scatter returns the standard deviation about their least-squares cubic of the values
// at the offsets: origin, then each sample. It is +Inf if one of them is not finite.
func (l *line) scatter(origin float64, sample func(offset float64) float64) float64 {
	var y [samples]float64
	for j := 1; j < samples; j++ {
		y[j] = sample(l.offsets[j]) - origin
		if !finite(y[j]) {
			return math.Inf(1)
		}
	}
	norm := 0.0
	for _, direction := range l.rest {
		norm = math.Hypot(norm, floats.Dot(direction, y[:]))
	}
	return norm / math.Sqrt(samples-cubicTerms)
}
