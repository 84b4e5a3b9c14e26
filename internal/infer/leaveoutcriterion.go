package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// crossValidated is the criterion of Rasmussen and Williams, section 5.4.2. With
// α = P·y, twice its value is Σ (αᵢ²/Pᵢᵢ − log Pᵢᵢ + log 2π). The likelihood's
// curvature stands in for its own.
type crossValidated struct {
	*Evaluator
	precision
	alpha []float64
	whole *linalg.Matrix // P, and then its rows times √c
}

// NewLeaveOneOut returns the leave-one-out criterion of an exact process.
func (m *Process) NewLeaveOneOut() Criterion {
	return &crossValidated{Evaluator: m.NewEvaluator()}
}

func (c *crossValidated) Value(ctx context.Context, workers int, at Point) (Value, error) {
	if _, err := c.Evaluator.Value(ctx, workers, at); err != nil {
		return Value{}, err
	}
	if err := c.invert(ctx, workers, c.system(), c.trend); err != nil {
		return Value{}, err
	}
	c.alpha = c.system().solveResidual(c.alpha, c.trend)
	v := Value{c.rest.LogDet - c.system().Chol.LogDet(), c.rest.Quad, c.rest.Count}
	for i, p := range c.diagonal {
		if p > 0 {
			v = Value{v.LogDet - math.Log(p), v.Quad + c.alpha[i]*c.alpha[i]/p, v.Count + 1}
		}
	}
	return v, nil
}

// Gradient is ½·tr(W·∂K), for W = P·diag(c)·P − (bαᵀ + αbᵀ), with b = P·u,
// uᵢ = αᵢ/Pᵢᵢ and cᵢ = 1/Pᵢᵢ + uᵢ². One product of matrices serves all parameters.
func (c *crossValidated) Gradient(ctx context.Context, workers int, scale float64, grad []float64) error {
	n, s := len(c.diagonal), c.system()
	if c.whole == nil {
		c.whole = linalg.NewMatrix(n, n)
	}
	if err := c.each(ctx, workers, func(i, j int, x float64) { *c.whole.At(i, j), *c.whole.At(j, i) = x, x }); err != nil {
		return err
	}
	u, roots, b := linalg.Vector(n), make([]float64, n), make([]float64, len(c.alpha))
	for i, p := range c.diagonal {
		if p > 0 {
			miss := c.alpha[i] / p
			u[i], roots[i] = -miss/scale, math.Sqrt(1/p+miss*miss/scale)
		}
	}
	c.whole.SubMulVec(b, u)
	tiles := linalg.Tiles(n)
	for j := range tiles {
		for i, root := range roots {
			floats.Scale(root, c.whole.Panel(j)[i*width:][:width])
		}
	}
	s.addWorkers(workers)
	partial := make([]float64, tiles*len(grad))
	if err := parallel.For(ctx, workers, tiles, func(worker, j int) error {
		t := (*simd.Tile)(simd.Floats(simd.Area))
		for i := range j + 1 {
			for k := range t {
				row, column := i*width+k/width, j*width+k%width
				t[k] = b[row]*c.alpha[column] + c.alpha[row]*b[column]
			}
			simd.MulSub(t, c.whole.Panel(i), c.whole.Panel(j))
			s.Take(worker, i, j, t)
		}
		s.trace(worker, partial[j*len(grad):][:len(grad)])
		return nil
	}); err != nil {
		s.workers = nil // they hold part of a sum
		return err
	}
	addUp(grad, partial)
	floats.Scale(2, b)
	c.at.Sites.Back(c.ofSites(grad), s.Observed, b[:n], nil)
	for part := range c.rest.Parts {
		c.at.Sites.BackWithin(c.ofSites(grad), part, 1/scale)
	}
	floats.Scale(0.5, grad)
	return nil
}
