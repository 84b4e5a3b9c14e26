package model

import (
	"cmp"
	"os"
	"strconv"
)

func Env(name string, v float64) float64 {
	if s := os.Getenv("K_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	return v
}

// The plan says which likelihood each stage of a fit takes, for a number of distinct
// rows. It is the same for every observation model.
//
//	distinct rows        starts and trials    last descent         predictions
//	to ExactStarts       exact                exact                exact
//	to ExactFit          blocks               exact                exact
//	to ExactPredict      blocks               blocks, neighbours   exact, if Gaussian
//	more                 blocks               blocks, neighbours   neighbours

// Limits are those of the plan. Only tests set them.
type Limits struct{ WarmStart, ExactFit, ExactPredict int }

var defaultLimits = Limits{WarmStart: int(Env("CHEAP", 300)), ExactFit: ExactFitLimit, ExactPredict: ExactPredictLimit}

// The default Limits.
const (
	ExactFitLimit     = 4000
	ExactPredictLimit = 10_000
)

const (
	// LeastInducing is the smallest global part. It carries a weak signal under heavy noise.
	LeastInducing = 32
	// CheapTerms is how many rows the blocks of a large table's starts cover.
	CheapTerms = 4096
	// measuredTerms is the same for a large table whose parameters are given.
	measuredTerms = 20_000
)

var cheapBlock, cheapInducing, cheapNeighbors = int(Env("BLOCK", 64)), int(Env("IND", 32)), int(Env("NB", 0))

// Cheap returns the likelihood for starts and trials: blocks of nearby rows that are
// independent given a small global part. It costs O(n).
func (c *Compiled) Cheap() Inference {
	in, sites := c.Inference, c.Set.Sites()
	if sites <= c.Spec.Limits.WarmStart || c.Spec.Exact || c.Parts != nil {
		return in.Exact()
	}
	in.Block, in.Neighbors, in.Inducing = cheapBlock, cheapNeighbors, cheapInducing
	return in.WithTerms(CheapTerms, sites)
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
