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
	globalDraws  = 512 // random points over the whole space
	localDraws   = 256 // random points around the leading trials
	globalStarts = 3
	localStarts  = 2
)

// greedy is the share of its uncertainty that an exploiting turn believes in.
const greedy = 0.1

// A turn is the choice of one trial by a model.
type turn struct {
	*Study
	ctx       context.Context
	good, bad []trial // from triage
	draws     [][]float64
	allowed   func(u []float64) bool
	rng       *rand.Rand
}

// choose returns the coordinates of the next trial. Every third turn exploits
// the best valley. The others explore, and once that valley's floor is known
// they explore as if it were not there.
func (t turn) choose() (u []float64, err error) {
	opts, age := t.space.modelOptions(t.opts), len(t.succeeded)
	if t.whole, err = t.space.refit(t.ctx, t.whole, t.good, age, opts); err != nil {
		return nil, err
	}
	if len(t.bad) > 0 {
		if t.outcomes, err = refitOutcomes(t.ctx, t.outcomes, t.good, t.bad, opts); err != nil {
			return nil, err
		}
	}
	daring := 1.0
	if (len(t.history)+len(t.pending))%3 == 0 {
		daring = greedy
	}
	land, err := t.space.fill(t.whole, t.good)
	if err != nil {
		return nil, err
	}
	if land.trials == nil || t.space.hasLevels() {
		if best, err := t.pick(t.whole, t.good, daring); err != nil || land.trials == nil || gain(best) > promising {
			return best.u, err
		}
	}
	if land.bestGone {
		// Its values may agree only by chance. And it deserves its last digits, the
		// more so once a rival has been followed to the end.
		worthwhile := settled
		if daring == greedy || land.filled > 1 {
			worthwhile = polished
		}
		if best, err := t.seek(t.whole, t.good, greedy, nil); err == nil && gain(best) > worthwhile && !t.crowded(best.u) {
			return best.u, nil
		}
		daring = 1
	}
	if t.rest, err = t.space.refit(t.ctx, t.rest, land.trials, age, opts); err != nil {
		return nil, err
	}
	best, err := t.pick(t.rest, land.trials, daring)
	return best.u, err
}

// gain is the improvement expected at a spot of an acquisition.
func gain(at spot) float64 { return math.Exp(-at.height) }

// pick seeks over the whole space. It explores after all if a pending trial is
// exploiting the same place already.
func (t turn) pick(model *surrogate, trials []trial, daring float64) (spot, error) {
	best, err := t.seek(model, trials, daring, t.draws)
	if err == nil && daring == greedy && t.crowded(best.u) {
		return t.seek(model, trials, 1, t.draws)
	}
	return best, err
}

func (s *Study) crowded(u []float64) bool { return s.space.near(u, s.pending, 0.1*0.1) }

// seek returns the allowed point of greatest expected improvement under a model
// of the trials. It searches from the best of the draws, and of points near the
// leading trials, whose peaks are too narrow for chance to find.
func (t turn) seek(model *surrogate, trials []trial, daring float64, draws [][]float64) (spot, error) {
	leaders, err := t.space.rank(model, trials)
	if err != nil {
		return spot{}, err
	}
	surface, err := t.acquisition(model, leaders[0].height, daring)
	if err != nil {
		return spot{}, err
	}
	find := search{space: t.space, surface: surface, workers: t.opts.Workers, allowed: t.allowed}
	find.local = optim.Options{Tolerance: 1e-3, MaxEvaluations: 60 + 5*len(t.space)}
	global, err := find.survey(draws)
	if err != nil {
		return spot{}, err
	}
	local, err := find.survey(t.space.around(find.apart(leaders, 4, 0.1), localDraws, t.rng))
	if err != nil {
		return spot{}, err
	}
	ends, err := find.descend(t.ctx, append(find.apart(local, localStarts, 0.05), find.apart(global, globalStarts, 0.1)...))
	if err != nil {
		return spot{}, err
	}
	all := slices.Concat(ends, local, global)
	slices.SortStableFunc(all, byHeight)
	for _, desperate := range []bool{false, true} {
		for _, at := range all {
			if t.allowed(at.u) && (desperate || !t.space.doomed(at.u, t.good, t.bad)) {
				return at, nil
			}
		}
	}
	return spot{}, ErrAllPending
}

// acquisition returns the surface of improvement on the incumbent mean, given
// that nothing is to be learnt where trials are pending or have failed.
func (t turn) acquisition(model *surrogate, incumbent, daring float64) (*acquisition, error) {
	pending := awaited(t.pending)
	spent, _ := columns(slices.Concat(pending, thin(t.bad, modelRows/2)))
	believer, means, err := model.believing(spent)
	if err != nil {
		return nil, err
	}
	for i, waiting := range pending {
		if waiting.inside {
			incumbent = min(incumbent, means[i])
		}
	}
	a := &acquisition{model: believer, incumbent: incumbent, noise: model.Params()["noise"], daring: daring}
	if len(t.bad) > 0 {
		a.outcomes, a.flukes = t.outcomes.Model, t.outcomes.Params()["noise"]
	}
	return a, nil
}
