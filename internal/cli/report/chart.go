package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// chart is a plot in the page's style. It leaves out points that are not finite.
type chart struct {
	*plot.Plot
	aspect float64 // of its data's height to their width, or zero to fill the canvas
}

func newChart(xLabel, yLabel string) chart {
	c := chart{Plot: plot.New()}
	sans := font.Font{Typeface: "Liberation", Variant: "Sans"}
	c.X.Label.Text, c.Y.Label.Text = shorten(xLabel, 44), shorten(yLabel, 36)
	for _, axis := range []*plot.Axis{&c.X, &c.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = font.From(sans, 10), ink, 4
		axis.Tick.Label.Font, axis.Tick.Label.Color = font.From(sans, 9), tint(ink, 0.75)
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Tick.Marker = grey, grey, 3, plot.TickerFunc(numberTicks)
	}
	c.Legend.TextStyle.Font, c.Legend.TextStyle.Color, c.Legend.Top = font.From(sans, 9), ink, true
	lines := plotter.NewGrid()
	lines.Vertical.Color, lines.Horizontal.Color = faint, faint
	c.Add(lines)
	return c
}

// shorten fits a user's text into a drawing.
func shorten(text string, most int) string {
	if runes := []rune(printable(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return printable(text)
}

// huge bounds what a chart draws, so that the length of an axis stays finite.
const huge = 1e300

func points(x, y []float64) plotter.XYs {
	xys := make(plotter.XYs, len(x))
	for i := range x {
		xys[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return drawable(xys)
}

func drawable(xys plotter.XYs) plotter.XYs {
	return slices.DeleteFunc(slices.Clone(xys), func(p plotter.XY) bool { return !(math.Abs(p.X) < huge && math.Abs(p.Y) < huge) })
}

// line adds a line, and returns it for restyling or for the legend.
func (c chart) line(x, y []float64, colour color.Color, width vg.Length) *plotter.Line {
	l := &plotter.Line{XYs: points(x, y), LineStyle: draw.LineStyle{Color: colour, Width: width}}
	c.Add(l)
	return l
}

func dashed(l *plotter.Line) { l.Dashes = []vg.Length{4, 4} }

// divide draws a dashed line up the chart.
func (c chart) divide(x float64) {
	dashed(c.line([]float64{x, x}, []float64{c.Y.Min, c.Y.Max}, grey, 1))
}

// band shades the area between two curves.
func (c chart) band(x, low, high []float64, colour color.Color) {
	back := points(x, high)
	slices.Reverse(back)
	if outline := append(points(x, low), back...); len(outline) > 0 {
		c.Add(&plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour})
	}
}

// dots adds discs of that diameter.
func (c chart) dots(x, y []float64, colour color.Color, size vg.Length) {
	c.dotsAt(points(x, y), colour, size)
}

func (c chart) dotsAt(xys plotter.XYs, colour color.Color, size vg.Length) {
	c.Add(dots{drawable(xys), draw.LineStyle{Color: colour, Width: size}})
}

// markedDot is the diameter of a dot that stands out, and dotSize that of each among so many.
const markedDot = 5

func dotSize(count int) vg.Length { return vg.Length(min(4, max(2, 45/math.Sqrt(float64(count))))) }

// dots are strokes of no length, whose ends the page's style rounds. That takes
// a sixth of the bytes of plotter.Scatter's circles.
type dots struct {
	plotter.XYs
	style draw.LineStyle
}

func (d dots) DataRange() (xmin, xmax, ymin, ymax float64) { return plotter.XYRange(d) }

func (d dots) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var path vg.Path
	for _, xy := range d.XYs {
		if p.X.Min <= xy.X && xy.X <= p.X.Max && p.Y.Min <= xy.Y && xy.Y <= p.Y.Max {
			at := vg.Point{X: toX(xy.X), Y: toY(xy.Y)}
			path.Move(at)
			path.Line(at)
		}
	}
	c.SetLineStyle(d.style)
	c.Stroke(path)
}

// A bar, and the mark of a level, reach this far to either side of their whole number.
const barReach = 0.3

// maxBarName is how many letters of a name fit beside its bar.
const maxBarName = 24

// bar adds horizontal bar i, counted from the top.
func (c chart) bar(i int, length float64, colour color.Color) {
	low, high := -float64(i)-barReach, -float64(i)+barReach
	c.band([]float64{0, length}, []float64{low, low}, []float64{high, high}, colour)
}

// nameBars labels the bars, and returns the height that they need.
func (c chart) nameBars(labels []string) vg.Length {
	var ticks plot.ConstantTicks
	for i, label := range labels {
		ticks = append(ticks, plot.Tick{Value: -float64(i), Label: label})
	}
	margin := 0.5 + max(0, float64(4-len(labels)))/2
	c.Y.Tick.Marker, c.Y.Min, c.Y.Max = ticks, 1-float64(len(labels))-margin, margin
	return vg.Length(max(150, 45+13*len(labels)))
}

func (c chart) draw(canvas draw.Canvas) {
	widen(&c.X)
	widen(&c.Y)
	canvas = c.fitted(canvas)
	sized := *c.Plot
	data := sized.DataCanvas(canvas)
	spaceTicks(&sized.X, data.Size().X)
	sized.Draw(canvas)
}

// widen gives room to an axis whose values are all alike.
func widen(axis *plot.Axis) {
	const rounding = 1e-13
	switch size := max(-axis.Min, axis.Max); {
	case axis.Min > axis.Max:
		axis.Min, axis.Max = 0, 1
	case axis.Max-axis.Min <= rounding*size:
		room := cmp.Or(size/10, 1)
		axis.Min, axis.Max = axis.Min-room, axis.Max+room
	}
}
