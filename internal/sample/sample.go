// Package sample prepares training rows for a likelihood: it checks them, puts
// them in a canonical order, scales the target, and gathers rows that share
// their inputs into sites. It is the only place that knows internal units.
package sample

import (
	"cmp"
	"math"
	"slices"
)

// Rows is training data in the user's units. X is row-major. NoiseVar is nil,
// or each row's known noise variance.
type Rows struct {
	X, Y, NoiseVar []float64
}

// Dim is the number of inputs.
func (r Rows) Dim() int { return len(r.X) / len(r.Y) }

// Input returns the inputs of row i.
func (r Rows) Input(i int) []float64 { return r.X[i*r.Dim() : (i+1)*r.Dim()] }

func (r Rows) known(i int) float64 {
	if r.NoiseVar == nil {
		return 0
	}
	return r.NoiseVar[i]
}

// Order lists the rows by inputs, then known variance, then target.
func (r Rows) Order() []int32 {
	type keyed struct {
		first float64 // decides most comparisons without a cache miss
		row   int32
	}
	keys := make([]keyed, len(r.Y))
	for i := range keys {
		keys[i] = keyed{r.Input(i)[0], int32(i)}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		i, j := int(a.row), int(b.row)
		return cmp.Or(slices.Compare(r.Input(i), r.Input(j)), cmp.Compare(r.known(i), r.known(j)), cmp.Compare(r.Y[i], r.Y[j]), i-j)
	})
	order := make([]int32, len(keys))
	for i, k := range keys {
		order[i] = k.row
	}
	return order
}

// Select copies out some rows.
func (r Rows) Select(rows []int32) Rows {
	out := Rows{X: make([]float64, 0, len(rows)*r.Dim()), Y: make([]float64, 0, len(rows))}
	for _, i := range rows {
		out.X, out.Y = append(out.X, r.Input(int(i))...), append(out.Y, r.Y[i])
		if r.NoiseVar != nil {
			out.NoiseVar = append(out.NoiseVar, r.NoiseVar[i])
		}
	}
	return out
}

// Concat returns the rows of r and then those of more.
func (r Rows) Concat(more Rows) Rows {
	return Rows{slices.Concat(r.X, more.X), slices.Concat(r.Y, more.Y), slices.Concat(r.NoiseVar, more.NoiseVar)}
}

// Set is prepared training data. It does not change.
type Set struct {
	Rows   // as given
	Scales *Scales
	Basis  *Basis
	Log    bool

	shift  float64 // taken off the target before scaling
	logSum float64 // Σ log y under the log transform
	order  []int32 // rows, site by site
	first  []int32 // where each site's begin, and the last one's end
	sites  Sites

	periods []func() []float64 // of each input
}

// New prepares rows that have passed Check. levels counts each input's
// categories, or is zero for a number. Nil scales are measured on the rows.
func New(rows Rows, levels []int, trend Trend, log bool, scales *Scales) *Set {
	s := &Set{Rows: rows, Scales: scales, Log: log, order: rows.Order(), first: []int32{0}, sites: newSites(rows.Dim(), len(rows.Y))}
	if scales == nil {
		s.Scales = measure(rows, s.order, levels, trend, log)
	}
	if trend != Zero {
		s.shift = s.Scales.Target.Centre
	}
	s.gather(0)
	s.deferPeriods()
	s.Basis = newBasis(s, levels, trend)
	return s
}

// Append returns a set with more rows, whose sites follow s's unchanged.
func (s *Set) Append(more Rows) *Set {
	grown := *s
	grown.Rows, grown.order = s.Concat(more), slices.Clone(s.order)
	for _, i := range more.Order() {
		grown.order = append(grown.order, int32(len(s.Y))+i)
	}
	grown.first, grown.sites = slices.Clone(s.first), s.sites.clone()
	grown.gather(len(s.Y))
	grown.deferPeriods()
	return &grown
}

// gather makes sites of the rows in order[from:].
func (s *Set) gather(from int) {
	for at := from; at < len(s.order); at++ {
		i := int(s.order[at])
		if at == from || !slices.Equal(s.Input(i), s.Site(s.Sites()-1)) {
			s.sites.open(s.Input(i))
			s.first = append(s.first, 0)
		}
		s.sites.add(s.Internal(i))
		if s.first[len(s.first)-1] = int32(at + 1); s.Log {
			s.logSum += math.Log(s.Y[i])
		}
	}
}

// Sites is the number of distinct inputs.
func (s *Set) Sites() int { return len(s.first) - 1 }

// All returns the sites.
func (s *Set) All() *Sites { return &s.sites }

// RowsAt lists the rows of a site.
func (s *Set) RowsAt(site int) []int32 { return s.order[s.first[site]:s.first[site+1]] }

// Site returns a site's inputs, in the user's units.
func (s *Set) Site(site int) []float64 { return s.sites.Input(site) }

// Internal returns a row's target and known variance in internal units.
func (s *Set) Internal(row int) (y, known float64) {
	y, known, unit := s.Y[row], s.known(row), s.Unit()
	if s.Log {
		y, known = math.Log(y), known/(y*y) // to first order
	}
	return (y - s.shift) / unit, known / (unit * unit)
}

// MeanKnown is the mean of the rows' known variances, in internal units.
func (s *Set) MeanKnown() float64 {
	sum := 0.0
	for _, b := range s.sites.batches {
		sum += b.count * b.known
	}
	return sum / float64(len(s.Y))
}

// Unit is the size of an internal unit of the target, or of its logarithm.
func (s *Set) Unit() float64 { return s.Scales.Target.Spread }

// External converts a mean and a variance to the units of the target, or of
// its logarithm.
func (s *Set) External(mean, variance float64) (float64, float64) {
	return s.shift + mean*s.Unit(), variance * s.Unit() * s.Unit()
}

// Jacobian is what a negative log density of count rows gains on its way from
// internal units to the user's.
func (s *Set) Jacobian(count float64) float64 { return count*math.Log(s.Unit()) + s.logSum }
