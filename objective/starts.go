package objective

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
)

// fall is how much weaker each term of a sum starts than the last.
const fall = 3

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
			values[i] /= math.Pow(fall, rank)
		case cov.Length:
			values[i] *= p.diagonal / math.Pow(fall, rank)
		case cov.Period:
			if periods := o.model.Set.Periods(p.Columns[0]); len(periods) > 0 {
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

// setDiagonals tells each parameter √d, for the d inputs of its leaf that vary and
// are not switched off: distances grow by that.
func (o *Objective) setDiagonals() {
	type group struct {
		leaf int
		role cov.Role
	}
	inputs := map[group]float64{}
	for i := range o.params {
		if p := &o.params[i]; p.unit > 0 && !(p.fixed && p.start >= Unused) {
			inputs[group{p.Leaf, p.Role}] += float64(len(p.Columns))
		}
	}
	for i := range o.params {
		p := &o.params[i]
		p.diagonal = math.Sqrt(inputs[group{p.Leaf, p.Role}])
	}
}

// spacing is the finest gap between the values of p's inputs.
func (o *Objective) spacing(p *param) float64 {
	least := math.Inf(1)
	for _, column := range p.Columns {
		if o.model.Set.Scales.Inputs[column].Spread > 0 {
			least = min(least, o.model.Set.Spacing(column))
		}
	}
	return least
}

// gap is roughly how far apart neighbouring rows are along one of p's inputs,
// in units of its spread.
func (o *Objective) gap(p *param) float64 {
	return 3.5 * math.Pow(float64(o.Distinct()), -1/(p.diagonal*p.diagonal)) / p.diagonal
}
