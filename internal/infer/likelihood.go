// Package infer computes a Gaussian process's likelihood and posterior in internal
// units, given a Gaussian observation at each site.
//
// The exact and the nearest-neighbour likelihood differ only in how they whiten
// the columns [H y] of trend functions and target. The trend's coefficients,
// the restricted likelihood and repeated rows are handled once, above both.
package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// Process is a prior over some sites. It does not change.
type Process struct {
	Set        *sample.Set
	Kernel     *cov.Kernel
	SiteParams int // how many parameters the observations have
	Restricted bool
	Ridge      float64 // the prior precision of the trend's coefficients
	Terms      *Terms  // nil for the exact likelihood

	factored *System // spares the exact likelihood its work at one point
}

// Point is where a likelihood is taken. Derivatives are with respect to the
// logarithms of Theta, and then of the parameters behind Sites.
type Point struct {
	Theta  []float64
	Sites  observe.Sites
	Jitter float64 // added to the diagonal; it grows as the sum of the squared amplitudes
}

func (p Point) equal(other Point) bool {
	return slices.Equal(p.Theta, other.Theta) && p.Sites == other.Sites && p.Jitter == other.Jitter
}

// Derivatives is the length of a gradient.
func (m *Process) Derivatives() int { return len(m.Kernel.Params) + m.SiteParams }

// ofSites is the part of a gradient that belongs to the observations.
func (m *Process) ofSites(grad []float64) []float64 { return grad[len(m.Kernel.Params):] }

// Bytes estimates the memory of an Evaluator.
func (m *Process) Bytes() uint64 {
	rows, columns := m.Set.Sites(), m.Set.Basis.Len()+1
	if m.Terms != nil {
		return m.neighborBytes()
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
	// whiten fits the trend to a Z with ZᵀZ = [H y]ᵀK⁻¹[H y]. It returns the terms that
	// do not involve Z: log|K|, and the scatter within sites.
	whiten(ctx context.Context, workers int, at Point, trend *Trend) (rest sample.Scatter, err error)
	// rows counts the sites that Z covers.
	rows() int
	// gradient sets grad to that of log|K| + Σ ‖Z·c‖², over the c in combinations.
	gradient(ctx context.Context, workers int, combinations [][]float64, grad []float64) error
	// information adds up the curvature of half of log|K| + ‖Z·c‖², in the wanted derivatives.
	information(ctx context.Context, workers int, c []float64, wanted []int, info *mat.SymDense) error
}

// Evaluator holds the matrices for one evaluation at a time.
type Evaluator struct {
	*Process
	whitener     whitener
	weight       float64 // of each term, when they are a subset
	trend        *Trend
	at           Point
	rest         sample.Scatter
	combinations [][]float64
}

// NewEvaluator allocates about m.Bytes().
func (m *Process) NewEvaluator() *Evaluator {
	q := m.Set.Basis.Len()
	e := &Evaluator{Process: m, weight: 1, trend: newTrend(q), combinations: [][]float64{linalg.Vector(q + 1)}}
	for i := 0; m.Restricted && i < q; i++ {
		e.combinations = append(e.combinations, linalg.Vector(q+1))
	}
	if m.Terms == nil {
		e.whitener = newExact(m)
	} else {
		e.whitener, e.weight = &neighbors{Process: m}, m.Terms.Weight()
	}
	return e
}

// system is the factored covariance of an exact likelihood, at the last Value.
func (e *Evaluator) system() *System {
	whole, _ := e.whitener.(*exact)
	return whole.System
}

// Value evaluates the likelihood.
func (e *Evaluator) Value(ctx context.Context, workers int, at Point) (Value, error) {
	rest, err := e.whitener.whiten(ctx, workers, at, e.trend)
	if err != nil {
		return Value{}, err
	}
	e.at, e.rest = at, rest
	return e.assemble(e.trend, e.whitener.rows(), rest, e.weight), nil
}

// assemble puts a likelihood together from a fitted trend and the other terms.
func (m *Process) assemble(trend *Trend, rows int, rest sample.Scatter, weight float64) Value {
	v := Value{rest.LogDet, rest.Quad + trend.quad + m.Ridge*floats.Dot(trend.Beta, trend.Beta), rest.Count + float64(rows)}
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
	for part := range e.rest.Parts {
		e.at.Sites.BackWithin(e.ofSites(grad), part, 1/scale)
	}
	floats.Scale(e.weight/2, grad)
	return nil
}

// Information returns the average-information matrix at the last Value: a
// positive semidefinite stand-in for the Hessian that costs only O(n²). It
// covers the wanted derivatives.
func (e *Evaluator) Information(ctx context.Context, workers int, scale float64, wanted []int) (*mat.SymDense, error) {
	info := mat.NewSymDense(len(wanted), nil)
	if err := e.whitener.information(ctx, workers, e.residual(scale), wanted, info); err != nil {
		return nil, err
	}
	for part := range e.rest.Parts {
		slopes, some := make([]float64, e.Derivatives()), mat.NewVecDense(len(wanted), nil)
		e.at.Sites.BackWithin(e.ofSites(slopes), part, 0)
		for k, p := range wanted {
			some.SetVec(k, slopes[p])
		}
		info.SymRankOne(info, 1/(2*part.Count), some)
	}
	floats.Scale(e.weight, info.RawSymmetric().Data)
	return info, nil
}
