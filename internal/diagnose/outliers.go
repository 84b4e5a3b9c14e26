package diagnose

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

func (c *checker) checkOutliers(ctx context.Context) {
	var rows []int
	var single *model.LeftOut
	if len(c.parts) == 1 {
		single = c.LeftOut
	}
	first := 0
	for _, m := range c.parts {
		own := validate.Outliers(ctx, m, single)
		for _, row := range own {
			rows = append(rows, c.rowOf(m, first, row))
		}
		first += len(m.Set.Y)
	}
	if len(rows) == 0 {
		return
	}
	slices.Sort(rows)
	counts := map[float64]int{}
	for _, row := range rows {
		counts[c.rows.Y[row]]++
	}
	code := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b float64) int { return counts[a] - counts[b] })
	what := fmt.Sprintf("%d rows have values of %s that are far from what the others predict, and distort the fit", len(rows), c.target())
	do := advise("if they are mistakes, correct them or leave them out")
	switch {
	case len(rows) == 1:
		what = fmt.Sprintf("The row where %s is %g is far from what the others predict, and distorts the fit", c.target(), code)
		do.text = "if it is a mistake or a code for a missing value, correct it or leave it out"
	case counts[code] > 1:
		do = advise(fmt.Sprintf("%g comes %d times among them, and looks like a code for a missing value, so leave those rows out", code, counts[code]),
			Remedy{DropValue, strconv.FormatFloat(code, 'g', -1, 64)})
	}
	if c.mayHaveFamily() {
		do.text += "; or use Student's t, which discounts outliers"
		do.remedies = append(do.remedies, Remedy{UseFamily, string(model.Student)})
	}
	c.noteRows(Outlier, c.spec.Source.Target, rows, what, do)
}

// rowOf is the subject's number for a part's row, if first rows come before that part.
func (c *checker) rowOf(m *fit.Model, first int, row int32) int {
	if len(c.parts) == 1 || c.shared {
		return first + int(row)
	}
	for i, y := range c.rows.Y {
		if y == m.Set.Y[row] && slices.Equal(c.rows.Input(i), m.Set.Input(int(row))) {
			return i
		}
	}
	return 0
}

// checkExtremeInputs finds cells so far out that they were left out of their column's scale.
func (c *checker) checkExtremeInputs() {
	values := make([]float64, len(c.rows.Y))
	set := c.parts[0].Set
	for _, k := range set.Numeric() {
		for at, row := range c.order {
			values[at] = set.Warp(c.rows.Input(int(row)))[k]
		}
		low, high := sample.Ordinary(values)
		var rows []int
		for i := 0; i < len(values) && !math.IsInf(high, 1); i++ {
			if v := set.Warp(c.rows.Input(i))[k]; v < low || v > high {
				rows = append(rows, i)
			}
		}
		if len(rows) > 0 {
			name, v := c.spec.Names[k], c.rows.Input(rows[0])[k]
			c.noteRows(Outlier, name, rows, fmt.Sprintf("%q is %g, over a hundred times as far out as its other values", name, v),
				advise("if that is a mistake or a code for a missing value, correct it or leave the row out", Remedy{DropValue, strconv.FormatFloat(v, 'g', -1, 64)}))
		}
	}
}

// mayHaveFamily reports whether nothing that is stated rules out another kind of noise.
func (c *checker) mayHaveFamily() bool {
	return c.spec.IsGaussian() && len(c.parts) == 1 && c.parts[0].AdmitsFamily()
}
