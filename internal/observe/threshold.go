package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/arith"
)

// threshold stands for rows of which it is known only that the latent value, plus
// normal noise, lies on one side of a level.
type threshold struct {
	level, side float64 // side is 1 for above, and −1 for below
	noise       float64 // its variance
	rows        float64

	factor natural // of one row
	// The derivatives of the rows' log likelihood, for the level and the noise's log sd.
	dLevel, dNoise float64
}

// withRow adds a row to the last of the groups, if it is like those.
func withRow(groups []threshold, level, side, noise float64) []threshold {
	if last := len(groups) - 1; last >= 0 && groups[last].level == level && groups[last].side == side && groups[last].noise == noise {
		groups[last].rows++
		return groups
	}
	return append(groups, threshold{level: level, side: side, noise: noise, rows: 1})
}

// propagate is expectation propagation among the rows of one site. Like rows share a
// factor, so they cost as one and count as many. It returns the product of the factors
// about the cavity's mean, and the rows' log likelihood.
func propagate(groups []threshold, cavity Gauss) (all natural, logLikelihood float64) {
	const (
		sweeps    = 500
		tolerance = 1e-11
	)
	prior, damping := natural{precision: 1 / cavity.Variance}, 0.7
	if len(groups) == 1 && groups[0].rows == 1 {
		damping = 1
	}
	for range sweeps {
		change := 0.0
		logLikelihood = 0
		for i := range groups {
			g := &groups[i]
			posterior := prior.plus(1, all)
			others := posterior.plus(-1, g.factor)
			mean, variance := others.shift/others.precision, 1/others.precision
			sd := math.Sqrt(variance + g.noise)
			z := g.side * (cavity.Mean + mean - g.level) / sd
			logChance, hazard := arith.LogCDF(z)
			slope, bend := g.side*hazard/sd, min(hazard*(z+hazard), 1)/(sd*sd)
			g.dLevel, g.dNoise = -g.rows*slope, -g.rows*hazard*z*g.noise/(sd*sd)

			// The factor that gives the posterior the moments of the true product.
			left := max(1-variance*bend, g.noise/(sd*sd))
			step := natural{bend / left, (slope + mean*bend) / left}.plus(-1, g.factor)
			change = max(change, g.rows*(math.Abs(step.precision)+math.Abs(step.shift)*math.Sqrt(posterior.precision))/posterior.precision)
			logLikelihood += g.rows * (logChance + others.logIntegral() - posterior.logIntegral())
			if damping == 1 {
				return step, logChance
			}
			g.factor, all = g.factor.plus(damping, step), all.plus(damping*g.rows, step)
		}
		if change < tolerance {
			break
		}
	}
	return all, logLikelihood + prior.plus(1, all).logIntegral() - prior.logIntegral()
}
