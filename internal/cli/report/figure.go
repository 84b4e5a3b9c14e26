package report

import (
	"html/template"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// figure is a drawing in a document.
type figure struct {
	SVG     template.HTML
	Narrow  template.HTML // if not empty, replaces it on a phone, where its text would be too small
	Caption string
	Span    span
}

// span is a figure's width, in sixths of the page's.
type span int

const (
	third span = 2
	half  span = 3
	full  span = 6
)

// chartHeight is the usual one, and sliceHeight that of small charts side by side, in points.
const chartHeight, sliceHeight = 250, 175

// figure draws the chart, at a height in points. A full span is 720 points wide.
func (c chart) figure(width span, height vg.Length, caption string) figure {
	return drawFigure(width, height, caption, c.draw)
}

// wide is a figure of the full span, drawn again for a phone.
func (c chart) wide(height vg.Length, caption string) figure {
	f := c.figure(full, height, caption)
	f.Narrow = c.figure(half, height, caption).SVG
	return f
}

func drawFigure(width span, height vg.Length, caption string, paint func(draw.Canvas)) figure {
	const column, gutter = 122, 12 // of the page's grid, in points
	canvas := vgsvg.New(vg.Length(column*width-gutter), height)
	paint(draw.Crop(draw.New(canvas), 1, -6, 1, -4))
	var text strings.Builder
	_, _ = canvas.WriteTo(&text) // a Builder takes everything
	_, svg, _ := strings.Cut(text.String(), "<svg")
	svg = strings.ReplaceAll(svg, "<image ", `<image preserveAspectRatio="none" `) // or it would not fill its axes
	// vgsvg has escaped all the text.
	return figure{SVG: template.HTML(`<svg role="img" aria-label="` + template.HTMLEscapeString(printable(caption)) + `"` + svg), Caption: caption, Span: width}
}
