package tune

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/observe"
)

// The codes of findings about an optimum.
const (
	// Extrapolated means that an input lies outside the range of the training rows.
	Extrapolated = "extrapolated"
	// Unsupported means that the rows say little about the function at the point.
	Unsupported = "unsupported"
)

// findings tells how far to trust an optimum at x, where the prediction is p.
func (d *domain) findings(x []float64, p *gp.Prediction) ([]gp.Finding, error) {
	found := d.inputFindings(x)
	if slices.ContainsFunc(found, func(f gp.Finding) bool { return f.Code == Extrapolated }) {
		return found, nil // which says as much as Unsupported would
	}
	supported, err := d.supports(p)
	if err != nil || supported {
		return found, err
	}
	return append(found, gp.Finding{
		Code:    Unsupported,
		Message: "No training row is near this point, so the prediction there is largely a guess. Add a row there, and fit again.",
	}), nil
}

// inputFindings tells of inputs that end on a bound, or beyond the training rows.
func (d *domain) inputFindings(x []float64) (found []gp.Finding) {
	for k, v := range x {
		a := &d.axes[k]
		note := func(code, format string, lower bool) {
			end := "upper"
			if lower {
				end = "lower"
			}
			found = append(found, gp.Finding{Code: code, Column: a.Name, Message: fmt.Sprintf(format, a.Name, end)})
		}
		if a.ordered() && (v == a.Low || v == a.High) {
			note(gp.AtBound, "%s is at the %s end of its range, so a better point may lie beyond it.", v == a.Low)
		}
		low, high := d.extent(k)
		if !d.columns[k].categorical() && !d.isSize(k) && (v < low || v > high) {
			note(Extrapolated, "%s is past the %s end of the training rows, where the mean rests on the model's trend. Add rows there.", v < low)
		}
	}
	return found
}

// A point has no support if the function's standard deviation there is both a
// multiple of the largest at a training row, and a share of the targets' own.
const (
	unsupportedMultiple = 2
	unsupportedShare    = 0.1 // without noise, next to nothing is unknown at the rows
	supportRows         = 200 // that are compared
)

// supports judges a prediction at one point, on the scale where errors are judged.
func (d *domain) supports(at *gp.Prediction) (bool, error) {
	law := lawOf(at)
	sd := func(p *gp.Prediction, i int) float64 {
		if law.Form() == observe.Exponential { // that of a log-normal value's logarithm
			return math.Sqrt(2 * math.Log(math.Hypot(1, p.SD[i]/p.Mean[i])))
		}
		return p.SD[i]
	}
	linked := make([]float64, len(d.y))
	for i, y := range d.y {
		linked[i] = law.Link(y)
	}
	if sd(at, 0) <= unsupportedShare*stat.PopStdDev(linked, nil) {
		return true, nil
	}
	rows, err := d.optimised.Predict(matrix(spread(rowsOf(d.x), supportRows)))
	if err != nil {
		return false, err
	}
	for i := range rows.SD {
		if sd(at, 0) <= unsupportedMultiple*sd(rows, i) {
			return true, nil
		}
	}
	return false, nil
}
