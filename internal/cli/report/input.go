package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
)

// maxLevels is how many levels of a categorical input are drawn.
const maxLevels = 12

// input is a column of the training data.
type input struct {
	index     int
	name      string
	low, high float64
	levels    []string
	date      bool
}

// input describes a column of x, and leaves it in values unless that is nil.
func (f *fit) input(x *mat.Dense, k int, values []float64) input {
	name, values := f.opts.Names[k], mat.Col(values, k, x)
	return input{k, name, slices.Min(values), slices.Max(values), f.opts.Levels[name], slices.Contains(f.opts.Source.Dates, name)}
}

// steps spreads so many values over the input, or lists its levels.
func (in input) steps(count int) []float64 {
	at := make([]float64, count)
	switch {
	case in.levels != nil:
		return floats.Span(at, 0, float64(count-1))[:min(len(in.levels), maxLevels)]
	case in.low == in.high:
		room := cmp.Or(math.Abs(in.low)/10, 1)
		return floats.Span(at, in.low-room, in.high+room)
	}
	return floats.Span(at, in.low, in.high)
}

// pieces draws curves over the steps: whole, or as a bar for each level. The
// function of picks a piece's part of a curve.
func (in input) pieces(steps []float64, draw func(x []float64, of func(curve []float64) []float64)) {
	if len(in.levels) == 0 {
		draw(steps, slices.Clone)
		return
	}
	for i, at := range steps {
		draw([]float64{at - barReach, at + barReach}, func(curve []float64) []float64 { return []float64{curve[i], curve[i]} })
	}
}

func (in input) format(v float64) string {
	switch {
	case in.levels != nil:
		return in.levels[int(v)]
	case in.date:
		return date(v)
	}
	return numberWithin(v, in.high-in.low)
}

// label sets an axis to the input's dates or levels.
func (in input) label(axis *plot.Axis) {
	if in.date {
		axis.Tick.Marker = plot.TickerFunc(dateTicks)
	} else if count := min(len(in.levels), maxLevels); count > 0 {
		var ticks plot.ConstantTicks
		for i, name := range in.levels[:count] {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(name, max(12, 48/count))})
		}
		axis.Tick.Marker, axis.Min, axis.Max = ticks, -0.5, float64(count)-0.5
		if count < len(in.levels) {
			axis.Label.Text = fmt.Sprintf("%s (%d of %d levels)", shorten(in.name, 20), count, len(in.levels))
		}
	}
}
