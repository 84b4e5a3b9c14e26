// Package profile records what a table is, from every row and from no model: the support
// of its target, the role of each input, and the ways in which its rows belong together.
// Values decide a role, a name may break a tie, and what is stated overrules both.
package profile

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
)

// None is the column of a role that no input has.
const None = -1

// Stated is what is known of the columns apart from their values.
type Stated struct {
	Names, Dates []string
	Time         string
}

// Profile describes one table. It does not change.
type Profile struct {
	Target Support
	Inputs []Input
	// Time is the column along which the table is a series: new points come after its last row.
	Time int
	// Even is whether most of its values follow one another at one step.
	Even bool
	// Longitude and Latitude are both None, or both columns.
	Longitude, Latitude int
	// Partitions lists the ways to leave rows out together, besides Rows and Settings.
	Partitions func() []Partition

	set    *sample.Set
	stated Stated
}

// Input describes one column. A label or a group has only its Name.
type Input struct {
	Name      string
	Low, High float64
	// Number is whether it is one that varies. Date is whether it holds days since 1970.
	Number, Date bool
	// Coded is whether it is a few small whole numbers, as a month or a rating is.
	Coded bool
	// Crowded is whether its values crowd at their low end, and would be more even as logarithms.
	Crowded bool
}

// New describes the rows of a set.
func New(set *sample.Set, stated Stated) *Profile {
	p := &Profile{Target: supportOf(set.Y), Inputs: make([]Input, set.Dim()), set: set, stated: stated}
	for k, name := range stated.Names {
		p.Inputs[k].Name = name
	}
	for _, k := range set.Numeric() {
		p.Inputs[k].describe(p.column(k), slices.Contains(stated.Dates, stated.Names[k]))
	}
	p.Time = p.findTime(slices.Index(stated.Names, stated.Time))
	p.Even = p.Time != None && areEven(p.distinct(p.Time))
	p.Longitude, p.Latitude = p.findPlace()
	p.Partitions = sync.OnceValue(p.partitions)
	return p
}

// column lists an input as it was given, in an order that does not depend on that of the rows.
func (p *Profile) column(k int) []float64 {
	values := make([]float64, len(p.set.Y))
	for at, row := range p.set.Canonical() {
		values[at] = p.set.Input(int(row))[k]
	}
	return values
}

// distinct lists an input's values, rising.
func (p *Profile) distinct(k int) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(p.column(k))))
}

// describe may overwrite the values.
func (in *Input) describe(values []float64, date bool) {
	const (
		mostCode              = 12
		leastRatio, leastSkew = 20, 1
		// One row in controlShare may be a control, at zero.
		controlShare = 4
	)
	in.Number, in.Date, in.Low, in.High = true, date, slices.Min(values), slices.Max(values)
	in.Coded = in.High <= mostCode && areWhole(values)
	if in.Low < 0 || in.Coded || date {
		return
	}
	rows := len(values)
	values = slices.DeleteFunc(values, func(v float64) bool { return v == 0 })
	skew := stat.Skew(values, nil)
	if rows-len(values) > max(1, rows/controlShare) || in.High < leastRatio*slices.Min(values) || !(skew > leastSkew) {
		return
	}
	for i, v := range values {
		values[i] = math.Log(v)
	}
	in.Crowded = math.Abs(stat.Skew(values, nil)) < skew/2
}

// Where lists the names of the inputs that pass a test.
func (p *Profile) Where(test func(Input) bool) (names []string) {
	for _, in := range p.Inputs {
		if test(in) {
			names = append(names, in.Name)
		}
	}
	return names
}
