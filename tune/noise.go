package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// recommendable returns the feasible trials, and whether any output is noisy. If so, their
// scores are estimates of the function's own, and decide which trials are feasible.
func (s *Study) recommendable(ctx context.Context) (trials []trial, noisy bool, err error) {
	good, _ := s.splitPenalties()
	trials = thin(where(good, trial.eligible), modelRows)
	for i := range trials {
		trials[i].scores, trials[i].sds = slices.Clone(trials[i].scores), make([]float64, len(s.goals.outputs))
	}
	for j := range s.goals.outputs {
		measured := scoring(j, good)
		if r := newRepeats(measured); r.sd > 0 && len(trials) > 0 {
			noisy = true
			if err := s.denoise(ctx, trials, j, measured, r); err != nil {
				return nil, false, err
			}
		}
	}
	if !noisy {
		return where(s.succeeded, isFeasible), false, nil
	}
	trials = where(trials, func(t trial) bool { return s.goals.met(t.scores) })
	for i, t := range trials {
		trials[i].Feasible = true
		for j := range t.Outputs {
			trials[i].Means = append(trials[i].Means, s.goals.value(j, t.scores[j]))
		}
	}
	// The best trial presses against its bounds, and by its means alone would break them half the time.
	return preferring(trials, func(t trial) bool {
		return !slices.ContainsFunc(s.goals.limits, func(l limit) bool { return !l.allows(t.scores[l.output] + l.sign*t.sds[l.output]) })
	}), true, nil
}

// denoise replaces the trials' scores in output j by estimates from all that measured it.
func (s *Study) denoise(ctx context.Context, trials []trial, j int, measured []trial, r repeats) error {
	for _, t := range trials {
		own := r.points[t.key]
		t.scores[j], t.sds[j] = own.mean, r.sd/math.Sqrt(own.count)
	}
	if len(r.points) == 1 || !varies(measured) {
		return nil
	}
	// A model made afresh gives the same answer however the trials arrived.
	model, err := s.refit(ctx, nil, measured)
	if err != nil {
		return err
	}
	us, _ := columns(trials)
	p, err := model.Predict(matrix(us))
	if err != nil {
		return err
	}
	scatter, most := model.Params()["noise"], r.bound()
	for i, t := range trials {
		width := func(sd float64) float64 { return (model.invert(p.Mean[i]+sd) - model.invert(p.Mean[i]-sd)) / 2 }
		// A model takes roughness for noise too, so it smooths only the share of its scatter that can be noise.
		share := min(1, math.Pow(most/width(scatter), 2))
		t.scores[j] += share * (model.invert(p.Mean[i]) - t.scores[j])
		t.sds[j] += share * (width(p.SD[i]) - t.sds[j])
	}
	return nil
}

// repeats is what the trials at one point show of the noise.
type repeats struct {
	points      map[string]average // by key
	sd, freedom float64            // pooled over the points
}

type average struct{ count, mean float64 }

func newRepeats(trials []trial) repeats {
	r := repeats{points: map[string]average{}}
	for _, t := range trials {
		a := r.points[t.key]
		if a.count > 0 {
			r.sd = math.Hypot(r.sd, (t.y-a.mean)*math.Sqrt(a.count/(a.count+1)))
			r.freedom++
		}
		r.points[t.key] = average{a.count + 1, a.mean + (t.y-a.mean)/(a.count+1)}
	}
	r.sd /= math.Sqrt(max(r.freedom, 1))
	return r
}

// bound is the most that the noise's standard deviation plausibly is.
func (r repeats) bound() float64 {
	const risk = 0.005
	return r.sd * math.Sqrt(r.freedom/distuv.ChiSquared{K: r.freedom}.Quantile(risk))
}
