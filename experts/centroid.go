package experts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/sample"
)

// runs fits an expert to each of count equal runs of the rows, sorted stably by
// the first input.
func (f *fitter) runs(count int, pilot *expert) ([]*expert, error) {
	order := sample.Sequence(len(f.Y))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(f.at(a, 0), f.at(b, 0)) })
	parts := make([][]int32, count)
	for p, row := range order {
		k := p * count / len(order)
		parts[k] = append(parts[k], row)
	}
	return each(parts, func(rows []int32) (*expert, error) { return f.fit(rows, pilot, thorough) })
}

// centroids is Tresp's gate: the mean of each expert's inputs.
type centroids [][]float64

func (g centroids) route(points sample.Rows) []claim {
	claims, weights := make([]claim, len(g)), make([]float64, len(g))
	for i := range points.Y {
		g.weigh(weights, points.Input(i))
		for k, w := range weights {
			if w > 0x1p-53 { // less is lost in rounding
				claims[k].add(i, w)
			}
		}
	}
	for k := range claims {
		claims[k].expert = k
	}
	return slices.DeleteFunc(claims, func(c claim) bool { return len(c.points) == 0 })
}

// weigh sets dst to the softmax of −‖x − c‖² over the centres c.
func (g centroids) weigh(dst, x []float64) {
	// ‖x − b‖² − ‖x − a‖², factored so that it does not cancel far from both.
	nearer := func(a, b []float64) (by float64) {
		for k := range x {
			by += (a[k] - b[k]) * (x[k] - a[k] + (x[k] - b[k]))
		}
		return by
	}
	nearest := g[0]
	for _, c := range g {
		if nearer(c, nearest) > 0 {
			nearest = c
		}
	}
	for k, c := range g {
		dst[k] = math.Exp(min(nearer(c, nearest), 0))
	}
	floats.Scale(1/floats.Sum(dst), dst)
}
