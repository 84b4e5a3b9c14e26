package arith_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
)

// The oracle is quadrature of h(z)/φ(z) = ∫ t·exp(zt − t²/2) dt and of
// Φ(z)/φ(z) = ∫ exp(zt − t²/2) dt over t > 0, which never underflow.
func TestTailsMatchQuadrature(t *testing.T) {
	for _, z := range []float64{4, 1, 0, -1, -5.99, -6.01, -9, -40, -1e3, -1e7} {
		moment := func(power float64) float64 {
			return quad.Fixed(func(t float64) float64 { return math.Pow(t, power) * math.Exp(z*t-t*t/2) }, 0, 45/max(3, -z), 300, nil, 0)
		}
		logDensity := distuv.UnitNormal.LogProb(z)
		value, slope := arith.LogRamp(z)
		assert.InEpsilon(t, logDensity+math.Log(moment(1)), value, 1e-11, "z = %v", z)
		assert.InEpsilon(t, moment(0)/moment(1), slope, 1e-10, "z = %v", z)
		value, slope = arith.LogCDF(z)
		assert.InDelta(t, logDensity+math.Log(moment(0)), value, 1e-11*(1+z*z), "z = %v", z)
		assert.InEpsilon(t, 1/moment(0), slope, 1e-10, "z = %v", z)
	}
}

func TestSoftplusKeepsItsDigitsInBothTails(t *testing.T) {
	assert.InEpsilon(t, math.Log(1+math.E), arith.Softplus(1), 1e-15)
	assert.InEpsilon(t, 1000, arith.Softplus(1000), 1e-15)
	assert.InEpsilon(t, math.Exp(-100), arith.Softplus(-100), 1e-15)
}
