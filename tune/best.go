package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
)

// Result is the trial that a study recommends.
type Result struct {
	// Trial is the one with the best value or, if Noisy, the best posterior mean.
	Trial
	// Noisy is whether the values scatter about any smooth function.
	Noisy bool
	// Mean and SD estimate the function at X without its noise. Unless Noisy,
	// they are Value and 0.
	Mean, SD float64
}

// ErrNoResult is Best's error when there is nothing to recommend.
var ErrNoResult = errors.New("no trial within the ranges has succeeded")

// noiseEvidence is how much better, in nats, a model with noise must explain
// the values than one without, before the best of them is put down to luck.
const noiseEvidence = 2

// Best returns the recommended trial. It does not change what Ask will return.
func (s *Study) Best(ctx context.Context) (*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	first := slices.IndexFunc(s.succeeded, func(t trial) bool { return t.inside })
	if first < 0 {
		return nil, ErrNoResult
	}
	best := s.succeeded[first]
	r := &Result{Trial: Trial{slices.Clone(best.X), best.Value}, Mean: best.Value}
	if !s.informative() {
		return r, nil
	}
	good, _ := s.triage()
	if first >= len(good) {
		return r, nil
	}
	// A model made afresh gives the same answer however the trials arrived.
	model, err := s.space.refit(ctx, nil, good, len(s.succeeded), s.space.modelOptions(s.opts))
	if err != nil {
		return nil, err
	}
	if r.Noisy, err = s.noisy(ctx, model, good); err != nil {
		return nil, err
	} else if !r.Noisy {
		return r, nil
	}
	leaders, err := s.space.rank(model, good)
	if err != nil {
		return nil, err
	}
	best = s.succeeded[slices.IndexFunc(s.succeeded, func(t trial) bool { return slices.Equal(t.u, leaders[0].u) })]
	p, err := model.Predict(matrix([][]float64{best.u}))
	if err != nil {
		return nil, err
	}
	mean, sd := p.Mean[0], p.SD[0]
	r.Trial = Trial{slices.Clone(best.X), best.Value}
	r.Mean, r.SD = s.opts.sign()*model.invert(mean)/shrink, (model.invert(mean+sd)-model.invert(mean-sd))/(2*shrink)
	return r, nil
}

// noisy compares the model with some that have next to no noise.
func (s *Study) noisy(ctx context.Context, model *surrogate, trials []trial) (bool, error) {
	const faint = 1e-5
	if p := model.Params(); p["noise"] < 10*faint*max(1, signal(p)) {
		return false, nil
	}
	us, ys := columns(thin(trials, fitRows))
	x, zs, opts := matrix(us), model.all(ys), s.space.modelOptions(s.opts)
	with, err := gp.New(x, zs, model.Params(), opts)
	if err != nil {
		return false, err
	}
	delete(opts.Priors, "noise")
	opts.Fix, opts.Restarts = gp.Params{"noise": faint}, 2
	// A rough function is not a noisy one.
	for _, family := range []func(...string) kernel.Kernel{kernel.Matern52, kernel.Matern32, kernel.Matern12} {
		opts.Kernel = s.space.kernel(family)
		without, err := gp.Fit(ctx, x, zs, opts)
		if err != nil || without.NLL() < with.NLL()+noiseEvidence {
			return false, err
		}
	}
	return true, nil
}

// rank returns the trials inside the space with their posterior means, the
// lowest first. If there are none, the nearest points inside stand in.
func (s space) rank(model *surrogate, trials []trial) ([]spot, error) {
	inside := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return !t.inside })
	us, _ := columns(thin(inside, modelRows))
	if len(us) == 0 {
		for _, t := range thin(trials, modelRows) {
			us = append(us, s.snap(t.u))
		}
	}
	means, err := model.Mean(matrix(us))
	return sortedSpots(us, means), err
}
