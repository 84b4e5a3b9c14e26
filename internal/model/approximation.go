package model

import (
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// approximate finds the site approximations at the posterior's parameters, and conditions on them.
func (p *Posterior) approximate(ctx context.Context) (*conditioned, error) {
	at, workers := p.ownLatents(), parallel.Cores(p.Spec.Workers)
	if _, err := p.reserve(&Likelihood{priors: at.Priors}, true); err != nil { // for want of memory
		return nil, err
	}
	a := &infer.Approximation{Tolerance: fineTolerance, Approx: p.guide(ctx, workers, at, p.theta)}
	if p.Set.Sites() > guidedAbove {
		a.Tolerance = searchTolerance
	}
	v, err := a.Value(ctx, workers, at)
	if err != nil {
		return nil, err
	}
	c := p.given(at, a.Approx)
	if p.Spec.Restricted {
		c.value = v
	}
	return c, nil
}

// ownLatents covers every site, and integrates the trend out, as predictions do. If it were taken
// as known, rows that it puts far past a threshold would seem to say nothing, and so leave it unknown.
func (p *Posterior) ownLatents() infer.Latents {
	in := p.Inference
	if in.Terms = 0; p.IsExact() {
		in = Inference{}
	}
	priors := p.latentPriors(in, p.theta, nil)
	priors[0].Restricted = true
	return p.latents(priors, p.Values, p.theta)
}

// given conditions on site approximations.
func (p *Posterior) given(at infer.Latents, approx []*observe.SiteApprox) *conditioned {
	process := func(k int) *infer.Posterior {
		prior := *at.Priors[k]
		prior.Terms = nil
		return p.posteriorOf(&prior, at.Point(k, approx))
	}
	c := &conditioned{function: process(0), approx: approx}
	if len(approx) > 1 {
		c.noise = process(1)
	}
	return c
}

// Settled lists, for each row, the value and the variance of its site's approximation
// in each process. It is nil unless those have been found, and would be slow to find again.
func (p *Posterior) Settled() (list []float64) {
	c := p.lazy.done.Load()
	if c == nil || c.approx == nil || p.IsExact() && p.Set.Sites() <= guidedAbove {
		return nil
	}
	each := 2 * len(c.approx)
	list = make([]float64, each*len(p.Set.Y))
	for k, approx := range c.approx {
		for site, own := range approx.Sites {
			for _, row := range p.Set.RowsAt(site) {
				at := int(row)*each + 2*k
				list[at], list[at+1] = own.Mean, own.Variance
			}
		}
	}
	return list
}

// approxOf is the inverse of Settled.
func approxOf(at infer.Latents, set *sample.Set, list []float64) []*observe.SiteApprox {
	all := at.NewSiteApprox()
	for k, approx := range all {
		for site := range approx.Sites {
			own := list[2*(int(set.RowsAt(site)[0])*len(all)+k):]
			approx.Sites[site] = observe.Gauss{Mean: own[0], Variance: own[1]}
		}
	}
	return all
}

// Resume gives a posterior that has not been used what Settled returned, and so spares its sweeps.
func (p *Posterior) Resume(saved []float64) error {
	if len(saved) == 0 {
		return nil
	}
	errUnsuited := errors.New("its site approximations do not suit its rows")
	if p.lazy.done.Load() != nil { // as a Gaussian one is from the start
		return errUnsuited
	}
	at := p.ownLatents()
	if len(saved) != 2*len(at.Priors)*len(p.Set.Y) {
		return errUnsuited
	}
	for i, v := range saved {
		if math.IsNaN(v) || math.IsInf(v, 0) || i%2 == 1 && v <= 0 {
			return errUnsuited
		}
	}
	p.lazy = ready(p.given(at, approxOf(at, p.Set, saved)))
	return nil
}
