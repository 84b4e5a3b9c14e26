package tune

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// matrix stacks points as rows.
func matrix(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func rowsOf(x *mat.Dense) [][]float64 {
	rows := make([][]float64, x.RawMatrix().Rows)
	for i := range rows {
		rows[i] = x.RawRowView(i)
	}
	return rows
}

// where returns a copy of the items that pass a test.
func where[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), not(test))
}

// preferring is where, but returns all the items if none passes.
func preferring[T any](items []T, test func(T) bool) []T {
	if passed := where(items, test); len(passed) > 0 {
		return passed
	}
	return items
}

func not[T any](test func(T) bool) func(T) bool { return func(item T) bool { return !test(item) } }

// spread keeps n of the items, evenly spaced from the first to the last.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(n-1)]
	}
	return kept
}

// pick returns the items at the indices.
func pick[T any](items []T, indices []int) (picked []T) {
	for _, i := range indices {
		picked = append(picked, items[i])
	}
	return picked
}

// bestFirst returns the indices of the values from the lowest, or from the highest.
func bestFirst(values []float64, maximize bool) []int {
	order := make([]int, len(values))
	floats.ArgsortStable(floats.ScaleTo(make([]float64, len(values)), direction(maximize), values), order)
	return order
}
