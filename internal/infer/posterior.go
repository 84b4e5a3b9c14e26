package infer

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// batch is how many points are solved together.
const batch = 8 * width

const (
	localBatch = 8 // points of one task, when each has a neighbourhood
	fewPoints  = 4 // are solved faster one at a time
)

// Posterior predicts from all sites at once, or from each point's neighbourhood.
// It does not change, and is safe for concurrent use.
type Posterior struct {
	Process
	At Point

	workers  int           // zero for GOMAXPROCS
	index    func() *Index // nil unless predictions are local
	reach    reach
	inducing int // sites that the likelihood had
	seed     uint64
	pool     sync.Pool

	mu     sync.Mutex
	ready  atomic.Bool
	whole  *fit       // once ready, if exact
	global *globalFit // once ready, if there are inducing sites
}

// fit is the process conditioned on some sites.
type fit struct {
	*System
	trend *Trend
	alpha []float64 // K⁻¹(y − Hβ), padded with zeros
}

func (p *Posterior) newFit(n int, chol *linalg.Cholesky) *fit {
	f := &fit{System: p.newSystem(n, chol), trend: newTrend(p.Set.Basis.Len())}
	f.Move(p.At)
	return f
}

func (f *fit) condition(ctx context.Context, workers int, sites []int32, ridge float64) error {
	if err := f.Factor(ctx, workers, sites); err != nil {
		return err
	}
	if err := f.trend.Fit(f.Z, len(sites), ridge); err != nil {
		return err
	}
	f.alpha = f.solveResidual(f.alpha, f.trend)
	return nil
}

// Exact conditions on every site. That takes O(n³), and waits until it is needed.
func Exact(workers int, m Process, at Point) *Posterior {
	return &Posterior{Process: m, At: at, workers: workers}
}

// Prepare conditions on all the sites now, if the posterior does so and has not yet.
func (p *Posterior) Prepare(ctx context.Context) error {
	if p.index != nil && p.inducing == 0 || p.ready.Load() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ready.Load() {
		return nil
	}
	if p.inducing > 0 {
		global, err := p.fitGlobal(ctx)
		p.global = global
		p.ready.Store(err == nil)
		return err
	}
	n := p.Set.Sites()
	if err := memory.Require(linalg.TriangleBytes(n), fmt.Sprintf("an exact model of %d distinct rows", n)); err != nil {
		return err
	}
	return p.factor(ctx, linalg.NewCholesky(n))
}

func (p *Posterior) factor(ctx context.Context, chol *linalg.Cholesky) error {
	whole := p.newFit(p.Set.Sites(), chol)
	if err := whole.condition(ctx, p.cores(), p.Set.AllSites(), p.Ridge); err != nil {
		return err
	}
	p.whole = whole
	p.ready.Store(true)
	return nil
}

// Extend conditions an exact posterior on more rows, at O(n²) for each.
func (p *Posterior) Extend(ctx context.Context, more sample.Rows) (*Posterior, error) {
	if err := p.Prepare(ctx); err != nil {
		return nil, err
	}
	grown := Exact(p.workers, p.Process, p.At)
	grown.Set = p.Set.Append(more)
	return grown, grown.factor(ctx, p.whole.Chol.Grow(grown.Set.Sites()))
}

// IsExact reports whether predictions use every site.
func (p *Posterior) IsExact() bool { return p.index == nil }

// Value is a prepared, exact posterior's likelihood.
func (p *Posterior) Value() Value { return p.assemble(p.whole.trend, p.Set.Sites(), p.whole.Rest(), 1) }

// Prior returns the process, with these terms or none. Its likelihood reuses the
// posterior's factor or index.
func (p *Posterior) Prior(terms *Terms) *Process {
	prior := p.Process
	prior.Terms = terms
	if terms == nil && p.IsExact() && p.ready.Load() {
		prior.factored = p.whole.System
	}
	if terms != nil && terms.Block == 1 && p.index != nil {
		terms.Layout.once.Do(func() { terms.Layout.order, terms.Layout.index = p.index().order, p.index })
	}
	return &prior
}

func (p *Posterior) cores() int { return parallel.Cores(p.workers) }

// scratch is one goroutine's working memory.
type scratch struct {
	*cov.Worker
	point, points cov.Points
	tile          []float64
	v             []float64      // k(sites, x), and then U⁻ᵀ of it
	many          *linalg.Matrix // the same for a batch
	h, u, gamma   []float64      // trend functions; what the sites leave of them; A⁻¹u
	leftovers     []float64      // u for a batch
	local         *local
	global        *globalPredictor
}

func (p *Posterior) borrow() *scratch {
	if s, ok := p.pool.Get().(*scratch); ok {
		return s
	}
	q := p.Set.Basis.Len()
	s := &scratch{
		Worker: p.Kernel.NewWorker(), point: p.Kernel.NewPoints(1), tile: simd.Floats(simd.Area),
		h: make([]float64, q), u: linalg.Vector(q), gamma: linalg.Vector(q),
	}
	s.Set(p.At.Theta)
	return s
}

// eachTask shares tasks among the cores, and lends each some working memory.
func (p *Posterior) eachTask(ctx context.Context, tasks int, do func(s *scratch, task int) error) error {
	return parallel.For(ctx, p.cores(), tasks, func(_, task int) error {
		s := p.borrow()
		defer p.pool.Put(s)
		return do(s, task)
	})
}

// Predict sets the mean of the function at each row of x, and its variance
// unless that is nil. For a few points it allocates nothing.
func (p *Posterior) Predict(x, mean, variance []float64) error {
	if err := p.Prepare(context.Background()); err != nil {
		return err
	}
	if p.global != nil && len(mean) > 1 {
		return p.estimateAll(context.Background(), x, nil, func(i int, e estimate) { e.store(mean, variance, i) })
	}
	if len(mean) <= batch && (p.whole != nil || len(mean) == 1) {
		return p.predict(x, mean, variance, 0, len(mean))
	}
	size := batch
	if p.whole == nil {
		size = localBatch
	}
	return parallel.For(context.Background(), p.cores(), (len(mean)+size-1)/size, func(_, task int) error {
		return p.predict(x, mean, variance, task*size, min((task+1)*size, len(mean)))
	})
}

func (p *Posterior) predict(x, mean, variance []float64, from, to int) error {
	s, d := p.borrow(), p.Set.Dim()
	defer p.pool.Put(s)
	if p.whole != nil && to-from > fewPoints {
		if variance != nil {
			variance = variance[from:to]
		}
		p.whole.predictBatch(s, x[from*d:to*d], mean[from:to], variance)
		return nil
	}
	for i := from; i < to; i++ {
		point := x[i*d : (i+1)*d]
		if p.global != nil {
			e, err := p.predictOne(p.predictorOf(s), point)
			if err != nil {
				return err
			}
			e.store(mean, variance, i)
			continue
		}
		f, err := p.near(s, point, -1)
		if err != nil {
			return err
		}
		mean[i] = f.mean(s, point)
		if variance != nil {
			variance[i] = f.variance(s)
		}
	}
	return nil
}

// Trend returns the posterior of the trend's coefficients, given every site.
func (p *Posterior) Trend(ctx context.Context) (*Trend, error) {
	if !p.IsExact() && p.inducing == 0 { // each neighbourhood has a trend of its own
		p = Local(p.workers, p.Process, p.At, Shape{Inducing: globalBlock}, 0, p.seed)
	}
	if err := p.Prepare(ctx); err != nil {
		return nil, err
	}
	if p.IsExact() {
		return p.whole.trend, nil
	}
	return p.global.trend, nil
}
