package model

import (
	"cmp"
	"context"
	"errors"
	"maps"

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
	// approximatedSites is the most on which a family's likelihood is searched.
	approximatedSites = 2000
)

// Clone returns a copy that shares no memory.
func (in Inference) Clone() Inference {
	in.Pooled = maps.Clone(in.Pooled)
	return in
}

// check finds what only a damaged file could hold.
func (in Inference) check(spec Spec) error {
	switch {
	case min(in.Neighbors, in.Terms, in.Block, in.Inducing) < 0:
		return errors.New("the numbers of neighbours and terms cannot be negative")
	case spec.LeaveOneOut && in.Neighbors > 0:
		return errors.New("the leave-one-out criterion is exact, so it cannot use neighbours")
	}
	return nil
}

// Choose returns the likelihood that s asks for, or else the exact one for up to limit sites.
func (in Inference) Choose(s Spec, sites, limit int) Inference {
	if !s.IsGaussian() {
		return in.chooseApproximation(s, sites)
	}
	if s.Neighbors == 0 && !s.Exact && !s.LeaveOneOut && sites > limit {
		return in.WithBlocks(max(in.Inducing, LeastInducing)).WithTerms(defaultTerms, sites)
	}
	return in.WithNeighbors(s.Neighbors, sites, sites)
}

// Exact returns the same with the exact likelihood.
func (in Inference) Exact() Inference { return in.WithNeighbors(0, 0, 0) }

// WithNeighbors has so many terms of the plain nearest-neighbour likelihood,
// in which each row has its own neighbours and there is no global part.
func (in Inference) WithNeighbors(neighbors, terms, sites int) Inference {
	in.Neighbors, in.Block, in.Inducing = neighbors, 0, 0
	return in.WithTerms(terms, sites)
}

// WithBlocks has the large-table likelihood with so many inducing rows.
// A block of 16 with 48 neighbours is about as close as 31 neighbours for each row, at a
// quarter of the cost. A large global part costs so much for each neighbour that
// it takes larger blocks.
func (in Inference) WithBlocks(inducing int) Inference {
	const large = 256
	in.Block, in.Neighbors, in.Inducing = 16, 48, inducing
	if inducing >= large {
		in.Block, in.Neighbors = 64, 64
	}
	return in
}

// WithGlobal is WithBlocks for a global part that leaves the neighbours little to do.
func (in Inference) WithGlobal(inducing int) Inference {
	in.Block, in.Neighbors, in.Inducing = 64, 16, inducing
	return in
}

// WithTerms has the terms of only so many of the sites.
func (in Inference) WithTerms(terms, sites int) Inference {
	in.Terms = terms
	if terms >= sites {
		in.Terms = 0
	}
	return in
}

// chooseApproximation is Choose for a model that is not Gaussian, whose every
// sweep costs as much as a Gaussian fit's evaluation.
func (in Inference) chooseApproximation(s Spec, sites int) Inference {
	limit := cmp.Or(s.Limits.ExactFit, ExactFitLimit)
	if s.Exact || sites <= limit {
		return in.Exact()
	}
	return in.WithBlocks(LeastInducing).WithTerms(min(approximatedSites, limit), sites)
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
	return c.Inference.Exact().Compile(spec, c.Set.Select(c.thinnedRows(sites)))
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
