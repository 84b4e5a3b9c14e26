package model

import (
	"cmp"
)

// The plan says which likelihood each stage of a fit takes, for a number of distinct
// rows. It is the same for every observation model.
//
//	distinct rows        starts and trials    last descent         predictions
//	to ExactStarts       exact                exact                exact
//	to ExactFit          blocks               exact                exact
//	to ExactPredict      blocks               blocks, neighbours   exact, if Gaussian
//	more                 blocks               blocks, neighbours   neighbours

// Limits are those of the plan. Only tests set them.
type Limits struct{ ExactStarts, ExactFit, ExactPredict int }

// The default Limits.
const (
	ExactStartsLimit  = 300
	ExactFitLimit     = 4000
	ExactPredictLimit = 10_000
)

const (
	// A lone series has exact starts on so many times the rows. Its forecast rests on what
	// lies far apart, which blocks lose.
	seriesFactor = 2.5
	// cheapBlock is how many rows a block of the cheap likelihood has.
	cheapBlock = 64
	// LeastInducing is the smallest global part. It carries a weak signal under heavy noise.
	LeastInducing = 32
	// CheapTerms is how many rows the blocks of a large table's starts cover.
	CheapTerms = 4096
	// leastEvents is how many of those must differ from the usual count or class.
	leastEvents = 200
	// measuredTerms is the same for a large table whose parameters are given.
	measuredTerms = 20_000
)

// Cheap returns the likelihood for starts and trials: blocks of nearby rows that are
// independent given a small global part. It costs O(n).
func (c *Compiled) Cheap() Inference {
	in, sites, limit := c.Inference, c.Set.Sites(), c.Spec.Limits.ExactStarts
	if sites <= limit || c.Spec.Exact || c.Parts != nil || float64(sites) <= seriesFactor*float64(limit) && c.Profile().IsLoneSeries() {
		return in.Exact()
	}
	in.Block, in.Neighbors, in.Inducing = cheapBlock, 0, LeastInducing
	return c.Thinned(in)
}

// Thinned returns a likelihood with as many terms as a large table's starts take. Where events are rare, that is more.
func (c *Compiled) Thinned(in Inference) Inference {
	terms, sites := float64(CheapTerms), c.Set.Sites()
	if sites > CheapTerms && c.Set.Latent != nil {
		terms = min(max(terms, leastEvents/c.Profile().Target.Events), float64(sites))
	}
	return in.WithTerms(int(terms), sites)
}

// Dearest returns the best likelihood that a search can afford, or the one that is stated.
func (c *Compiled) Dearest() Inference { return c.within(c.Spec.Limits.ExactFit) }

// Given is Dearest for parameters that need no search.
func (c *Compiled) Given() Inference { return c.within(c.exactlyPredicted()) }

func (c *Compiled) within(limit int) Inference {
	in, spec, sites := c.Inference, c.Spec, c.Set.Sites()
	if spec.Neighbors > 0 || spec.Exact || spec.LeaveOneOut || sites <= limit {
		return in.WithNeighbors(spec.Neighbors, sites, sites)
	}
	return in.WithBlocks(cmp.Or(in.Inducing, LeastInducing)).WithTerms(measuredTerms, sites)
}

// exactlyPredicted is lower for a family, which factors its covariance many times.
func (c *Compiled) exactlyPredicted() int {
	if c.Spec.IsGaussian() {
		return c.Spec.Limits.ExactPredict
	}
	return c.Spec.Limits.ExactFit
}
