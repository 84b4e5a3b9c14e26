// Package sample prepares training rows for a likelihood: it checks them, puts
// them in a canonical order, scales the target, and gathers rows that share
// their inputs into sites. It is the only place that knows internal units.
package sample

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
)

// Layout says how rows are to be prepared.
type Layout struct {
	Levels    []int // how many categories each input has; zero for a number
	GapLevels []int // the level that stands for a gap in each of those
	Groups    []int // the inputs that label groups, and may take new values
	Related   *int  // the label whose levels each have a trend of their own, if any
	OwnUnits  bool  // whether they also have internal units of their own
	Trend     Trend
	Functions []func(x []float64) float64 // of the trend, besides those of Trend
	// Transform, unless nil, returns what is modelled in place of a target, and its slope.
	Transform func(y float64) (z, slope float64)
	Size      *int    // the column of exposures or trials, if any; it is no input, and its Scale is zero
	Apart     bool    // whether each row is a site of its own
	LogInputs []int   // the inputs whose logarithms the sites hold, and the Scales describe
	Longitude *int    // the input that is one, if any
	PlainLogs bool    // whether those have no knee above zero
	Scales    *Scales // nil to measure them on the rows
	Untrimmed bool    // whether extreme cells count in that
	Latent    *Scale  // of a process that is not on the target's scale
	// LatentVariance is that process's over the rows, of which a Doubt is then a share.
	LatentVariance float64
}

// IsGroup reports whether an input labels groups.
func (l *Layout) IsGroup(column int) bool { return slices.Contains(l.Groups, column) }

// IsSize reports whether a column holds exposures or trials.
func (l *Layout) IsSize(column int) bool { return l.Size != nil && *l.Size == column }

func (l *Layout) isLabel(column int) bool { return l.Levels[column] > 0 || l.IsGroup(column) }

// Set is prepared training data. It does not change.
type Set struct {
	Rows // as given, but for their gaps, which are filled
	Layout
	Basis *Basis

	levels    []Scale // of the target in each Related level, and last in the whole table
	logSum    float64 // the Jacobian of the Transform, and of the levels' own units
	echoSum   float64 // its part from rows that, without noise, only repeat the first of their site
	meanKnown float64 // of the known variances, in internal units
	mostKnown float64 // that is not extreme
	order     []int32 // rows, site by site
	first     []int32 // where each site's begin, and the last one's end
	sites     Sites
	meridian  float64   // the middle of the longitudes, or NaN
	knees     []float64 // of the logarithm of each of the LogInputs

	// Few callers need these, and each takes a sort.
	imputer  func() imputer
	spacings []func() float64
	peaks    []func() []peak
}

// New prepares rows that have passed Check.
func New(rows Rows, layout Layout) *Set {
	s := &Set{Rows: rows, Layout: layout, first: make([]int32, 1, len(rows.Y)+1), sites: newSites(rows.Dim(), len(rows.Y))}
	s.fillRows()
	s.findKnees()
	s.order = s.Order()
	if layout.Scales == nil {
		s.Scales = &Scales{Target: *cmp.Or(layout.Latent, new(s.measureTarget()))}
	}
	s.levels = s.measureLevels()
	s.gather(0)
	if layout.Scales == nil {
		s.Scales.Inputs = s.measureInputs()
	}
	s.deferSorts()
	s.Basis = newBasis(s)
	return s
}

// Standard returns the same sites, for a process with no trend whose unit is 1.
func (s *Set) Standard() *Set {
	other := *s
	other.Basis, other.Scales = &Basis{}, &Scales{Inputs: s.Scales.Inputs, Target: Scale{Spread: 1}}
	other.Related, other.OwnUnits, other.levels = nil, false, []Scale{other.Scales.Target}
	return &other
}

// Append returns a set with more rows, whose sites follow s's unchanged. See Extends.
func (s *Set) Append(more Rows) *Set {
	grown := *s
	grown.Rows, grown.order = s.Concat(more), slices.Clone(s.order)
	for _, i := range more.Order() {
		grown.order = append(grown.order, int32(len(s.Y))+i)
	}
	grown.first, grown.sites = slices.Clone(s.first), s.sites.clone(len(more.Y))
	grown.fillRows()
	grown.gather(len(s.Y))
	grown.deferSorts()
	return &grown
}

// Extends reports whether Append gives the sites that New would: new rows move fills, and may move knees and the meridian.
func (s *Set) Extends(more Rows) bool {
	grown := Set{Rows: more, Layout: s.Layout}
	grown.findKnees()
	for at, knee := range grown.knees {
		if knee < s.knees[at] {
			return false
		}
	}
	return s.Longitude == nil && s.Gaps == nil && !floats.HasNaN(more.WithGaps().X)
}

func (s *Set) deferSorts() {
	s.spacings, s.peaks = make([]func() float64, s.Dim()), make([]func() []peak, s.Dim())
	for column := range s.Dim() {
		s.spacings[column] = sync.OnceValue(func() float64 { return s.spacing(column) })
		s.peaks[column] = sync.OnceValue(func() []peak { return s.findPeaks(column) })
	}
}

// gather makes sites of the rows in order[from:].
func (s *Set) gather(from int) {
	s.measureKnown()
	var warped []float64
	for at := from; at < len(s.order); at++ {
		if len(warped) == 0 { // a short loop fetches the next rows, so that its cache misses overlap
			const fetched = 256
			warped = s.Warp(s.Select(s.order[at:min(at+fetched, len(s.order))]).X)
		}
		i := int(s.order[at])
		y, known := s.Internal(i)
		if at == from || s.Apart || !slices.Equal(s.Input(i), s.Input(int(s.order[at-1]))) {
			s.sites.open(warped[:s.Dim()], y, known)
			s.first = append(s.first, 0)
		} else {
			s.sites.add(y, known)
		}
		warped, s.first[len(s.first)-1] = warped[s.Dim():], int32(at+1)
		if s.Transform == nil && !s.OwnUnits || s.Side(i) != 0 { // a bound has a probability, and no density
			continue
		}
		stretch := math.Log(s.UnitAt(s.Input(i)) / s.Unit())
		if s.Transform != nil {
			_, slope := s.Transform(s.Y[i])
			stretch -= math.Log(slope)
		}
		s.logSum += stretch
		if known == 0 && len(s.RowsAt(s.Sites()-1)) > 1 {
			s.echoSum += stretch
		}
	}
}

// Sites is the number of distinct inputs.
func (s *Set) Sites() int { return len(s.first) - 1 }

// AllSites lists their numbers.
func (s *Set) AllSites() []int32 { return Sequence(s.Sites()) }

// All returns the sites.
func (s *Set) All() *Sites { return &s.sites }

// RowsAt lists the rows of a site.
func (s *Set) RowsAt(site int) []int32 { return s.order[s.first[site]:s.first[site+1]] }

// RowsOf lists the rows of some sites, site by site.
func (s *Set) RowsOf(sites []int32) (rows []int32) {
	for _, site := range sites {
		rows = append(rows, s.RowsAt(int(site))...)
	}
	return rows
}

// Canonical lists the rows site by site, in an order that does not depend on the given one.
func (s *Set) Canonical() []int32 { return s.order }

// Site returns a site's inputs, in the user's units but for Warp.
func (s *Set) Site(site int) []float64 { return s.sites.Input(site) }

// AppendSites appends the inputs of some sites, in a short loop whose cache misses overlap.
func (s *Set) AppendSites(x []float64, sites []int32) []float64 {
	x = slices.Grow(x, len(sites)*s.sites.dim)
	for _, site := range sites {
		x = append(x, s.Site(int(site))...)
	}
	return x
}

// Modelled returns a row after any Transform, with its known variance to first order.
func (s *Set) Modelled(i int) Row {
	row := s.Row(i, s.Size)
	if s.Transform != nil {
		z, slope := s.Transform(row.Y)
		row.Y, row.Known = z, row.Known*slope*slope
	}
	return row
}

// Observed lists the Modelled rows of each site, all in the units of the first Related level.
// Their known variances include their Doubt.
func (s *Set) Observed() [][]Row {
	rows, sites := make([]Row, len(s.order)), make([][]Row, s.Sites())
	for at, i := range s.order {
		rows[at] = s.asFirstLevel(int(i))
		if s.Latent != nil {
			rows[at].Known += s.doubt(int(i)) * s.LatentVariance
		} else {
			rows[at].Known += s.doubted(int(i)) * arith.Square(s.Unit())
		}
	}
	for site := range sites {
		sites[site] = rows[s.first[site]:s.first[site+1]]
	}
	return sites
}

// Internal returns a row's target and known variance in internal units. That includes its Doubt.
func (s *Set) Internal(row int) (y, known float64) {
	y, known = s.given(row)
	return y, known + s.doubted(row)
}

// doubted is the variance that a row's Doubt stands for, in internal units.
func (s *Set) doubted(row int) float64 {
	doubt := s.doubt(row)
	if doubt > 0 && s.Trend == Zero { // the unit is then the target's size, and not its spread
		scale := s.levels[s.LevelAt(s.Input(row))]
		doubt *= max(1-arith.Square(scale.Centre/scale.Spread), 0x1p-52)
	}
	return doubt
}

// HasKnown reports whether any row may have a known variance.
func (s *Set) HasKnown() bool { return s.NoiseVar != nil || s.Doubt != nil }

// given is Internal without the doubt.
func (s *Set) given(row int) (y, known float64) {
	level := s.LevelAt(s.Input(row))
	own, unit := s.Modelled(row), s.UnitOf(level)
	return (own.Y - s.shift(level)) / unit, own.Known / (unit * unit)
}

// MeanKnown is the mean of the rows' known variances, in internal units, but for extreme ones.
func (s *Set) MeanKnown() float64 { return s.meanKnown }

// Unit is the size of an internal unit of the target, or of its logarithm. It converts
// parameters. Among Related levels it is the first's, so a prediction needs UnitAt.
func (s *Set) Unit() float64 { return s.UnitOf(0) }

// External converts a mean and a variance at the point x to the units of the target, or of
// its logarithm.
func (s *Set) External(x []float64, mean, variance float64) (float64, float64) {
	level := s.LevelAt(x)
	unit := s.UnitOf(level)
	return s.shift(level) + mean*unit, variance * unit * unit
}

// Jacobian is what a negative log density gains from the Transform and the levels' own
// units, given the noise variance that the rows share.
func (s *Set) Jacobian(noiseVar float64) float64 {
	if noiseVar == 0 {
		return s.logSum - s.echoSum
	}
	return s.logSum
}
