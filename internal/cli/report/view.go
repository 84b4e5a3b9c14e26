package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

// How many values draw the fit along its one input, an effect, one that has cycles, and the gate.
const curveSteps, effectSteps, cycleSteps, gateSteps = 600, 25, 200, 200

// trainingView draws a fit among its training rows.
type trainingView struct {
	*fit
	x       *mat.Dense
	y       []float64
	inputs  []input   // those that vary, the most relevant first
	typical []float64 // the central row, at which maps and the gate hold the other inputs
}

func newTrainingView(f *fit) *trainingView {
	t := &trainingView{fit: f}
	t.x, t.y = filledData(f.model)
	values, distances := make([]float64, len(t.y)), make([]float64, len(t.y))
	for _, r := range f.Relevance {
		in := f.input(t.x, slices.Index(f.opts.Names, r.Column), values)
		if in.low == in.high {
			continue
		}
		t.inputs = append(t.inputs, in)
		mean := floats.Sum(values) / float64(len(values))
		for i, v := range values {
			if in.levels == nil {
				distances[i] += arith.Square((v - mean) / (in.high - in.low))
			}
		}
	}
	// A real row, since the middle of each input may be a place where no row lies.
	t.typical = t.x.RawRowView(floats.MinIdx(distances))
	if len(t.inputs) == 0 {
		t.inputs = []input{f.input(t.x, 0, values)}
	}
	return t
}

// shown returns a column and the target at a sample of the rows.
func (t *trainingView) shown(in input, most int) (x, y []float64) {
	for _, i := range thin(len(t.y), most) {
		x, y = append(x, t.x.At(i, in.index)), append(y, t.y[i])
	}
	return x, y
}

func (t *trainingView) curve(in input) (section, error) {
	c, err := t.slice(in, in.steps(curveSteps))
	if err != nil {
		return section{}, err
	}
	t.drawRows(c, in.low, in.high)
	return section{Title: "The fit", Figures: []figure{c.wide(300, t.bands()+" Dots are rows."+sampled(min(len(t.y), maxDots), len(t.y)))}}, nil
}

func (f *fit) bands() string {
	if f.isBinary() {
		return "The line is the " + f.predicted() + ", and the band holds it with 95% probability."
	}
	return "The line is the mean, the dark band holds the function and the light band a new observation, each with 95% probability."
}

// clip keeps a band that flares far from the rows from flattening everything else.
func (t *trainingView) clip(low, high float64) (float64, float64) {
	floor, ceiling := widened(slices.Min(t.y), slices.Max(t.y))
	return max(low, floor), min(high, ceiling)
}

// widened is how far a chart may reach beyond a range of rows: to twice its width.
func widened(low, high float64) (float64, float64) { return low - (high-low)/2, high + (high-low)/2 }

// through returns the typical row with each of those values of an input.
func (t *trainingView) through(in input, values []float64) *mat.Dense {
	x := mat.NewDense(len(values), len(t.typical), slices.Repeat(t.typical, len(values)))
	x.SetCol(in.index, values)
	return x
}

// slice draws the prediction along one input, through the typical row.
func (t *trainingView) slice(in input, at []float64) (chart, error) {
	p, err := t.model.Predict(t.through(in, at))
	if err != nil {
		return chart{}, err
	}
	var low, high, functionLow, functionHigh []float64
	for i := range at {
		a, b := functionInterval(p, i)
		functionLow, functionHigh = append(functionLow, a), append(functionHigh, b)
		a, b = p.Interval(i, level)
		low, high = append(low, a), append(high, b)
	}
	c := newChart(in.name, t.predicted())
	in.pieces(at, func(x []float64, of func([]float64) []float64) {
		if !t.isBinary() {
			c.band(x, of(low), of(high), tint(blue, 0.13))
		}
		c.band(x, of(functionLow), of(functionHigh), tint(blue, 0.32))
		c.line(x, of(p.Mean), blue, 1.6)
	})
	in.label(&c.X)
	c.Y.Min, c.Y.Max = t.clip(c.Y.Min, c.Y.Max)
	if t.isSeries() { // a trend may carry the forecast past the rows
		c.Y.Min, c.Y.Max = min(c.Y.Min, max(slices.Min(p.Mean), -huge)), max(c.Y.Max, min(slices.Max(p.Mean), huge))
	}
	return c, nil
}

// functionInterval takes the latent process for normal, and carries its 95% interval to the
// function's scale, where it stays within any bounds.
func functionInterval(p *gp.Prediction, i int) (low, high float64) {
	components := observe.Components(mirror.Ref(p), i)
	var mean, variance float64
	for _, c := range components {
		mean += c.Weight * c.Mean
	}
	for _, c := range components {
		variance += c.Weight * (c.Variance + arith.Square(c.Mean-mean))
	}
	reach := normal95 * math.Sqrt(variance)
	for _, c := range components {
		below, _, _ := c.Law.Moments(observe.Latent{Mean: mean - reach, Noise: c.Noise})
		above, _, _ := c.Law.Moments(observe.Latent{Mean: mean + reach, Noise: c.Noise})
		low, high = low+c.Weight*below, high+c.Weight*above
	}
	return low, high
}
