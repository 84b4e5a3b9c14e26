package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/kernfit/kernfit/internal/profile"
)

// At most maxLevels levels of an input are drawn, and a number with up to maxSettings values can be drawn as levels.
const maxLevels, maxSettings = 12, 4

// input is a column of the training data.
type input struct {
	index     int
	name      string
	low, high float64
	levels    []string
	values    []float64 // of the levels that are drawn
	date      bool
	scale     axisScale
}

// input describes a column of x, and leaves it in values unless that is nil.
func (f *fit) input(x *mat.Dense, k int, values []float64) input {
	name, values := f.opts.Names[k], mat.Col(values, k, x)
	in := input{index: k, name: name, low: slices.Min(values), high: slices.Max(values), levels: f.opts.Levels[name], date: slices.Contains(f.opts.Source.Dates, name)}
	for level := range min(len(in.levels), maxLevels) {
		in.values = append(in.values, float64(level))
	}
	return in
}

// discrete returns an input as it is drawn among the rows: as levels if it has few values
// or is a group, and on the logarithm if the model takes that.
func (t *trainingView) discrete(in input) input {
	if in.levels != nil {
		return in
	}
	values := slices.Compact(slices.Sorted(slices.Values(mat.Col(nil, in.index, t.x))))
	if len(values) > maxSettings && !slices.Contains(t.opts.AllGroups(), in.name) {
		in.scale = axisScale(in.low > 0 && slices.Contains(t.opts.LogInputs, in.name))
		return in
	}
	var labels []string
	for _, v := range values {
		labels = append(labels, in.format(v))
	}
	in.levels, in.values = labels, values[:min(len(values), maxLevels)]
	return in
}

func (f *fit) isTime(in input) bool {
	return in.levels == nil && (in.date || in.name == f.opts.Time || profile.IsTimeName(in.name))
}

// steps spreads so many values over the input, or lists its levels.
func (in input) steps(count int) []float64 {
	at := make([]float64, count)
	switch {
	case in.levels != nil:
		return in.values
	case in.low == in.high:
		room := cmp.Or(math.Abs(in.low)/10, 1)
		return floats.Span(at, in.low-room, in.high+room)
	case in.scale == logarithmic:
		return floats.LogSpan(at, in.low, in.high)
	}
	return floats.Span(at, in.low, in.high)
}

// place is where a value lies on the input's axis, or NaN for a level that is not drawn.
func (in input) place(v float64) float64 {
	if in.levels == nil {
		return in.scale.at(v)
	}
	if at := slices.Index(in.values, v); at >= 0 {
		return float64(at)
	}
	return math.NaN()
}

// spread moves dots at the same level apart.
func (in input) spread(places []float64) []float64 {
	places = slices.Clone(places)
	for i := 0; i < len(places) && in.levels != nil; i++ {
		places[i] += 1.6 * barReach * math.Remainder(float64(i)*math.Phi, 1)
	}
	return places
}

// painter draws curves at x. The function of picks that piece's part of a curve.
type painter func(x []float64, of func(curve []float64) []float64)

// pieces draws curves over some steps: whole, or as a bar for each level.
func (in input) pieces(steps []float64, draw painter) {
	var places []float64
	for _, v := range steps {
		places = append(places, in.place(v))
	}
	in.piecesAt(places, draw)
}

func (in input) piecesAt(places []float64, draw painter) {
	if in.levels == nil {
		draw(places, slices.Clone)
		return
	}
	for i, at := range places {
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

// label sets an axis to the input's levels, dates or scale.
func (in input) label(axis *plot.Axis) {
	in.scale.label(axis)
	if count := len(in.values); count > 0 {
		var ticks plot.ConstantTicks
		for i, name := range in.levels[:count] {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(name, max(12, 48/count))})
		}
		axis.Tick.Marker, axis.Min, axis.Max = ticks, -0.5, float64(count)-0.5
		if count < len(in.levels) {
			axis.Label.Text = fmt.Sprintf("%s (%d of %d levels)", shorten(in.name, 20), count, len(in.levels))
		}
	} else if in.date {
		axis.Tick.Marker = plot.TickerFunc(dateTicks)
	}
}
