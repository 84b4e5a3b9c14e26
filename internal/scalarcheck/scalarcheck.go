// Package scalarcheck checks the gradient of a custom kernel, for kernel.Check and for a fit.
package scalarcheck

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
)

// Scalar is what a check needs of a kernel.Scalar.
type Scalar interface {
	Eval(a, b, theta, grad []float64) float64
}

// Param is a parameter to check.
type Param struct {
	Name  string
	Index int     // in theta
	Step  float64 // the size of a change that matters
}

// Gradient compares some derivatives at theta with finite differences, for each
// pair of points. What the differences cannot decide passes, and so does a kernel
// whose gradient is itself differences.
func Gradient(s Scalar, pairs [][2][]float64, theta []float64, params []Param) error {
	d, defined := s.(interface{ OmitsGradient() bool })
	if len(params) == 0 || defined && d.OmitsGradient() {
		return nil
	}
	// Each coordinate is 1 at theta, and counts steps, so that units do not matter.
	moved, all := slices.Clone(theta), make([]float64, len(theta))
	at := func(x []float64) []float64 {
		for i, p := range params {
			moved[p.Index] = theta[p.Index] + (x[i]-1)*p.Step
		}
		return moved
	}
	for _, pair := range pairs {
		report, err := gradcheck.Check(optimize.Problem{
			Func: func(x []float64) float64 { return s.Eval(pair[0], pair[1], at(x), nil) },
			Grad: func(grad, x []float64) {
				// A fit reuses this buffer, so an entry that is left unset, or added to, is wrong.
				for i := range all {
					all[i] = math.NaN()
				}
				s.Eval(pair[0], pair[1], at(x), all)
				for i, p := range params {
					grad[i] = all[p.Index] * p.Step
				}
			},
		}, slices.Repeat([]float64{1}, len(params)), gradcheck.Options{})
		if err != nil {
			return err
		}
		var faults []string
		for i, result := range report.Parameters {
			if p := params[i]; result.Verdict == gradcheck.Fail {
				faults = append(faults, describe(p, result))
			}
		}
		if len(faults) > 0 {
			return fmt.Errorf("wrong gradient at parameters %.6g, between %v and %v: %s", theta, pair[0], pair[1], strings.Join(faults, "; "))
		}
	}
	return nil
}

func describe(p Param, result gradcheck.Parameter) string {
	given := fmt.Sprintf("%.6g", result.Analytic/p.Step)
	if math.IsNaN(result.Analytic) {
		given = "NaN or left unset"
	}
	return fmt.Sprintf("the derivative for %s is %s, and finite differences give %.6g", p.Name, given, result.Numeric/p.Step)
}
