// Package budget holds the default limit on a search's evaluations, which optim
// applies and benchmarks hands to outside optimisers.
package budget

import "gonum.org/v1/gonum/optimize"

const valuesPerCoordinate = 200

// Default is how many values a search of a problem in dim coordinates may take.
func Default(p optimize.Problem, dim int) int {
	limit := valuesPerCoordinate * (dim + 1)
	if p.Grad == nil {
		limit *= dim + 1 // as a gradient by differences costs
	}
	return limit
}
