package report

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// ramp gives colours to a range of values, or of their logarithms.
type ramp struct {
	axis  plot.Axis
	scale axisScale
	stops []color.NRGBA
}

func newRamp(values []float64, scale axisScale, stops []color.NRGBA) ramp {
	r := ramp{scale: scale, stops: stops}
	r.axis.Min, r.axis.Max = r.scale.at(slices.Min(values)), min(r.scale.at(slices.Max(values)), huge)
	widen(&r.axis)
	return r
}

func (r ramp) at(v float64) color.NRGBA {
	return r.along((r.scale.at(v) - r.axis.Min) / (r.axis.Max - r.axis.Min))
}

func (r ramp) along(fraction float64) color.NRGBA {
	if !(fraction > 0) {
		return r.stops[0]
	}
	stop, part := math.Modf(min(fraction, 1-1e-9) * float64(len(r.stops)-1))
	return blend(r.stops[int(stop)], r.stops[int(stop)+1], part)
}

// beside draws a map with the ramp as its key.
func (r ramp) beside(c chart, caption string) figure {
	const steps, keyWidth = 64, 10
	strip := image.NewNRGBA(image.Rect(0, 0, 1, steps))
	for i := range steps {
		strip.SetNRGBA(0, i, r.along(1-(float64(i)+0.5)/steps))
	}
	key := newChart("", "")
	key.Add(plotter.NewImage(strip, 0, r.axis.Min, 1, r.axis.Max))
	key.HideX()
	key.X.Padding, key.Y.Padding, key.Y.Width = 0, 0, 0
	r.scale.label(&key.Y)
	height := vg.Length(285)
	if c.aspect > 0 {
		height = vg.Length(min(45+245*c.aspect, 400))
	}
	return drawFigure(half, height, caption, func(canvas draw.Canvas) {
		room := key.DataCanvas(canvas).Min.X - canvas.Min.X + keyWidth
		area := c.fitted(draw.Crop(canvas, 0, -room-8, 0, 0))
		c.draw(area)
		canvas.Min = vg.Point{X: area.Max.X + 8, Y: c.DataCanvas(area).Min.Y}
		canvas.Max = vg.Point{X: canvas.Min.X + room, Y: area.Max.Y}
		key.draw(canvas)
	})
}
