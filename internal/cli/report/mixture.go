package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/experts"
)

// averaged reports whether the mixture averages several partitions.
func (f *fit) averaged() bool {
	return slices.ContainsFunc(f.experts, func(e experts.Expert) bool { return e.Share < 1 })
}

// expertsInWords says how many experts there are, and how they came about.
func (f *fit) expertsInWords() string {
	text := Plural(len(f.experts), "expert")
	switch {
	case f.mixture == nil:
	case f.averaged():
		text += " in overlapping regions"
	case f.mixture.Gate() == experts.CentroidGate:
		text += " under the centroid gate"
	}
	return text
}

func (f *fit) regions() grid {
	table := grid{Header: []string{"Expert", "Rows", "Weight", "Region"}}
	for k, e := range f.experts {
		table.Rows = append(table.Rows, []string{strconv.Itoa(k + 1), strconv.Itoa(len(e.Rows)), percent(e.Share), f.region(e)})
	}
	if !f.averaged() {
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, 2, 3)
		}
		table.Header = slices.Delete(table.Header, 2, 3)
	}
	return table
}

func (f *fit) region(e experts.Expert) string {
	x, _ := filledData(e.Model)
	at := func(name string, v float64) string {
		return f.input(x, slices.Index(f.opts.Names, name), nil).format(v)
	}
	var parts []string
	if f.mixture.Gate() == experts.CentroidGate {
		for k, name := range f.opts.Names {
			parts = append(parts, name+" = "+at(name, e.Centre[k]))
		}
		return "around " + strings.Join(parts, ", ")
	}
	for _, l := range e.Region {
		switch {
		case l.Levels != nil:
			parts = append(parts, l.Input+" in {"+strings.Join(l.Levels, ", ")+"}")
		case math.IsInf(l.Low, -1):
			parts = append(parts, l.Input+" < "+at(l.Input, l.High))
		case math.IsInf(l.High, 1):
			parts = append(parts, l.Input+" > "+at(l.Input, l.Low))
		default:
			parts = append(parts, at(l.Input, l.Low)+" < "+l.Input+" < "+at(l.Input, l.High))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "everywhere")
}
