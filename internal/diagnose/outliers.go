package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// ifMistaken is all the advice about odd rows: no table can tell a mistake from a real extreme.
const ifMistaken = "correct any that is a mistake, or a code for a missing value"

// checkOutliers names the rows that are far from the rest, and reports whether they distort the fit.
func (c *checker) checkOutliers(ctx context.Context) bool {
	name := func(rows []int, fate string, do advice) {
		what := fmt.Sprintf("%s is far from what the other rows predict in %d of %d rows, which %s", c.target(), len(rows), len(c.Rows.Y), fate)
		c.add(Outlier, c.Spec.Source.Target, rows, what, do)
	}
	if len(c.Discounted) > 0 {
		name(c.Discounted, "the fit discounts but its scores count", advise(ifMistaken+"; if they are real, expect the like in new rows, outside the intervals"))
	}
	if !c.hasPlainNoise() {
		return false
	}
	var rows []int
	var single *model.LeftOut
	if len(c.Parts) == 1 {
		single = c.LeftOut
	}
	for k, m := range c.Parts {
		for _, row := range validate.Outliers(ctx, m, single) {
			rows = append(rows, c.RowOf(k, int(row)))
		}
	}
	if len(rows) == 0 {
		return false
	}
	do := advise(ifMistaken)
	if len(c.Parts) == 1 && c.Parts[0].AdmitsStudent() {
		do = advise(ifMistaken+"; or use Student's t, which discounts outliers", Remedy{UseFamily, string(model.Student)})
	}
	slices.Sort(rows)
	name(rows, "distorts the fit", do)
	return true
}

// checkExtremeInputs finds cells so far out that they were left out of their column's scale.
func (c *checker) checkExtremeInputs() {
	set, d := c.Parts[0].Set, c.Rows.Dim()
	x, values := set.Warp(c.Rows.X), make([]float64, len(c.Order))
	for _, k := range set.Numeric() {
		for at, row := range c.Order {
			values[at] = x[int(row)*d+k]
		}
		low, high := sample.Ordinary(values)
		var rows []int
		for i := 0; i < len(values) && !math.IsInf(high, 1); i++ {
			if v := x[i*d+k]; v < low || v > high {
				rows = append(rows, i)
			}
		}
		if name := c.Spec.Names[k]; len(rows) > 0 {
			c.add(Outlier, name, rows, fmt.Sprintf("%q is %g, over a hundred times as far out as its other values", name, c.Rows.Input(rows[0])[k]), advise(ifMistaken))
		}
	}
}

// hasPlainNoise reports whether the model allows for neither outliers nor uneven errors.
func (c *checker) hasPlainNoise() bool { return c.Parts[0].Spec.IsGaussian() }

// mayHaveFamily reports whether nothing that is stated rules out another kind of noise.
func (c *checker) mayHaveFamily() bool {
	return c.hasPlainNoise() && len(c.Parts) == 1 && c.Parts[0].AdmitsFamily()
}
