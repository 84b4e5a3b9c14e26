package knn

import (
	"math"
	"slices"
)

// rows are points that are reordered in place, each with its original index.
type rows struct {
	dim    int
	points []float64
	index  []int32
}

func newRows(points []float64, n, dim int) rows {
	r := rows{dim, points, make([]int32, n)}
	for i := range r.index {
		r.index[i] = int32(i)
	}
	return r
}

func (r *rows) row(i int) []float64 {
	return r.points[i*r.dim : (i+1)*r.dim]
}

func (r *rows) swap(i, j int) {
	r.index[i], r.index[j] = r.index[j], r.index[i]
	a, b := r.row(i), r.row(j)
	for c := range a {
		a[c], b[c] = b[c], a[c]
	}
}

// widestAxis returns the axis of greatest variance in a sample of rows [lo, hi).
func (r *rows) widestAxis(lo, hi int) int {
	const sample = 32
	stride := max(1, (hi-lo)/sample)
	axis, widest := 0, 0.0
	for j, origin := range r.row(lo) {
		var n, sum, squares float64
		for i := lo; i < hi; i += stride {
			d := r.points[i*r.dim+j] - origin
			n, sum, squares = n+1, sum+d, squares+d*d
		}
		if spread := squares - sum*sum/n; spread > widest {
			axis, widest = j, spread
		}
	}
	return axis
}

// selectNth reorders rows [lo, hi) so that those before nth precede the rest along
// axis. As in Floyd and Rivest's method, the pivot is the same quantile of a sample.
func (r *rows) selectNth(axis, lo, hi, nth int) {
	const sampledAbove = 64 // rows
	for hi-lo > 1 {
		pivot := nth
		if n := hi - lo; n > sampledAbove {
			m := int(math.Sqrt(float64(n)))
			for i := range m {
				r.swap(lo+i, lo+i*(n/m))
			}
			pivot = lo + int(float64(nth-lo)/float64(n)*float64(m))
			r.selectNth(axis, lo, lo+m, pivot)
		}
		switch at := r.partition(axis, lo, hi, pivot); {
		case at < nth:
			lo = at + 1
		case at > nth:
			hi = at
		default:
			return
		}
	}
}

// partition splits rows [lo, hi) around the pivot row and returns its new place.
// Equal coordinates are ordered by index, so that a search among many copies of
// a point finds the lowest indexes together.
func (r *rows) partition(axis, lo, hi, pivot int) int {
	r.swap(lo, pivot)
	keys, dim, index := r.points[axis:], r.dim, r.index
	key, keyIndex := keys[lo*dim], index[lo]
	precedes := func(i int) bool {
		return keys[i*dim] < key || keys[i*dim] == key && index[i] < keyIndex
	}
	i, j := lo+1, hi-1
	for {
		for i <= j && precedes(i) {
			i++
		}
		for i <= j && !precedes(j) {
			j--
		}
		if i > j {
			r.swap(lo, j)
			return j
		}
		r.swap(i, j)
		i, j = i+1, j-1
	}
}

// sortByIndex sorts the rows [lo, hi) of one leaf, moving each only once.
func (r *rows) sortByIndex(lo, hi int) {
	var buffer [leafSize]int32
	sorted := append(buffer[:0], r.index[lo:hi]...)
	slices.Sort(sorted)
	for i, index := range sorted {
		r.swap(lo+i, lo+i+slices.Index(r.index[lo+i:hi], index))
	}
}

// transpose stores each group of the rows [lo, hi) by coordinates.
func (r *rows) transpose(lo, hi int) {
	byRows := make([]float64, width*r.dim)
	for group := range slices.Chunk(r.points[lo*r.dim:groups(hi)*width*r.dim], len(byRows)) {
		copy(byRows, group)
		for i := range width {
			for j, v := range byRows[i*r.dim:][:r.dim] {
				group[j*width+i] = v
			}
		}
	}
}
