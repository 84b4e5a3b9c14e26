package sample

import (
	"math"
	"slices"
)

// Sites holds distinct inputs, and sums of the rows at each.
type Sites struct {
	dim int
	// A record is a site's inputs, and then the target and known variance of its
	// first row. Most sites have no other, and so cost only one cache miss.
	records []float64
	repeats [][]batch // of the sites that have more rows
}

// batch sums up the rows of a site that share their known variance.
type batch struct{ count, mean, squares, known float64 }

// repeated, for a record's variance, says that its target is an index of repeats.
const repeated = -1

func newSites(dim, room int) Sites {
	return Sites{dim: dim, records: make([]float64, 0, (dim+2)*room)}
}

// clone has room for more sites, and shares what they will not change.
func (s *Sites) clone(more int) Sites {
	c := newSites(s.dim, len(s.records)/(s.dim+2)+more)
	c.records, c.repeats = append(c.records, s.records...), slices.Clip(s.repeats)
	return c
}

func (s *Sites) record(site int) []float64 { return s.records[site*(s.dim+2):][:s.dim+2] }

// open begins a site with its first row.
func (s *Sites) open(x []float64, y, known float64) {
	s.records = append(append(s.records, x...), y, known)
}

// add puts another row at the last site.
func (s *Sites) add(y, known float64) {
	if first := s.records[len(s.records)-2:]; first[1] != repeated {
		s.repeats = append(s.repeats, []batch{{count: 1, mean: first[0], known: first[1]}})
		first[0], first[1] = float64(len(s.repeats)-1), repeated
	}
	batches := &s.repeats[len(s.repeats)-1]
	if (*batches)[len(*batches)-1].known != known {
		*batches = append(*batches, batch{known: known})
	}
	b := &(*batches)[len(*batches)-1]
	b.count++
	d := y - b.mean
	b.mean += d / b.count
	b.squares += d * (y - b.mean)
}

// Input returns a site's inputs, in the user's units.
func (s *Sites) Input(site int) []float64 { return s.record(site)[:s.dim] }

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
	Level                               int // whose noise the derivatives are for
}

// Add accumulates other.
func (w *Within) Add(other Within) {
	*w = Within{w.LogDet + other.LogDet, w.Quad + other.Quad, w.DLogDet + other.DLogDet, w.DQuad + other.DQuad, w.Count + other.Count, w.Level}
}

// Observe collapses a site into o, given the noise variance that all rows share.
// Rows with no noise at all fix the site's value, and count as one.
func (s *Sites) Observe(o *Observation, site int, noiseVar float64) {
	row := s.record(site)[s.dim:]
	*o = Observation{Y: row[0], Var: row[1] + noiseVar, DVar: 1}
	if row[1] == repeated {
		o.collapse(s.repeats[int(row[0])], noiseVar)
	}
}

func (o *Observation) collapse(batches []batch, noiseVar float64) {
	first := &batches[0] // has the least variance
	o.Y, o.Var = first.mean, first.known+noiseVar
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
		o.Add(Within{-b.count * math.Log(w), w * scatter, b.count * w, -w * w * scatter, b.count, 0})
	}
}

// Conflict finds two rows that have the same inputs, no known noise, and
// different targets.
func (s *Set) Conflict() (a, b int, found bool) {
	for site := range s.Sites() {
		rows := s.RowsAt(site)
		for _, row := range rows[1:] {
			if a, b = int(rows[0]), int(row); s.known(b)+s.doubt(b) == 0 && s.Y[a] != s.Y[b] {
				return min(a, b), max(a, b), true
			}
		}
	}
	return 0, 0, false
}
