package observe

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Range is the Warp that keeps the target from Low to High, either of which may be infinite. The
// latent value plus normal noise is the logit of the target in a range that is wider
// by "margin" at each end, and a value that falls in a margin is observed as the bound.
// So a small margin is the plain logit or logarithm, and a large one only cuts off.
// The logit is scaled to be the identity near Pivot. Far from the rows it goes on as a
// straight line, or else an uncertain latent value would have an astronomical mean.
type Range struct {
	Low, High, Pivot float64
	Spread, Span     float64 // of the target
}

// curvedSpans is how far from the pivot the warp is the logit.
const curvedSpans = 4

func (*Range) part() part     { return rangeWarp }
func (r *Range) about() About { return About{Words: r.words(), Link: "warped"} }

func (r *Range) words() string {
	switch {
	case r.High > sample.Largest:
		return fmt.Sprintf("values of %g or more", r.Low)
	case r.Low < -sample.Largest:
		return fmt.Sprintf("values of %g or less", r.High)
	}
	return fmt.Sprintf("values from %g to %g", r.Low, r.High)
}

func (r *Range) check(y float64) string {
	if y < r.Low || y > r.High {
		return fmt.Sprintf("the range is %v to %v", r.Low, r.High)
	}
	return ""
}

func (r *Range) params() []cov.Param {
	p := cov.Param{Name: "margin", Role: cov.Shape, Leaf: -1, Low: r.Spread / 300, High: r.Spread, Least: 1e-6 * r.Spread, Most: 1e3 * r.Spread}
	if r.Span == 0 { // a target that never varies shows no curve, and a steep one would inflate the mean
		p.Low, p.High = r.Spread, 10*r.Spread
	}
	return []cov.Param{p}
}

// logit is the warp of a Range at a given margin.
type logit struct {
	onTarget
	low, high, margin float64
	// The latent value at the pivot, and how fast the plain logit rises with it.
	pivot, pivotLevel, rate float64
	// One over the distance from the pivot to each end of the wider range.
	below, above float64
	// The targets between which the warp is curved, and the latent values of those and of the bounds.
	knees, kneeLevels   [2]float64
	lowLevel, highLevel float64
}

// unitLogit is the plain logit of a chance, as far as that can be told from 0 and 1.
var unitLogit = &logit{
	high: 1, pivot: 0.5, rate: 1, below: 2, above: 2,
	knees: [2]float64{0, 1}, kneeLevels: [2]float64{-36, 36}, lowLevel: -36, highLevel: 36,
}

func (r *Range) at(params []float64) warping {
	margin := params[len(params)-1]
	w := &logit{
		low: r.Low, high: r.High, margin: margin, pivot: r.Pivot, pivotLevel: r.Pivot,
		below: 1 / (r.Pivot - r.Low + margin), above: 1 / (r.High - r.Pivot + margin), lowLevel: r.Low, highLevel: r.High,
	}
	reach := curvedSpans * max(r.Span, r.Spread)
	w.knees = [2]float64{max(r.Low, r.Pivot-reach), min(r.High, r.Pivot+reach)}
	w.kneeLevels, w.rate = w.knees, w.below+w.above
	for _, level := range []*float64{&w.lowLevel, &w.highLevel, &w.kneeLevels[0], &w.kneeLevels[1]} {
		if !math.IsInf(*level, 0) {
			*level, _ = w.latent(*level)
		}
	}
	return w
}

// bent is the nearest target at which the warp is curved.
func (w *logit) bent(y float64) float64 { return min(max(y, w.knees[0]), w.knees[1]) }

func (w *logit) latent(y float64) (z, slope float64) {
	z, _, _, _ = w.withDerivatives(y)
	return z, 1 / w.slope(y)
}

// withDerivatives returns the warped target and the logarithm of its slope, each with its
// derivative for the log margin.
func (w *logit) withDerivatives(y float64) (z, dZ, logSlope, dLogSlope float64) {
	if knee := w.bent(y); y < knee || y > knee {
		z, dZ, logSlope, dLogSlope = w.withDerivatives(knee)
		beyond := (y - knee) * math.Exp(logSlope)
		return z + beyond, dZ + beyond*dLogSlope, logSlope, dLogSlope
	}
	below, above, rate := 1/(y-w.low+w.margin), 1/(w.high-y+w.margin), w.rate
	logit := math.Log1p((y-w.pivot)*w.below) - math.Log1p((w.pivot-y)*w.above)
	dLogRate := -(w.below*w.below + w.above*w.above) / rate
	dZ = w.margin * (below - w.below - above + w.above - logit*dLogRate) / rate
	dLogSlope = w.margin * (-(below*below+above*above)/(below+above) - dLogRate)
	return w.pivotLevel + logit/rate, dZ, math.Log((below + above) / rate), dLogSlope
}

// target is the inverse of latent, cut off at the bounds.
func (w *logit) target(z float64) float64 {
	switch {
	case z <= w.lowLevel:
		return w.low
	case z >= w.highLevel:
		return w.high
	}
	curved := min(max(z, w.kneeLevels[0]), w.kneeLevels[1])
	logit := (curved - w.pivotLevel) * w.rate
	odds := math.Exp(logit)
	excess := odds - 1
	if math.Abs(logit) < 0.5 { // where that cancels
		excess = math.Expm1(logit)
	}
	y := w.pivot + excess/(w.below+odds*w.above)
	return min(max(y+(z-curved)*w.slope(y), w.low), w.high)
}

// slope is that of target, where it gives y.
func (w *logit) slope(y float64) float64 {
	apart := w.bent(y) - w.pivot
	return (1 + apart*w.below) * (1 - apart*w.above) * w.rate / (w.below + w.above)
}

// Moments takes the function's variance as the covariance of two observations at the point.
func (w *logit) Moments(f Latent) (mean, sd, sdObs float64) {
	mean, variance, terms := w.observation(f)
	function := terms.covariance(&terms, terms.remainder(variance), f.Variance/max(f.Variance+f.Noise, math.SmallestNonzeroFloat64))
	return mean, math.Sqrt(min(function, variance)), math.Sqrt(variance)
}

// covariances are by Mehler's formula: Σ aₖ·bₖ·ρᵏ, over the expansions of two observations.
func (w *logit) covariances(points []Latent) func(i, j int, latent float64) float64 {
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
func (w *logit) observation(f Latent) (mean, variance float64, terms expansion) {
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
			second += chance * arith.Square(bound.y-middle)
		}
	}
	// Up to its inflection the warp is exponential, which shifts where the variance comes from.
	inflection := min(max(w.pivotLevel+math.Log(w.below/w.above)/w.rate, w.kneeLevels[0]), w.kneeLevels[1])
	growth := min(2*sd*w.rate, mostShift)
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
			second += weight * arith.Square(y-middle)
			terms.add(t, weight*sd*w.slope(y))
		}
		from = min((level-f.Mean)/sd, to)
	}
	return min(max(middle+first, w.low), w.high), max(second-first*first, 0), terms
}

func (w *logit) Support() Support { return Support{w.low, w.high, false} }
