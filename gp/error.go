package gp

import "github.com/kernfit/kernfit/internal/sample"

// RowError is the error for bad data, in any of this module's packages. Find it with errors.As.
type RowError struct {
	// Rows holds one or two rows, counted from 0.
	Rows []int
	// Cause says what is wrong with them.
	Cause string
}

// Error names the rows and the cause.
func (e *RowError) Error() string { return (*sample.Fault)(e).Error() }
