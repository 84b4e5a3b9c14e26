package model

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/infer"
)

// Sum is a weighted sum of the latent process at some points.
type Sum = infer.Functional

// Open is an input whose effect is left to the rows, whatever its length says: the prior
// gains a wide term for its slope, if it is a number, and for the offset of each of the Values.
type Open struct {
	Column int
	Values []float64
}

// Sums returns the covariance of some sums, on the scale that is modelled, and how far
// opening an input moves their means. open may be nil.
func (p *Posterior) Sums(ctx context.Context, sums []Sum, open *Open) (shift []float64, joint *mat.Dense, err error) {
	c, err := p.latent(ctx)
	if err != nil {
		return nil, nil, err
	}
	internal := make([]Sum, len(sums))
	for a, sum := range sums {
		internal[a] = Sum{X: p.Set.Warp(sum.X), Weights: slices.Clone(sum.Weights)}
		for i := range sum.Weights {
			internal[a].Weights[i] *= p.Set.UnitAt(p.pointOf(sum.X, i))
		}
	}
	return c.function.Sums(ctx, internal, p.openFunctions(open))
}

// openFunctions each vary by about 1 over the rows, as the target does in internal units.
func (p *Posterior) openFunctions(open *Open) (functions []func(x []float64) float64) {
	if open == nil {
		return nil
	}
	k := open.Column
	if scale := p.Set.Scales.Inputs[k]; slices.Contains(p.Set.Numeric(), k) {
		functions = append(functions, func(x []float64) float64 { return (x[k] - scale.Centre) / scale.Spread })
	}
	for _, value := range open.Values {
		point := slices.Clone(p.Set.Input(0))
		point[k] = value
		value = p.Set.Warp(point)[k]
		functions = append(functions, func(x []float64) float64 {
			if x[k] == value {
				return 1
			}
			return 0
		})
	}
	return functions
}
