package choose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// mayReshapeNoise reports whether Student's t or varying noise may be tried. If most targets are
// one value, as sparse counts are, their densities grow without limit there. The others are then events, not outliers.
func (c *chooser) mayReshapeNoise() bool {
	if !c.mayChangeFamily() {
		return false
	}
	median := c.medianTarget()
	ties := floats.Count(func(v float64) bool { return v == median }, c.rows.Y)
	return 2*ties <= len(c.rows.Y)
}

// discountOutliers proposes Student's t, from a fit without the rows that are far off.
func discountOutliers(c *chooser) []proposal {
	m := c.current
	if !c.mayReshapeNoise() || !m.Spec.IsGaussian() {
		return nil
	}
	rows, clean := validate.FitWithoutOutliers(c.ctx, m.Model, m.results[0])
	if len(rows) == 0 {
		return nil
	}
	c.outliers = nil
	for _, row := range rows {
		c.outliers = append(c.outliers, int(row))
	}
	p, without := c.proposeStudent(), newCandidate(clean, m.terms)
	p.terms, p.start = without.terms, without.other
	return []proposal{p}
}

// discountEarlyOutliers takes Student's t for a long series whose outliers lie before the
// end that moves were tried on. The end's parameters are those of a fit without them.
func (c *chooser) discountEarlyOutliers(all sample.Rows) {
	m := c.current
	if !c.sampled || !c.isSeries() || !c.mayReshapeNoise() || !m.Spec.IsGaussian() {
		return
	}
	whole, err := fit.New(c.ctx, m.Spec, m.Inference, all, m.Params, fit.Options{})
	if err != nil {
		return
	}
	if len(validate.Outliers(c.ctx, whole, nil)) == 0 {
		return
	}
	p := c.proposeStudent()
	p.variant = "early"
	if robust := c.try(p); robust != nil {
		c.current, c.steps = robust, append(c.steps, p.step)
	}
}

func (c *chooser) proposeStudent() proposal {
	p := c.proposeScatter(string(model.Student), "Student's t, which discounts outliers")
	p.spec.Family = model.Student
	if c.current.Spec.LogTarget {
		p.spec.LogTarget, p.part = true, tailsPart
	}
	return p
}

// varyNoise proposes varying noise if the errors' sizes follow an input, or else Student's t if their tails are heavy.
func varyNoise(c *chooser) []proposal {
	const leastRows = 50
	m := c.current
	if !c.mayReshapeNoise() || m.Spec.LogTarget || m.Spec.VaryingNoise || m.Spec.Range != nil || m.Spec.Family == model.Count {
		return nil
	}
	held := m.results[0]
	if len(held.Y) < leastRows || !validate.IsMostlyNoise(held) {
		return nil
	}
	errs := make([]float64, len(held.Y))
	for i := range errs {
		_, variance := observe.Centre(&held.Prediction, i)
		errs[i] = validate.Miss(m.Model, held, i) / math.Sqrt(variance)
	}
	along, x := [][]float64{held.Mean}, c.rows.Select(sample.Indices(held.Rows)).Matrix()
	for k := range m.Set.Dim() {
		along = append(along, mat.Col(nil, k, x))
	}
	if slices.ContainsFunc(along, func(values []float64) bool { return isUneven(values, errs, len(along)) }) {
		p := c.proposeScatter("varying-noise", "noise that varies with the inputs")
		p.spec.VaryingNoise = true
		return []proposal{p} // which also explains heavy tails
	}
	if m.Spec.Family != model.Student && hasHeavyTails(errs) {
		p := c.proposeStudent()
		p.variant = "tails"
		return []proposal{p}
	}
	return nil
}

// worthFamily is the gain, in nats for each row, that the errors must promise. Many rows
// make a slight departure from even, normal noise certain, but not worth a slower model.
const worthFamily = 0.1

func hasHeavyTails(errs []float64) bool {
	const standardErrors = 4
	n := float64(len(errs))
	// Normal errors have the same scale by either measure, and their excess kurtosis has the variance 24/n.
	bySquares, bySizes := floats.Norm(errs, 2)/math.Sqrt(n), floats.Norm(errs, 1)/n*math.Sqrt(math.Pi/2)
	return math.Log(bySquares/bySizes) > worthFamily && stat.ExKurtosis(errs, nil) > standardErrors*math.Sqrt(24/n)
}

// isUneven compares the errors' sizes among fifths of the rows, in the order of some
// values, by the test of Kruskal and Wallis. It is one of so many tests.
func isUneven(values, errs []float64, tests int) bool {
	const chance = 0.002
	const parts = 5
	n := len(errs)
	sizes, order := make([]float64, n), make([]int, n)
	for i, e := range errs {
		sizes[i] = math.Abs(e)
	}
	floats.ArgsortStable(sizes, order)
	sorted := slices.Sorted(slices.Values(values))
	var ranks, scales, counts [parts]float64
	for rank, i := range order {
		first, _ := slices.BinarySearch(sorted, values[i]) // equal values stay together
		part := first * parts / n
		ranks[part] += float64(rank) - float64(n-1)/2
		scales[part] += math.Abs(errs[i])
		counts[part]++
	}
	var statistic, meanSquare, meanLog float64
	for k, count := range counts {
		if count > 0 {
			share, scale := count/float64(n), scales[k]/count
			statistic += 12 * ranks[k] * ranks[k] / count / float64(n*(n+1))
			meanSquare, meanLog = meanSquare+share*scale*scale, meanLog+share*math.Log(scale)
		}
	}
	gain := math.Log(meanSquare)/2 - meanLog
	return gain > worthFamily && distuv.ChiSquared{K: parts - 1}.Survival(statistic) < chance/float64(tests)
}
