package report

import (
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernfit/kernfit/benchmarks"
)

const (
	// curvePoints is how many points draw a curve, however many starts it sums up.
	curvePoints = 100

	// The legend's layout, and the curves' width, in points.
	keyColumns, keyRowHeight                = 5, 18
	keyLineLength, keyLineWidth, curveWidth = 16, 2.5, 1.4
)

// ComparisonPage writes a comparison of optimisers as one HTML page that needs no other file.
func ComparisonPage(w io.Writer, r benchmarks.Result) error {
	methods := r.Overall()
	doc := document{Title: "Optimisers compared", Lead: comparisonLead(r)}
	for _, t := range comparisonTables(r) {
		doc.Sections = append(doc.Sections, section{Title: t.title, Note: strings.Join(t.notes, " "), Tables: []grid{t.grid}})
	}
	profiles := section{
		Title: "Performance profiles", Note: "Higher and further left is better. A method is judged only on problems that it can run on.",
		Figures: []figure{performanceProfiles(r, methods)},
	}
	curves := section{
		Title: "Convergence", Note: "The median, over starts, of the least value so far. The dashed line is a hit.",
		Figures: []figure{drawFigure(full, keyHeight(methods), "", func(canvas draw.Canvas) { methodKey(canvas, methods) })},
	}
	width, height := third, vg.Length(200)
	if len(r.Problems) == 1 {
		width, height = full, 300
	}
	for _, p := range r.Problems {
		curves.Figures = append(curves.Figures, medianCurves(p).figure(width, height, p.Name))
	}
	doc.Sections = append(slices.Insert(doc.Sections, 1, profiles), curves)
	return doc.write(w)
}

// keyHeight is that of a legend with a row for each keyColumns methods.
func keyHeight(methods []benchmarks.Summary) vg.Length {
	return keyRowHeight * vg.Length((len(methods)+keyColumns-1)/keyColumns)
}

// methodKey draws a legend at the top, which leaves the plots clear.
func methodKey(canvas draw.Canvas, methods []benchmarks.Summary) {
	for i, m := range methods {
		if m.Searches == 0 {
			continue
		}
		key := newChart("", "").Legend
		key.Left, key.ThumbnailWidth = true, keyLineLength
		key.Add(m.Method, &plotter.Line{LineStyle: draw.LineStyle{Color: hue(i), Width: keyLineWidth, Dashes: dashes(i)}})
		cell := canvas
		cell.Min.X += canvas.Size().X * vg.Length(i%keyColumns) / keyColumns
		cell.Max.Y -= keyRowHeight * vg.Length(i/keyColumns)
		key.Draw(cell)
	}
}

// dashes tells apart the methods that share a hue.
func dashes(i int) []vg.Length {
	if i < len(hues) {
		return nil
	}
	return []vg.Length{2 * vg.Length(i/len(hues)), 2}
}

// performanceProfiles is one drawing, with its key, so that it can be used alone.
func performanceProfiles(r benchmarks.Result, methods []benchmarks.Summary) figure {
	ratios, calls := make([][]float64, len(methods)), make([][]float64, len(methods))
	for i, m := range methods {
		ratios[i] = r.Profile(m.Method)
	}
	for _, p := range r.Problems {
		for i, o := range p.Methods {
			for _, s := range o.Starts {
				calls[i] = append(calls[i], s.CallsTo(p.Target))
			}
		}
	}
	const caption = "Starts that hit within a multiple of the calls that the quickest method took from the same start, and within a number of calls."
	return drawFigure(full, chartHeight+keyHeight(methods), caption, func(canvas draw.Canvas) {
		methodKey(canvas, methods)
		halves := draw.Tiles{Rows: 1, Cols: 2, PadX: 20, PadTop: keyHeight(methods)}
		shareWithin("calls, as a multiple of the fewest", ratios).draw(halves.At(canvas, 0, 0))
		shareWithin("calls", calls).draw(halves.At(canvas, 1, 0))
	})
}

// shareWithin draws the distribution function of each method's costs, which are 1 or more.
func shareWithin(label string, costs [][]float64) chart {
	most := 2.0
	for _, cost := range slices.Concat(costs...) {
		if cost < math.Inf(1) {
			most = max(most, cost)
		}
	}
	c := newChart(label, "starts that hit, %")
	for i, own := range slices.Backward(costs) {
		slices.Sort(own)
		c.staircase(i, 1.2*most, func(limit float64) float64 {
			within, _ := slices.BinarySearch(own, math.Nextafter(limit, math.Inf(1)))
			return 100 * float64(within) / float64(len(own))
		})
	}
	c.Y.Min, c.Y.Max = 0, 100
	return c
}

func medianCurves(p benchmarks.Standings) chart {
	most, tolerance := 2.0, p.Target-p.Best
	if !(tolerance > 0) { // every start began at the best value
		tolerance = benchmarks.DefaultTolerance
	}
	for _, o := range p.Methods {
		for _, s := range o.Starts {
			most = max(most, float64(benchmarks.Calls(s.Cost)))
		}
	}
	c := newChart("calls", "above the best value")
	logarithmic.label(&c.Y)
	dashed(c.line([]float64{0, math.Log10(most)}, []float64{math.Log10(tolerance), math.Log10(tolerance)}, grey, 1))
	for i, o := range slices.Backward(p.Methods) {
		c.staircase(i, most, func(calls float64) float64 {
			// Differences under the stopping rule's tolerance mean nothing.
			return math.Log10(max(o.MedianAfter(int(calls))-p.Best, tolerance/100))
		})
	}
	return c
}

// staircase draws f as series i, on a logarithmic axis from 1 to most.
func (c chart) staircase(i int, most float64, f func(float64) float64) {
	var x, y []float64
	for k := range curvePoints + 1 {
		at := math.Log10(most) * float64(k) / curvePoints
		v := f(math.Pow(10, at))
		if k == 0 || k == curvePoints || v != y[len(y)-1] {
			x, y = append(x, at), append(y, v)
		}
	}
	logarithmic.label(&c.X)
	if len(points(x, y)) > 0 {
		line := c.line(x, y, hue(i), curveWidth)
		line.StepStyle, line.Dashes = plotter.PostStep, dashes(i)
	}
}
