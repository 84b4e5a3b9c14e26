package diagnose

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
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
	var kept observe.Score
	ordinary := model.Without(v.LeftOut, c.Discounted)
	kept.Add(&ordinary.Prediction, ordinary.Y)
	if kept.Rows() < leastJudged {
		return
	}
	failed := kept.Coverage() < failedCoverage && kept.Rows() >= manyRows
	if !distorted && (kept.Coverage() < failedCoverage || len(c.Discounted) == 0) {
		failed = failed || validate.TooNarrow(v)
	}
	errs := validate.StandardErrors(c.LeftOut)
	do, given := c.givenNoiseAdvice()
	switch size := floats.Norm(errs, 2) / math.Sqrt(float64(len(errs))); {
	case failed && v.Score.RMSE() > roundingError*stat.PopStdDev(c.Rows.Y, nil):
		switch {
		case given:
		case c.History.Chosen || v.Kind == profile.Forecast: // other kernels were tried, and no expert knows the future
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
	case len(errs) >= manyRows && c.hasPlainNoise():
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

// checkEvenness finds intervals that are right on average only: the errors grow toward one end of an input, or toward both.
func (c *checker) checkEvenness(errs []float64) {
	const leastCorrelation, standardErrors = 0.3, 4.5
	worst, column := max(leastCorrelation, standardErrors/math.Sqrt(float64(len(errs)))), ""
	sizes, x := midRanks(distances(errs, 0)), c.Rows.Select(sample.Indices(c.LeftOut.Rows)).Matrix()
	for k, name := range c.Spec.Names {
		along := midRanks(mat.Col(nil, k, x))
		for _, place := range [][]float64{along, distances(along, float64(len(errs))/2)} {
			if r := math.Abs(stat.Correlation(place, sizes, nil)); r > worst {
				worst, column = r, name
			}
		}
	}
	if column == "" {
		return
	}
	do := c.splitAdvice()
	if c.mayHaveFamily() {
		do = advise("let the noise vary, or "+do.text, Remedy{Action: VaryNoise}, do.remedies[0])
	}
	c.note(PoorCoverage, column,
		fmt.Sprintf("Errors in %s are much larger along one part of %q than along another, so the intervals are too narrow there and too wide elsewhere", c.target(), column), do)
}
