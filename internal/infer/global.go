package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// globalFit is the posterior of the global part and the trend, given every site.
// A prediction adds the remainder, given a neighbourhood.
type globalFit struct {
	weights
	trend      *Trend
	leastNoise float64 // of any site
	reach      reach
}

// globalBlock is how many sites share their remainder while the global part is
// fitted. Blocks are taken as independent, which needs no search for neighbours.
const globalBlock = 64

func (p *Posterior) fitGlobal(ctx context.Context) (*globalFit, error) {
	least, typical := p.noiseLevels(p.At)
	sites, err := p.inducingSites(ctx, typical)
	if err != nil {
		return nil, err
	}
	prior := p.Process
	prior.Terms = p.NewTerms(p.At.Theta, Shape{Block: globalBlock, Inducing: len(sites)}, Selection{Sites: p.Set.Sites(), Seed: p.seed}, p.cores())
	prior.Terms.inducing = sites
	n, trend := &neighbors{Process: &prior}, newTrend(p.Set.Basis.Len())
	if _, err := n.whiten(ctx, p.cores(), p.At, trend); err != nil {
		return nil, err
	}
	g := &globalFit{n.weights, trend, least, p.reach}
	g.Process, g.negGram = &p.Process, nil // lets go of the terms
	if len(sites) > smallGlobal {
		g.reach = reach{near: max(width, nearSites*smallGlobal/len(sites))}
	}
	return g, nil
}

// globalPredictor is one goroutine's predictions of up to batch points from one neighbourhood.
type globalPredictor struct {
	*globalFit
	local  *System // of the remainder
	finder *finder
	sites  []int32
	worker *cov.Worker
	tile   []float64

	points cov.Points
	// A column for each point: its features φ; the whitened covariances v of its remainder
	// with the neighbourhood's; and what the neighbourhood leaves of its row of [Y Z],
	// with w solved out of that.
	phi, v, leftY, leftZ *linalg.Matrix
	inputs               []float64
	h, gamma             []float64
}

func (p *Posterior) predictorOf(s *scratch) *globalPredictor {
	if s.global == nil {
		g, size, q := p.global, p.global.reach.size(p.Set.Sites()), p.Set.Basis.Len()
		s.global = &globalPredictor{
			globalFit: g, local: p.newRemainder(size, g.inducing), worker: s.Worker, tile: s.tile, points: s.NewPoints(batch),
			phi: linalg.NewMatrix(g.size(), batch), v: linalg.NewMatrix(size, batch),
			leftY: linalg.NewMatrix(g.size(), batch), leftZ: linalg.NewMatrix(q+1, batch),
			h: linalg.Vector(q + 1), gamma: linalg.Vector(q + 1),
		}
		s.global.local.Move(p.At)
	}
	return s.global
}

// dropNeighborhood leaves the global part to predict alone.
func (n *globalPredictor) dropNeighborhood() { n.local.Observed = n.local.Observed[:0] }

// condition takes the remainder at some sites, or at none.
func (n *globalPredictor) condition(sites []int32) error {
	if len(sites) == 0 {
		n.dropNeighborhood()
		return nil
	}
	return n.local.Factor(context.Background(), 1, sites)
}

// estimate is the function at a point. Its variance is the sum of the two parts.
type estimate struct{ mean, prior, global, remainder float64 }

func (e estimate) variance() float64 { return max(resolution*e.prior, e.global+e.remainder) }

// store sets element i of the means, and of the variances unless those are nil.
func (e estimate) store(mean, variance []float64, i int) {
	mean[i] = e.mean
	if variance != nil {
		variance[i] = e.variance()
	}
}

// project sets the points, phi and v for the rows of x.
func (n *globalPredictor) project(x []float64) {
	d, size := n.Set.Dim(), len(n.local.Observed)
	count := len(x) / d
	for i := range count {
		n.worker.Embed(n.points, i, x[i*d:][:d])
	}
	n.features(n.worker, n.phi, n.points, count)
	if size > 0 {
		fillBetween(n.worker, n.v, n.local.Points, size, n.points, count)
		n.v.SubProduct(n.local.features, n.phi, linalg.First(size), linalg.First(count), linalg.First(n.size()))
		n.local.Chol.Solve(n.v, count)
	}
}

// predict sets dst for the rows of x, and leaves their columns in n.
func (n *globalPredictor) predict(dst []estimate, x []float64) {
	d, q, count, size := n.Set.Dim(), n.Set.Basis.Len(), len(dst), len(n.local.Observed)
	points, features, columns, near := linalg.First(count), linalg.First(n.size()), linalg.First(q+1), linalg.First(size)
	n.leftZ.Clear(columns, points)
	for i := range dst {
		n.Set.Basis.At(n.h[:q], x[i*d:][:d])
		for k, h := range n.h[:q] {
			*n.leftZ.At(k, i) = h
		}
	}
	n.project(x[:count*d])
	for j := range linalg.Tiles(count) {
		copy(n.leftY.Panel(j), n.phi.Panel(j))
	}
	n.leftZ.SubProduct(n.centre, n.phi, columns, points, features)
	n.leftY.SubProduct(n.local.whitened, n.v, features, points, near)
	n.leftZ.SubProduct(n.local.Z, n.v, columns, points, near)
	n.precision.Solve(n.leftY, count)
	n.leftZ.SubProduct(n.cross, n.leftY, columns, points, features)

	var explained, uncertain simd.Row
	for i := range dst {
		if j := i / width; i%width == 0 {
			explained, uncertain = simd.Row{}, simd.Row{}
			linalg.AddSquares(&explained, n.phi.Panel(j), n.tile)
			linalg.AddSquares(&explained, n.v.Panel(j)[:linalg.Tiles(size)*simd.Area], n.tile)
			linalg.AddSquares(&uncertain, n.leftY.Panel(j), n.tile)
		}
		column(n.h, n.leftZ, i)
		clear(n.gamma)
		prior := n.worker.Diagonal(n.points.Group(i/width), i%width)
		dst[i] = estimate{
			mean: floats.Dot(n.h, n.trend.miss), prior: prior,
			global: uncertain[i%width] + n.trend.AddSolve(n.gamma, n.h), remainder: max(0, prior-explained[i%width]),
		}
	}
}

// column copies the first rows of column c to dst.
func column(dst []float64, m *linalg.Matrix, c int) []float64 {
	for r := range dst {
		dst[r] = *m.At(r, c)
	}
	return dst
}

// suffices reports whether a prediction from the global part alone is as good as any.
// The remainder is short-ranged, so neighbours tell no more than if a quarter lay at the point.
func suffices(e estimate, neighbors int, noise float64) bool {
	const negligible = 0.04 // of the variance
	signal := float64(neighbors) / 4 * e.remainder
	return e.remainder*signal <= negligible*e.variance()*(signal+noise)
}

func (g *globalFit) suffices(e estimate) bool { return suffices(e, g.reach.near, g.leastNoise) }

// predictOne sets n to one point, with its neighbourhood if it needs one.
func (p *Posterior) predictOne(n *globalPredictor, x []float64) (estimate, error) {
	var e [1]estimate
	n.dropNeighborhood()
	n.predict(e[:], x)
	if n.suffices(e[0]) {
		return e[0], nil
	}
	p.finderOf(n).anchor(x)
	n.sites = n.finder.neighborhood(n.sites[:0], n.reach, x, -1)
	if err := n.condition(n.sites); err != nil {
		return estimate{}, err
	}
	n.predict(e[:], x)
	return e[0], nil
}

func (p *Posterior) finderOf(n *globalPredictor) *finder {
	if n.finder == nil {
		n.finder = p.index().newFinder()
	}
	return n.finder
}
