package tune

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/restarts"
)

// The effort of planning runs.
const (
	maxRuns       = 1000 // of one call
	plannedRuns   = 64   // that are chosen together; further ones are chosen given those
	probeDraws    = 1000 // points over which the error is summed
	runDraws      = 400  // candidates in each round
	exploreRounds = 8    // of exchanges
	firstJitter   = 0.3  // how far the first of them moves a run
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

// planRuns returns up to n allowed points that together most lower the models'
// variance, summed over the space. It takes the best candidate n times, and then
// exchanges each run for a better one while the candidates close in.
func (s *Study) planRuns(ctx context.Context, models []*surrogate, n int, rng *rand.Rand) (runs [][]float64, err error) {
	draws, allowed := s.candidates(runDraws, rng)
	probes := preferring(s.space.enclose(s.space.latinHypercube(probeDraws, rng), rng), s.likelyToSucceed)
	believed, believers := uninformative(s.pending, s.failed), make([]*gp.Model, len(models))
	for j, model := range models {
		believers[j], err = model.believing(believed)
		if err != nil {
			return nil, err
		}
	}
	for round := range exploreRounds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if round == 0 {
			draws = append(draws, s.space.outward(draws)...)
		} else {
			draws = s.space.jitter(runs, firstJitter/float64(round), runDraws, rng)
		}
		draws = preferring(slices.DeleteFunc(draws, not(allowed)), s.likelyToSucceed)
		candidates := s.space.unique(slices.Concat(runs, draws))
		if len(candidates) == 0 {
			return nil, nil
		}
		plan := runPlan{chosen: make([]bool, len(candidates))}
		for j, model := range models {
			if err := plan.add(believers[j], model.Params()["noise"], candidates, probes); err != nil {
				return nil, err
			}
		}
		runs = pick(candidates, plan.improve(len(runs), min(n, len(candidates))))
	}
	return runs, nil
}
