package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// checkCoverage asks whether left-out rows fall inside their intervals as often
// as they should. A shortfall must be both large and beyond chance.
func (e *exam) checkCoverage() {
	rows, coverage := float64(e.Score.Rows()), e.Score.Coverage()
	if rows < 10 || e.found(Outlier, e.opts.Source.Target) || e.rmse < 1e-4*e.spread { // errors this small are rounding's
		return
	}
	errs := e.standardErrors()
	split := "--experts auto"
	if _, single := e.model.(*Model); !single {
		split = "more --experts"
	}
	advice := cmp.Or(e.givenNoiseAdvice(), "the function may be rough or the noise uneven, so try --kernel auto or "+split)
	given := e.rows.NoiseVar != nil || e.opts.Fix["noise"] > 0
	switch size := floats.Norm(errs, 2) / math.Sqrt(float64(len(errs))); {
	case coverage < 0.9 && distuv.Binomial{N: rows, P: 0.95}.CDF(math.Round(coverage*rows)) < 1e-3:
		e.note(PoorCoverage, e.opts.Source.Target, "The 95%% intervals hold only %.0f%% of the left-out values of %s: %s.", 100*coverage, e.target(), advice)
	case given && rows >= 20 && size < 0.5 && e.noisy():
		e.note(PoorCoverage, e.opts.Source.Target,
			"The 95%% intervals for %s are more than twice as wide as its left-out errors call for: the noise that was given may be too large, so check it, or let it be learned.", e.target())
	case rows >= 50 && e.noisy() && !e.found(TryLog, e.opts.Source.Target):
		e.checkEvenness(errs, split)
	}
}

// givenNoiseAdvice says what to do if noise that was given is too small. It is
// empty if the noise is learned.
func (e *exam) givenNoiseAdvice() string {
	if e.rows.NoiseVar != nil && !e.opts.LearnNoise {
		return "the known noise may be too small, so check its units or add --learn-noise"
	}
	if _, fixed := e.opts.Fix["noise"]; fixed {
		return "let the noise be learned, in place of --fix"
	}
	return ""
}

// standardErrors returns the left-out errors as standard normal scores, in the
// order of LeftOut. Outliers are clipped.
func (e *exam) standardErrors() []float64 {
	errs := make([]float64, len(e.LeftOut.Y))
	for i, y := range e.LeftOut.Y {
		errs[i] = distuv.UnitNormal.Quantile(min(max(e.LeftOut.CDF(i, y), 1e-4), 1-1e-4))
	}
	return errs
}

// noisy reports whether the intervals are mostly due to noise that matters.
func (e *exam) noisy() bool {
	mostly := 0
	for i, sd := range e.LeftOut.SD {
		if sd < e.LeftOut.SDObs[i]/math.Sqrt2 {
			mostly++
		}
	}
	return 2*mostly > len(e.LeftOut.SD) && e.rmse > 0.005*e.spread
}

// checkEvenness finds intervals that are right on average only: too wide along
// one part of an input, and too narrow along another.
func (e *exam) checkEvenness(errs []float64, advice string) {
	worst, column := 0.0, ""
	values := make([]float64, len(errs))
	for k, name := range e.opts.Names {
		for i, row := range e.LeftOut.Rows {
			values[i] = e.rows.Input(row)[k]
		}
		if ratio := unevenness(values, errs); ratio > worst {
			worst, column = ratio, name
		}
	}
	// The logarithm of a fifth's root mean square has variance 5/(2·rows).
	if worst > 3 && math.Log(worst) > 5*math.Sqrt(5/float64(len(errs))) {
		e.note(PoorCoverage, column,
			"Errors in %s are %.0f times as large along one part of %q as along another, so the intervals are too narrow there and too wide elsewhere: try %s.",
			e.target(), worst, column, advice)
	}
}

// unevenness cuts the rows into about five parts by value, keeping equal values
// together, and returns the ratio of the largest error's size to the smallest.
func unevenness(values, errs []float64) float64 {
	var sizes []float64
	order, least := sortedBy(values), len(values)/5
	count, squares := 0, 0.0
	for at, i := range order {
		count, squares = count+1, squares+errs[i]*errs[i]
		if left := len(order) - 1 - at; left == 0 || count >= least && left >= least && values[order[at+1]] != values[i] {
			sizes, count, squares = append(sizes, math.Sqrt(squares/float64(count))), 0, 0
		}
	}
	return slices.Max(sizes) / max(slices.Min(sizes), 0.01)
}
