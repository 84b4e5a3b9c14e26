package tune

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/optim"
)

// The effort of one search for a trial.
const (
	globalDraws                       = 512 // random points over the whole space
	localDraws                        = 256 // random points around the leading trials
	globalStarts                      = 3
	localStarts                       = 2
	descentSteps, descentStepsPerAxis = 60, 5
	gainTolerance                     = 1e-3 // the share of the gain that is not worth a further step
	leadersTried                      = 4
	neighborhood                      = 0.1 // the distance within which points count as one place
)

const (
	// A trial exploits by counting only a share of the uncertainty. With one
	// objective, one trial in a period does: without that, median regrets on smooth
	// functions are a hundred times higher. A front takes many trials to fill in,
	// so there all but one do.
	period       = 3
	exploitShare = 0.1
	frontShare   = 0.3
	// successPower weights the chance of success: a failed trial teaches little.
	successPower = 4
)

// A proposal is the choice of one trial by the models.
type proposal struct {
	*Study
	good, bad []trial // from splitPenalties
	draws     [][]float64
	allowed   func(u []float64) bool
	rng       *rand.Rand
}

// update brings the models up to date. An output that never varies has none.
func (p *proposal) update(ctx context.Context) (err error) {
	for j, last := range p.models {
		p.models[j] = nil
		trials := scoring(j, p.good)
		if !varies(trials) {
			continue
		}
		p.models[j], err = p.refit(ctx, last, trials)
		if err != nil {
			return err
		}
	}
	if len(p.bad) > 0 {
		p.success, err = refitSuccess(ctx, p.success, p.good, p.bad, p.modelOptions())
	}
	return err
}

// choose returns the coordinates of the next trial.
func (p *proposal) choose(ctx context.Context) ([]float64, error) {
	if err := p.update(ctx); err != nil {
		return nil, err
	}
	if len(p.goals.objectives) == 1 {
		return p.chooseAmongBasins(ctx, p.sdShare())
	}
	best, err := p.seek(ctx, p.models, p.good, p.sdShare())
	return best.u, err
}

// sdShare is the share of an objective's uncertainty that counts for this trial.
func (p *proposal) sdShare() float64 {
	single, first := len(p.goals.objectives) == 1, p.knownCount()%period == 0
	switch {
	case single && first:
		return exploitShare
	case !single && !first:
		return frontShare
	}
	return 1
}

// chooseAmongBasins explores as if the basins whose floors are known were not there.
func (p *proposal) chooseAmongBasins(ctx context.Context, sdShare float64) ([]float64, error) {
	objective := p.goals.objectives[0]
	filled, err := p.space.fill(p.models[objective], where(p.good, func(t trial) bool { return !t.Partial && p.goals.met(t.scores) }))
	if err != nil {
		return nil, err
	}
	if filled == nil || sdShare < 1 {
		best, err := p.seek(ctx, p.models, p.good, sdShare)
		if err != nil || filled == nil || best.value < -math.Log(polished) && !p.crowded(best.u) {
			return best.u, err
		}
	}
	p.filled, err = p.refit(ctx, p.filled, filled)
	if err != nil {
		return nil, err
	}
	models := slices.Clone(p.models)
	models[objective] = p.filled
	best, err := p.seek(ctx, models, filled, 1)
	return best.u, err
}

func (s *Study) crowded(u []float64) bool {
	return s.space.near(u, s.pending, neighborhood*neighborhood)
}

// seek returns the allowed point of greatest acquisition under models of the
// trials. It searches from the best of the draws, and of points near the leading
// trials, whose peaks are too narrow for chance to find.
func (p *proposal) seek(ctx context.Context, models []*surrogate, trials []trial, sdShare float64) (candidate, error) {
	surface, leaders, err := p.acquisition(models, trials, sdShare)
	if err != nil {
		return candidate{}, err
	}
	find := search{space: p.space, surface: surface, workers: p.opts.Workers, allowed: p.allowed}
	find.local = optim.Options{Tolerance: gainTolerance, MaxEvaluations: descentSteps + descentStepsPerAxis*len(p.space.axes)}
	global, err := find.rank(p.draws)
	if err != nil {
		return candidate{}, err
	}
	centres := find.apart(leaders, leadersTried, neighborhood)
	if len(surface.open.cuts) > 1 {
		centres = leaders
	}
	local, err := find.rank(p.space.around(coordinatesOf(centres), localDraws, p.rng))
	if err != nil {
		return candidate{}, err
	}
	starts := slices.Concat(find.apart(local, localStarts, neighborhood/2), find.apart(global, globalStarts, neighborhood))
	ends, err := find.minimize(ctx, starts)
	if err != nil {
		return candidate{}, err
	}
	all := slices.Concat(ends, local, global)
	slices.SortStableFunc(all, byValue)
	for _, lastResort := range []bool{false, true} {
		for _, at := range all {
			if !p.allowed(at.u) || !lastResort && p.space.nearestFailed(at.u, p.good, p.bad) {
				continue
			}
			if sdShare < 1 && p.crowded(at.u) { // a pending trial is exploiting that place, so explore after all
				return p.seek(ctx, models, trials, 1)
			}
			return at, nil
		}
	}
	return candidate{}, ErrAllPending
}
