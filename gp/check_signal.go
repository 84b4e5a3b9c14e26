package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/objective"
)

// checkSignal reports whether the fit beats the target's average by more than
// chance allows. Each parameter that is fitted to noise gains about one nat of
// likelihood, and leave-one-out errors flatter it more.
func (e *exam) checkSignal() bool {
	rows, unexplained, used := float64(e.Score.Rows()), min(square(e.rmse/e.spread), e.unexplainedWhereSure()), 0.0
	for _, r := range e.Relevance {
		if e.record.Pooled["length."+r.Column] == 0 {
			used += min(1, r.Share/0.01)
		}
	}
	used += float64(min(1, len(e.record.Pooled))) // they are one parameter
	useful := unexplained < 0.99
	if rows == 0 || useful && -rows/2*math.Log(unexplained) > 3+5*used {
		return true
	}
	// Among few rows, the errors at the edges can hide a signal that the likelihood shows.
	if m := e.parts[0]; len(e.parts) == 1 && m.record.Terms == 0 && (useful || rows < 30) {
		set := m.posterior.Set
		count := float64(len(set.Y))
		if m.opts.Restricted {
			count -= float64(set.Basis.Len())
		}
		average := count*(math.Log(2*math.Pi*math.E)/2+math.Log(e.spread/set.Unit())) + set.Jacobian(count, m.posterior.At.NoiseVar)
		if average-m.nll > float64(len(m.posterior.Kernel.Params)-max(0, len(m.record.Pooled)-1)+max(1, set.Basis.Len())) {
			return true
		}
	}
	advice := "add rows, closer together if it may vary quickly, or look for other inputs"
	if given := e.givenNoiseAdvice(); given != "" && !e.noisy() {
		advice = given + "; or " + advice
	}
	e.note(NoSignal, e.opts.Source.Target,
		"The inputs predict %s no better than chance would (leave-one-out R² %.2f): %s.", e.target(), e.R2, advice)
	return false
}

// unexplainedWhereSure is the share of the target's variance that the left-out
// errors keep, with less weight on rows that the model does not claim to predict:
// those of great known noise, or far from the rest. They can swamp all the others.
func (e *exam) unexplainedWhereSure() float64 {
	held := e.LeftOut
	if len(held.Y) < 10 {
		return math.Inf(1)
	}
	variances, y := make([]float64, len(held.Y)), make([]float64, len(held.Y))
	for i := range variances {
		y[i] = e.modelled(held.Y[i])
		for _, c := range held.at(i) {
			variances[i] += c.weight * square(c.sd)
		}
	}
	sure := 100 * slices.Sorted(slices.Values(variances))[len(variances)/4]
	weights, squares := slices.Repeat([]float64{1}, len(y)), make([]float64, len(y))
	for i, v := range variances {
		if squares[i] = square(y[i] - held.centre(i)); v > sure {
			weights[i] = sure / v
		}
	}
	if spread := stat.PopVariance(y, weights); spread > 0 {
		return stat.Mean(squares, weights) / spread
	}
	return math.Inf(1)
}

// checkOutlier finds one row that is so far off that it decides the noise.
func (e *exam) checkOutlier() {
	held := e.LeftOut
	if len(held.Y) < 20 || e.found(TryLog, e.opts.Source.Target) {
		return
	}
	squares := make([]float64, len(held.Y))
	for i, y := range held.Y {
		squares[i] = square(e.modelled(y) - held.centre(i))
	}
	i := floats.MaxIdx(squares)
	below := held.CDF(i, held.Y[i])
	if share := squares[i] / floats.Sum(squares); share > 0.5 && squares[i] > square(e.spread) && min(below, 1-below) < 1e-5 {
		e.note(Outlier, e.opts.Source.Target,
			"The row where %s is %g, and the others predict %.6g, makes %.0f%% of the squared error and distorts the whole fit: if it is a mistake or a code for a missing value, correct it or leave it out.",
			e.target(), held.Y[i], held.Mean[i], 100*share)
	}
}

// checkPooled tells of the lengths that a wide table could not support.
func (e *exam) checkPooled() {
	pooled := e.record.Pooled
	if len(pooled) == 0 || e.record.Evaluations == 0 { // or rows have been added since
		return
	}
	fate := "are left out"
	for _, v := range pooled {
		if v < objective.Unused {
			fate = "share one length, relative to their spreads"
		}
	}
	e.note(FewRows, e.opts.Source.Target,
		"%d rows of %s are too few to fit a length for each of %d inputs, so the %d that did no better than chance %s: a weak input may be among them, so add rows or choose fewer --inputs, or use --all-lengths at the risk of fitting the noise.",
		len(e.rows.Y), e.target(), e.rows.Dim(), len(pooled), fate)
}

// checkRowCount warns where the search can fit the noise itself. Leave-one-out
// errors cannot show that, since the parameters have seen every row.
func (e *exam) checkRowCount() {
	fitted := 0
	for _, m := range e.parts {
		if len(m.record.Searches) > 0 && m.likelihood != nil {
			fitted += len(m.likelihood.Names()) + max(0, m.posterior.Set.Basis.Len()-1)
		}
	}
	if rows := len(e.rows.Y); float64(rows) < 2.5*float64(fitted) {
		e.note(FewRows, e.opts.Source.Target,
			"%d rows of %s are few for %d fitted parameters, so the noise, the intervals and the leave-one-out errors may all be far too small: test it on other rows with kernfit score, and add rows, choose fewer --inputs, or --fix the noise if you know it.",
			rows, e.target(), fitted)
	}
}

// checkOffset finds a zero trend so far from the data that sigma_f, which must
// span the distance, lifts the floor of the noise into view.
func (e *exam) checkOffset() {
	if e.opts.Trend != objective.ZeroTrend {
		return
	}
	for _, m := range e.parts {
		p, floor := m.posterior, m.noiseFloor()
		floored := m.record.Jitter || p.At.NoiseVar > 0 && math.Sqrt(p.At.NoiseVar) < 1.1*floor
		if floored && floor*p.Set.Unit() > 0.01*e.spread && math.Abs(e.modelled(e.rows.Y[0])) > 100*e.spread {
			e.note(AtBound, e.opts.Source.Target,
				"%s is so far from zero that the noise cannot fall below %.3g, which blurs the fit: use --mean constant.", e.target(), floor*p.Set.Unit())
		}
	}
}
