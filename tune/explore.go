package tune

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/kernfit/kernfit/restarts"
)

// The effort of planning runs.
const (
	maxRuns     = 1000 // of one call
	plannedRuns = 64   // that are chosen together; further ones are chosen given those
	probeDraws  = 1000 // points over which the error is summed
	runDraws    = 1000 // random candidates, moved outward
	evenDraws   = 250  // of those, that are also tried where they fell
)

// Explore returns the batch of runs that most lowers the error of a model of the
// outputs over the whole space, as an emulator needs. They are pending, as from
// Ask. Until DesignSize trials have succeeded, they fill the space evenly. If a
// finite space has too few points left, it returns those with ErrAllPending.
func (s *Study) Explore(ctx context.Context, count int) (points [][]float64, err error) {
	if count < 1 || count > maxRuns {
		return nil, fmt.Errorf("%d runs: the number must be from 1 to %d", count, maxRuns)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	rng := restarts.Rand(s.seed, s.knownCount()+1)
	models, err := s.emulators(ctx)
	if err != nil {
		return nil, err
	}
	for len(points) < count {
		var us [][]float64
		if len(models) == 0 {
			us = s.fillSpace(count-len(points), rng)
		} else {
			us, err = s.planRuns(ctx, models, min(count-len(points), plannedRuns), rng)
		}
		if err != nil {
			for _, x := range points {
				s.release(s.newTrial(x).key)
			}
			return nil, err
		}
		if len(us) == 0 {
			return points, ErrAllPending
		}
		for _, u := range us {
			points = append(points, s.addPending(s.space.point(u)))
		}
	}
	return points, nil
}

// emulators models each output that varies, in its own units, since the error in
// those is what counts.
func (s *Study) emulators(ctx context.Context) (models []*surrogate, err error) {
	for j := range s.goals.outputs {
		trials := scoring(j, s.succeeded)
		if len(trials) < s.DesignSize() || !varies(trials) {
			continue
		}
		model, err := s.fitPlain(ctx, trials)
		if err != nil {
			return nil, err
		}
		models = append(models, model)
	}
	return models, nil
}

// planRuns returns up to n allowed points that together lower the models' variance,
// summed over the space: each is the best candidate given those before it.
func (s *Study) planRuns(ctx context.Context, models []*surrogate, n int, rng *rand.Rand) (runs [][]float64, err error) {
	draws, allowed := s.candidates(runDraws, rng)
	draws = append(s.space.outward(draws), spread(where(draws, allowed), evenDraws)...)
	draws = s.space.unique(preferring(where(draws, allowed), s.likelyToSucceed))
	if len(draws) == 0 {
		return nil, nil
	}
	probes := preferring(s.space.enclose(s.space.latinHypercube(probeDraws, rng), rng), s.likelyToSucceed)
	plan := runPlan{chosen: make([]bool, len(draws))}
	for _, model := range models {
		believer, err := model.believing(uninformative(s.pending, s.failed))
		if err == nil {
			err = cmp.Or(ctx.Err(), plan.add(believer, model.Params()["noise"], draws, probes))
		}
		if err != nil {
			return nil, err
		}
	}
	for range min(n, len(draws)) {
		runs = append(runs, draws[plan.takeBest()])
	}
	return runs, nil
}
