package sample

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Trend is the form of the prior mean.
type Trend string

// The trends.
const (
	Constant Trend = "constant"
	Zero     Trend = "zero"
	Linear   Trend = "linear"
)

// Basis is the trend's functions, made orthonormal over the training rows.
// Those that repeat earlier ones, as collinear columns do, are left out.
type Basis struct {
	set     *Set
	terms   []term
	mixes   [][]float64
	Dropped int
}

// term is the constant (column < 0), a standardised input, the indicator of a
// level (spread is 0), or a standardised function of the user's own.
type term struct {
	column         int
	centre, spread float64
	own            func(x []float64) float64
	number         int // of own, from 1
	level          int // the Related level outside which it is zero
	levels         int // of an indicator's label
}

// at takes a point, and its level.
func (t *term) at(x []float64, level int) float64 {
	switch {
	case level != t.level:
		return 0
	case t.own != nil:
		return (t.own(x) - t.centre) / t.spread
	case t.column >= 0 && t.spread > 0:
		return (x[t.column] - t.centre) / t.spread
	case t.column < 0 || x[t.column] == t.centre:
		return 1
	case x[t.column] >= float64(t.levels): // a new level gets the mean of the offsets
		return 1 / float64(t.levels)
	}
	return 0
}

// ownTerm standardises a function over the sites. Without a constant, its origin matters.
func (s *Set) ownTerm(number int, own func(x []float64) float64) term {
	values := make([]float64, s.Sites())
	for site := range values {
		values[site] = own(s.Site(site))
	}
	scale := s.moments(values)
	if s.Trend == Zero || scale.Spread == 0 {
		scale.Centre, scale.Spread = 0, scale.aboutZero()
	}
	return term{column: -1, centre: scale.Centre, spread: scale.Spread, own: own, number: number}
}

func newBasis(s *Set) *Basis {
	terms, constantInputs := s.trendTerms()
	terms = s.forEachLevel(terms)
	b := &Basis{set: s, Dropped: constantInputs}
	if s.Trend == Constant && len(terms) == 1 {
		b.terms, b.mixes = terms, [][]float64{{1}}
		return b
	}
	b.orthonormalise(terms, s.meanProducts(terms))
	return b
}

// HasOffsets reports whether the trend has an offset for each level of a label.
func (l *Layout) HasOffsets(column int) bool {
	return l.Trend == Linear && l.Levels[column] > 1 && !l.IsGroup(column) && (l.Related == nil || column != *l.Related)
}

// trendTerms lists the terms, and counts the inputs that get no slope since they never vary.
func (s *Set) trendTerms() (terms []term, constantInputs int) {
	if s.Trend != Zero {
		terms = append(terms, term{column: -1})
	}
	for i, own := range s.Functions {
		terms = append(terms, s.ownTerm(i+1, own))
	}
	for k, scale := range s.Scales.Inputs {
		switch {
		case s.Trend != Linear || s.IsGroup(k) || s.IsSize(k) || s.Related != nil && k == *s.Related:
		case s.Levels[k] > 0:
			for level := 1; level < s.Levels[k]; level++ {
				terms = append(terms, term{column: k, centre: float64(level), levels: s.Levels[k]})
			}
		case scale.Spread > 0:
			terms = append(terms, term{column: k, centre: scale.Centre, spread: scale.Spread})
		default:
			constantInputs++
		}
	}
	return terms, constantInputs
}

// forEachLevel gives each Related level a copy of the terms.
func (s *Set) forEachLevel(terms []term) []term {
	all := slices.Clone(terms)
	for level := 1; level < s.RelatedLevels(); level++ {
		for _, t := range terms {
			t.level = level
			all = append(all, t)
		}
	}
	return all
}

// meanProducts is the lower triangle of the terms' Gram matrix over the rows, stored by rows.
func (s *Set) meanProducts(terms []term) []float64 {
	q := len(terms)
	gram, h := make([]float64, q*q), make([]float64, q)
	for site := range s.Sites() {
		weight := float64(len(s.RowsAt(site))) / float64(len(s.Y))
		for i, t := range terms {
			h[i] = t.at(s.Site(site), s.LevelAt(s.Site(site)))
			if h[i] != 0 {
				floats.AddScaled(gram[i*q:i*q+i+1], weight*h[i], h[:i+1])
			}
		}
	}
	return gram
}

// orthonormalise keeps the terms that earlier ones do not add up to, and sets their mixes.
func (b *Basis) orthonormalise(terms []term, gram []float64) {
	const collinear = 1e-10 // the share of a term's mean square that rounding may leave
	q := len(terms)
	var kept []int
	var factor [][]float64 // rows of the Cholesky factor of the kept terms' mean products
	for i, t := range terms {
		row := make([]float64, len(kept), len(kept)+1)
		for at, j := range kept {
			row[at] = gram[i*q+j]
		}
		substitute(factor, row)
		if rest := gram[i*q+i] - floats.Dot(row, row); rest > collinear*gram[i*q+i] {
			kept, b.terms, factor = append(kept, i), append(b.terms, t), append(factor, append(row, math.Sqrt(rest)))
		}
	}
	for i := range kept {
		unit := make([]float64, len(kept))
		unit[i] = 1
		substitute(factor, unit)
		b.mixes = append(b.mixes, unit[i:])
	}
	b.Dropped += q - len(kept)
}

// Len is the number of functions.
func (b *Basis) Len() int { return len(b.terms) }

// At sets h to the functions' values at x.
func (b *Basis) At(h, x []float64) {
	clear(h)
	for i, t := range b.terms {
		if v := t.at(x, b.set.LevelAt(x)); v != 0 { // as most indicators are
			floats.AddScaled(h[i:i+len(b.mixes[i])], v, b.mixes[i])
		}
	}
}

// Spanning lists the places in a list of the first sites that determine every coefficient.
// A sample without them may miss a level, or the few rows in which an input differs.
func (b *Basis) Spanning(sites []int32) (places []int) {
	const seen = 1e-3      // over all the rows, any direction's root mean square is 1 or more
	var unseen [][]float64 // the combinations of the functions that vanish at the sites so far
	for i := range b.Len() {
		unseen = append(unseen, make([]float64, b.Len()))
		unseen[i][i] = 1
	}
	h, values := make([]float64, b.Len()), make([]float64, b.Len())
	for place := 0; place < len(sites) && len(unseen) > 0; place++ {
		b.At(h, b.set.Site(int(sites[place])))
		pivot := 0
		for i, direction := range unseen {
			if values[i] = floats.Dot(direction, h); math.Abs(values[i]) > math.Abs(values[pivot]) {
				pivot = i
			}
		}
		if math.Abs(values[pivot]) < seen {
			continue
		}
		for i, direction := range unseen {
			if i != pivot {
				floats.AddScaled(direction, -values[i]/values[pivot], unseen[pivot])
			}
		}
		unseen, places = slices.Delete(unseen, pivot, pivot+1), append(places, place)
	}
	return places
}

// Terms sets every stride-th element of dst to the value of a term at x.
func (b *Basis) Terms(dst []float64, stride int, x []float64) {
	for i := range b.terms {
		dst[i*stride] = b.terms[i].at(x, b.set.LevelAt(x))
	}
}

// Mix returns how much term i adds to function i, and to each later one.
func (b *Basis) Mix(i int) []float64 { return b.mixes[i] }

// Slope sets h to the functions' derivatives with respect to one input, at x.
func (b *Basis) Slope(h, x []float64, column int) {
	clear(h)
	for i, t := range b.terms {
		switch {
		case t.level != b.set.LevelAt(x):
		case t.own != nil:
			floats.AddScaled(h[i:], b.difference(t, x, column), b.mixes[i])
		case t.column == column && t.spread > 0:
			floats.AddScaled(h[i:], 1/t.spread, b.mixes[i])
		}
	}
}

// difference is a central one, for a function that has no derivative.
func (b *Basis) difference(t term, x []float64, column int) float64 {
	const ofSpread, ofValue = 1e-6, 1e-12 // the second keeps the step clear of rounding
	step := max(ofSpread*b.set.Scales.Inputs[column].Spread, ofValue*math.Abs(x[column]))
	if step == 0 || b.set.Levels[column] > 0 {
		return 0
	}
	above, below := slices.Clone(x), slices.Clone(x)
	above[column] += step
	below[column] -= step
	return (t.at(above, t.level) - t.at(below, t.level)) / (above[column] - below[column])
}

// substitute solves with the rows of a lower triangle.
func substitute(factor [][]float64, h []float64) {
	for i, row := range factor {
		h[i] = (h[i] - floats.Dot(row[:i], h[:i])) / row[i]
	}
}
