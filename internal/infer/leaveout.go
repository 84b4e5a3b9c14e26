package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/sample"
)

// Held is the function at a site, predicted from all the other sites. Its
// Variance is +Inf if the trend cannot be estimated without the site.
type Held struct {
	Site           int
	Mean, Variance float64
}

// Blocks lists sets of sites that are left out together. No site is in two.
type Blocks [][]int32

// LeaveOut predicts, for each list of blocks, their sites from all the sites outside
// their block. The first result is for every site alone. If predictions are local,
// there is only that, for at most limit sites that are evenly spaced.
func (p *Posterior) LeaveOut(ctx context.Context, limit int, lists ...Blocks) ([][]Held, error) {
	if err := p.Prepare(ctx); err != nil {
		return nil, err
	}
	if !p.IsExact() {
		leaveOut := p.leaveOutLocal
		if p.inducing > 0 {
			leaveOut = p.leaveOutGlobal
		}
		held, err := leaveOut(ctx, p.Set.EvenSites(limit))
		return [][]Held{held}, err
	}
	if err := memory.Require(linalg.TriangleBytes(p.Set.Sites()), "leaving out each row"); err != nil {
		return nil, err
	}
	var inverse precision
	if err := inverse.invert(ctx, p.cores(), p.whole.System, p.whole.trend); err != nil {
		return nil, err
	}
	all := [][]Held{make([]Held, p.Set.Sites())}
	for i, diagonal := range inverse.diagonal {
		all[0][i] = Held{i, 0, math.Inf(1)}
		if diagonal > 0 {
			all[0][i] = p.held(i, p.whole.alpha[i]/diagonal, 1/diagonal)
		}
	}
	matrices, err := inverse.blocks(ctx, p.cores(), lists)
	for k := 0; k < len(lists) && err == nil; k++ {
		var held []Held
		for b, sites := range lists[k] {
			held = p.appendBlock(held, sites, matrices[k][b])
		}
		all = append(all, held)
	}
	return all, err
}

// held is a site that the others miss by so much, with that variance, its noise included.
func (p *Posterior) held(site int, miss, variance float64) Held {
	o := p.whole.Observed[site]
	return Held{site, o.Y - miss, max(0, variance-o.Var-p.At.Jitter)}
}

// appendBlock solves with a block of the precision. It skips one without which the
// trend cannot be estimated.
func (p *Posterior) appendBlock(held []Held, sites []int32, block *mat.SymDense) []Held {
	ctx, n := context.Background(), len(sites)
	chol, inverse, misses := linalg.NewCholesky(n), linalg.NewInverse(n), linalg.Vector(n)
	if chol.Factor(ctx, 1, jittered{block, 0}, linalg.NewMatrix(n, 0)) != nil || inverse.Invert(ctx, 1, chol, nil, nil) != nil {
		return held
	}
	variances := inverse.Diagonal()
	for i, site := range sites {
		if variances[i]*block.At(i, i) > 1/lostPrecision {
			return held
		}
		misses[i] = p.whole.alpha[site]
	}
	chol.SolveVec(misses[:cap(misses)])
	chol.BackSolveVec(misses[:cap(misses)])
	for i, site := range sites {
		held = append(held, p.held(int(site), misses[i], variances[i]))
	}
	return held
}

func (p *Posterior) leaveOutLocal(ctx context.Context, sites []int32) ([]Held, error) {
	held := make([]Held, len(sites))
	return held, p.eachTask(ctx, len(sites), func(s *scratch, i int) error {
		site := int(sites[i])
		f, err := p.near(s, p.Set.Site(site), site)
		if err == nil {
			mean := f.mean(s, p.Set.Site(site))
			held[i] = Held{site, mean, f.variance(s)}
		}
		return err
	})
}

// leaveOutGlobal leaves each site out of its neighbourhood. The global part has seen
// it as one more term, which a rank-one step undoes.
func (p *Posterior) leaveOutGlobal(ctx context.Context, sites []int32) ([]Held, error) {
	const mostLeverage = 0.9 // since the global part saw a slightly different term
	observed, held := make([]sample.Observation, len(sites)), make([]Held, len(sites))
	p.At.Sites.Observe(observed, p.Set.All(), sites)
	return held, p.estimateAll(ctx, p.Set.AppendSites(nil, sites), sites, func(i int, e estimate) {
		leverage := min(mostLeverage, e.global/(e.remainder+observed[i].Var+p.At.Jitter))
		e.global /= 1 - leverage
		held[i] = Held{int(sites[i]), e.mean - (observed[i].Y-e.mean)*leverage/(1-leverage), e.variance()}
	})
}
