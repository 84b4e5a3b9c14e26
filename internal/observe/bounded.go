package observe

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Bounded keeps the target from Low to High, either of which may be infinite. The
// latent value plus normal noise is the logit of the target in a range that is wider
// by "margin" at each end, and a value that falls in a margin is observed as the bound.
// So a small margin is the plain logit or logarithm, and a large one only cuts off.
// The logit is scaled to be the identity near Pivot. Far from the rows it goes on as a
// straight line, or else an uncertain latent value would have an astronomical mean.
type Bounded struct {
	Low, High, Pivot float64
	Spread, Span     float64 // of the target
}

// curvedSpans is how far from the pivot the warp is the logit.
const curvedSpans = 4

// About implements Model.
func (b Bounded) About() About {
	words := fmt.Sprintf("values from %g to %g", b.Low, b.High)
	if b.High > sample.Largest {
		words = fmt.Sprintf("values of %g or more", b.Low)
	} else if b.Low < -sample.Largest {
		words = fmt.Sprintf("values of %g or less", b.High)
	}
	return About{Words: words, Link: "warped"}
}

// Params implements Model.
func (b Bounded) Params() []cov.Param {
	margin := cov.Param{Name: "margin", Role: cov.Shape, Leaf: -1, Low: b.Spread / 300, High: b.Spread, Least: 1e-6 * b.Spread, Most: 1e3 * b.Spread}
	return append(Gaussian{}.Params(), margin)
}

// Check implements Approximate.
func (b Bounded) Check(y float64) string {
	if y < b.Low || y > b.High {
		return fmt.Sprintf("the range is %v to %v", b.Low, b.High)
	}
	return ""
}

// Scale implements Approximate.
func (Bounded) Scale([]float64) *sample.Scale { return nil }

// IsLowerBound implements Approximate.
func (Bounded) IsLowerBound() bool { return false }

// Factors implements Approximate.
func (b Bounded) Factors(params []float64) Factors { return b.at(params) }

// Law implements Model.
func (b Bounded) Law(params []float64) Law { return b.at(params) }

// warp is a Bounded at given parameters.
type warp struct {
	onTarget
	low, high, pivot float64
	noise, margin    float64
	// One over the distance from the pivot to each end of the wider range.
	below, above float64
	// The targets between which the warp is curved, and the latent values of those and of the bounds.
	knees, kneeLevels   [2]float64
	lowLevel, highLevel float64
}

func (b Bounded) at(params []float64) *warp {
	margin := params[1]
	w := &warp{
		low: b.Low, high: b.High, pivot: b.Pivot, noise: square(params[0]), margin: margin,
		below: 1 / (b.Pivot - b.Low + margin), above: 1 / (b.High - b.Pivot + margin), lowLevel: b.Low, highLevel: b.High,
	}
	reach := curvedSpans * max(b.Span, b.Spread)
	w.knees = [2]float64{max(b.Low, b.Pivot-reach), min(b.High, b.Pivot+reach)}
	w.kneeLevels = w.knees
	for _, level := range []*float64{&w.lowLevel, &w.highLevel, &w.kneeLevels[0], &w.kneeLevels[1]} {
		if !math.IsInf(*level, 0) {
			*level, _, _, _ = w.latent(*level)
		}
	}
	return w
}

// bent is the nearest target at which the warp is curved.
func (w *warp) bent(y float64) float64 { return min(max(y, w.knees[0]), w.knees[1]) }

// latent returns the warped target and the logarithm of its slope, each with its
// derivative for the log margin.
func (w *warp) latent(y float64) (z, dZ, logSlope, dLogSlope float64) {
	if knee := w.bent(y); y < knee || y > knee {
		z, dZ, logSlope, dLogSlope = w.latent(knee)
		beyond := (y - knee) * math.Exp(logSlope)
		return z + beyond, dZ + beyond*dLogSlope, logSlope, dLogSlope
	}
	below, above, rate := 1/(y-w.low+w.margin), 1/(w.high-y+w.margin), w.below+w.above
	logit := math.Log1p((y-w.pivot)*w.below) - math.Log1p((w.pivot-y)*w.above)
	dLogRate := -(w.below*w.below + w.above*w.above) / rate
	dZ = w.margin * (below - w.below - above + w.above - logit*dLogRate) / rate
	dLogSlope = w.margin * (-(below*below+above*above)/(below+above) - dLogRate)
	return w.pivot + logit/rate, dZ, math.Log((below + above) / rate), dLogSlope
}

// target is the inverse of latent, cut off at the bounds.
func (w *warp) target(z float64) float64 {
	switch {
	case z <= w.lowLevel:
		return w.low
	case z >= w.highLevel:
		return w.high
	}
	curved := min(max(z, w.kneeLevels[0]), w.kneeLevels[1])
	logit := (curved - w.pivot) * (w.below + w.above)
	odds := math.Exp(logit)
	excess := odds - 1
	if math.Abs(logit) < 0.5 { // where that cancels
		excess = math.Expm1(logit)
	}
	y := w.pivot + excess/(w.below+odds*w.above)
	return min(max(y+(z-curved)*w.slope(y), w.low), w.high)
}

// slope is that of target, where it gives y.
func (w *warp) slope(y float64) float64 {
	apart := w.bent(y) - w.pivot
	return (1 + apart*w.below) * (1 - apart*w.above)
}

func (w *warp) Start(y []float64, _ float64) Normals {
	mean := 0.0
	for _, v := range y {
		z, _, _, _ := w.latent(v)
		mean += z / float64(len(y))
	}
	return Normals{{mean, w.noise / float64(len(y))}}
}

// Refine takes the rows inside the range exactly, and then those on a bound.
func (w *warp) Refine(y []float64, current, cavity Normals, grad []float64) (Normals, float64) {
	groups := [...]threshold{{level: w.low, side: -1}, {level: w.high, side: 1}}
	var inside natural
	known, logLikelihood := cavity[0], 0.0
	for _, v := range y {
		switch v {
		case w.low:
			groups[0].rows++
		case w.high:
			groups[1].rows++
		default:
			z, _, logSlope, _ := w.latent(v)
			logLikelihood += logSlope + known.logOverlap(Gauss{z, w.noise})
			known, inside = known.Times(Gauss{z, w.noise}), inside.plus(1/w.noise, natural{1, z - cavity[0].Mean})
		}
	}
	bounds, f := withRows(groups[:]), known
	if len(bounds) > 0 {
		var dLevels [2]float64
		for i := range bounds {
			bounds[i].level, dLevels[i], _, _ = w.latent(bounds[i].level)
		}
		factor, chance := propagate(bounds, known, w.noise)
		for i, g := range bounds {
			grad[0], grad[1] = grad[0]+g.dNoise, grad[1]+g.dLevel*dLevels[i]
		}
		variance := 1 / (1/known.Variance + factor.precision)
		f, logLikelihood = Gauss{known.Mean + variance*factor.shift, variance}, logLikelihood+chance
		inside = inside.plus(1, natural{factor.precision, factor.shift + factor.precision*(known.Mean-cavity[0].Mean)})
	}
	for _, v := range y {
		if v != w.low && v != w.high {
			z, dZ, _, dLogSlope := w.latent(v)
			grad[0] += (square(z-f.Mean)+f.Variance)/w.noise - 1
			grad[1] += dLogSlope - (z-f.Mean)/w.noise*dZ
		}
	}
	return Normals{inside.pseudo(cavity[0], w.noise)}, logLikelihood - current[0].logOverlap(cavity[0])
}

// Moments takes the function's variance as the covariance of two observations at the point.
func (w *warp) Moments(f Latent) (mean, sd, sdObs float64) {
	mean, variance, terms := w.observation(f)
	function := terms.covariance(&terms, terms.remainder(variance), f.Variance/max(f.Variance+f.Noise, math.SmallestNonzeroFloat64))
	return mean, math.Sqrt(min(function, variance)), math.Sqrt(variance)
}

// covariances are by Mehler's formula: Σ aₖ·bₖ·ρᵏ, over the expansions of two observations.
func (w *warp) covariances(points []Latent) func(i, j int, latent float64) float64 {
	terms, remainders := make([]expansion, len(points)), make([]float64, len(points))
	for i, f := range points {
		_, remainders[i], terms[i] = w.observation(f)
		remainders[i] = math.Sqrt(terms[i].remainder(remainders[i]))
	}
	return func(i, j int, latent float64) float64 {
		scale := math.Sqrt(points[i].Variance+points[i].Noise) * math.Sqrt(points[j].Variance+points[j].Noise)
		return terms[i].covariance(&terms[j], remainders[i]*remainders[j], latent/max(scale, math.SmallestNonzeroFloat64))
	}
}

// observation returns its mean, variance and expansion. The warp has a kink at each bound,
// so the rule covers the smooth pieces between them, in standard scores of the latent value.
func (w *warp) observation(f Latent) (mean, variance float64, terms expansion) {
	const (
		reach     = 7.5 // beyond which the normal density is lost in rounding
		mostShift = 12
	)
	middle, sd := w.target(f.Mean), math.Sqrt(f.Variance+f.Noise)
	if sd == 0 {
		return middle, 0, terms
	}
	from, to := (w.lowLevel-f.Mean)/sd, (w.highLevel-f.Mean)/sd
	var first, second float64
	for _, bound := range [...]struct{ y, score float64 }{{w.low, from}, {w.high, -to}} {
		if chance := distuv.UnitNormal.CDF(bound.score); chance > 0 {
			first += chance * (bound.y - middle)
			second += chance * square(bound.y-middle)
		}
	}
	// Up to its inflection the warp is exponential, which shifts where the variance comes from.
	rate := w.below + w.above
	inflection := min(max(w.pivot+math.Log(w.below/w.above)/rate, w.kneeLevels[0]), w.kneeLevels[1])
	growth := min(2*sd*rate, mostShift)
	shift := min(max((inflection-f.Mean)/sd, -growth), growth)
	from, to = max(from, min(0, shift, to)-reach), min(to, max(0, shift, from)+reach)
	for _, level := range [...]float64{w.kneeLevels[0], w.kneeLevels[1], math.Inf(1)} {
		width := min((level-f.Mean)/sd, to) - from
		if width <= 0 {
			continue
		}
		for i, at := range longRule.at {
			t := from + width*at
			weight, y := width*longRule.weights[i]*distuv.UnitNormal.Prob(t), w.target(f.Mean+sd*t)
			first += weight * (y - middle)
			second += weight * square(y-middle)
			terms.add(t, weight*sd*w.slope(y))
		}
		from = min((level-f.Mean)/sd, to)
	}
	return min(max(middle+first, w.low), w.high), max(second-first*first, 0), terms
}

func (w *warp) CDF(f Latent, y float64) (below, density float64) {
	switch {
	case y < w.low:
		return 0, 0
	case y >= w.high:
		return 1, 0
	}
	z, _, logSlope, _ := w.latent(y)
	below, density = Normal{}.CDF(f, z)
	return below, density * math.Exp(logSlope)
}

// LogDensity is a log probability on a bound.
func (w *warp) LogDensity(f Latent, y float64) float64 {
	if y < w.low || y > w.high {
		return math.Inf(-1)
	}
	z, _, logSlope, _ := w.latent(y)
	if y != w.low && y != w.high {
		return Normal{}.LogDensity(f, z) + logSlope
	}
	z -= f.Mean
	if y == w.high {
		z = -z
	}
	value, _ := logBelow(z / math.Sqrt(f.Variance+f.Noise))
	return value
}

func (w *warp) Bracket(f Latent, q float64) (low, high float64) {
	y := w.target(f.Mean + math.Sqrt(f.Variance+f.Noise)*distuv.UnitNormal.Quantile(q))
	return y, y
}

func (w *warp) Support() Support { return Support{w.low, w.high, false} }
