package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	leapfrogSteps = 4
	// The first step, for one parameter, in standard deviations; and the share by which each varies.
	firstStep, stepSpread = 0.8, 0.3
	// The step grows after a transition whose chance was above highAcceptance, and shrinks after
	// one below lowAcceptance. Fixed factors keep rounding in the chance out of the path.
	highAcceptance, lowAcceptance = 0.8, 0.5
	grow, shrink                  = 1.1, 0.67
)

// chain is Hamiltonian Monte Carlo, in coordinates that whiten the curvature UᵀU at
// a mode. Its random numbers do not depend on its path, so chains from nearly the
// same mode stay together, and the draws do not depend on units.
type chain struct {
	*density
	factor  blas64.Triangular // U
	u, grad []float64
	f, step float64
	rng     *rand.Rand
}

func newChain(d *density, m mode, rng *rand.Rand) *chain {
	var factor mat.TriDense
	m.curvature.UTo(&factor)
	c := &chain{density: d, factor: factor.RawTriangular(), u: m.u, grad: make([]float64, len(m.u)), rng: rng}
	c.step = firstStep * math.Pow(float64(len(m.u)), -0.25) // the error in energy grows as p·step⁴
	c.f = d.value(c.u)
	d.gradient(c.grad, c.u)
	return c
}

// push adds scale·U⁻¹v, or scale·U⁻ᵀv, to dst.
func (c *chain) push(dst []float64, scale float64, t blas.Transpose, v []float64) {
	solved := slices.Clone(v)
	blas64.Trsv(t, c.factor, blas64.Vector{N: len(v), Data: solved, Inc: 1})
	floats.AddScaled(dst, scale, solved)
}

// advance makes one transition.
func (c *chain) advance() {
	momentum := make([]float64, len(c.u))
	for a := range momentum {
		momentum[a] = c.rng.NormFloat64()
	}
	step, threshold := c.step*(1+stepSpread*(2*c.rng.Float64()-1)), c.rng.Float64() // a varied step cannot resonate
	energy := c.f + floats.Dot(momentum, momentum)/2

	u, grad, f := slices.Clone(c.u), slices.Clone(c.grad), c.f
	for leap := 0; leap < leapfrogSteps && !math.IsInf(f, 1); leap++ {
		c.push(momentum, -step/2, blas.Trans, grad)
		c.push(u, step, blas.NoTrans, momentum)
		f = c.value(u)
		c.gradient(grad, u)
		c.push(momentum, -step/2, blas.Trans, grad)
	}
	chance := math.Exp(min(0, energy-f-floats.Dot(momentum, momentum)/2))
	if math.IsNaN(chance) {
		chance = 0
	}
	if threshold < chance {
		c.u, c.grad, c.f = u, grad, f
	}
	if chance > highAcceptance {
		c.step = min(1, c.step*grow)
	} else if chance < lowAcceptance {
		c.step *= shrink
	}
}
