package observe

import (
	"math"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/sample"
)

// censoredNormal is the Factors of normal noise where some rows give only a bound: those
// that are censored, and those on an end of the range, if there is one.
type censoredNormal struct {
	noise float64 // the variance that all rows share
	warp  *logit
}

// warpedRow is a row on the scale of the process. Its derivatives are for the log margin.
type warpedRow struct {
	z, dZ, logSlope, dLogSlope float64
	variance                   float64
	side                       int
}

func (c censoredNormal) warped(row sample.Row) warpedRow {
	w := warpedRow{z: row.Y, variance: c.noise + row.Known, side: row.Side}
	if c.warp == nil {
		return w
	}
	w.z, w.dZ, w.logSlope, w.dLogSlope = c.warp.withDerivatives(row.Y)
	switch {
	case row.Side != 0:
	case row.Y == c.warp.low:
		w.side = sample.Below
	case row.Y == c.warp.high:
		w.side = sample.Above
	}
	return w
}

func (c censoredNormal) Start(rows []sample.Row, _ float64) Normals {
	var all natural
	for _, row := range rows {
		w := c.warped(row)
		all = all.plus(1/w.variance, natural{1, w.z})
	}
	return Normals{{all.shift / all.precision, 1 / all.precision}}
}

// Refine takes the rows that have a value exactly, and then those that have a bound.
func (c censoredNormal) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	var all natural
	var dMargin float64
	values, bounds, dLevels := make([]warpedRow, 0, 2), make([]threshold, 0, 2), make([]float64, 0, 2)
	f, logLikelihood := cavity[0], 0.0
	for _, row := range rows {
		w := c.warped(row)
		if w.side != 0 {
			bounds = withRow(bounds, w.z, float64(w.side), w.variance)
			dLevels = append(dLevels[:len(bounds)-1], w.dZ)
			continue
		}
		own := Gauss{w.z, w.variance}
		logLikelihood += w.logSlope + f.logOverlap(own)
		values, f, all = append(values, w), f.Times(own), all.plus(1/w.variance, natural{1, w.z - cavity[0].Mean})
	}
	if len(bounds) > 0 {
		factor, chance := propagate(bounds, f)
		for i, g := range bounds {
			grad[0] += g.dNoise * c.noise / g.noise
			dMargin += g.dLevel * dLevels[i]
		}
		all = all.plus(1, natural{factor.precision, factor.shift + factor.precision*(f.Mean-cavity[0].Mean)})
		variance := 1 / (1/f.Variance + factor.precision)
		f, logLikelihood = Gauss{f.Mean + variance*factor.shift, variance}, logLikelihood+chance
	}
	for _, w := range values {
		grad[0] += ((arith.Square(w.z-f.Mean)+f.Variance)/w.variance - 1) * c.noise / w.variance
		dMargin += w.dLogSlope - (w.z-f.Mean)/w.variance*w.dZ
	}
	if c.warp != nil {
		grad[1] += dMargin
	}
	return propagated(all, logLikelihood, current, cavity, c.noise+rows[0].Known)
}

// logTail is the log probability that a new observation lies on that side of y.
func logTail(law Law, f Latent, y float64, side int) float64 {
	switch law := law.(type) {
	case Normal:
		value, _ := arith.LogCDF(float64(side) * (f.Mean - y) / f.normal().Sigma)
		return value
	case censored:
		return logTail(law.Law, f, y, side)
	case warped:
		return law.logTail(f, y, side)
	}
	if side == sample.Above {
		below, _ := law.CDF(f, y)
		return math.Log(max(1-below, 0x1p-53)) // as near as the CDF can tell
	}
	below, _ := law.CDF(f, math.Nextafter(y, math.Inf(-1)))
	return math.Log(below)
}

// censored marks the Law of an observation that is only known to lie on one side of a bound.
type censored struct {
	Law
	bound float64
	side  int
}

// Censor returns the Law by which to judge an observation on that side of a bound. It is
// the same Law, if the side is zero.
func Censor(law Law, bound float64, side int) Law {
	if side == 0 {
		return law
	}
	return censored{law, bound, side}
}
