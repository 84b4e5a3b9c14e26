package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
)

// plan is a way to draw the lengths of a random start. No one plan suits every
// table, so starts take turns among them.
type plan int

const (
	scattered plan = iota // each near the size of the data
	sparse                // the same, but some so long that their inputs are off
	fine                  // all near the gap between rows
	medium                // all between that gap and the size of the data
	single                // one short, and the rest long
	patchy                // each anywhere from short to off
	banded                // each term of a sum in its own band of scales
)

// planOrder gives start i its plan. The first six, which always run, cover every scale.
var planOrder = []plan{fine, sparse, fine, single, medium, sparse, scattered, patchy, sparse, scattered}

// A start is the best of a few draws. Plans that switch inputs off need more.
const (
	usualDraws  = 3
	sparseDraws = 6
	singleDraws = 12
)

// The plan sparse gives this share of the inputs a length of so many spreads.
const (
	offChance = 0.35
	offLength = 100
)

// proposal is what one candidate for a start is drawn from.
type proposal struct {
	plan
	along float64         // from 0 to 1 over the plan's range of common lengths
	short *model.Param    // the parameter that the plan single shortens
	bands map[int]float64 // of each term of a sum, from 0 for the longest
	peak  int             // which of the likely periods to take
}

// candidates lists the parameters that start i chooses among, by their values.
func (s *Space) candidates(i int, rng *rand.Rand) [][]float64 {
	if i == 0 {
		return [][]float64{s.start}
	}
	terms := s.Terms()
	lengths := slices.DeleteFunc(slices.Clone(s.Free), func(i int) bool { return s.Table[i].Role != cov.Length })
	rng.Shuffle(len(lengths), func(a, b int) { lengths[a], lengths[b] = lengths[b], lengths[a] })
	d, count := proposal{plan: planOrder[i%len(planOrder)], bands: map[int]float64{}}, usualDraws
	switch {
	case len(terms) > 1:
		d.plan = banded
	case d.plan == scattered:
		count = 1 // unscreened, which keeps the starts diverse
	case d.plan == sparse || d.plan == patchy:
		count = sparseDraws
	case d.plan == single:
		count = min(max(len(lengths), count), singleDraws)
	}
	all := make([][]float64, count)
	for c := range all {
		for rank, at := range rng.Perm(len(terms)) {
			d.bands[terms[at]] = float64(rank)
		}
		d.along, d.peak = (float64(c)+rng.Float64())/float64(count), c
		if len(lengths) > 0 {
			d.short = &s.Table[lengths[c%len(lengths)]]
		}
		if d.plan == banded && i%4 != 0 { // the bands would hide what the period is worth
			d.peak = 0
		} else if d.plan == banded {
			d.peak = i / 4
		}
		all[c] = s.draw(d, rng)
	}
	return all
}

func (s *Space) draw(d proposal, rng *rand.Rand) []float64 {
	values := s.Table.Starts(nil)
	for _, i := range s.Free {
		p := &s.Table[i]
		switch p.Role {
		case cov.Noise:
			values[i] = p.Unit * logUniform(rng, 0.02, 0.3) / math.Pow(model.TermRatio, float64(len(d.bands)-1))
			if d.plan == fine { // lest the fine structure pass for noise
				values[i] /= 3
			}
		case cov.Amplitude:
			values[i] = p.Unit / math.Pow(model.TermRatio, d.bands[p.Term])
		case cov.Length:
			values[i] = p.Unit * s.drawLength(p, d, rng)
		case cov.Period:
			if periods := s.Set.Periods(p.Columns[0]); len(periods) > 0 {
				values[i] = periods[d.peak%len(periods)]
			}
		case cov.Shape:
			low, high := p.Coordinate(p.Low), p.Coordinate(p.High)
			values[i] = p.ValueAt(low + rng.Float64()*(high-low))
		default:
			values[i] = logUniform(rng, 0.3, 3)
		}
		values[i] = p.Clamp(values[i])
	}
	return values
}

// drawLength is in units of the input's spread.
func (s *Space) drawLength(p *model.Param, d proposal, rng *rand.Rand) float64 {
	diagonal, gap := p.Diagonal, s.gap(p)
	// Rows in far-apart clusters are much closer than their spread suggests.
	if packed := s.spacing(p) * float64(s.Set.Sites()) / (2 * p.Unit); packed < 0.05 && d.plan == fine {
		gap *= packed
	}
	switch {
	case p.Kind == kind.Linear:
	case d.plan == banded:
		return between(7*diagonal, gap, (d.bands[p.Term]+rng.Float64())/float64(len(d.bands)))
	case d.plan == fine && diagonal > 1.5: // in many dimensions the gap is itself long
		return gap * between(0.25, 2, d.along)
	case d.plan == fine:
		return gap * between(1, 4, d.along)
	case d.plan == medium:
		return math.Sqrt(gap*diagonal) * between(0.3, 2, d.along)
	case d.plan == single && p == d.short:
		return logUniform(rng, 0.06, 0.2)
	case d.plan == single:
		return 2 * diagonal
	case d.plan == patchy:
		return diagonal * logUniform(rng, 0.03, 30)
	case d.plan == sparse && diagonal > 1 && rng.Float64() < offChance:
		return offLength
	}
	return diagonal * logUniform(rng, 0.25, 3)
}

func logUniform(rng *rand.Rand, low, high float64) float64 { return between(low, high, rng.Float64()) }

// between goes from low to high on a log scale as t goes from 0 to 1.
func between(low, high, t float64) float64 { return low * math.Pow(high/low, t) }

// spacing is the finest gap between the values of p's inputs.
func (s *Space) spacing(p *model.Param) float64 {
	least := math.Inf(1)
	for _, column := range p.Columns {
		if s.Set.Scales.Inputs[column].Spread > 0 {
			least = min(least, s.Set.Spacing(column))
		}
	}
	if p.Spherical {
		return least * cov.KmPerDegree
	}
	return least
}

// gap is roughly how far apart neighbouring rows are along one of p's inputs,
// in units of its spread.
func (s *Space) gap(p *model.Param) float64 {
	const span = 3.5 // about uniformSpan
	return span * math.Pow(float64(s.Set.Sites()), -1/(p.Diagonal*p.Diagonal)) / p.Diagonal
}
