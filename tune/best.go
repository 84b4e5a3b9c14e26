package tune

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Result is the trial that a study recommends.
type Result struct {
	// Trial is the one with the best value or, if Noisy, the best posterior mean.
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
	feasible := where(s.succeeded, isFeasible)
	if len(feasible) == 0 {
		return nil, ErrNoResult
	}
	seen := feasible[0]
	r := &Result{Trial: seen.clone(), Mean: seen.Value, Seen: seen.clone()}
	good := s.succeeded
	if s.informative() {
		good, _ = s.splitPenalties()
	}
	noise, freedom := pooledNoise(good)
	if noise == 0 {
		return r, nil
	}
	r.Noisy = true
	reach := noiseBound(noise, freedom)
	contenders := where(feasible, func(t trial) bool { return t.y-seen.y <= reach })
	objective := s.goals.objectives[0]
	if len(good) < leastResults || !slices.ContainsFunc(contenders, func(t trial) bool { return t.key != seen.key }) {
		_, ys := columns(where(feasible, func(t trial) bool { return t.key == seen.key }))
		r.Mean = s.goals.value(objective, stat.Mean(ys, nil))
		r.SD = noise / scoreUnit / math.Sqrt(float64(len(ys)))
		return r, nil
	}
	// A model made afresh gives the same answer however the trials arrived.
	model, err := s.refit(ctx, nil, good)
	if err != nil {
		return nil, err
	}
	contenders = thin(contenders, modelRows)
	us, _ := columns(contenders)
	p, err := model.Predict(matrix(us))
	if err != nil {
		return nil, err
	}
	i := floats.MinIdx(p.Mean)
	mean, sd := p.Mean[i], p.SD[i]
	r.Trial = contenders[i].clone()
	r.Mean = s.goals.value(objective, model.invert(mean))
	r.SD = (model.invert(mean+sd) - model.invert(mean-sd)) / (2 * scoreUnit)
	return r, nil
}

// pooledNoise returns the standard deviation among trials at one point, and its
// degrees of freedom.
func pooledNoise(trials []trial) (sd, freedom float64) {
	type group struct{ count, mean float64 }
	groups := map[string]group{}
	for _, t := range trials {
		g := groups[t.key]
		if g.count > 0 {
			sd = math.Hypot(sd, (t.y-g.mean)*math.Sqrt(g.count/(g.count+1)))
			freedom++
		}
		groups[t.key] = group{g.count + 1, g.mean + (t.y-g.mean)/(g.count+1)}
	}
	return sd / math.Sqrt(max(freedom, 1)), freedom
}

// noiseBound is the most that measured noise plausibly puts between two equal trials.
// A model may not overrule a greater difference: it takes roughness for noise too.
func noiseBound(noise, freedom float64) float64 {
	const confidence = 0.995
	return math.Sqrt2 * noise * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(confidence)
}

// faintNoise is the noise, in standard deviations of the values, below which a
// model has as good as none.
const faintNoise = 1e-3

// askRepeat returns the best point, as pending, if running it again would settle
// whether the scatter that the model sees is noise. Otherwise it returns nil.
func (s *Study) askRepeat() []float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	model := s.models[s.goals.objectives[0]]
	if len(s.goals.objectives) > 1 || len(s.queue) > 0 || model == nil || model.Params()["noise"] < faintNoise {
		return nil
	}
	s.sort()
	best := slices.IndexFunc(s.succeeded, isFeasible)
	if best < 0 || slices.ContainsFunc(s.known(), func(t trial) bool { return s.visits[t.key] > 1 }) {
		return nil
	}
	return s.addPending(s.succeeded[best].X)
}
