package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

const (
	// Two inputs are dependent if one's ranks explain a quarter of the other's variance,
	dependentCorrelation = 0.5
	// and chance would make that of any pair in under one table of so many.
	dependentOdds = 100
	// Indices rest on extrapolation if this share of the box has no row near.
	unsupportedShare = 0.1
)

// caveat says why indices over the box tell little about the rows, if they do.
func (b *box) caveat(spec model.Spec, rows sample.Rows) string {
	if len(b.axes) < 2 {
		return ""
	}
	rows = rows.Select(sample.Thin(rows.Order(), mostGeometry))
	if pair, correlation := b.mostDependent(rows); pair != nil {
		return fmt.Sprintf("%s depend on each other in the training rows (rank correlation %.2f). The indices vary them independently, "+
			"so they count combinations that may never occur, and can mislead.", validate.QuotedList([]string{spec.Names[pair[0]], spec.Names[pair[1]]}), correlation)
	}
	x := b.design(drawnPoints).RawMatrix()
	if share := float64(SupportOf(spec, rows).Outside(x.Data)) / float64(x.Rows); share > unsupportedShare {
		return fmt.Sprintf("No training row is near %.0f%% of the combinations within the inputs' ranges, as when inputs depend on each other. "+
			"The indices count those too, and can mislead.", 100*share)
	}
	return ""
}

// mostDependent returns the pair of inputs whose ranks agree most, if they are dependent.
// Two levels have an order, and more have none.
func (b *box) mostDependent(rows sample.Rows) (pair []int, correlation float64) {
	d, n := len(b.axes), len(rows.Y)
	if n < 2 {
		return nil, 0
	}
	ranks := mat.NewDense(n, d, nil)
	for k, axis := range b.axes {
		if len(axis.labels) <= 2 {
			ranks.SetCol(k, midRanks(mat.Col(nil, k, rows.Matrix())))
		}
	}
	var all mat.SymDense
	stat.CorrelationMatrix(&all, ranks, nil)
	// A normal tail beyond z has under exp(−z²/2), and there are d(d−1)/2 pairs.
	chance := math.Sqrt(2 * math.Log(dependentOdds*float64(d*(d-1))/2) / float64(n-1))
	most := max(dependentCorrelation, chance)
	for i := range d {
		for j := i + 1; j < d; j++ {
			if r := all.At(i, j); math.Abs(r) > most {
				pair, correlation, most = []int{i, j}, r, math.Abs(r)
			}
		}
	}
	return pair, correlation
}

func midRanks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		below, _ := slices.BinarySearch(sorted, v)
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
		ranks[i] = float64(below+upTo) / 2
	}
	return ranks
}
