package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

// panel draws one of so many charts that stand side by side.
func (c chart) panel(count int, caption string) figure {
	switch count {
	case 1:
		return c.wide(chartHeight, caption)
	case 2, 4:
		return c.figure(half, sliceHeight, caption)
	}
	return c.figure(third, sliceHeight, caption)
}

// effects draws what each of the main inputs does, among the rows' partial residuals.
func (t *trainingView) effects(ctx context.Context) (section, error) {
	inputs := t.inputs[:min(len(t.inputs), maxEffects)]
	s := section{Title: "What each input does", Note: "The line is the expected " + t.predicted() +
		" with that input set to a value, averaged over a sample of the rows, and the band is its 95% interval. "}
	if t.isBinary() {
		s.Note += "Each dot is the line plus the mean error of a group of rows."
	} else {
		s.Note += "Each dot is the line plus a row's error, so dots that stray to one side show what the model misses."
	}
	if len(inputs) < len(t.inputs) {
		s.Note += fmt.Sprintf(" These are the %d most relevant of %d inputs.", len(inputs), len(t.inputs))
	}
	var charts []chart
	low, high := math.Inf(1), math.Inf(-1)
	for _, in := range inputs {
		c, err := t.effect(ctx, t.discrete(in))
		if err != nil {
			return s, err
		}
		charts, low, high = append(charts, c), min(low, c.Y.Min), max(high, c.Y.Max)
	}
	for i, c := range charts {
		c.Y.Min, c.Y.Max = t.clip(low, high)
		r := t.Relevance[slices.IndexFunc(t.Relevance, func(r gp.Relevance) bool { return r.Column == inputs[i].name })]
		s.Figures = append(s.Figures, c.panel(len(charts), t.relevanceInWords(r)))
	}
	return s, nil
}

func (t *trainingView) effect(ctx context.Context, in input) (chart, error) {
	at := in.steps(effectSteps)
	if kind.Has(t.opts.Kernel, kind.Periodic) && t.isTime(in) {
		at = in.steps(cycleSteps)
	}
	effects, err := t.model.Effect(ctx, in.name, gp.EffectOptions{At: at, Rough: true})
	if err != nil {
		return chart{}, err
	}
	var mean, lower, upper []float64
	for _, e := range effects {
		mean, lower, upper = append(mean, e.Mean), append(lower, e.Lower), append(upper, e.Upper)
	}
	c := newChart(in.name, t.predicted())
	in.pieces(at, func(x []float64, of func([]float64) []float64) { c.band(x, of(lower), of(upper), tint(blue, 0.3)) })
	rows := t.along(in)
	x, y := rows.each(func(i int) float64 {
		next, _ := slices.BinarySearch(at, t.valueAt(in, i))
		a, b := max(next-1, 0), min(next, len(at)-1)
		return t.withError(i, mean[b]+(mean[a]-mean[b])*(at[b]-t.valueAt(in, i))/max(at[b]-at[a], math.SmallestNonzeroFloat64))
	})
	if t.isBinary() {
		c.dots(rows.means(x), rows.means(y), tint(ink, 0.6), markedDot)
	} else {
		c.cloud(in.spread(x), y)
	}
	in.pieces(at, func(x []float64, of func([]float64) []float64) { c.line(x, of(mean), blue, 1.8) })
	in.label(&c.X)
	return c, nil
}

// withError moves a value by left-out row i's error: in proportion, if the target is a size or a count.
func (t *trainingView) withError(i int, value float64) float64 {
	held := t.LeftOut
	law := observe.Components(mirror.Ref(&held.Prediction), i)[0].Law
	if support := law.Support(); law.Form() == observe.Exponential || support.Low == 0 && math.IsInf(support.High, 1) {
		return value * held.Y[i] / held.Mean[i]
	}
	return value + held.Y[i] - held.Mean[i]
}

// residuals draws the left-out errors along the main inputs, and along time.
func (t *trainingView) residuals() section {
	inputs := slices.Clone(t.inputs[:min(len(t.inputs), maxResiduals)])
	if at := slices.IndexFunc(t.inputs, t.isTime); at >= len(inputs) {
		inputs[len(inputs)-1] = t.inputs[at]
	}
	s := section{Title: "Where it errs", Note: "Each row's error when it is left out. The blue line is the mean of nearby rows, and should keep near zero. " +
		"The band is two of the model's standard deviations, and should hold nearly all the dots."}
	name, held := "error", mirror.Ref(&t.LeftOut.Prediction)
	if t.scale == logarithmic {
		name = "error of the logarithm"
	}
	for _, in := range inputs {
		in = t.discrete(in)
		rows := t.along(in)
		x, errs := rows.each(func(i int) float64 {
			centre, _ := observe.Centre(held, i)
			return observe.Components(held, i)[0].Law.Link(t.LeftOut.Y[i]) - centre
		})
		_, reach := rows.each(func(i int) float64 {
			_, variance := observe.Centre(held, i)
			return 2 * math.Sqrt(variance)
		})
		c, places, above := newChart(in.name, name), rows.means(x), rows.means(reach)
		below := floats.ScaleTo(make([]float64, len(above)), -1, above)
		if in.levels == nil && len(places) > 1 { // so that the band reaches the outermost rows
			places[0], places[len(places)-1] = x[0], x[len(x)-1]
		}
		in.piecesAt(places, func(x []float64, of func([]float64) []float64) { c.band(x, of(below), of(above), tint(blue, 0.13)) })
		c.cloud(in.spread(x), errs)
		in.piecesAt(places, func(x []float64, of func([]float64) []float64) { c.line(x, of(rows.means(errs)), blue, 1.6) })
		in.label(&c.X)
		s.Figures = append(s.Figures, c.panel(len(inputs), ""))
	}
	return s
}

// rowsAlong is a sample of the left-out rows, in the order of an input.
type rowsAlong struct {
	held   []int     // places in LeftOut
	places []float64 // on the input's axis
	groups int       // about how many to average them in
}

func (t *trainingView) valueAt(in input, held int) float64 {
	return t.x.At(t.LeftOut.Rows[held], in.index)
}

// along leaves out rows that are discounted or censored, or whose level is not drawn.
func (t *trainingView) along(in input) rowsAlong {
	const mostGroups = 12
	var r rowsAlong
	r.held = slices.DeleteFunc(thin(len(t.LeftOut.Rows), maxMapDots), func(i int) bool {
		row := t.LeftOut.Rows[i]
		return t.subject.IsDiscounted(row) || t.opts.Censored != nil && t.opts.Censored[row] != 0 || math.IsNaN(in.place(t.valueAt(in, i)))
	})
	slices.SortStableFunc(r.held, func(a, b int) int { return cmp.Compare(t.valueAt(in, a), t.valueAt(in, b)) })
	for _, i := range r.held {
		r.places = append(r.places, in.place(t.valueAt(in, i)))
	}
	r.groups = min(1+int(math.Sqrt(float64(len(r.held)))), mostGroups)
	if in.levels != nil {
		r.groups = len(r.held) + 1 // so one for each level
	}
	return r
}

// each returns the rows' places, and a value for each.
func (r rowsAlong) each(value func(held int) float64) (places, values []float64) {
	for _, i := range r.held {
		values = append(values, value(i))
	}
	return r.places, values
}

// means averages values in groups of neighbouring rows. Rows at one place stay together.
func (r rowsAlong) means(values []float64) (means []float64) {
	least, from := len(values)/r.groups, 0
	for to := 1; to <= len(values); to++ {
		if to == len(values) || to-from >= least && len(values)-to >= least && r.places[to] != r.places[to-1] {
			means, from = append(means, stat.Mean(values[from:to], nil)), to
		}
	}
	return means
}

// cloud adds faint dots. The farthest few do not stretch the chart, and are lost if it does not reach them.
func (c chart) cloud(x, y []float64) {
	const farthest = 0.01
	low, high := c.Y.Min, c.Y.Max
	c.dots(x, y, tint(ink, 0.4), vg.Length(0.8)*dotSize(len(x)))
	if sorted := slices.Sorted(slices.Values(y)); len(y) > 0 {
		skipped := int(farthest * float64(len(y)))
		c.Y.Min, c.Y.Max = min(low, max(sorted[skipped], c.Y.Min)), max(high, min(sorted[len(y)-1-skipped], c.Y.Max))
	}
}
