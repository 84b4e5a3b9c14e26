package tune

import "slices"

// Expected improvement rarely leaves a good basin for a better one: the slopes of the
// second look hopeless beside the floor of the first, whose length scales need not even
// suit it. Filling in the first cures both. On Hartmann's function of six inputs, one
// run in ten then ends in the wrong basin, and not one in three.
//
// Values here are in standard deviations.
const (
	// settled is the spread of a basin's three best values, or the improvement
	// still expected there, below which its floor counts as found.
	settled = 0.01
	// promising is the improvement, expected anywhere, that puts off filling in a
	// space with levels. A basin reaches across levels, and filling it would bury
	// a better level's foothills along with it.
	promising = 3e-4
	// polished is the improvement that is not worth having even in the best basin.
	polished = 1e-7
	// ridge is the least rise that parts two basins.
	ridge = 0.02
	// mostBasins is how many are filled, and openBasins how many whose floor is
	// unknown end the looking.
	mostBasins, openBasins = 8, 2
	// floorTrials is how many must agree on a floor.
	floorTrials = 3
	// The level of the filling is the median of trials levelSpacing apart. A filled
	// basin keeps trials fillSpacing apart, since they all say the same.
	levelSpacing, fillSpacing = 0.45, 0.2
)

// filledTrials are trials whose basins, where the floor has been found, are filled in
// to a typical value.
type filledTrials struct {
	trials     []trial // nil if nothing is filled, or nothing is left
	basins     int     // that are filled
	bestFilled bool    // whether the best basin is among them
}

// fill goes through the basins from the deepest, until some are still open.
func (s *space) fill(model *surrogate, trials []trial) (result filledTrials, err error) {
	if len(trials) < floorTrials {
		return result, nil
	}
	rest := thin(trials, fitRows)
	far := s.sparse(rest, levelSpacing)
	level := far[len(far)/2].y
	var done, basin []trial
	open := 0
	for open < openBasins && result.basins < mostBasins && len(rest) > 0 && rest[0].y < level {
		basin, rest, err = s.deepest(model, rest)
		if err != nil {
			return result, err
		}
		if len(basin) < floorTrials || model.standard(basin[floorTrials-1].y)-model.standard(basin[0].y) > settled {
			done = append(done, basin...)
			open++
			continue
		}
		result.bestFilled = result.bestFilled || result.basins+open == 0
		result.basins++
		for _, t := range s.sparse(basin, fillSpacing) {
			t.y = max(t.y, level)
			done = append(done, t)
		}
	}
	done = append(done, rest...)
	slices.SortFunc(done, byScore)
	if result.basins > 0 && done[0].y < level {
		result.trials = done
	}
	return result, nil
}

// deepest parts the basin of the first trial from the rest. A trial lies in it
// if the mean never rises on the straight way to the first: Ursem's hill-valley test.
func (s *space) deepest(model *surrogate, trials []trial) (basin, rest []trial, err error) {
	stations := []float64{0, 0.1, 0.25, 0.4, 0.6} // shares of the way; a ridge is seldom near the floor
	var ways [][]float64
	for _, from := range trials {
		for _, t := range stations {
			u := slices.Clone(from.u)
			for k := range u {
				to := trials[0].u[k]
				if !s.axes[k].categorical() {
					u[k] += t * (to - u[k])
				} else if t > 0.5 {
					u[k] = to
				}
			}
			ways = append(ways, u)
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
