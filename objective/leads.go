package objective

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
)

// leads lists the optimum x with one input switched off, for the inputs that it
// barely needs. The likelihood often has a second optimum there, behind a low
// ridge, which few random starts reach.
//
// The likelihood is nearly quadratic in 1/ℓ², and taking that to zero is like a
// step of ½ in log ℓ. The curvature gives its cost, and how the others respond.
func (s *Search) leads(x []float64, curvature *mat.SymDense) [][]float64 {
	var felt, long []int // coordinates; positions among those
	for a, i := range s.space.coordinates {
		p := &s.space.params[i]
		if curvature.IsEmpty() || x[a] <= s.Lower[a] || x[a] >= s.Upper[a] || curvature.At(a, a) < 0.01 {
			continue
		}
		if p.Role == cov.Length && x[a] > math.Log(3*p.unit) && !p.constrained() {
			long = append(long, len(felt))
		}
		felt = append(felt, a)
	}
	if len(long) == 0 {
		return nil
	}
	var part, spread mat.SymDense
	var chol mat.Cholesky
	if part.SubsetSym(curvature, felt); !chol.Factorize(&part) || chol.InverseTo(&spread) != nil {
		return nil
	}
	slices.SortStableFunc(long, func(k, l int) int { return cmp.Compare(spread.At(l, l), spread.At(k, k)) })
	var leads [][]float64
	for _, k := range long {
		if cost := 0.5 * 0.25 / spread.At(k, k); cost > 2 || len(leads) == 2 {
			break
		} else if cost < 0.2 { // no ridge: the search could have gone there
			continue
		}
		lead := slices.Clone(x)
		for l, a := range felt {
			lead[a] += max(-1, min(1, 0.5*spread.At(l, k)/spread.At(k, k)))
		}
		lead[felt[k]] = s.Upper[felt[k]]
		leads = append(leads, lead)
	}
	return leads
}
