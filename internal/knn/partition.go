package knn

import "slices"

// Partition returns the indexes of n points in an order in which each run of large
// points lies close together, and so does each run of small within those. It
// reorders points, which holds dim coordinates for each.
func Partition(points []float64, n, dim, large, small int) []int32 {
	r := newRows(points, n, dim)
	if dim > 0 {
		r.split(0, n, large)
		for from := 0; from < n; from += large {
			r.split(from, min(from+large, n), small)
		}
	}
	for run := range slices.Chunk(r.index, small) {
		slices.Sort(run)
	}
	return r.index
}

func (r *rows) split(lo, hi, size int) {
	runs := (hi - lo + size - 1) / size
	if runs < 2 {
		return
	}
	mid := lo + runs/2*size
	r.selectNth(r.widestAxis(lo, hi), lo, hi, mid)
	r.split(lo, mid, size)
	r.split(mid, hi, size)
}
