package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/sample"
)

// CheckPoints checks new points, of so many columns, against the inputs and the kernel.
func (c *Compiled) CheckPoints(x []float64, columns int) error {
	if err := sample.CheckPoints(x, columns, c.Spec.Names, c.open); err != nil {
		return err
	}
	return cmp.Or(c.checkDomain(x), c.checkSizes(x), sample.CheckFunctions(c.Spec.Basis, x, columns))
}

// checkDomain finds the first of some points that the kernel cannot take.
func (c *Compiled) checkDomain(x []float64) error {
	if !kind.Has(c.Spec.Kernel, kind.Sphere) {
		return nil
	}
	d := c.Set.Dim()
	for row := range len(x) / d {
		if err := c.Kernel.CheckPoint(x[row*d:][:d]); err != nil {
			return &sample.Fault{Rows: []int{row}, Cause: err.Error()}
		}
	}
	return nil
}

// checkLogInputs finds a training row that is far from having a logarithm. Zero, as of a control, is near.
func (s Spec) checkLogInputs(x []float64) error {
	for _, name := range s.LogInputs {
		for at := slices.Index(s.Names, name); at < len(x); at += len(s.Names) {
			if x[at] < 0 {
				return &sample.Fault{Rows: []int{at / len(s.Names)}, Cause: fmt.Sprintf("input %q is %v, and the model takes its logarithm, so it cannot be negative", name, x[at])}
			}
		}
	}
	return nil
}
