package model

import (
	"cmp"
	"context"
	"errors"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
)

const (
	// The prior precision of the trend's coefficients, in internal units, since the target
	// may push them without limit, as when two classes separate. A probit or a log rate
	// seldom moves by more than 3, and under a vaguer prior a run of zeros would leave a
	// normal posterior so wide that the mean count, exp(μ + σ²/2), would be huge.
	trendRidge, linkRidge = 0.01, 0.1

	// An approximation's error in the likelihood is the square of its tolerance. A search
	// goes on from the last point's site approximations, and needs less.
	fineTolerance, searchTolerance = 1e-7, 3e-3
	// valueTolerance serves where no gradient is checked, and guideTolerance for a start.
	valueTolerance, guideTolerance = 1e-4, 0.01

	// Past guidedAbove sites exact sweeps are dear, so they start from the fixed point of
	// independent blocks, and a posterior's stop at searchTolerance.
	guidedAbove = 600
)

var guideShape = infer.Shape{Block: 64, Inducing: 64}

// ownParams is the part of a list that belongs to the observation model.
func (c *Compiled) ownParams(values []float64) []float64 {
	return values[len(c.Kernel.Params):][:len(c.observation.Params())]
}

// latentPriors returns the processes of a model that is not Gaussian, under that inference,
// with the lengths in theta. Rows that would be neighbours make the blocks larger instead.
func (c *Compiled) latentPriors(in Inference, theta []float64, layout *infer.Layout) []*infer.Process {
	priors := []*infer.Process{{Set: c.Set, Kernel: c.Kernel, Restricted: c.Spec.Restricted, Ridge: trendRidge}}
	if c.Set.Latent != nil {
		priors[0].Ridge = linkRidge
	}
	if c.noiseKernel != nil {
		priors = append(priors, &infer.Process{Set: c.Set.Standard(), Kernel: c.noiseKernel})
	}
	sites := c.Set.Sites()
	shape := infer.Shape{Block: min(in.Block+in.Neighbors, sites), Inducing: in.Inducing}
	selection := infer.Selection{Sites: min(cmp.Or(in.Terms, sites), sites), Seed: c.Spec.Seed, Layout: cmp.Or(layout, &infer.Layout{})}
	for k := 0; shape.Block > 0 && k < len(priors); k++ {
		priors[k].Terms = priors[k].NewTerms(c.thetas(theta)[k], shape, selection, parallel.Cores(c.Spec.Workers))
	}
	if c.noiseKernel != nil && shape.Block == 0 && sites > guidedAbove { // the rows say too little of the noise to need more
		priors[1].Terms = priors[1].NewTerms(c.thetas(theta)[1], guideShape, infer.Selection{Sites: sites, Seed: c.Spec.Seed}, parallel.Cores(c.Spec.Workers))
	}
	return priors
}

// thetas picks each process's parameters from a list.
func (c *Compiled) thetas(theta []float64) [][]float64 {
	split := len(c.Kernel.Params)
	return [][]float64{theta[:split], theta[split+len(c.ownParams(theta)):]}
}

func (c *Compiled) latents(priors []*infer.Process, values, theta []float64) infer.Latents {
	own := c.ownParams(values)
	return infer.Latents{
		Priors: priors, Thetas: c.thetas(theta), Jitter: c.jitter(theta),
		Factors: c.observation.Factors(own), Params: len(own), IsLowerBound: c.observation.IsLowerBound(),
	}
}

// guide returns site approximations from which to start. It is nil where a cold start costs little, or if it fails.
func (c *Compiled) guide(ctx context.Context, workers int, at infer.Latents, theta []float64) []*observe.SiteApprox {
	if at.Priors[0].Terms != nil || c.Set.Sites() <= guidedAbove {
		return nil
	}
	at.Priors = c.latentPriors(Inference{Block: guideShape.Block, Inducing: guideShape.Inducing}, theta, nil)
	rough := infer.Approximation{Tolerance: guideTolerance}
	_, _ = rough.Value(ctx, workers, at)
	return rough.Approx
}

// approximateLikelihood is that of site approximations, which are refined at each value.
func (c *Compiled) approximateLikelihood(values []float64, layout *infer.Layout) (*Likelihood, error) {
	if c.Parts != nil {
		return nil, errors.New("a shared fit needs even Gaussian noise")
	}
	return c.reserve(&Likelihood{infer: (*Likelihood).approximate, priors: c.latentPriors(c.Inference, values, layout)}, true)
}

// approximate is the likelihood of a model that is not Gaussian, in a workspace.
func (l *Likelihood) approximate(ctx context.Context, w *Workspace) (infer.Value, error) {
	a, _ := w.derivatives.(*infer.Approximation)
	if a == nil {
		a = &infer.Approximation{}
		w.derivatives = a
	}
	a.Tolerance, a.InSearch = searchTolerance, w.Warm
	at := l.latents(l.priors, w.values, w.theta)
	switch {
	case w.Warm:
	case l.start != nil:
		a.Approx = mirror.Of[[]*observe.SiteApprox](l.start)
		if l.Set.Sites() <= guidedAbove {
			a.Tolerance = valueTolerance
		}
	default:
		a.Tolerance, a.Approx = fineTolerance, nil
	}
	if a.Approx == nil {
		a.Approx = l.guide(ctx, l.workers(), at, w.theta)
	}
	v, err := a.Value(ctx, l.workers(), at)
	if errors.Is(err, infer.ErrNotConverged) {
		err = errors.Join(ErrNotFinite, err)
	}
	return v, err
}
