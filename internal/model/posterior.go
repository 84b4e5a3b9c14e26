package model

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// Posterior is a model conditioned on its rows at given parameters. It does not
// change, and is safe for concurrent use.
type Posterior struct {
	*Compiled
	Params Params
	Values []float64 // the same, in the order of the Table
	Law    observe.Law

	theta []float64 // in internal units
	lazy  *lazy
}

// conditioned holds the posterior of each latent process.
type conditioned struct {
	function, noise *infer.Posterior // noise is nil unless it varies
	value           infer.Value      // of an approximation, if that is known
	approx          []*observe.SiteApprox
}

type lazy struct {
	mu   sync.Mutex
	done atomic.Pointer[conditioned]
}

func ready(c *conditioned) *lazy {
	l := &lazy{}
	l.done.Store(c)
	return l
}

// latent returns the processes, whose site approximations it finds if it has to.
func (p *Posterior) latent(ctx context.Context) (*conditioned, error) {
	if c := p.lazy.done.Load(); c != nil {
		return c, nil
	}
	p.lazy.mu.Lock()
	defer p.lazy.mu.Unlock()
	if c := p.lazy.done.Load(); c != nil {
		return c, nil
	}
	c, err := p.approximate(ctx)
	p.lazy.done.Store(c)
	return c, err
}

// leastLocalNoise, relative to the signal's variance, keeps every neighbourhood regular.
const leastLocalNoise = 1e-12

// Condition returns the posterior at params, which must include all that are free.
// The work waits for Prepare, or for the first prediction.
func (c *Compiled) Condition(params Params) (*Posterior, error) {
	values, err := c.Values(params)
	if err != nil {
		return nil, err
	}
	p := &Posterior{Compiled: c, Params: c.Table.Named(values), Values: values, theta: c.internal(nil, values)}
	p.Law, p.lazy = c.observation.Law(c.ownParams(values)), &lazy{}
	if c.Spec.IsGaussian() {
		p.lazy = ready(&conditioned{function: p.posteriorOf(new(c.process(c.Set)), c.point(p.theta))})
	}
	return p, nil
}

func (p *Posterior) posteriorOf(prior *infer.Process, at infer.Point) *infer.Posterior {
	if p.IsExact() {
		return infer.Exact(p.Spec.Workers, *prior, at)
	}
	at.Jitter = max(at.Jitter, leastLocalNoise*arith.Square(prior.Kernel.Signal(at.Theta))-p.noiseOf(p.theta, 0))
	return infer.Local(p.Spec.Workers, *prior, at, p.shape(), p.Inference.Reach, p.Spec.Seed)
}

func (c *Compiled) predictsExactly(sites int) bool {
	return c.Spec.Exact || sites <= c.exactlyPredicted()
}

// Prepare factors the covariance now.
func (p *Posterior) Prepare(ctx context.Context) error {
	c, err := p.latent(ctx)
	if err != nil {
		return err
	}
	return c.function.Prepare(ctx)
}

// Widened returns the posterior with the Reach that pays, if it has neighbourhoods.
func (p *Posterior) Widened(ctx context.Context) (*Posterior, error) {
	c, err := p.latent(ctx)
	if err != nil || p.IsExact() {
		return p, err
	}
	compiled, wide, processes := *p.Compiled, *p, *c
	processes.function, compiled.Inference.Reach, err = c.function.Widened(ctx)
	wide.Compiled, wide.lazy = &compiled, ready(&processes)
	return &wide, err
}

// IsExact reports whether predictions use every row.
func (p *Posterior) IsExact() bool { return p.predictsExactly(p.Set.Sites()) }

// Likelihood returns the model's likelihood, with neighbours that are the nearest
// at its parameters, and no more than limit terms. It shares the posterior's work.
func (p *Posterior) Likelihood(limit int) (*Likelihood, error) {
	c, inference, sites := *p.Compiled, p.Inference, p.Set.Sites()
	c.Inference = inference.WithTerms(min(cmp.Or(inference.Terms, sites), limit), sites)
	c.Spec.LeaveOneOut = false
	l, err := c.likelihoodAt(p.Values, Neighborhoods{})
	switch done := p.lazy.done.Load(); {
	case err != nil || done == nil:
	case done.approx != nil:
		l.start = done.approx
	default:
		l.priors[0] = done.function.Prior(l.priors[0].Terms)
	}
	return l, err
}

// Measure returns the negative log likelihood, without priors.
func (p *Posterior) Measure(ctx context.Context) (float64, error) {
	if err := p.Prepare(ctx); err != nil {
		return 0, err
	}
	switch c := p.lazy.done.Load(); {
	case p.Inference.Neighbors > 0:
	case c.approx == nil:
		return p.nll(c.function.Value(), 1, p.theta), nil
	case c.value.Count > 0:
		return p.nll(c.value, 1, p.theta), nil
	}
	l, err := p.Likelihood(math.MaxInt)
	if err != nil {
		return 0, err
	}
	return l.Evaluate(ctx, p.Values, nil)
}

// Extend conditions on more rows, at O(n²) for each. It returns nil if the model
// must be compiled anew.
func (p *Posterior) Extend(ctx context.Context, more sample.Rows) *Posterior {
	spec, basis := p.Spec, p.Set.Basis
	exact := p.predictsExactly(p.Set.Sites()+len(more.Y)) && spec.Neighbors == 0
	// New rows move a linear kernel's centre and related levels' units, and may add to a linear trend's rank.
	// They also spoil the orthonormal trend that the restricted likelihood assumes.
	moves := kind.Has(spec.Kernel, kind.Linear) || p.Set.Related != nil || basis.Dropped > 0 || spec.Restricted && basis.Len() > 1
	if !exact || moves || !p.Set.Extends(more) {
		return nil
	}
	done := p.lazy.done.Load()
	if done == nil || done.approx != nil || more.Censored != nil { // new rows would move every site approximation
		return nil
	}
	latent, err := done.function.Extend(ctx, more)
	if err != nil {
		return nil
	}
	c, grown := *p.Compiled, *p
	c.Set, c.Inference = latent.Set, p.Inference.Exact()
	c.describe()
	grown.Compiled, grown.lazy = &c, ready(&conditioned{function: latent})
	return &grown
}

// noiseAt is the noise variance of every row at x, in internal units.
func (p *Posterior) noiseAt(x []float64) float64 { return p.noiseOf(p.theta, p.Set.LevelAt(x)) }

// Signal is the prior's standard deviation, on the scale that is modelled.
func (p *Posterior) Signal() float64 { return p.Kernel.Signal(p.Values) }

// NoiseVar is an observation's noise variance on that scale, if its known part is the rows' mean.
// Like Signal, it is of the first of any related levels.
func (p *Posterior) NoiseVar() float64 {
	return (p.noiseOf(p.theta, 0) + p.Set.MeanKnown()) * arith.Square(p.Set.Unit())
}

// external takes the process at x, and an observation's known variance, out of internal units.
func (p *Posterior) external(x []float64, mean, variance, known float64) observe.Latent {
	mean, variance = p.Set.External(x, mean, variance)
	_, noise := p.Set.External(x, 0, p.noiseAt(x)+known)
	f := observe.Latent{Mean: mean, Variance: variance, Noise: noise}
	if p.Set.Size != nil {
		f.Size = x[*p.Set.Size]
	}
	return f
}
