package model

import (
	"errors"
	"maps"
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
	// Reach is how many near rows a local prediction takes, or zero for the usual number.
	Reach int `json:"reach,omitempty"`
}

// Clone returns a copy that shares no memory.
func (in Inference) Clone() Inference {
	in.Pooled = maps.Clone(in.Pooled)
	return in
}

// check finds what only a damaged file could hold.
func (in Inference) check(spec Spec) error {
	switch {
	case min(in.Neighbors, in.Terms, in.Block, in.Inducing, in.Reach) < 0:
		return errors.New("the numbers of neighbours and terms cannot be negative")
	case spec.LeaveOneOut && !in.IsExact():
		return errors.New("the leave-one-out criterion is exact, so it cannot use neighbours")
	}
	return nil
}

// IsExact reports whether the likelihood is.
func (in Inference) IsExact() bool { return in.Neighbors == 0 && in.Block == 0 }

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

// WithTerms has the terms of only so many of the sites.
func (in Inference) WithTerms(terms, sites int) Inference {
	in.Terms = terms
	if terms >= sites {
		in.Terms = 0
	}
	return in
}
