package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/kernfit/kernfit/tune"
)

const (
	trialDot, frontDot = 4, 7 // diameters
	// Positive outputs whose extremes differ by this ratio get a logarithmic axis.
	wideRatio = 100
)

// outputScale also returns the lowest and the highest of output j.
func (v tuningView) outputScale(j int) (scale axisScale, low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, i := range slices.Concat(v.feasible, v.infeasible) {
		low, high = min(low, v.output(v.Trials[i], j)), max(high, v.output(v.Trials[i], j))
	}
	return low > 0 && high > wideRatio*low, low, high
}

// scatter draws each trial at x and its output j. A failed trial has no output,
// so it goes beyond the worst.
func (v tuningView) scatter(c chart, j int, x func(i int) float64) {
	scale, low, high := v.outputScale(j)
	scale.label(&c.Y)
	best, worst := scale.at(low), scale.at(high)
	if v.Outputs[j].Maximize {
		best, worst = worst, best
	}
	beyond := worst + (worst-best)/10
	if low > high {
		beyond = 0
	}
	draw := func(list []int, colour color.Color) {
		var xs, ys []float64
		for _, at := range thin(len(list), maxTrialDots) {
			y := scale.at(v.output(v.Trials[list[at]], j))
			if math.IsNaN(y) {
				y = beyond
			}
			xs, ys = append(xs, x(list[at])), append(ys, y)
		}
		c.dots(xs, ys, colour, trialDot)
	}
	draw(v.infeasible, grey)
	draw(v.failed, orange)
	draw(v.feasible, blue)
}

func (v tuningView) progress() section {
	s := section{Title: "Progress", Note: "Each output, in the order that the trials finished. For an objective, the line is the best so far."}
	width := half
	if len(v.Outputs) == 1 {
		width = full
	}
	for j, o := range v.Outputs {
		c := newChart("trial", o.Name)
		v.scatter(c, j, func(i int) float64 { return float64(i + 1) })
		if slices.Contains(v.Study.Objectives(), j) && len(v.feasible) > 0 {
			v.drawBestSoFar(c, j)
		}
		s.Figures = append(s.Figures, c.figure(width, chartHeight, o.Name+" by trial"))
	}
	return s
}

// drawBestSoFar draws the best feasible value of output j so far.
func (v tuningView) drawBestSoFar(c chart, j int) {
	var x, y []float64
	for _, i := range v.feasible {
		value, last := v.output(v.Trials[i], j), len(y)-1
		if last < 0 || value != y[last] && (value > y[last]) == v.Outputs[j].Maximize {
			x, y = append(x, float64(i+1)), append(y, value)
		}
	}
	x, y = append(x, float64(len(v.Trials))), append(y, y[len(y)-1])
	if scale, _, _ := v.outputScale(j); len(points(x, scale.all(y))) > 0 {
		c.line(x, scale.all(y), ink, 1.2).StepStyle = plotter.PostStep
	}
}

// frontCharts draws each pair of objectives.
func (v tuningView) frontCharts() (figures []figure) {
	objectives, width := v.Study.Objectives(), full
	if len(objectives) > 2 {
		width = third
	}
	for n, across := range objectives {
		for _, up := range objectives[n+1:] {
			c := newChart(v.Outputs[across].Name, v.Outputs[up].Name)
			xScale, _, _ := v.outputScale(across)
			yScale, _, _ := v.outputScale(up)
			xScale.label(&c.X)
			v.scatter(c, up, func(i int) float64 { return xScale.at(v.output(v.Trials[i], across)) })
			var x, y []float64
			for _, i := range thin(len(v.Front), maxTrialDots) {
				x, y = append(x, v.output(v.Front[i], across)), append(y, v.output(v.Front[i], up))
			}
			c.dots(xScale.all(x), yScale.all(y), ink, frontDot)
			figures = append(figures, c.figure(width, chartHeight, v.Outputs[up].Name+" against "+v.Outputs[across].Name))
		}
	}
	return figures
}

// effects shows those of one objective, the most important first.
func (v tuningView) effects(effects []tune.Effect) section {
	s := section{
		Title: "What " + v.Outputs[effects[0].Output].Name + " depends on",
		Note: "Each slice is a model's median and 95% interval as one parameter varies, with the others as in the best trial, which is the dashed line. " +
			"The dots are all the trials, whose other parameters differ.",
	}
	if len(effects) > maxSlices {
		s.Note += fmt.Sprintf(" These are the first %d of %d parameters.", maxSlices, len(effects))
		effects = effects[:maxSlices]
	}
	s.Figures = append(s.Figures, v.importanceChart(effects))
	for _, e := range effects {
		s.Figures = append(s.Figures, v.sliceChart(e))
	}
	return s
}

func (v tuningView) importanceChart(effects []tune.Effect) figure {
	c := newChart("share of the parameters' total effect, %", "")
	var labels []string
	for i, e := range effects {
		c.bar(i, 100*e.Importance, blue)
		labels = append(labels, shorten(v.Params[e.Param].Name, maxBarName)+" ("+percent(e.Importance)+")")
	}
	height := c.nameBars(labels)
	return c.figure(full, height, "Importance: how much the model moves, over the whole space, when each parameter alone is changed.")
}

func (v tuningView) sliceChart(e tune.Effect) figure {
	p := v.Params[e.Param]
	c, xScale := newChart(p.Name, v.Outputs[e.Output].Name), axisScale(p.Log)
	yScale, lowest, _ := v.outputScale(e.Output)
	x, median, low, high := xScale.all(e.X), yScale.all(e.Median), yScale.all(e.Low), yScale.all(e.High)
	// An interval may reach below zero, which a logarithmic axis cannot show.
	for _, curve := range [][]float64{median, low, high} {
		for i := range curve {
			if yScale == logarithmic && !(curve[i] > yScale.at(lowest/10)) {
				curve[i] = yScale.at(lowest / 10)
			}
		}
	}
	input{levels: p.Levels}.pieces(x, func(x []float64, of func([]float64) []float64) {
		c.band(x, of(low), of(high), tint(blue, 0.18))
		c.line(x, of(median), ink, 1.4)
	})
	xScale.label(&c.X)
	left, right := x[0], x[len(x)-1]
	if len(p.Levels) > 0 {
		left, right = left-0.5, right+0.5
		c.nameLevels(p.Levels)
	}
	v.scatter(c, e.Output, func(i int) float64 { return xScale.at(v.Trials[i].X[e.Param]) })
	c.divide(xScale.at(e.Through.X[e.Param]))
	c.X.Min, c.X.Max = left, right
	return c.figure(third, sliceHeight, p.Name+": "+percent(e.Importance))
}

// nameLevels names as many as fit.
func (c chart) nameLevels(levels []string) {
	const maxNames, lettersAcross = 8, 36
	var ticks plot.ConstantTicks
	named := thin(len(levels), maxNames)
	for _, i := range named {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(levels[i], lettersAcross/len(named))})
	}
	c.X.Tick.Marker = ticks
}
