package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/profile"
)

func drop(name, text string) advice { return advise(text, Remedy{DropInput, name}) }

// checkColumns finds inputs that are constant, or that identify their rows. It reports whether
// the model leans on such an identifier, which makes the real inputs look idle.
func (c *checker) checkColumns() (leaks bool) {
	values := make([]float64, len(c.Rows.Y))
	for k, name := range c.Spec.Names {
		mat.Col(values, k, c.Rows.Matrix())
		switch {
		case name == c.Spec.SizeName():
		case constant(values):
			c.note(ConstantInput, name,
				fmt.Sprintf("%q has one value in every row, so nothing can be learned of its effect", name),
				drop(name, "leave it out, or add rows where it differs"))
		case len(values) < leastJudged || c.isTime(name) || profile.IsTimeName(name) || !numbersRows(values):
		case len(c.Spec.Levels[name]) > 0 || profile.IsKeyName(name) && len(c.Spec.Names) > 1 && !strings.EqualFold(name, "index"): // as a series' may be called
			c.note(IDLikeInput, name,
				fmt.Sprintf("%q looks like an identifier, different in every row, so it says nothing about new rows and can flatter the fit", name),
				drop(name, "leave it out"))
		case c.countsSortedRows(k):
			c.note(IDLikeInput, name,
				fmt.Sprintf("%q counts the rows in order of %s, so it gives the answer away and new rows will not have it", name, c.target()),
				drop(name, "leave it out, unless it is a time"))
		}
	}
	return slices.ContainsFunc(c.Relevance, func(r Relevance) bool { return r.Share > slightShare && c.found(IDLikeInput, r.Column) })
}

// isTime reports whether an input is known to be a time, and not just named as one.
func (c *checker) isTime(name string) bool {
	return name == c.Spec.Time || slices.Contains(c.Spec.Source.Dates, name)
}

// numbersRows reports whether values, which it may sort, are whole and all differ.
func numbersRows(values []float64) bool {
	if slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	slices.Sort(values)
	return len(slices.Compact(values)) == len(values)
}

// countsSortedRows reports whether input k counts in step with the target, which also follows
// another input. A series that only ever rises has no better input than its index.
func (c *checker) countsSortedRows(k int) bool {
	const rounding, sparsest, standardErrors = 1e-9, 5, 3 // sparsest is in steps for each row
	x, n := c.Rows.Matrix(), float64(len(c.Rows.Y))
	// The ranks of a sorted target are the counter's, but for the means of its ties.
	counter, targets := mat.Col(nil, k, x), midRanks(c.Rows.Y)
	if slices.Max(counter)-slices.Min(counter) > sparsest*n || math.Abs(stat.Covariance(midRanks(counter), targets, nil)) < (1-rounding)*stat.Variance(targets, nil) {
		return false
	}
	for j := range c.Spec.Names {
		if j != k && math.Abs(stat.Correlation(mat.Col(nil, j, x), c.Rows.Y, nil))*math.Sqrt(n) > standardErrors {
			return true
		}
	}
	return false
}
