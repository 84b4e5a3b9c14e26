package validate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

const (
	leastForOutliers = 15 // rows
	// At most one row in outlierShare is an outlier.
	outlierShare = 5
	// A suspect is so many robust standard deviations from its neighbours. It is an
	// outlier if it is as many from the prediction of a fit without the suspects.
	outlierSDs = 5
	// Up to refitOutliers sites, that fit finds its own parameters.
	refitOutliers = 1000
	// madToSD turns a normal sample's median absolute deviation into its standard deviation.
	madToSD = 1.4826
)

// Outliers lists the rows, rising, that are far from what the others predict: beyond
// their intervals, and beyond the others' whole spread. Outliers hide one another and
// distort the fit, so suspects are found without it too, and then judged by a fit without
// them. On many rows that fit keeps m's parameters. single, if not nil, has rows of m that
// were left out one at a time.
func Outliers(ctx context.Context, m *fit.Model, single *model.LeftOut) []int32 {
	rows, _ := outliers(ctx, m, single, m.Set.Sites() <= refitOutliers && len(m.History.Searches) > 0)
	return rows
}

// FitWithoutOutliers is Outliers with a search of its own on any number of rows, and it returns that fit too.
func FitWithoutOutliers(ctx context.Context, m *fit.Model, single *model.LeftOut) (rows []int32, clean *fit.Model) {
	return outliers(ctx, m, single, true)
}

func outliers(ctx context.Context, m *fit.Model, single *model.LeftOut, refit bool) (rows []int32, clean *fit.Model) {
	suspects, spread := suspectsOf(m, single)
	if len(suspects) == 0 || spread == 0 { // a target that is rarely anything else has events, not outliers
		return nil, nil
	}
	held, clean, err := m.HoldOut(ctx, suspects, len(suspects), refit)
	if err != nil {
		return nil, nil
	}
	for i, row := range suspects {
		if isFar(m, held, i, spread) {
			rows = append(rows, row)
		}
	}
	return rows, clean
}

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

// farFromPredictions finds what neighbours cannot where the function changes from row to row, as in a short season.
func farFromPredictions(m *fit.Model, single *model.LeftOut, spread float64) (rows []int32) {
	for i, row := range single.Rows {
		if isFar(m, single, i, spread) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func isFar(m *fit.Model, held *model.LeftOut, i int, spread float64) bool {
	_, variance := observe.Centre(&held.Prediction, i)
	return math.Abs(Miss(m, held, i)) > max(spread, outlierSDs*math.Sqrt(variance))
}

// farFromNeighbors lists those of some rows, rising, whose targets y are far from the median of their neighbours'.
func farFromNeighbors(set *sample.Set, order []int32, y []float64) (rows []int32) {
	const (
		neighbors   = 7
		typicalRows = 200
		// In a large table, so many rows are neighbours.
		most = 50_000
		// Past so many inputs a search for neighbours is slow, and then as in a large table
		// only so many rows are tried, of those with the most extreme targets.
		manyInputs, mostTried = 8, 2500
	)
	columns := set.Numeric()
	known := sample.Thin(order, most)
	var points, query, near []float64
	var found []int32
	for _, row := range known {
		points = set.Standardised(points, set.Warp(set.Input(int(row))), columns)
	}
	searcher := knn.New(points, len(columns)).Searcher()
	offBy := func(row int32) float64 {
		query, near = set.Standardised(query[:0], set.Warp(set.Input(int(row))), columns), near[:0]
		found = searcher.Nearest(found[:0], query, neighbors+1, len(known))
		for _, at := range found {
			if known[at] != row && len(near) < neighbors {
				near = append(near, y[known[at]])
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
	if len(tried) > most || len(columns) > manyInputs && len(tried) > mostTried {
		slices.SortStableFunc(tried, func(a, b int32) int { return cmp.Compare(math.Abs(y[b]-middle), math.Abs(y[a]-middle)) })
		tried = tried[:mostTried]
	}
	for _, row := range tried {
		off := offBy(row)
		if off <= limit {
			continue
		}
		// Where all are far off, the noise is large or the function rough.
		var around []float64
		for _, at := range searcher.Nearest(nil, query, 2*neighbors+1, len(known)) {
			around = append(around, offBy(known[at]))
		}
		if off > outlierSDs*madToSD*median(around) {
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
