package sample

import (
	"math"
	"slices"
)

// Sites holds distinct inputs, and sums of the rows at each.
type Sites struct {
	dim     int
	x       []float64
	first   []int32 // where each site's batches begin, and the last one's end
	batches []batch
}

// batch sums up the rows of a site that share their known variance.
type batch struct{ count, mean, squares, known float64 }

func newSites(dim, room int) Sites {
	return Sites{dim, make([]float64, 0, dim*room), make([]int32, 1, room+1), make([]batch, 0, room)}
}

func (s *Sites) clone() Sites {
	return Sites{s.dim, slices.Clone(s.x), slices.Clone(s.first), slices.Clone(s.batches)}
}

// open begins a site.
func (s *Sites) open(x []float64) {
	s.x, s.first = append(s.x, x...), append(s.first, int32(len(s.batches)))
}

// add puts a row at the last site.
func (s *Sites) add(y, known float64) {
	last := len(s.first) - 1
	if s.first[last] == s.first[last-1] || s.batches[len(s.batches)-1].known != known {
		s.batches = append(s.batches, batch{known: known})
		s.first[last]++
	}
	b := &s.batches[len(s.batches)-1]
	b.count++
	d := y - b.mean
	b.mean += d / b.count
	b.squares += d * (y - b.mean)
}

// Pick copies out some of the sites.
func (s *Sites) Pick(sites []int32) *Sites {
	picked := newSites(s.dim, len(sites))
	for _, i := range sites {
		picked.batches = append(picked.batches, s.batches[s.first[i]:s.first[i+1]]...)
		picked.open(s.Input(int(i)))
	}
	return &picked
}

// Input returns a site's inputs, in the user's units.
func (s *Sites) Input(site int) []float64 { return s.x[site*s.dim : (site+1)*s.dim] }

// Observation is the one row that a site's rows collapse to, exactly. The
// fields that start with D are derivatives with respect to the noise variance.
type Observation struct {
	Y, Var, DY, DVar float64
	Within
}

// Within is what the likelihood owes to the scatter of a site's rows about
// their mean: a log-determinant and a quadratic form over Count rows.
type Within struct {
	LogDet, Quad, DLogDet, DQuad, Count float64
}

// Add accumulates other.
func (w *Within) Add(other Within) {
	*w = Within{w.LogDet + other.LogDet, w.Quad + other.Quad, w.DLogDet + other.DLogDet, w.DQuad + other.DQuad, w.Count + other.Count}
}

// Observe collapses a site into o, given the noise variance that all rows share.
// Rows with no noise at all settle the site's value, and count as one.
func (s *Sites) Observe(o *Observation, site int, noiseVar float64) {
	batches := s.batches[s.first[site]:s.first[site+1]]
	first := &batches[0] // has the least variance
	o.Y, o.Var, o.DY, o.DVar, o.Within = first.mean, first.known+noiseVar, 0, 1, Within{}
	if len(batches) == 1 && first.count == 1 {
		return
	}
	if o.Var == 0 {
		batches = batches[1:]
	} else {
		var precision, weighted, squared float64
		for _, b := range batches {
			w := 1 / (b.known + noiseVar)
			precision += b.count * w
			weighted += b.count * w * (b.mean - first.mean)
			squared += b.count * w * w
		}
		o.Var = 1 / precision
		o.Y += weighted * o.Var
		o.DVar = squared * o.Var * o.Var
		o.Within = Within{LogDet: -math.Log(o.Var), DLogDet: -o.DVar / o.Var, Count: -1}
	}
	for _, b := range batches {
		w, d := 1/(b.known+noiseVar), b.mean-o.Y
		scatter := b.squares + b.count*d*d
		o.DY -= o.Var * b.count * w * w * d
		o.Add(Within{-b.count * math.Log(w), w * scatter, b.count * w, -w * w * scatter, b.count})
	}
}

// Conflict finds two rows that have the same inputs, no known noise, and
// different targets.
func (s *Set) Conflict() (a, b int, found bool) {
	for site := range s.Sites() {
		rows := s.RowsAt(site)
		for _, row := range rows[1:] {
			if a, b = int(rows[0]), int(row); s.known(b) == 0 && s.Y[a] != s.Y[b] {
				return min(a, b), max(a, b), true
			}
		}
	}
	return 0, 0, false
}
