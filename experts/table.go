package experts

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// table is the training rows that count, and what every expert inherits of them.
type table struct {
	sample.Rows
	warped sample.Rows // as the kernel and the scales see them
	scales *sample.Scales
	levels []int   // of each input; zero for a number
	site   []int32 // of each row; the same for rows that have the same inputs
	copies int
	groups []int // the inputs that no boundary may cross, since they can take new values
	free   int   // parameters of one expert

	// No choice among equals may depend on the order of the rows or columns, or on
	// the sign of a column. So choices follow these, which come from the data.
	order   []int32   // of the rows
	columns []int     // most correlated with the target first
	signs   []float64 // that make each input rise with the oriented target
	ySign   float64   // that skews the target to the right
}

// newTable checks the whole table, so that errors name the caller's rows.
func newTable(spec model.Spec, rows sample.Rows) (*table, error) {
	all, err := model.Compile(spec.Widest(), rows)
	if err != nil {
		return nil, err
	}
	whole, copies, err := all.WithoutCopies()
	if err != nil {
		return nil, err
	}
	set := whole.Set
	t := &table{Rows: set.Rows, scales: set.AllScales(), levels: set.Levels, copies: copies, groups: set.Groups, free: len(whole.Free)}
	t.warped = sample.Rows{X: set.Warp(set.X), Y: set.Y}
	t.orient()
	t.order, t.site = t.canonical(), make([]int32, len(t.Y))
	for i, row := range t.order {
		t.site[row] = row
		if i > 0 && slices.Equal(t.Input(int(row)), t.Input(int(t.order[i-1]))) {
			t.site[row] = t.site[t.order[i-1]]
		}
	}
	return t, nil
}

func (t *table) orient() {
	// Sums that only rounding keeps from zero, or from each other, are ties.
	const resolution, skewResolution = 1e6, 100 // the second is a further factor, since cubes are small
	mean := func(term func(row int) float64) float64 {
		sum := 0.0
		for row := range t.Y {
			sum += term(row)
		}
		return math.Round(resolution * sum / float64(len(t.Y)))
	}
	sign := func(v float64) float64 { return math.Copysign(1, v+0.5) }
	centre := 0.0
	for _, y := range t.Y {
		centre += (y - t.Y[0]) / float64(len(t.Y))
	}
	span := cmp.Or(slices.Max(t.Y)-slices.Min(t.Y), 1)
	z := func(row int) float64 { return (t.Y[row] - t.Y[0] - centre) / span }
	t.ySign = sign(mean(func(row int) float64 { return skewResolution * z(row) * z(row) * z(row) }))
	strength := make([]float64, t.Dim())
	for k, scale := range t.scales.Inputs {
		if t.levels[k] == 0 && scale.Spread > 0 {
			strength[k] = t.ySign * mean(func(row int) float64 { return z(row) * (t.warped.Input(row)[k] - scale.Centre) / scale.Spread })
		}
		t.columns, t.signs = append(t.columns, k), append(t.signs, sign(strength[k]))
	}
	slices.SortStableFunc(t.columns, func(a, b int) int { return cmp.Compare(math.Abs(strength[b]), math.Abs(strength[a])) })
}

// canonical lists the rows in an order that depends on the data alone.
func (t *table) canonical() []int32 {
	oriented := sample.Rows{X: make([]float64, 0, len(t.X)), NoiseVar: t.NoiseVar}
	for row, y := range t.Y {
		for _, k := range t.columns {
			oriented.X = append(oriented.X, t.signs[k]*t.Input(row)[k])
		}
		oriented.Y = append(oriented.Y, t.ySign*y)
	}
	return oriented.Order()
}

// sites counts the distinct inputs among some rows.
func (t *table) sites(rows []int32) int {
	sites := make([]int32, len(rows))
	for i, row := range rows {
		sites[i] = t.site[row]
	}
	slices.Sort(sites)
	return len(slices.Compact(sites))
}

func (t *table) at(row int32, column int) float64 { return t.X[int(row)*len(t.levels)+column] }

// constant reports whether the rows all have the same target.
func (t *table) constant(rows []int32) bool {
	return !slices.ContainsFunc(rows, func(row int32) bool { return t.Y[row] != t.Y[rows[0]] })
}

func sorted(rows []int32) []int32 {
	rows = slices.Clone(rows)
	slices.Sort(rows)
	return rows
}
