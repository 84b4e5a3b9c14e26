package infer

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// mostWork, a few seconds, bounds the sites times the square of the inducing sites.
	mostWork = 2e11

	// sitesEach is how many sites an inducing site must speak for to tell far more than a
	// neighbourhood does. Short of that, neighbours are more forgiving of a wrong kernel.
	sitesEach = 1000

	// Each neighbour costs the square of the inducing sites. More of those than
	// smallGlobal are taken only where they do better than neighbours, and replace them.
	smallGlobal = 256
)

// noiseLevels returns the least and the harmonic mean of the sites' variances.
func (m *Process) noiseLevels(at Point) (least, typical float64) {
	least, precision, observed := math.Inf(1), 0.0, make([]sample.Observation, batch)
	for sites := range slices.Chunk(m.Set.AllSites(), batch) {
		at.Sites.Observe(observed[:len(sites)], m.Set.All(), sites)
		for i := range sites {
			noise := observed[i].Var + at.Jitter
			least, precision = min(least, noise), precision+1/noise
		}
	}
	return least, float64(m.Set.Sites()) / precision
}

// enough returns the test of whether inducing sites leave too little for neighbours
// to see, among so many sites with that noise.
func enough(noise float64, sites int) func(picked int, left float64) bool {
	const (
		spread = 4         // of the remainder's variance among points, over its mean
		cheap  = 4 * width // sites cost next to nothing, and serve points beyond the data
	)
	return func(picked int, left float64) bool {
		e := estimate{global: noise * float64(picked) / float64(sites), remainder: spread * max(left, 0)}
		return picked >= cheap && suffices(e, nearSites, noise)
	}
}

// inducingSites takes enough. If that would be too many, it takes twice as many as
// the likelihood had, or more of a vast table.
func (p *Posterior) inducingSites(ctx context.Context, noise float64) ([]int32, error) {
	n := p.Set.Sites()
	affordable := max(smallGlobal, int(math.Sqrt(mostWork/float64(n))))
	usual := wholeTiles(min(max(2*p.inducing, min(n/sitesEach, smallGlobal)), affordable, n))
	most, isEnough := max(usual, wholeTiles(min(smallGlobal, n/candidatesEach))), enough(noise, n)
	sites, left, err := p.chooseInducing(ctx, p.At.Theta, most, p.seed, isEnough)
	if !isEnough(len(sites), left) {
		sites = sites[:min(usual, len(sites))]
	}
	return sites, err
}
