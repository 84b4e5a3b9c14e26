package infer

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// A neighbourhood doubles, up to mostNear sites, while that takes reachGain off the
	// logarithm of the variance at reachProbes sites, each of them left out, and
	// their density is no worse.
	mostNear    = 4 * nearSites
	reachGain   = 0.05
	reachProbes = 128
)

// Widened returns a posterior whose neighbourhoods are as large as pays, and their number of
// near sites, or zero if that is as it was. In many inputs the usual number leaves much of the
// function unseen. Beside a large global part they cost too much to grow.
func (p *Posterior) Widened(ctx context.Context) (wide *Posterior, near int, err error) {
	if err := p.Prepare(ctx); err != nil || p.global == nil || p.global.size() > smallGlobal {
		return p, 0, err
	}
	before, err := p.probe(ctx)
	for err == nil && 2*p.reach.near <= min(mostNear, p.Set.Sites()) {
		wider := p.reaching(reach{2 * p.reach.near, p.reach.far})
		var after probed
		after, err = wider.probe(ctx)
		if before.logVariance-after.logVariance < reachGain || after.loss > before.loss+reachGain {
			break
		}
		p, near, before = wider, wider.reach.near, after
	}
	return p, near, err
}

// reaching returns a prepared posterior with the same global part.
func (p *Posterior) reaching(r reach) *Posterior {
	global := *p.global
	global.reach = r
	other := &Posterior{Process: p.Process, At: p.At, workers: p.workers, index: p.index, reach: r, inducing: p.inducing, seed: p.seed, global: &global}
	other.ready.Store(true)
	return other
}

// probed holds means over the probes: of the logarithm of the variance, and of twice the negative log density.
type probed struct{ logVariance, loss float64 }

func (p *Posterior) probe(ctx context.Context) (mean probed, err error) {
	sites := p.Set.EvenSites(reachProbes)
	held, err := p.leaveOutGlobal(ctx, sites)
	observed := make([]sample.Observation, len(sites))
	p.At.Sites.Observe(observed, p.Set.All(), sites)
	for i, h := range held {
		variance, miss := h.Variance+observed[i].Var, observed[i].Y-h.Mean
		mean.logVariance += math.Log(variance) / float64(len(held))
		mean.loss += (math.Log(variance) + miss*miss/variance) / float64(len(held))
	}
	return mean, err
}
