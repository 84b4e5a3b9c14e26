package sample

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Fault is bad data in one or two rows, numbered from 0.
type Fault struct {
	Rows  []int
	Cause string
}

func (f *Fault) Error() string {
	if len(f.Rows) == 1 {
		return fmt.Sprintf("row %d: %s", f.Rows[0], f.Cause)
	}
	return fmt.Sprintf("rows %d and %d: %s", f.Rows[0], f.Rows[1], f.Cause)
}

// As lets errors.As give a Fault as a gp.RowError, which has the same fields.
func (f *Fault) As(target any) bool {
	to, from := reflect.ValueOf(target).Elem(), reflect.ValueOf(f)
	if !from.CanConvert(to.Type()) {
		return false
	}
	to.Set(from.Convert(to.Type()))
	return true
}

func fault(row int, cause string) error { return &Fault{[]int{row}, cause} }

func notFinite(row int, what string, v float64) error {
	return fault(row, fmt.Sprintf("%s is %v; values must be finite, and within ±1e150", what, v))
}

// Largest bounds the size of any value, so that squares stay finite.
const Largest = 1e150

// Flatten returns the rows of x end to end. It shares a plain mat.Dense's memory.
func Flatten(x mat.Matrix) (data []float64, rows, columns int, err error) {
	dense, ok := x.(*mat.Dense)
	if v := reflect.ValueOf(x); x == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, 0, 0, errors.New("x is nil")
	}
	rows, columns = x.Dims()
	if rows == 0 || columns == 0 {
		return nil, 0, 0, errors.New("x is empty")
	}
	if !ok || dense.RawMatrix().Stride != columns {
		dense = mat.DenseCopyOf(x)
	}
	return dense.RawMatrix().Data[:rows*columns], rows, columns, nil
}

// CheckPoints checks new points, of so many columns, against a model's inputs. A label
// past its levels is a new one.
func CheckPoints(x []float64, columns int, names []string, levels []int) error {
	if columns != len(names) {
		return fmt.Errorf("x is %d by %d, but each row must hold the model's %d inputs %q", max(1, len(x)/max(1, columns)), columns, len(names), names)
	}
	return checkInputs(x, names, levels, true)
}

// checkInputs finds values that are infinite, or neither a gap nor the index of a level.
func checkInputs(x []float64, names []string, levels []int, newLevels bool) error {
	for row := 0; len(x) > 0; row, x = row+1, x[len(names):] {
		for k, v := range x[:len(names)] {
			if math.Abs(v) > Largest {
				return notFinite(row, fmt.Sprintf("input %q", names[k]), v)
			}
			if levels[k] > 0 && (v > math.Trunc(v) || v < 0 || v >= float64(levels[k]) && !newLevels) {
				return fault(row, fmt.Sprintf("input %q is categorical, and %v is not the index of one of its levels", names[k], v))
			}
		}
	}
	return nil
}

// CheckNoise checks known variances, if there are any, for that many rows.
func CheckNoise(noiseVar []float64, rows int) error {
	if noiseVar != nil && len(noiseVar) != rows {
		return fmt.Errorf("x has %d rows, but there are %d noise variances", rows, len(noiseVar))
	}
	for i, v := range noiseVar {
		if !(0 <= v && v <= Largest*Largest) {
			return fault(i, fmt.Sprintf("the noise variance is %v; it must be finite and not negative", v))
		}
	}
	return nil
}

// Check finds the first fault in rows whose X has a column for each name.
func (r Rows) Check(names []string, levels []int) error {
	if r.Censored != nil && len(r.Censored) != len(r.Y) {
		return fmt.Errorf("x has %d rows, but Censored has %d values", len(r.Y), len(r.Censored))
	}
	for i, y := range r.Y {
		if !(math.Abs(y) <= Largest) {
			return notFinite(i, "the target", y)
		}
		if side := r.Side(i); side < Below || side > Above {
			return fault(i, fmt.Sprintf("Censored is %d; it must be −1, 0 or 1", side))
		}
	}
	if err := CheckNoise(r.NoiseVar, len(r.Y)); err != nil {
		return err
	}
	if r.Doubt != nil && CheckNoise(r.Doubt, len(r.Y)) != nil {
		return errors.New("the weights of the rows' gaps are not a variance for each row")
	}
	return checkInputs(r.X, names, levels, false)
}

// CheckFunctions finds a point at which a function of the trend fails.
func CheckFunctions(functions []func(x []float64) float64, x []float64, dim int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a function of the trend panicked: %v", cause)
		}
	}()
	for i, f := range functions {
		for row := range len(x) / dim {
			point := x[row*dim:][:dim]
			if floats.HasNaN(point) { // the function sees it only once it is filled
				continue
			}
			if v := f(point); !(math.Abs(v) <= Largest) {
				return notFinite(row, fmt.Sprintf("function %d of the trend", i), v)
			}
		}
	}
	return nil
}
