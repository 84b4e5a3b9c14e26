// Package likelihood computes a Gaussian process's likelihood in internal
// units, as a log-determinant, a quadratic form and a row count.
//
// The exact and the nearest-neighbour likelihood differ only in how they whiten
// the columns [H y] of trend functions and target. The trend's coefficients,
// the restricted likelihood and repeated rows are handled once, above both.
package likelihood

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is what a likelihood is taken of. It does not change.
type Model struct {
	Set        *sample.Set
	Kernel     *cov.Kernel
	Restricted bool
	Terms      *Terms // nil for the exact likelihood
	// Factored, if set, spares the exact likelihood its work at that one point.
	Factored *System
}

// Point is where a likelihood is taken. Derivatives are listed in its order,
// with respect to log Theta, and to NoiseVar and Jitter themselves.
type Point struct {
	Theta    []float64
	NoiseVar float64 // of each row
	Jitter   float64 // added to the diagonal at each site
}

func (p Point) equal(other Point) bool {
	return slices.Equal(p.Theta, other.Theta) && p.NoiseVar == other.NoiseVar && p.Jitter == other.Jitter
}

// Derivatives is the length of a gradient.
func (m *Model) Derivatives() int { return len(m.Kernel.Params) + 2 }

// Bytes estimates the memory of an Evaluator.
func (m *Model) Bytes() uint64 {
	rows, columns := m.Set.Sites(), m.Set.Basis.Len()+1
	if m.Terms != nil {
		return 2*linalg.TriangleBytes(m.Terms.Neighbors) + uint64(m.Terms.Len())*uint64(128*linalg.Tiles(columns)+4*m.Terms.Neighbors+256*linalg.Tiles(m.Derivatives()))
	}
	return 2*linalg.TriangleBytes(rows) + uint64(rows)*8*uint64(64+3*columns+2*m.Derivatives())
}

// Value is a likelihood in parts.
type Value struct{ LogDet, Quad, Count float64 }

// NLL is the negative log likelihood once the whole covariance is multiplied by scale.
func (v Value) NLL(scale float64) float64 {
	return (v.Quad/scale + v.LogDet + v.Count*math.Log(2*math.Pi*scale)) / 2
}

// whitener is one way to factor the covariance K of the sites.
type whitener interface {
	// whiten returns Z, with ZᵀZ = [H y]ᵀK⁻¹[H y], its number of rows, and the
	// terms that do not involve Z: log|K|, and the scatter within sites.
	whiten(ctx context.Context, workers int, at Point) (z *linalg.Matrix, rows int, rest sample.Within, err error)
	// gradient sets grad to that of log|K| + Σ ‖Z·c‖², over the c in combinations.
	gradient(ctx context.Context, workers int, combinations [][]float64, grad []float64) error
	// information adds up the curvature of half of log|K| + ‖Z·c‖², in the wanted derivatives.
	information(ctx context.Context, workers int, c []float64, wanted []int, info *mat.SymDense) error
}

// Evaluator holds the matrices for one evaluation at a time.
type Evaluator struct {
	*Model
	whitener     whitener
	weight       float64 // of each term, when they are a subset
	trend        *Trend
	rest         sample.Within
	combinations [][]float64
}

// NewEvaluator allocates about m.Bytes().
func (m *Model) NewEvaluator() *Evaluator {
	q := m.Set.Basis.Len()
	e := &Evaluator{Model: m, weight: 1, trend: NewTrend(q), combinations: [][]float64{linalg.Vector(q + 1)}}
	for i := 0; m.Restricted && i < q; i++ {
		e.combinations = append(e.combinations, linalg.Vector(q+1))
	}
	if m.Terms == nil {
		e.whitener = newExact(m)
	} else {
		e.whitener, e.weight = newNeighbors(m), m.Terms.Weight()
	}
	return e
}

// Value evaluates the likelihood.
func (e *Evaluator) Value(ctx context.Context, workers int, at Point) (Value, error) {
	z, rows, rest, err := e.whitener.whiten(ctx, workers, at)
	if err == nil {
		err = e.trend.Fit(z, rows, 0)
	}
	if err != nil {
		return Value{}, err
	}
	e.rest = rest
	return e.Assemble(e.trend, rows, rest, e.weight), nil
}

// Assemble puts a likelihood together from a fitted trend and the other terms.
func (m *Model) Assemble(trend *Trend, rows int, rest sample.Within, weight float64) Value {
	v := Value{rest.LogDet, rest.Quad + floats.Dot(trend.Residual, trend.Residual), rest.Count + float64(rows)}
	if m.Restricted { // + log|HᵀK⁻¹H| − log|HᵀH|, once, whatever the weight
		q := float64(len(trend.Beta))
		v.LogDet += (trend.logDet - q*math.Log(float64(len(m.Set.Y))/weight)) / weight
		v.Count -= q / weight
	}
	return Value{weight * v.LogDet, weight * v.Quad, weight * v.Count}
}

// residual returns the combination that picks (y − Hβ)/√scale.
func (e *Evaluator) residual(scale float64) []float64 {
	return floats.ScaleTo(e.combinations[0], -1/math.Sqrt(scale), e.trend.miss)
}

// Gradient sets grad to the derivatives of NLL(scale), at the last Value.
func (e *Evaluator) Gradient(ctx context.Context, workers int, scale float64, grad []float64) error {
	e.residual(scale)
	for i, c := range e.combinations[1:] { // ∂log|A| = Σ ∂‖Z·White[i]‖²
		floats.ScaleTo(c, 1/math.Sqrt(e.weight), e.trend.White[i])
	}
	if err := e.whitener.gradient(ctx, workers, e.combinations, grad); err != nil {
		return err
	}
	grad[len(grad)-2] += e.rest.DLogDet + e.rest.DQuad/scale
	floats.Scale(e.weight/2, grad)
	return nil
}

// Information returns the average-information matrix at the last Value: a
// positive semidefinite stand-in for the Hessian that costs only O(n²). It
// covers some of Theta, and then NoiseVar and Jitter.
func (e *Evaluator) Information(ctx context.Context, workers int, scale float64, some []int) (*mat.SymDense, error) {
	wanted := slices.Concat(some, []int{e.Derivatives() - 2, e.Derivatives() - 1})
	info := mat.NewSymDense(len(wanted), nil)
	if err := e.whitener.information(ctx, workers, e.residual(scale), wanted, info); err != nil {
		return nil, err
	}
	if noise := len(some); e.rest.Count > 0 {
		info.SetSym(noise, noise, info.At(noise, noise)+e.rest.DLogDet*e.rest.DLogDet/e.rest.Count/2)
	}
	floats.Scale(e.weight, info.RawSymmetric().Data)
	return info, nil
}
