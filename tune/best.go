package tune

import (
	"context"
	"errors"
	"slices"
)

// Result is the trial that a study recommends.
type Result struct {
	// Trial is the one with the best value or, if Noisy, the best posterior mean.
	// Bounds on outputs then go by the posterior too.
	Trial
	// Noisy is whether trials at one point have given different values. Nothing
	// else shows noise: a rough function scatters about a smooth one just as much.
	Noisy bool
	// Mean and SD estimate the function at X without its noise. Unless Noisy,
	// they are Value and 0.
	Mean, SD float64
	// Seen is the trial with the best value, noisy or not.
	Seen Trial
}

// ErrNoResult is Best's error when there is nothing to recommend.
var ErrNoResult = errors.New("no trial within the ranges and the constraints has succeeded")

// Best returns the recommended trial of a study with one objective; for more, see
// Front. It does not change what Ask will return.
func (s *Study) Best(ctx context.Context) (*Result, error) {
	if len(s.goals.objectives) > 1 {
		return nil, errors.New("a study with several objectives has a front, and no best trial")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	feasible, noisy, err := s.recommendable(ctx)
	if err != nil {
		return nil, err
	}
	if len(feasible) == 0 {
		return nil, ErrNoResult
	}
	j := s.goals.objectives[0]
	best := scoring(j, feasible)[0]
	r := &Result{Trial: best.clone(), Noisy: noisy, Mean: best.Value}
	r.Seen = append(where(s.succeeded, isFeasible), best)[0].clone()
	if noisy {
		r.Mean, r.SD = s.goals.value(j, best.y), best.sds[j]/scoreUnit
	}
	return r, nil
}

// faintNoise is the noise, in standard deviations of the values, below which a
// model has as good as none.
const faintNoise = 1e-3

// askRepeat returns the best point, as pending, if running it again would settle
// whether the scatter that a model sees is noise. Otherwise it returns nil.
func (s *Study) askRepeat() []float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	scattered := func(model *surrogate) bool { return model != nil && model.Params()["noise"] >= faintNoise }
	if len(s.queue) > 0 || !slices.ContainsFunc(s.models, scattered) {
		return nil
	}
	s.sort()
	best := slices.IndexFunc(s.succeeded, isFeasible)
	if best < 0 || slices.ContainsFunc(s.known(), func(t trial) bool { return s.visits[t.key] > 1 }) {
		return nil
	}
	return s.addPending(s.succeeded[best].X)
}
