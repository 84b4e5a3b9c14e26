package tune

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/kernfit/kernfit/restarts"
)

const (
	// designExtra is how many trials, beyond one for each parameter, come before any model.
	designExtra = 6
	// leastResults is the fewest that a model is fitted to.
	leastResults = 3
	// fillingDraws is how many random points a trial without a model is chosen from.
	fillingDraws = 64
)

// DesignSize is the number of trials that are spread out before any model.
func (s *Study) DesignSize() int { return len(s.space.axes) + designExtra }

func (s *Study) known() []trial { return slices.Concat(s.succeeded, s.failed, s.pending) }

func (s *Study) knownCount() int { return len(s.succeeded) + len(s.failed) + len(s.pending) }

// propose returns the coordinates of the next trial.
func (s *Study) propose(ctx context.Context) ([]float64, error) {
	rng := restarts.Rand(s.seed, s.knownCount()+1)
	if s.knownCount() < s.DesignSize() {
		first := restarts.Rand(s.seed, 0)
		design := s.space.enclose(s.space.latinHypercube(s.DesignSize(), first), first)
		if u := s.space.farthest(where(design, s.untried), s.known()); u != nil {
			return u, nil
		}
	} else if s.informative() {
		draws, allowed := s.candidates(globalDraws, rng)
		good, bad := s.splitPenalties()
		return (&proposal{s, good, bad, draws, allowed, rng}).choose(ctx)
	}
	draws, allowed := s.candidates(fillingDraws, rng)
	if u := s.space.farthest(preferring(where(draws, allowed), s.likelyToSucceed), s.known()); u != nil {
		return u, nil
	}
	return nil, ErrAllPending
}

// candidates returns about n points, and the test that a proposal must pass: it
// is not pending, and it has not been tried unless all the candidates have.
func (s *Study) candidates(n int, rng *rand.Rand) (us [][]float64, allowed func(u []float64) bool) {
	us = s.space.draw(n, rng)
	// Chance might miss the last free points of a finite space.
	extra := 2 * s.knownCount()
	if s.space.count() <= float64(n+extra) {
		us = s.space.list(n + extra)
	} else if !slices.ContainsFunc(us, s.untried) {
		us = s.space.draw(max(n, globalDraws)+extra, rng)
	}
	if slices.ContainsFunc(us, s.untried) {
		return us, s.untried
	}
	return us, func(u []float64) bool { return s.pendingIndex(key(s.space.point(u))) < 0 }
}

func (s *Study) untried(u []float64) bool { return s.visits[key(s.space.point(u))] == 0 }

func (s *Study) likelyToSucceed(u []float64) bool {
	return !s.space.nearestFailed(u, s.succeeded, s.failed)
}

// informative reports whether the results so far can guide a model: some
// objective varies, and so does every output that has never kept its bound.
func (s *Study) informative() bool {
	differs := func(j int) bool { return varies(scoring(j, s.succeeded)) }
	neverKept := func(l limit) bool {
		return !slices.ContainsFunc(s.succeeded, func(t trial) bool { return l.allows(t.scores[l.output]) }) && !differs(l.output)
	}
	return slices.ContainsFunc(s.goals.objectives, differs) && !slices.ContainsFunc(s.goals.limits, neverKept)
}

// splitPenalties parts the finished trials into those whose values are worth
// modelling, and those that failed or as good as failed. A lone output may stand for
// a failure by a penalty; among several, the extremes are wanted.
func (s *Study) splitPenalties() (good, bad []trial) {
	if len(s.goals.outputs) > 1 || len(s.succeeded) == 0 {
		return s.succeeded, s.failed
	}
	limit := ceiling(s.space.typical(s.succeeded))
	n := sort.Search(len(s.succeeded), func(i int) bool { return s.succeeded[i].y > limit })
	return s.succeeded[:n], slices.Concat(s.succeeded[n:], s.failed)
}
