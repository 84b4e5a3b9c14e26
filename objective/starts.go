package objective

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/kernel"
)

// firstStart is the default start: moderate lengths and noise, with each
// further term of a sum shorter and weaker than the last.
func (o *Objective) firstStart() []float64 {
	values, terms := make([]float64, len(o.params)), o.terms()
	for i := range o.params {
		p := &o.params[i]
		rank := float64(slices.Index(terms, p.Term))
		switch values[i] = p.unit; p.Role {
		case noiseRole:
			values[i] *= 0.3
		case cov.Amplitude:
			values[i] /= math.Pow(3, rank)
		case cov.Length:
			values[i] *= o.diagonal(p) / math.Pow(3, rank)
		case cov.Period:
			if periods := o.model.Set.Periods(p.Columns[0], 1); len(periods) > 0 {
				values[i] = periods[0]
			}
		default:
		}
	}
	return values
}

// terms lists the leaves that hold an amplitude.
func (o *Objective) terms() []int {
	var leaves []int
	for i := range o.params {
		if o.params[i].Role == cov.Amplitude {
			leaves = append(leaves, o.params[i].Leaf)
		}
	}
	return leaves
}

// diagonal is √d for the d varying inputs of p's leaf: distances grow by that.
func (o *Objective) diagonal(p *param) float64 {
	d := 0.0
	for i := range o.params {
		if q := &o.params[i]; q.Leaf == p.Leaf && q.Role == p.Role && q.unit > 0 {
			d += float64(len(q.Columns))
		}
	}
	return math.Sqrt(d)
}

// spacing is the finest gap between the values of p's inputs.
func (o *Objective) spacing(p *param) float64 {
	least := math.Inf(1)
	for _, column := range p.Columns {
		if s := o.model.Set.Scales.Inputs[column]; s.Spread > 0 {
			least = min(least, s.Spacing)
		}
	}
	return least
}

// findPeriods lists likely values for each parameter that is a free period.
func (o *Objective) findPeriods() [][]float64 {
	periods := make([][]float64, len(o.params))
	for _, i := range o.free {
		if p := &o.params[i]; p.Role == cov.Period {
			periods[i] = o.model.Set.Periods(p.Columns[0], 4)
		}
	}
	return periods
}

func logUniform(rng *rand.Rand, low, high float64) float64 { return between(low, high, rng.Float64()) }

// between goes from low to high on a log scale as t goes from 0 to 1.
func between(low, high, t float64) float64 { return low * math.Pow(high/low, t) }

// candidates lists the parameters that start i chooses among.
func (s *Search) candidates(i int, rng *rand.Rand) [][]float64 {
	o := s.space.Objective
	if i == 0 {
		return [][]float64{o.values(nil)}
	}
	count := 1
	if i%2 == 1 {
		count = 4
	}
	all := make([][]float64, count)
	for c := range all {
		all[c] = s.draw(i, c, rng)
	}
	return all
}

// draw makes candidate c of start i.
func (s *Search) draw(i, c int, rng *rand.Rand) []float64 {
	o := s.space.Objective
	values, terms := o.values(nil), o.terms()
	band := map[int]float64{} // of each term: 0 is the longest
	for rank, at := range rng.Perm(len(terms)) {
		band[terms[at]] = float64(rank)
	}
	common := (float64(i/2%4) + rng.Float64()) / 4
	for _, at := range o.free {
		p := &o.params[at]
		switch p.Role {
		case noiseRole:
			values[at] = p.unit * logUniform(rng, 1e-2, 1) / math.Pow(10, float64(len(terms)-1)/2)
		case cov.Amplitude:
			values[at] = p.unit / math.Pow(10, band[p.Term]/2)
		case cov.Length:
			switch {
			case p.Kind == kernel.KindLinear:
				values[at] = p.unit * o.diagonal(p) * logUniform(rng, 0.3, 3)
			case len(terms) > 1:
				values[at] = between(7*p.unit, o.spacing(p), (band[p.Term]+rng.Float64())/float64(len(terms)))
			case i%2 == 1:
				values[at] = p.unit * o.diagonal(p) * between(0.01, 4, common)
			default:
				values[at] = p.unit * o.diagonal(p) * logUniform(rng, 0.1, 10)
			}
		case cov.Period:
			if periods := s.periods()[at]; len(periods) > 0 {
				values[at] = periods[c%len(periods)]
			}
		case cov.Shape:
			values[at] = logUniform(rng, p.Low, p.High)
		default:
			values[at] = logUniform(rng, 0.3, 3)
		}
		values[at] = p.clamp(values[at])
	}
	return values
}
