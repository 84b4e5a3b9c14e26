package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// Any verdict takes leastJudged left-out rows, and one on uneven errors or on any shortfall takes manyRows.
	leastJudged, manyRows = 10, 50
	// On that many, a coverage under failedCoverage is a failure, however few their blocks.
	failedCoverage = 0.85
	// Errors of tooWide standard deviations are too small.
	tooWide = 0.5
	// Errors of these shares of the target's spread are rounding, or too slight to matter.
	roundingError, slightError = 1e-4, 5e-3
)

// checkCoverage asks whether left-out rows fall inside their intervals as often as they
// should. A shortfall must be both large and beyond chance, and not that of rows which are discounted.
func (c *checker) checkCoverage(distorted bool) {
	v, target := c.Validation, c.Spec.Source.Target
	kept := c.scoreOf(v.LeftOut)
	if kept.Rows() < leastJudged {
		return
	}
	failed := kept.Coverage() < failedCoverage && kept.Rows() >= manyRows
	if !distorted && (kept.Coverage() < failedCoverage || len(c.Discounted) == 0) {
		failed = failed || validate.TooNarrow(v)
	}
	errs := validate.StandardErrors(c.LeftOut)
	_, given := c.givenNoiseAdvice()
	switch size := floats.Norm(errs, 2) / math.Sqrt(float64(len(errs))); {
	case failed && v.Score.RMSE() > roundingError*stat.PopStdDev(c.Rows.Y, nil):
		do, ok := c.givenNoiseAdvice()
		switch {
		case ok:
		case c.History.Chosen || v.Kind == model.Forecast: // other kernels were tried, and no expert knows the future
			do = advise(fmt.Sprintf("for such new rows expect an RMSE of %.3g, and take the intervals for too narrow", v.Score.RMSE()))
		default:
			split := c.splitAdvice()
			do = advise("the function may be rough or the noise uneven, so try other kernels, or "+split.text, Remedy{UseKernel, "auto"}, split.remedies[0])
		}
		c.note(PoorCoverage, target, fmt.Sprintf("The 95%% intervals hold only %.0f%% of the values of %s when %s", 100*v.Score.Coverage(), c.target(), v.Describe()), do)
	case distorted || !c.noisy():
	case given && len(errs) >= 2*leastJudged && size < tooWide:
		c.note(PoorCoverage, target,
			fmt.Sprintf("The 95%% intervals for %s are more than twice as wide as its left-out errors call for", c.target()),
			advise("the noise that was given may be too large, so check it, or let it be learned"))
	case len(errs) >= manyRows && c.Spec.IsGaussian():
		c.checkEvenness(errs)
	}
}

func (c *checker) splitAdvice() advice {
	if len(c.Parts) > 1 {
		return advise("try more experts", Remedy{UseExperts, strconv.Itoa(2 * len(c.Parts))})
	}
	return advise("try a mixture of experts", Remedy{UseExperts, "auto"})
}

// givenNoiseAdvice says what to do if noise was given, and is too small.
func (c *checker) givenNoiseAdvice() (do advice, given bool) {
	if c.Rows.NoiseVar != nil && !c.Spec.LearnNoise {
		return advise("the known noise may be too small, so check its units, or learn more on top of it", Remedy{Action: LearnNoise}), true
	}
	_, fixed := c.Spec.Fix["noise"]
	return advise("let the noise be learned, and not fixed"), fixed
}

// noisy reports whether the intervals are mostly due to noise that matters.
func (c *checker) noisy() bool {
	return validate.IsMostlyNoise(c.LeftOut) && c.rmse > slightError*c.spread
}

// checkEvenness finds intervals that are right on average only: too wide along
// one part of an input, and too narrow along another.
func (c *checker) checkEvenness(errs []float64) {
	worst, column := 0.0, ""
	values := make([]float64, len(errs))
	for k, name := range c.Spec.Names {
		for i, row := range c.LeftOut.Rows {
			values[i] = c.Rows.Input(row)[k]
		}
		if ratio := unevenness(values, errs); ratio > worst {
			worst, column = ratio, name
		}
	}
	// The logarithm of a fifth's root mean square has variance 5/(2·rows).
	const leastRatio, sds = 3, 5
	if worst > leastRatio && math.Log(worst) > sds*math.Sqrt(5/float64(len(errs))) {
		do := c.splitAdvice()
		if c.mayHaveFamily() {
			do = advise(do.text+", or let the noise vary", append(do.remedies, Remedy{Action: VaryNoise})...)
		}
		c.note(PoorCoverage, column,
			fmt.Sprintf("Errors in %s are %.0f times as large along one part of %q as along another, so the intervals are too narrow there and too wide elsewhere", c.target(), worst, column),
			do)
	}
}

// unevenness cuts the rows into about five parts by value, keeping equal values
// together, and returns the ratio of the largest error's size to the smallest.
func unevenness(values, errs []float64) float64 {
	const parts, leastSize = 5, 0.01
	var sizes []float64
	order, least := sortedBy(values), len(values)/parts
	count, squares := 0, 0.0
	for at, i := range order {
		count, squares = count+1, squares+errs[i]*errs[i]
		if left := len(order) - 1 - at; left == 0 || count >= least && left >= least && values[order[at+1]] != values[i] {
			sizes, count, squares = append(sizes, math.Sqrt(squares/float64(count))), 0, 0
		}
	}
	return slices.Max(sizes) / max(slices.Min(sizes), leastSize)
}
