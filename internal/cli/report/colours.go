package report

import "image/color"

var (
	white  = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	ink    = color.NRGBA{0x1f, 0x29, 0x33, 0xff}
	grey   = color.NRGBA{0x8a, 0x96, 0xa3, 0xff}
	faint  = color.NRGBA{0xe9, 0xed, 0xf1, 0xff}
	blue   = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	orange = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	// After Okabe and Ito, whose colours the colour-blind can tell apart.
	hues = []color.NRGBA{blue, orange, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, ink, grey}

	// Ramps for a map's values, after viridis, and for their standard deviations.
	valueColours = []color.NRGBA{{0x44, 0x01, 0x54, 0xff}, {0x3b, 0x52, 0x8b, 0xff}, {0x21, 0x91, 0x8c, 0xff}, {0x5e, 0xc9, 0x62, 0xff}, {0xfd, 0xe7, 0x25, 0xff}}
	sdColours    = []color.NRGBA{tint(orange, 0.03), tint(orange, 0.45), orange, {0x7f, 0x27, 0x04, 0xff}}
)

// hue is the colour of series i.
func hue(i int) color.NRGBA { return hues[i%len(hues)] }

// tint mixes a colour with white.
func tint(c color.NRGBA, strength float64) color.NRGBA { return blend(white, c, strength) }

// blend is that share of the way from a to b.
func blend(a, b color.NRGBA, share float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a))) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 0xff}
}
