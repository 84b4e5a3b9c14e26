// Package oracle is a Gaussian process written as plainly as possible, on
// gonum's dense matrices. It shares no code with the product, whose tests it
// referees. Nothing else imports it.
package oracle

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Kernel is a covariance function.
type Kernel func(a, b []float64) float64

// Stationary returns the named kernel of r, with the parameters prefix+"length.x1" and so on.
func Stationary(name, prefix string, params map[string]float64) Kernel {
	return func(a, b []float64) float64 {
		var r2, sines float64
		for k := range a {
			length, used := params[fmt.Sprintf("%slength.x%d", prefix, k+1)]
			if used {
				step := (a[k] - b[k]) / length
				sine := math.Sin(math.Pi*(a[k]-b[k])/params[fmt.Sprintf("%speriod.x%d", prefix, k+1)]) / length
				r2, sines = r2+step*step, sines+sine*sine
			}
		}
		if name == "periodic" {
			return math.Exp(-2 * sines)
		}
		return profile(name, r2, params[prefix+"alpha"])
	}
}

func profile(name string, r2, alpha float64) float64 {
	r := math.Sqrt(r2)
	switch name {
	case "matern12":
		return math.Exp(-r)
	case "matern32":
		return (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r)
	case "matern52":
		return (1 + math.Sqrt(5)*r + 5*r2/3) * math.Exp(-math.Sqrt(5)*r)
	case "rq":
		return math.Pow(1+r2/(2*alpha), -alpha)
	}
	return math.Exp(-r2 / 2)
}

// Rotated is the named kernel of the first d inputs, two or three, with
// r² = zᵀCz. The correlations of C come from the partial ones, −tanh(tilt).
// A further input is categorical.
func Rotated(name, prefix string, d int, params map[string]float64) Kernel {
	partial := func(pair string) float64 { return -math.Tanh(params[prefix+"tilt."+pair]) }
	c12, c13 := partial("x1.x2"), partial("x1.x3")
	c23 := c12*c13 + partial("x2.x3")*math.Sqrt((1-c12*c12)*(1-c13*c13))
	return func(a, b []float64) float64 {
		var z [4]float64
		for k := range a {
			length := params[fmt.Sprintf("%slength.x%d", prefix, k+1)]
			if k < d {
				z[k] = (a[k] - b[k]) / length
			} else if a[k] != b[k] {
				z[3] = 1 / length
			}
		}
		r2 := z[0]*z[0] + z[1]*z[1] + z[2]*z[2] + z[3]*z[3] + 2*(c12*z[0]*z[1]+c13*z[0]*z[2]+c23*z[1]*z[2])
		return profile(name, r2, params[prefix+"alpha"])
	}
}

// Sphere is the named kernel of the chord between two places, by the haversine
// formula. The first two inputs are the longitude and the latitude.
func Sphere(name, prefix string, params map[string]float64) Kernel {
	const diameter, radian = 2 * 6371.0088, 180 / math.Pi
	haversine := func(degrees float64) float64 { return math.Pow(math.Sin(degrees/radian/2), 2) }
	return func(a, b []float64) float64 {
		h := haversine(a[1]-b[1]) + math.Cos(a[1]/radian)*math.Cos(b[1]/radian)*haversine(a[0]-b[0])
		r := diameter * math.Sqrt(h) / params[prefix+"length"]
		return profile(name, r*r, params[prefix+"alpha"])
	}
}

// Linear has lines that cross at the pivots, or else at zero.
func Linear(prefix string, params map[string]float64) Kernel {
	return func(a, b []float64) (sum float64) {
		for k := range a {
			if length, used := params[fmt.Sprintf("%slength.x%d", prefix, k+1)]; used {
				pivot := params[fmt.Sprintf("%spivot.x%d", prefix, k+1)]
				sum += (a[k] - pivot) * (b[k] - pivot) / (length * length)
			}
		}
		return sum
	}
}

// Same is 1 where those columns are all equal, and 0 elsewhere.
func Same(columns ...int) Kernel {
	return func(a, b []float64) float64 {
		for _, k := range columns {
			if a[k] != b[k] {
				return 0
			}
		}
		return 1
	}
}

// Levels is the covariance among the named levels, whose indices the last input holds.
// The correlations come from the partial ones by the recursion of Yule.
func Levels(prefix string, names []string, params map[string]float64) Kernel {
	partial := func(a, b int) float64 { return math.Tanh(params[prefix+"coupling."+names[a]+"."+names[b]]) }
	scale := func(level int) float64 {
		if level == 0 {
			return 1
		}
		return params[prefix+"scale."+names[level]]
	}
	return func(x, y []float64) float64 {
		a, b := int(min(x[len(x)-1], y[len(y)-1])), int(max(x[len(x)-1], y[len(y)-1]))
		if a == b {
			return scale(a) * scale(a)
		}
		rho := partial(a, b)
		for given := a - 1; given >= 0; given-- {
			p, q := partial(given, a), partial(given, b)
			rho = p*q + rho*math.Sqrt((1-p*p)*(1-q*q))
		}
		return scale(a) * scale(b) * rho
	}
}

// Times multiplies two kernels.
func (k Kernel) Times(other Kernel) Kernel {
	return func(a, b []float64) float64 { return k(a, b) * other(a, b) }
}

// Plus adds two kernels.
func (k Kernel) Plus(other Kernel) Kernel {
	return func(a, b []float64) float64 { return k(a, b) + other(a, b) }
}

// Scaled multiplies k by sigma².
func (k Kernel) Scaled(sigma float64) Kernel {
	return func(a, b []float64) float64 { return sigma * sigma * k(a, b) }
}

// GP has one matrix row for each row of X, repeated or not.
type GP struct {
	X        *mat.Dense
	Y        []float64
	Kernel   Kernel
	NoiseVar []float64 // all of each row's
	Trend    string    // "zero", "linear", or else constant
	Levels   int       // if not zero, the last input has so many, each with a trend of its own
}

func (g GP) between(a, b *mat.Dense) *mat.Dense {
	k := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Rows, nil)
	k.Apply(func(i, j int, _ float64) float64 { return g.Kernel(a.RawRowView(i), b.RawRowView(j)) }, k)
	return k
}

// basis is a column of zeros for the zero trend.
func (g GP) basis(x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	if g.Levels > 0 {
		d--
	}
	if g.Trend != "linear" {
		d = 0
	}
	h := mat.NewDense(n, (d+1)*max(1, g.Levels), nil)
	for i := 0; i < n && g.Trend != "zero"; i++ {
		point, own := x.RawRowView(i), h.RawRowView(i)
		if g.Levels > 0 {
			own = own[(d+1)*int(point[len(point)-1]):]
		}
		copy(own, append([]float64{1}, point[:d]...))
	}
	return h
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func inverse(a mat.Matrix) *mat.Dense {
	var inv mat.Dense
	_ = inv.Inverse(a) // a wrong answer fails the test
	return &inv
}

func logDet(a mat.Matrix) float64 {
	d, _ := mat.LogDet(a)
	return d
}

// covariance is K, that of the observations.
func (g GP) covariance() *mat.Dense {
	k := g.between(g.X, g.X)
	for i, v := range g.NoiseVar {
		k.Set(i, i, k.At(i, i)+v)
	}
	return k
}

// solve returns K⁻¹, HᵀK⁻¹H, the trend's coefficients and the residual.
func (g GP) solve(k *mat.Dense) (inv, a, beta, r *mat.Dense) {
	h, y := g.basis(g.X), mat.NewDense(len(g.Y), 1, g.Y)
	inv, r = inverse(k), &mat.Dense{}
	a = product(h.T(), inv, h)
	for i := 0; g.Trend == "zero" && i < a.RawMatrix().Rows; i++ {
		a.Set(i, i, 1)
	}
	beta = product(inverse(a), h.T(), inv, y)
	r.Sub(y, product(h, beta))
	return inv, a, beta, r
}

// NLL is the negative log likelihood, restricted or not.
func (g GP) NLL(restricted bool) float64 { return g.nll(g.covariance(), restricted) }

func (g GP) nll(k *mat.Dense, restricted bool) float64 {
	inv, a, _, r := g.solve(k)
	twice := product(r.T(), inv, r).At(0, 0) + logDet(k) + float64(len(g.Y))*math.Log(2*math.Pi)
	if h := g.basis(g.X); restricted && g.Trend != "zero" {
		twice += logDet(a) - logDet(product(h.T(), h)) - float64(a.RawMatrix().Rows)*math.Log(2*math.Pi)
	}
	return twice / 2
}

// Predict returns the function's mean and covariance at the rows of x.
func (g GP) Predict(x *mat.Dense) ([]float64, *mat.Dense) {
	inv, a, beta, r := g.solve(g.covariance())
	cross, joint, u := g.between(x, g.X), g.between(x, x), g.basis(x)
	mean := product(u, beta)
	mean.Add(mean, product(cross, inv, r))
	u.Sub(u, product(cross, inv, g.basis(g.X)))
	joint.Sub(joint, product(cross, inv, cross.T()))
	joint.Add(joint, product(u, inverse(a), u.T()))
	return mat.Col(nil, 0, mean), joint
}
