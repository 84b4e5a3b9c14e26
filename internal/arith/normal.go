package arith

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// tail is where Φ gives way to a continued fraction.
const tail = -6

// LogRamp returns log h(z) and its derivative, where h(z) = φ(z) + z·Φ(z) is
// the mean of max(0, z + a standard normal).
func LogRamp(z float64) (value, slope float64) {
	if z > tail {
		cdf := distuv.UnitNormal.CDF(z)
		h := distuv.UnitNormal.Prob(z) + z*cdf
		return math.Log(h), cdf / h
	}
	c := millsRest(-z)
	return logPDF(z) + math.Log(c/(c-z)), 1 / c
}

// LogCDF returns log Φ(z) and its derivative.
func LogCDF(z float64) (value, slope float64) {
	if z > tail {
		cdf := distuv.UnitNormal.CDF(z)
		return math.Log(cdf), distuv.UnitNormal.Prob(z) / cdf
	}
	slope = millsRest(-z) - z
	return logPDF(z) - math.Log(slope), slope
}

func logPDF(z float64) float64 { return distuv.UnitNormal.LogProb(z) }

// millsRest is c in Φ(−t) = φ(t)/(t + c), which is 1/(t + 2/(t + 3/(t + …))).
func millsRest(t float64) (c float64) {
	const leastTerms, termsAtOne = 4, 100 // enough for 11 digits past the tail's start
	for k := leastTerms + math.Ceil(termsAtOne/t); k > 0; k-- {
		c = k / (t + c)
	}
	return c
}
