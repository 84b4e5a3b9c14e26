package report

import (
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
)

const (
	maxExperts       = 40 // that a drawing tells apart
	minVisibleWeight = 1e-3
	// An expert's number needs this share of a chart's height, or of a map's area.
	minLabelledWeight, minLabelledArea = 0.08, 0.005
)

// splitInputs lists the inputs that bound regions, those that bound most first.
func (t *trainingView) splitInputs() []input {
	uses := map[string]int{}
	for _, e := range t.experts {
		for _, l := range e.Region {
			uses[l.Input]++
		}
	}
	inputs := slices.Clone(t.inputs)
	if len(uses) > 0 {
		inputs = slices.DeleteFunc(inputs, func(in input) bool { return uses[in.name] == 0 })
	}
	slices.SortStableFunc(inputs, func(a, b input) int { return uses[b.name] - uses[a.name] })
	return inputs
}

func (t *trainingView) expertSection() (section, error) {
	s := section{Title: "The experts", Tables: []grid{t.regions().head(maxTableRows)}}
	if t.averaged() {
		s.Note = "The boundaries are uncertain, so several ways to divide the rows are averaged. An expert's weight is its share well inside its region."
	}
	inputs := t.splitInputs()
	var drawing figure
	var err error
	if len(inputs) > 1 && inputs[0].levels == nil && inputs[1].levels == nil {
		drawing, err = t.regionMap(t.plane(inputs[0], inputs[1]))
		inputs = inputs[2:]
	} else {
		drawing, err = t.gateChart(inputs[0])
		inputs = inputs[1:]
	}
	if len(inputs) > 0 {
		drawing.Caption += " The other inputs are held at a central row."
	}
	s.Figures = []figure{drawing}
	return s, err
}

// gateChart stacks the experts' weights along one input.
func (t *trainingView) gateChart(in input) (figure, error) {
	at := in.steps(gateSteps)
	weights, err := t.mixture.Weights(t.through(in, at))
	if err != nil {
		return figure{}, err
	}
	c, below := newChart(in.name, "weight"), make([]float64, len(at))
	var labels []note
	for k := range t.experts {
		w := mat.Col(nil, k, weights)
		above := floats.AddTo(make([]float64, len(at)), below, w)
		if from, to := visibleStretch(w); from < to { // which keeps the drawing of many experts small
			in.pieces(at[from:to], func(x []float64, of func([]float64) []float64) {
				c.band(x, of(below[from:to]), of(above[from:to]), expertColour(k))
			})
		}
		if i := middleOfPeak(w); w[i] > minLabelledWeight && len(t.experts) <= maxExperts {
			labels = append(labels, note{at[i], below[i] + w[i]/2, strconv.Itoa(k + 1)})
		}
		below = above
	}
	in.label(&c.X)
	c.Y.Min, c.Y.Max = 0, 1
	c.write(labels)
	return c.wide(190, "How the gate shares each prediction among the numbered experts."), nil
}

func expertColour(k int) color.NRGBA { return tint(hue(k), 0.45) }

// visibleStretch spans the weights that can be seen, and one more at each end.
func visibleStretch(weights []float64) (from, to int) {
	visible := func(w float64) bool { return w > minVisibleWeight }
	first, last := slices.IndexFunc(weights, visible), len(weights)-1
	if first < 0 {
		return 0, 0
	}
	for !visible(weights[last]) {
		last--
	}
	return max(0, first-1), min(len(weights), last+2)
}

// middleOfPeak is the middle one of the weights that are nearly the largest.
func middleOfPeak(weights []float64) int {
	const nearly = 0.95
	peak := slices.Max(weights)
	high := slices.DeleteFunc(allIndices(len(weights)), func(i int) bool { return weights[i] < nearly*peak })
	return high[len(high)/2]
}

// regionMap mixes the experts' colours by their weights.
func (t *trainingView) regionMap(p plane) (figure, error) {
	weights, err := t.mixture.Weights(p.points)
	if err != nil {
		return figure{}, err
	}
	centres, areas := make(plotter.XYs, len(t.experts)), make([]float64, len(t.experts))
	c := p.chart(func(i int) color.NRGBA {
		var r, g, b float64
		for k, w := range weights.RawRowView(i) {
			if w == 0 {
				continue
			}
			shade := expertColour(k)
			r, g, b = r+w*float64(shade.R), g+w*float64(shade.G), b+w*float64(shade.B)
			centres[k].X += w * p.points.At(i, p.across.index)
			centres[k].Y += w * p.points.At(i, p.up.index)
			areas[k] += w
		}
		return color.NRGBA{uint8(r), uint8(g), uint8(b), 0xff}
	})
	across, _ := t.shown(p.across, maxMapDots)
	up, _ := t.shown(p.up, maxMapDots)
	c.dots(across, up, color.White, 2.5)
	var labels []note
	for k, area := range areas {
		if area > minLabelledArea*float64(p.side*p.side) {
			labels = append(labels, note{centres[k].X / area, centres[k].Y / area, strconv.Itoa(k + 1)})
		}
	}
	c.write(labels)
	return c.wide(320, "Where the gate turns to each numbered expert. White dots are rows."), nil
}
