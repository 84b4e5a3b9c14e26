package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// An input is collinear if others leave less than this share of its variance,
	collinearShare = 0.01
	// and they are those with at least this weight in it, in spreads.
	collinearWeight = 0.1
	// Chance makes few rows collinear. It takes so many for each input, and so many more.
	collinearRowsPerInput, collinearRows = 2, 10
	// mostGeometry is enough rows to show the inputs' shape.
	mostGeometry = 2000
)

// checkCollinear names the inputs whose effects the rows cannot tell apart, and returns them.
func (c *checker) checkCollinear() (collinear []string) {
	set := c.Parts[0].Set
	columns, rows := set.Numeric(), sample.Thin(c.Order, mostGeometry)
	if len(rows) < collinearRowsPerInput*len(columns)+collinearRows || len(columns) < 2 {
		return nil
	}
	var data []float64
	for _, row := range rows {
		data = set.Standardised(data, set.Warp(c.Rows.Input(int(row))), columns)
	}
	x := mat.NewDense(len(rows), len(columns), data)
	// Gram and Schmidt's method, which also keeps each remainder as a mix of the inputs.
	var remainders, mixes [][]float64
	var sets [][]string
	for j := range columns {
		rest, mix := mat.Col(nil, j, x), make([]float64, len(columns))
		floats.AddConst(-floats.Sum(rest)/float64(len(rest)), rest)
		whole := floats.Dot(rest, rest)
		mix[j] = 1
		for i, other := range remainders {
			along := floats.Dot(rest, other) / floats.Dot(other, other)
			floats.AddScaled(rest, -along, other)
			floats.AddScaled(mix, -along, mixes[i])
		}
		if floats.Dot(rest, rest) > collinearShare*whole {
			remainders, mixes = append(remainders, rest), append(mixes, mix)
			continue
		}
		var names []string
		for i, weight := range mix {
			if math.Abs(weight) > collinearWeight {
				names = append(names, c.Spec.Names[columns[i]])
			}
		}
		if len(names) > 1 && !c.found(IDLikeInput, names[len(names)-1]) && !c.hasExtremeCell(names) {
			sets = withSet(sets, names)
		}
	}
	for _, set := range sets {
		names := slices.DeleteFunc(slices.Clone(c.Spec.Names), func(name string) bool { return !slices.Contains(set, name) })
		collinear = append(collinear, names...)
		c.note(CollinearInputs, names[len(names)-1], validate.QuotedList(names)+" move together in these rows, so their effects cannot be told apart",
			advise("trust predictions only where they move together in the same way, or add rows where they do not"))
	}
	return collinear
}

// withSet adds a set of names, and merges into it the sets that it overlaps.
func withSet(sets [][]string, names []string) (merged [][]string) {
	for _, set := range sets {
		if slices.ContainsFunc(set, func(name string) bool { return slices.Contains(names, name) }) {
			names = append(names, set...)
		} else {
			merged = append(merged, set)
		}
	}
	return append(merged, names)
}

// hasExtremeCell reports whether an extreme cell, which would make any inputs look collinear, is among these.
func (c *checker) hasExtremeCell(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.found(Outlier, name) })
}
