package sample

import "gonum.org/v1/gonum/floats"

// Coefficient is one of the trend's, for a function in the user's units. Its value is
// Offset plus the product of Weights with the internal coefficients.
type Coefficient struct {
	Column  int // the input of a slope or a level, or else −1
	Level   int // from 1, or else 0
	Own     int // which of the user's functions, from 1, or else 0
	Related int // the Related level whose trend it is of
	Offset  float64
	Weights []float64
}

// Coefficients lists those of the functions that the basis kept, each intercept before its slopes.
func (s *Set) Coefficients() (all []Coefficient) {
	b, intercept := s.Basis, 0
	for i, t := range b.terms {
		c := Coefficient{Column: t.column, Own: t.number, Related: t.level, Weights: make([]float64, b.Len())}
		floats.ScaleTo(c.Weights[i:], s.UnitOf(t.level), b.mixes[i])
		switch {
		case t.spread > 0:
			floats.Scale(1/t.spread, c.Weights)
			if t.centre != 0 { // which only a trend with an intercept takes off
				floats.AddScaled(all[intercept].Weights, -t.centre, c.Weights)
			}
		case t.column >= 0:
			c.Level = int(t.centre)
		default:
			c.Offset, intercept = s.shift(t.level), i
		}
		all = append(all, c)
	}
	return all
}
