package sample

import "slices"

// Distinct lists the rows in canonical order. If identical rows are far more
// common than chance, it lists only the first of each.
//
// Real replicates tie only through rounding, and then they fall on neighbouring
// values of the target about as often as on the same one. So copies are ties
// that far outnumber those near misses. If every replicate ties, the likelihood
// has no maximum, and they are copies too.
func (r Rows) Distinct() []int32 {
	order := r.Order()
	var firsts []int32
	var values []float64 // the target's distinct values, once needed
	var pairs, ties, near, atSite, run, runBefore int
	for at, row := range order {
		if at == 0 || !slices.Equal(r.Input(int(row)), r.Input(int(order[at-1]))) {
			atSite, run, runBefore = 0, 0, 0
		} else if before := r.Y[order[at-1]]; r.Y[row] != before {
			if values == nil {
				values = slices.Compact(slices.Sorted(slices.Values(r.Y)))
			}
			run, runBefore = 0, run
			if rank, _ := slices.BinarySearch(values, before); values[rank+1] != r.Y[row] {
				runBefore = 0
			}
		}
		if run == 0 {
			firsts = append(firsts, row)
		}
		pairs, ties, near = pairs+atSite, ties+run, near+runBefore
		atSite, run = atSite+1, run+1
	}
	if ties == pairs || ties >= 3*near+8 {
		return firsts
	}
	return order
}
