package report

import (
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/kernel"
)

// The names of coordinates.
const longitudes, latitudes, eastings, northings = "lon|long|lng|longitude", "lat|latitude", "x|xcoord|east|easting", "y|ycoord|north|northing"

// mayBeCoordinate goes by an input's name, and by a kernel of just it and one other.
func (f *fit) mayBeCoordinate(in input) bool {
	return hasWord(in.name, longitudes+"|"+latitudes+"|"+eastings+"|"+northings) || slices.ContainsFunc(leaves(f.opts.Kernel), func(k kernel.Kernel) bool {
		return len(k.Columns()) == 2 && slices.Contains(k.Columns(), in.name)
	})
}

func hasWord(name, words string) bool {
	return regexp.MustCompile(`(?i)(^|[^a-z])(` + words + `)($|[^a-z0-9])`).MatchString(name)
}

// orient puts east across and north up, or else the inputs in their order. It returns the
// length on the ground of a unit across, in units up, or zero if they have no common unit.
func (f *fit) orient(a, b input) (across, up input, stretch float64) {
	if a.index > b.index {
		a, b = b, a
	}
	all := leaves(f.opts.Kernel)
	for _, pair := range [][2]input{{a, b}, {b, a}} {
		across, up = pair[0], pair[1]
		onSphere := slices.ContainsFunc(all, func(k kernel.Kernel) bool {
			return kind.Of(k) == kind.Sphere && (slices.Equal(k.Columns(), []string{across.name, up.name}) || len(k.Columns()) == 0 && across.index < up.index)
		})
		switch {
		case onSphere || hasWord(across.name, longitudes) && hasWord(up.name, latitudes) && max(-up.low, up.high) <= 90:
			return across, up, math.Cos((up.low + up.high) / 2 * math.Pi / 180)
		case hasWord(across.name, eastings) && hasWord(up.name, northings):
			return across, up, 1
		}
	}
	if slices.ContainsFunc(all, func(k kernel.Kernel) bool { return mirror.Inside(k).IsShared() }) {
		return a, b, 1
	}
	return a, b, 0
}

// maxOblong is how many times as long as it is wide a map can be, and still be read.
const maxOblong = 5

// aspect is the height of a map over its width at equal scales, or zero if it needs none.
func aspect(across, up input, stretch float64) float64 {
	ratio := (up.high - up.low) / (stretch * (across.high - across.low))
	if ratio > maxOblong || ratio < 1.0/maxOblong {
		return 0
	}
	return ratio
}

// fitted crops a canvas so that the chart's data have its aspect, if it has one.
func (c chart) fitted(canvas draw.Canvas) draw.Canvas {
	const rounds = 3 // since the margins depend a little on the size
	for round := 0; round < rounds && c.aspect > 0; round++ {
		data := c.DataCanvas(canvas)
		size := data.Size()
		spareWidth, spareHeight := max(0, size.X-size.Y/vg.Length(c.aspect)), max(0, size.Y-size.X*vg.Length(c.aspect))
		canvas = draw.Crop(canvas, spareWidth/2, -spareWidth/2, 0, -spareHeight)
	}
	return canvas
}
