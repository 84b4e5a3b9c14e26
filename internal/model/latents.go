package model

import (
	"context"
	"errors"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/observe"
)

const (
	// The prior precision of the trend's coefficients, in internal units, since the target
	// may push them without limit, as when two classes separate. A probit or a log rate
	// seldom moves by more than 3, and under a vaguer prior a run of zeros would leave a
	// normal posterior so wide that the mean count, exp(μ + σ²/2), would be huge.
	trendRidge, linkRidge = 0.01, 0.1

	// An approximation's error in the likelihood is the square of its tolerance. A search
	// goes on from the last point's pseudo-observations, and needs less.
	fineTolerance, searchTolerance = 1e-7, 1e-3
	// largeTolerance is how far a large table's posterior may move in the last sweep.
	largeTolerance          = 0.25
	mostSweeps, largeSweeps = 300, 16

	// Past guidedAbove sites sweeps are dear, so they start from the posterior of
	// guideSites, and stop at searchTolerance.
	guidedAbove, guideSites = 600, 256

	// approximatedSites is the most on which the likelihood of a larger table is taken.
	approximatedSites = 2000
)

// ownParams is the part of a list that belongs to the observation model.
func (c *Compiled) ownParams(values []float64) []float64 {
	return values[len(c.Kernel.Params):][:len(c.observation.Params())]
}

// latentPriors returns the processes of a model that is not Gaussian.
func (c *Compiled) latentPriors() []*infer.Process {
	priors := []*infer.Process{{Set: c.Set, Kernel: c.Kernel, Restricted: c.Spec.Restricted, Ridge: trendRidge}}
	if c.Set.Latent != nil {
		priors[0].Ridge = linkRidge
	}
	if c.noiseKernel != nil {
		priors = append(priors, &infer.Process{Set: c.Set.Standard(), Kernel: c.noiseKernel})
	}
	return priors
}

func (c *Compiled) latents(priors []*infer.Process, values, theta []float64) infer.Latents {
	family, own, split := c.observation.(observe.Approximate), c.ownParams(values), len(c.Kernel.Params)
	return infer.Latents{
		Priors: priors, Thetas: [][]float64{theta[:split], theta[split+len(own):]}, Jitter: c.jitter(theta),
		Factors: family.Factors(own), Params: len(own), IsLowerBound: family.IsLowerBound(),
	}
}

// approximateLikelihood is exact in the pseudo-observations. Of a large table it takes a sample.
func (c *Compiled) approximateLikelihood() (*Likelihood, error) {
	if c.Parts != nil {
		return nil, errors.New("a shared fit needs even Gaussian noise")
	}
	if c.Inference.Terms > 0 {
		thinned, err := c.Thinned(c.Inference.Terms)
		if err != nil {
			return nil, err
		}
		c = thinned
	}
	return c.likelihoodOf(c.latentPriors()...)
}

// approximate is the likelihood of a model that is not Gaussian, in a workspace.
func (l *Likelihood) approximate(ctx context.Context, w *Workspace) (infer.Value, error) {
	a, _ := w.derivatives.(*infer.Approximation)
	if a == nil {
		a = &infer.Approximation{Sweeps: mostSweeps}
		w.derivatives = a
	}
	a.Tolerance = searchTolerance
	at := l.latents(l.priors, w.values, w.theta)
	switch {
	case w.Warm:
	case l.settled != nil:
		a.Pseudo = pseudoOf(at, l.Set, l.settled)
	default:
		a.Tolerance, a.Pseudo = fineTolerance, nil
	}
	v, err := a.Value(ctx, l.workers(), at)
	if errors.Is(err, infer.ErrUnsettled) {
		err = errors.Join(ErrNotFinite, err)
	}
	return v, err
}
