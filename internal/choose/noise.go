package choose

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// reshapeNoise returns the rivals with another noise that a model's errors call for.
func (c *chooser) reshapeNoise(m *candidate) []*candidate {
	held := c.singles(m)
	return append(c.discountOutliers(m, held), c.varyNoise(m, held)...)
}

// singles predicts each row from the others, if the model's noise may take another shape. Or else it returns nil.
func (c *chooser) singles(m *candidate) *model.LeftOut {
	additive := m.spec.Range == nil && (m.spec.Family == "" || m.spec.Family == model.Student)
	if !c.open.outliers || !additive || c.profile.Target.Tied || m.spec.VaryingNoise {
		return nil
	}
	held, _ := m.LeaveOneOut(c.ctx) // a model that cannot gets no hints
	return held
}

// discountOutliers tries Student's t, from a fit without the rows that are far off.
func (c *chooser) discountOutliers(m *candidate, held *model.LeftOut) []*candidate {
	if held == nil || m.spec.Family != "" {
		return nil
	}
	rows, clean := validate.FitWithoutOutliers(c.ctx, m.Model, held)
	if len(rows) == 0 || len(rows) > mostDiscounted(len(c.rows.Y)) {
		return nil
	}
	d := m.startingAt(clean).with(newStep(studentMove, "Student's t, which discounts outliers", clearGain))
	d.spec.Family = model.Student
	d.rescale(m.Model, clean)
	return c.tryNoise(m, held, d)
}

// rescale turns a start that is relative to the scales of some rows into one for all of them.
func (d *design) rescale(all, some *fit.Model) {
	factor := some.Set.Unit() / all.Set.Unit()
	for _, start := range d.starts() {
		for name := range start {
			if _, base, _ := model.SplitName(name); base == "sigma_f" || base == "noise" || base == "sigma_group" {
				start[name] *= factor
			}
		}
	}
}

func (d *design) starts() []fit.Relative {
	all := []fit.Relative{d.start}
	for _, t := range d.terms {
		all = append(all, t.start)
	}
	return all
}

// mostDiscounted is policy, and outranks the evidence: no table can tell mistakes from real extremes.
func mostDiscounted(rows int) int {
	const percent, least = 7, 2
	return max(least, rows*percent/100)
}

// mayDiscount reports whether the rows that a model's noise makes light of are truly odd: rare, not
// in runs that agree, and not predicted by the inputs, as they are if even noise errs much less.
func (c *chooser) mayDiscount(m *candidate) bool {
	const worse = 1.1
	held, err := m.LeaveOneOut(c.ctx)
	if err != nil || rootMeanSquare(m, held) > worse*m.evenError {
		return false
	}
	rows := validate.Discounted(m.Model, held)
	return len(rows) <= mostDiscounted(len(c.rows.Y)) && !validate.AreRuns(m.Model, held, rows)
}

// rootMeanSquare is that of the errors on the scale that is modelled.
func rootMeanSquare(m *candidate, held *model.LeftOut) float64 {
	misses := make([]float64, len(held.Y))
	for i := range misses {
		misses[i] = validate.Miss(m.Model, held, i)
	}
	return floats.Norm(misses, 2) / math.Sqrt(float64(len(misses)))
}

// tryNoise fits a change to the noise of a model, whose left-out rows are held.
func (c *chooser) tryNoise(m *candidate, held *model.LeftOut, d design) []*candidate {
	all := c.try(m, d)
	for _, rival := range all {
		rival.lostTo, rival.evenError = maps.Clone(m.lostTo), cmp.Or(m.evenError, rootMeanSquare(m, held))
	}
	return all
}

// varyNoise tries varying noise, if the errors' sizes follow an input or the prediction.
func (c *chooser) varyNoise(m *candidate, held *model.LeftOut) []*candidate {
	const (
		leastRows = 40
		// slowerModel is the gain, in nats for each row, that is worth the time of a second process.
		slowerModel = 0.01
	)
	// Small counts have probabilities, which a density that may narrow anywhere would outdo.
	if !c.open.scatter || held == nil || len(held.Y) < leastRows || !validate.IsMostlyNoise(held) || c.profile.Target.Whole && c.profile.Target.Low == 0 {
		return nil
	}
	errs, x := validate.StandardErrors(held), c.rows.Select(sample.Indices(held.Rows)).Matrix()
	gain := unevenness(held.Mean, errs)
	for k := range m.Set.Dim() {
		gain = max(gain, unevenness(mat.Col(nil, k, x), errs))
	}
	charge := slowerModel * float64(len(errs))
	if gain < clearGain-slightDoubt+charge {
		return nil
	}
	d := m.with(newStep(varyingNoiseMove, "noise that varies with the inputs", charge))
	d.spec.VaryingNoise = true
	return c.tryNoise(m, held, d)
}

// unevenness is what normal errors gain, in nats, from a variance for each third of the rows, in the order of some values.
func unevenness(values, errs []float64) (gain float64) {
	const parts = 3
	sorted, n := slices.Sorted(slices.Values(values)), len(errs)
	var squares, counts [parts]float64
	total := 0.0
	for i, e := range errs {
		first, _ := slices.BinarySearch(sorted, values[i]) // equal values stay together
		squares[first*parts/n] += e * e
		counts[first*parts/n]++
		total += e * e
	}
	for k, count := range counts {
		if count > 0 {
			gain += count * math.Log(total/float64(n)/(squares[k]/count)) / 2
		}
	}
	return gain
}
