package model

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/internal/sample"
)

// Inference is where a model departs from the plain formula, as its rows called for.
type Inference struct {
	// Pooled holds the lengths of a wide table that were not fitted one by one.
	Pooled Params `json:"pooled,omitempty"`
	// Pivot is the target at which the warp of a range has a slope of 1.
	Pivot float64 `json:"pivot,omitempty"`
	// Jitter is whether NoiseFloor·sigma_f² is added to the diagonal.
	Jitter bool `json:"jitter,omitempty"`
	// Neighbors is zero if the likelihood is exact. Terms is how many of its terms
	// are evaluated, or zero for all.
	Neighbors int `json:"neighbors,omitempty"`
	Terms     int `json:"terms,omitempty"`
	// Block is how many rows share their neighbours, and zero if each has its own.
	Block int `json:"block,omitempty"`
	// Inducing is how many rows carry the global part of the likelihood and of
	// local predictions, and zero if they have none.
	Inducing int `json:"inducing,omitempty"`
}

// Limits are the numbers of distinct rows past which methods change. Only tests set them.
type Limits struct{ WarmStart, ExactFit, ExactPredict int }

// The default Limits.
const (
	// WarmStartLimit is where a nearest-neighbour search begins to cost less than
	// the exact starts that it saves.
	WarmStartLimit    = 1750
	ExactFitLimit     = 4000
	ExactPredictLimit = 10_000
)

// The nearest-neighbour likelihood of a large table.
const (
	// LeastInducing is the smallest global part. It carries a weak signal under heavy noise.
	LeastInducing = 32
	defaultTerms  = 20_000
)

// ChooseInference returns s with the likelihood that it asks for, or else the
// exact one for up to limit sites.
func (s Spec) ChooseInference(sites, limit int) Spec {
	if !s.IsGaussian() {
		return s.chooseApproximation(sites)
	}
	if s.Neighbors == 0 && !s.Exact && !s.LeaveOneOut && sites > limit {
		return s.WithBlocks(max(s.Inference.Inducing, LeastInducing)).WithTerms(defaultTerms, sites)
	}
	return s.WithNeighbors(s.Neighbors, sites, sites)
}

// WithNeighbors returns s with so many terms of the plain nearest-neighbour likelihood,
// in which each row has its own neighbours and there is no global part.
func (s Spec) WithNeighbors(neighbors, terms, sites int) Spec {
	s.Inference.Neighbors, s.Inference.Block, s.Inference.Inducing = neighbors, 0, 0
	return s.WithTerms(terms, sites)
}

// WithBlocks returns s with the large-table likelihood that has so many inducing rows.
// A block of 16 with 48 neighbours is about as close as 31 neighbours for each row, at a
// quarter of the cost. A large global part costs so much for each neighbour that
// it takes larger blocks.
func (s Spec) WithBlocks(inducing int) Spec {
	const large = 256
	s.Inference.Block, s.Inference.Neighbors, s.Inference.Inducing = 16, 48, inducing
	if inducing >= large {
		s.Inference.Block, s.Inference.Neighbors = 64, 64
	}
	return s
}

// WithGlobal is WithBlocks for a global part that leaves the neighbours little to do.
func (s Spec) WithGlobal(inducing int) Spec {
	s.Inference.Block, s.Inference.Neighbors, s.Inference.Inducing = 64, 16, inducing
	return s
}

// WithTerms returns s with the terms of only so many of the sites.
func (s Spec) WithTerms(terms, sites int) Spec {
	s.Inference.Terms = terms
	if terms >= sites {
		s.Inference.Terms = 0
	}
	return s
}

// chooseApproximation is ChooseInference for a model that is not Gaussian, whose every
// sweep costs as much as a Gaussian fit's evaluation.
func (s Spec) chooseApproximation(sites int) Spec {
	limit := cmp.Or(s.Limits.ExactFit, ExactFitLimit)
	if s.Exact || sites <= limit {
		return s.WithNeighbors(0, 0, 0)
	}
	return s.WithBlocks(LeastInducing).WithTerms(min(approximatedSites, limit), sites)
}

// Searched returns the model on which a likelihood that is not Gaussian is searched.
func (c *Compiled) Searched() (*Compiled, error) {
	if c.Spec.Exact {
		return c, nil
	}
	return c.Thinned(min(approximatedSites, c.Spec.Limits.ExactFit))
}

// Thinned returns the model of at most so many of the sites, spread over the table.
func (c *Compiled) Thinned(sites int) (*Compiled, error) {
	if c.Set.Sites() <= sites {
		return c, nil
	}
	spec := c.Spec
	spec.Scales = c.Set.AllScales()
	spec.Inference = Inference{Pooled: spec.Inference.Pooled, Jitter: spec.Inference.Jitter, Pivot: spec.Inference.Pivot}
	return Compile(spec, c.Set.Select(c.thinnedRows(sites)))
}

// thinnedRows lists those of at most so many of the sites, spread over the table.
func (c *Compiled) thinnedRows(sites int) []int32 {
	return c.Set.RowsOf(sample.Thin(c.Set.AllSites(), sites))
}

// EnoughInducing returns how many inducing rows leave next to nothing of the function
// unexplained, in a table of up to so many distinct rows. It is zero if a small number does not.
func (c *Compiled) EnoughInducing(ctx context.Context, params Params, sites int) int {
	values, err := c.Values(params)
	if err != nil {
		return 0
	}
	return new(c.process(c.Set)).EnoughInducing(ctx, c.point(c.internal(nil, values)), min(sites, c.Set.Sites()), c.Spec.Seed)
}
