package validate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// suspectsOf lists rows, rising, and returns the standard deviation of the others' targets.
func suspectsOf(m *fit.Model, single *model.LeftOut) (rows []int32, spread float64) {
	set := m.Set
	if len(set.Y) < leastForOutliers {
		return nil, 0
	}
	order := slices.DeleteFunc(slices.Clone(set.Canonical()), func(row int32) bool { return !set.Informs(int(row)) })
	y := make([]float64, len(set.Y))
	for _, row := range order {
		y[row] = m.Law.Link(set.Y[row])
		if set.OwnUnits {
			y[row], _ = set.Internal(int(row))
		}
	}
	spreadWithout := func(rows []int32) float64 {
		var targets []float64
		for _, row := range order {
			if _, suspect := slices.BinarySearch(rows, row); !suspect {
				targets = append(targets, y[row])
			}
		}
		return stat.PopStdDev(targets, nil)
	}
	rows = farFromNeighbors(set, order, y)
	if single != nil {
		rows = append(rows, farFromPredictions(m, single, spreadWithout(rows))...)
		slices.Sort(rows)
		rows = slices.Compact(rows)
	}
	if len(rows) == 0 || len(rows) > len(order)/outlierShare {
		return nil, 0
	}
	return rows, spreadWithout(rows)
}

// unitOf is that in which a row's target is compared with the others.
func unitOf(m *fit.Model, row int) float64 {
	if m.Set.OwnUnits {
		return m.Set.UnitAt(m.Set.Input(row))
	}
	return 1
}

// farFromPredictions finds what neighbours cannot where the function changes from row to row, as in a short season.
func farFromPredictions(m *fit.Model, single *model.LeftOut, spread float64) (rows []int32) {
	misses, known := make([]float64, len(m.Set.Y)), sample.Indices(single.Rows)
	for i, row := range known {
		misses[row] = math.Abs(Miss(m, single, i)) / unitOf(m, int(row))
		if isFar(m, single, i, spread) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	nearest, missOf := nearestAmong(m.Set, known), func(row int32) float64 { return misses[row] }
	return slices.DeleteFunc(rows, func(row int32) bool { return !standsOut(row, nearest, missOf) })
}

// nearestRows lists the count nearest to a row. The list is good until the next call.
type nearestRows func(row int32, count int) []int32

func nearestAmong(set *sample.Set, known []int32) nearestRows {
	var points, query []float64
	var found []int32
	columns := set.Numeric()
	for _, row := range known {
		points = set.Standardised(points, set.Warp(set.Input(int(row))), columns)
	}
	searcher := knn.New(points, len(columns)).Searcher()
	return func(row int32, count int) []int32 {
		query = set.Standardised(query[:0], set.Warp(set.Input(int(row))), columns)
		found = searcher.Nearest(found[:0], query, count, len(known))
		for i, at := range found {
			found[i] = known[at]
		}
		return found
	}
}

// standsOut reports whether a row is much further off than those around it. Where all
// are far off, the noise is large or the function rough.
func standsOut(row int32, nearest nearestRows, offBy func(row int32) float64) bool {
	var around []float64
	for _, other := range slices.Clone(nearest(row, 2*outlierNeighbors+1)) {
		around = append(around, offBy(other))
	}
	return offBy(row) > outlierSDs*madToSD*median(around)
}

// farFromNeighbors lists those of some rows, rising, whose targets y are far from the median of their neighbours'.
func farFromNeighbors(set *sample.Set, order []int32, y []float64) (rows []int32) {
	const (
		typicalRows = 200
		// In a large table, so many rows are neighbours.
		most = 50_000
		// Past so many inputs a search for neighbours is slow, and then as in a large table
		// only so many rows are tried, of those with the most extreme targets.
		manyInputs, mostTried = 8, 2500
	)
	nearest := nearestAmong(set, sample.Thin(order, most))
	var near []float64
	offBy := func(row int32) float64 {
		near = near[:0]
		for _, other := range nearest(row, outlierNeighbors+1) {
			if other != row && len(near) < outlierNeighbors {
				near = append(near, y[other])
			}
		}
		return math.Abs(y[row] - median(near))
	}
	var typical, targets []float64
	for _, row := range sample.Thin(order, typicalRows) {
		typical, targets = append(typical, offBy(row)), append(targets, y[row])
	}
	limit, middle := outlierSDs*madToSD*median(typical), median(targets)
	// What is slight beside the targets' own spread distorts nothing.
	limit = max(limit, (targets[len(targets)*3/4]-targets[len(targets)/4])/2)
	tried := slices.Clone(order)
	if len(tried) > most || len(set.Numeric()) > manyInputs && len(tried) > mostTried {
		slices.SortStableFunc(tried, func(a, b int32) int { return cmp.Compare(math.Abs(y[b]-middle), math.Abs(y[a]-middle)) })
		tried = tried[:mostTried]
	}
	for _, row := range tried {
		if offBy(row) > limit && standsOut(row, nearest, offBy) {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
