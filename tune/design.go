package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"
)

// latinHypercube returns n points, whatever the constraints.
func (s *space) latinHypercube(n int, rng *rand.Rand) [][]float64 {
	cube := mat.NewDense(n, len(s.axes), nil)
	samplemv.LatinHypercube{Q: distmv.NewUnitUniform(len(s.axes), rng), Src: rng}.Sample(cube)
	us := rowsOf(cube)
	for i, t := range us {
		us[i] = s.each((*axis).quantile, t)
	}
	return us
}

// farthest returns the candidate that is farthest from the trials, or nil.
func (s *space) farthest(candidates [][]float64, known []trial) (best []float64) {
	most := -1.0
	for _, u := range candidates {
		if !s.near(u, known, most) {
			best, most = u, s.nearestDistance(u, known)
		}
	}
	return best
}

// fillSpace returns up to n allowed points that keep away from each other and from
// the trials: a Latin hypercube if the space is large enough for one, and otherwise the
// farthest point time after time.
func (s *Study) fillSpace(n int, rng *rand.Rand) (us [][]float64) {
	others, _ := columns(spread(s.known(), modelRows))
	if !s.space.constrained() {
		design := s.space.latinHypercube(n, rng)
		s.space.separate(design, others, rng)
		design = where(s.space.unique(s.space.repairAll(design)), s.untried)
		if len(design) == n {
			return design
		}
	}
	const drawsPerPoint = 8
	draws, allowed := s.candidates(globalDraws+drawsPerPoint*n, rng)
	draws = where(s.space.unique(draws), allowed)
	gaps := slices.Repeat([]float64{math.Inf(1)}, len(draws))
	narrowGaps := func(u []float64) {
		for i, draw := range draws {
			gaps[i] = min(gaps[i], s.space.distance(u, draw, gaps[i]))
		}
	}
	for _, u := range others {
		narrowGaps(u)
	}
	for range min(n, len(draws)) {
		i := floats.MaxIdx(gaps)
		us, gaps[i] = append(us, draws[i]), -1
		narrowGaps(draws[i])
	}
	return us
}

// separate swaps coordinates between points of a Latin hypercube, which keeps it
// one, whenever that lowers a sum that the closest pairs dominate (Morris and
// Mitchell, 1995).
func (s *space) separate(design, others [][]float64, rng *rand.Rand) {
	const (
		swapsPerCell = 30
		mostWork     = 3e7 // coordinates compared, which is a fraction of a second
	)
	all := slices.Concat(design, others)
	closeness := func(i int) (sum float64) {
		for j, other := range all {
			if j != i {
				squared := s.distance(design[i], other, math.Inf(1)) + roundingTolerance
				sum += 1 / (squared * squared * squared * squared)
			}
		}
		return sum
	}
	dim := len(s.axes)
	for range min(swapsPerCell*len(design)*dim, mostWork/(len(all)*dim)) {
		i, j, k := rng.IntN(len(design)), rng.IntN(len(design)), rng.IntN(dim)
		before := closeness(i) + closeness(j)
		design[i][k], design[j][k] = design[j][k], design[i][k]
		if closeness(i)+closeness(j) > before {
			design[i][k], design[j][k] = design[j][k], design[i][k]
		}
	}
}
