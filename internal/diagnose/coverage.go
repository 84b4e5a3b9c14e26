package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/validate"
)

const (
	leastJudged   = 10   // left-out rows, for any verdict on coverage
	leastTooWide  = 20   // for one on intervals that are too wide
	leastUneven   = 50   // for one on uneven errors
	tooWide       = 0.5  // the errors' size, in their standard deviations
	roundingError = 1e-4 // of the target's spread
	slightError   = 5e-3 // the same
)

// checkCoverage asks whether left-out rows fall inside their intervals as often
// as they should. A shortfall must be both large and beyond chance.
func (c *checker) checkCoverage() {
	v, target := c.Validation, c.spec.Source.Target
	rows := float64(c.Score.Rows())
	if v.Score.Rows() < leastJudged || c.found(Outlier, target) {
		return
	}
	errs := validate.StandardErrors(c.LeftOut)
	given := c.rows.NoiseVar != nil || c.spec.Fix["noise"] > 0
	switch size := floats.Norm(errs, 2) / math.Sqrt(float64(len(errs))); {
	case validate.TooNarrow(v) && v.Score.RMSE() > roundingError*stat.PopStdDev(c.rows.Y, nil):
		do, ok := c.givenNoiseAdvice()
		if !ok {
			split := c.splitAdvice()
			do = advise("the function may be rough or the noise uneven, so try other kernels, or "+split.text, Remedy{UseKernel, "auto"}, split.remedies[0])
		}
		c.note(PoorCoverage, target, fmt.Sprintf("The 95%% intervals hold only %.0f%% of the values of %s when %s", 100*v.Score.Coverage(), c.target(), v.Describe()), do)
	case c.rmse < roundingError*c.spread:
	case given && rows >= leastTooWide && size < tooWide && c.noisy():
		c.note(PoorCoverage, target,
			fmt.Sprintf("The 95%% intervals for %s are more than twice as wide as its left-out errors call for", c.target()),
			advise("the noise that was given may be too large, so check it, or let it be learned"))
	case rows >= leastUneven && c.spec.IsGaussian() && c.noisy():
		c.checkEvenness(errs)
	}
}

func (c *checker) splitAdvice() advice {
	if len(c.parts) > 1 {
		return advise("try more experts", Remedy{UseExperts, strconv.Itoa(2 * len(c.parts))})
	}
	return advise("try a mixture of experts", Remedy{UseExperts, "auto"})
}

// givenNoiseAdvice says what to do if noise was given, and is too small.
func (c *checker) givenNoiseAdvice() (do advice, given bool) {
	if c.rows.NoiseVar != nil && !c.spec.LearnNoise {
		return advise("the known noise may be too small, so check its units, or learn more on top of it", Remedy{Action: LearnNoise}), true
	}
	_, fixed := c.spec.Fix["noise"]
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
	for k, name := range c.spec.Names {
		for i, row := range c.LeftOut.Rows {
			values[i] = c.rows.Input(row)[k]
		}
		if ratio := unevenness(values, errs); ratio > worst {
			worst, column = ratio, name
		}
	}
	// The logarithm of a fifth's root mean square has variance 5/(2·rows).
	const leastRatio, sds = 3, 5
	if worst > leastRatio && math.Log(worst) > sds*math.Sqrt(5/float64(len(errs))) {
		do := c.splitAdvice()
		if c.mayHaveFamily() && !c.spec.LogTarget {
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
