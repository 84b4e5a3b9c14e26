package report

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
)

// coordinates returns the two inputs of a map: those that tell a place, or else the only two, if they are numbers.
func (t *trainingView) coordinates() (a, b input, found bool) {
	numbers := slices.DeleteFunc(slices.Clone(t.inputs), func(in input) bool { return t.discrete(in).levels != nil })
	if len(t.inputs) == 2 && len(numbers) == 2 {
		return numbers[0], numbers[1], true
	}
	numbers = slices.DeleteFunc(numbers, func(in input) bool { return !t.mayBeCoordinate(in) })
	for i, a := range numbers {
		for _, b := range numbers[:i] {
			if _, _, stretch := t.orient(a, b); stretch > 0 {
				return a, b, true
			}
		}
	}
	return a, b, false
}

// plane is a square grid over two inputs, row by row from the top.
type plane struct {
	across, up input
	side       int
	aspect     float64
	points     *mat.Dense
}

func (t *trainingView) plane(across, up input) plane {
	const fineSide, coarseSide, coarseFrom = 96, 56, 1000 // past so many rows, each prediction costs more
	across, up, stretch := t.orient(across, up)
	p := plane{across: across.padded(), up: up.padded(), side: fineSide, aspect: aspect(across, up, stretch)}
	if len(t.y) > coarseFrom {
		p.side = coarseSide
	}
	p.points = mat.NewDense(p.side*p.side, len(t.typical), slices.Repeat(t.typical, p.side*p.side))
	for i := range p.side * p.side {
		x := p.across.low + (float64(i%p.side)+0.5)/float64(p.side)*(p.across.high-p.across.low)
		y := p.up.high - (float64(i/p.side)+0.5)/float64(p.side)*(p.up.high-p.up.low)
		// The margin repeats the edge: past it may lie a pole, or the zero of a logarithm.
		p.points.Set(i, across.index, min(max(x, across.low), across.high))
		p.points.Set(i, up.index, min(max(y, up.low), up.high))
	}
	return p
}

func (in input) padded() input {
	room := (in.high - in.low) / 40
	in.low, in.high = in.low-room, in.high+room
	return in
}

// chart paints each point of the plane.
func (p plane) chart(colour func(point int) color.NRGBA) chart {
	picture := image.NewNRGBA(image.Rect(0, 0, p.side, p.side))
	for i := range p.side * p.side {
		picture.SetNRGBA(i%p.side, i/p.side, colour(i))
	}
	c := newChart(p.across.name, p.up.name)
	c.Add(plotter.NewImage(picture, p.across.low, p.up.low, p.across.high, p.up.high))
	c.X.Padding, c.Y.Padding, c.aspect = 0, 0, p.aspect
	p.across.label(&c.X)
	p.up.label(&c.Y)
	return c
}

func (t *trainingView) maps(a, b input) (section, error) {
	p := t.plane(a, b)
	pred, err := t.model.Predict(p.points)
	if err != nil {
		return section{}, err
	}
	across, targets := t.shown(p.across, maxMapDots)
	up, _ := t.shown(p.up, maxMapDots)
	size := dotSize(len(up))

	values := newRamp(t.y, t.scale, valueColours)
	support := t.support(p)
	mean := p.chart(func(i int) color.NRGBA { return blend(faint, values.at(pred.Mean[i]), support[i]) })
	mean.dots(across, up, color.White, 1.5*size)
	for i, y := range targets {
		mean.dots(across[i:i+1], up[i:i+1], values.at(y), 1.1*size)
	}
	s := section{Title: "The fit", Figures: []figure{values.beside(mean, "The predicted "+t.predicted()+
		", which fades to grey far from the rows. Dots are rows, in the colour of their observed value."+sampled(len(up), len(t.y)))}}
	if len(t.inputs) > 2 { // and the uncertainty would be that of one row's other inputs
		s.Note = "The other inputs are held at a central row, so a dot may differ from the ground around it."
		return s, nil
	}

	sd, what := slices.Clone(pred.SD), "The standard deviation of the function"
	if t.scale == logarithmic {
		floats.Div(sd, pred.Mean)
		what += ", over its mean"
	}
	scale := []float64{slices.Min(sd)} // of what the map shows, since far corners can dwarf it
	for i, v := range sd {
		if support[i] > 0 {
			scale = append(scale, v)
		}
	}
	shades := newRamp(scale, linear, sdColours)
	sdMap := p.chart(func(i int) color.NRGBA { return shades.at(sd[i]) })
	sdMap.dots(across, up, ink, 0.6*size)
	t.nameOutliers(sdMap, func(row int) (x, y float64, ok bool) {
		return t.x.At(row, p.across.index), t.x.At(row, p.up.index), true
	})
	s.Figures = append(s.Figures, shades.beside(sdMap, what+": where it is dark, new rows would help most. The darkest shade is the top of the scale or more."))
	return s, nil
}
