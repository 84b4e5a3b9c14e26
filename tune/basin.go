package tune

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Expected improvement rarely leaves a good basin for a better one: the slopes of the
// second look hopeless beside the floor of the first, whose length scales need not even
// suit it. Filling in the first cures both. On Hartmann's function of six inputs, one
// run in ten then ends in the wrong basin, and not one in two.
//
// Values here are in standard deviations.
const (
	// A basin's floor is found when its floorTrials best values spread by less than settled.
	floorTrials, settled = 3, 0.01
	// polished is the improvement that is not worth having even in the best basin.
	polished = 1e-7
	// ridge is the least rise that parts two basins.
	ridge = 0.02
	// The level of the filling is the median of trials levelSpacing apart. A filled
	// basin keeps trials fillSpacing apart, since they all say the same.
	levelSpacing, fillSpacing = 0.45, 0.2
)

// fill raises the basins of ascending trials to a typical value, from the deepest until one's
// floor is not yet found. It returns nil if it fills none, or leaves nothing below that value.
func (s *space) fill(model *surrogate, trials []trial) (filled []trial, err error) {
	// A basin reaches across levels, and filling it would bury a better level's foothills.
	if len(trials) < floorTrials || s.hasLevels() {
		return nil, nil
	}
	left := thin(trials, fitRows)
	far := s.sparse(left, levelSpacing)
	level := far[len(far)/2].y
	for len(left) > 0 && left[0].y < level {
		basin, rest, err := deepest(model, left)
		if err != nil {
			return nil, err
		}
		if len(basin) < floorTrials || model.standard(basin[floorTrials-1].y)-model.standard(basin[0].y) > settled {
			if filled != nil {
				filled = slices.SortedFunc(slices.Values(append(filled, left...)), byScore)
			}
			return filled, nil
		}
		for _, t := range s.sparse(basin, fillSpacing) {
			t.y = max(t.y, level)
			filled = append(filled, t)
		}
		left = rest
	}
	return nil, nil
}

// deepest parts the basin of the first trial from the rest. A trial lies in it
// if the mean never rises on the straight way to the first: Ursem's hill-valley test.
func deepest(model *surrogate, trials []trial) (basin, rest []trial, err error) {
	stations := []float64{0, 0.1, 0.25, 0.4, 0.6} // shares of the way; a ridge is seldom near the floor
	var ways [][]float64
	for _, from := range trials {
		for _, t := range stations {
			way := floats.SubTo(make([]float64, len(from.u)), trials[0].u, from.u)
			ways = append(ways, floats.AddScaledTo(way, from.u, t, way))
		}
	}
	means, err := model.Mean(matrix(ways))
	if err != nil {
		return nil, nil, err
	}
	for i, t := range trials {
		way := means[i*len(stations):][:len(stations)]
		lowest, rise := way[0], 0.0
		for _, mean := range way {
			lowest, rise = min(lowest, mean), max(rise, mean-lowest)
		}
		if i > 0 && rise > ridge {
			rest = append(rest, t)
		} else {
			basin = append(basin, t)
		}
	}
	return basin, rest, nil
}
