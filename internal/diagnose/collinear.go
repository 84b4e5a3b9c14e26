package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// An input is collinear if others leave less than collinearShare of its variance,
	// and they are those with at least collinearWeight in it, in spreads.
	collinearShare, collinearWeight = 0.01, 0.1
	// mostGeometry is enough rows to show the inputs' shape.
	mostGeometry = 2000
)

// checkCollinear names the inputs whose effects the rows cannot tell apart, and returns them.
func (c *checker) checkCollinear() (names []string) {
	const ridge, mostNamed = 1e-9, 20
	set, rows := c.Parts[0].Set, sample.Thin(c.Order, mostGeometry)
	// An extreme cell would make any inputs look collinear, and so would few rows.
	columns := slices.DeleteFunc(set.Numeric(), func(k int) bool { return c.found(Outlier, c.Spec.Names[k]) || c.found(IDLikeInput, c.Spec.Names[k]) })
	if len(rows) < 2*len(columns)+leastJudged || len(columns) < 2 {
		return nil
	}
	var data []float64
	for _, row := range rows {
		data = set.Standardised(data, set.Warp(c.Rows.Input(int(row))), columns)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, mat.NewDense(len(rows), len(columns), data), nil)
	for j := range columns {
		covariance.SetSym(j, j, covariance.At(j, j)+ridge)
	}
	// A row of the inverse is that input's regression on the others, over the variance that they leave.
	var inverse mat.Dense
	_ = inverse.Inverse(&covariance) // a large condition number is what is sought
	for j, k := range columns {
		for i := range columns {
			if own := inverse.At(i, i); own*covariance.At(i, i) > 1/collinearShare && math.Abs(inverse.At(i, j)) > collinearWeight*own {
				names = append(names, c.Spec.Names[k])
				break
			}
		}
	}
	if len(names) < 2 {
		return nil
	}
	subject := validate.QuotedList(names)
	if len(names) > mostNamed {
		subject = fmt.Sprintf("%d inputs, from %q to %q,", len(names), names[0], names[len(names)-1])
	}
	c.note(CollinearInputs, names[len(names)-1], subject+" move together in these rows, so their effects cannot be told apart",
		advise("trust predictions only where they move together in the same way, or add rows where they do not"))
	return names
}
