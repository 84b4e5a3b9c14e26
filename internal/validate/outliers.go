package validate

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

const (
	leastForOutliers = 15 // rows
	// At most one row in outlierShare is an outlier.
	outlierShare = 5
	// A suspect is so many robust standard deviations from its neighbours. It is an
	// outlier if it is as many from the prediction of a fit without the suspects.
	outlierSDs, outlierNeighbors = 5, 7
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
	refit := m.Reconditioned
	if m.Set.Sites() <= refitOutliers && len(m.History.Searches) > 0 {
		refit = m.Retried
	}
	rows, _ := outliers(ctx, m, single, refit)
	return rows
}

// FitWithoutOutliers is Outliers with a search of its own on any number of rows, and it returns that fit too.
func FitWithoutOutliers(ctx context.Context, m *fit.Model, single *model.LeftOut) (rows []int32, clean *fit.Model) {
	return outliers(ctx, m, single, m.Retried)
}

func outliers(ctx context.Context, m *fit.Model, single *model.LeftOut, refit fit.Refit) (rows []int32, clean *fit.Model) {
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

func isFar(m *fit.Model, held *model.LeftOut, i int, spread float64) bool {
	_, variance := observe.Centre(&held.Prediction, i)
	return math.Abs(Miss(m, held, i)) > max(spread*unitOf(m, held.Rows[i]), outlierSDs*math.Sqrt(variance))
}

// AreRuns reports whether most of some far rows, which must rise, have two close neighbours
// among them that err the same way. That is signal, as after a shift.
func AreRuns(m *fit.Model, held *model.LeftOut, rows []int) bool {
	const run = 3
	if len(rows) < run {
		return false
	}
	above := map[int32]bool{}
	for _, row := range rows {
		at, _ := slices.BinarySearch(held.Rows, row)
		above[int32(row)] = Miss(m, held, at) > 0
	}
	nearest, inRuns := nearestAmong(m.Set, m.Set.Canonical()), 0
	for row, side := range above {
		agreeing := slices.DeleteFunc(nearest(row, 2*run-1), func(other int32) bool {
			otherSide, far := above[other]
			return !far || otherSide != side
		})
		if len(agreeing) >= run {
			inRuns++
		}
	}
	return 2*inRuns > len(rows)
}
