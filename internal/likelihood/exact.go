package likelihood

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// exact factors the whole covariance. With v = K⁻¹[H y]·c for each combination
// c, the gradient is tr(W·∂K) for W = K⁻¹ − Σ vvᵀ.
type exact struct {
	*System
	sites []int32

	// Made at the first gradient, since some callers want values only.
	inverse *linalg.Inverse
	z       [][]float64
	v       []float64 // a row of each v for each tile
	partial []float64 // a gradient for each block
}

func newExact(m *Model) *exact {
	n := m.Set.Sites()
	return &exact{System: m.NewSystem(n, linalg.NewCholesky(n)), sites: m.AllSites()}
}

func (e *exact) whiten(ctx context.Context, workers int, at Point) (*linalg.Matrix, int, sample.Within, error) {
	if err := e.Factor(ctx, workers, at, e.sites); err != nil {
		return nil, 0, sample.Within{}, err
	}
	return e.Z, len(e.sites), e.Rest(), nil
}

// alpha is element i of the first v.
func (e *exact) alpha(i int) float64 { return e.v[i/width*len(e.z)*width+i%width] }

func (e *exact) gradient(ctx context.Context, workers int, combinations [][]float64, grad []float64) error {
	if padded := linalg.Tiles(len(e.sites)) * width; e.inverse == nil {
		e.inverse = linalg.NewInverse(len(e.sites))
		e.v, e.partial = simd.Floats(padded*len(combinations)), make([]float64, e.inverse.Blocks()*len(grad))
		for range combinations {
			e.z = append(e.z, make([]float64, padded))
		}
	}
	for k, c := range combinations {
		e.Combine(e.z[k], c)
	}
	e.hire(workers)
	if err := e.inverse.Invert(ctx, workers, e.Chol, e.z, e.v); err != nil {
		return err
	}
	if err := e.inverse.Subtract(ctx, workers, e.v, e); err != nil {
		e.workers = nil // they hold part of a sum
		return err
	}
	addUp(grad, e.partial)
	target := combinations[0][len(e.h)]
	for i := range e.Observed { // a site's mean can move with the noise
		grad[len(grad)-2] += 2 * target * e.alpha(i) * e.Observed[i].DY
	}
	return nil
}

// EndBlock implements linalg.Sink, with System.Take.
func (e *exact) EndBlock(worker, block int) {
	e.trace(worker, e.partial[block*e.Derivatives():][:e.Derivatives()])
}

// addUp sets total to the sum of the parts, in order.
func addUp(total, parts []float64) {
	clear(total)
	for ; len(parts) > 0; parts = parts[len(total):] {
		floats.Add(total, parts[:len(total)])
	}
}

// information is ½·SᵀK⁻¹S, where the columns of S are ∂K·α.
func (e *exact) information(ctx context.Context, workers int, _ []float64, info *mat.SymDense) error {
	n, count := len(e.sites), e.Derivatives()
	s, weights := linalg.NewMatrix(n, count), linalg.NewMatrix(n, width).Panel(0)
	for i := range n {
		alpha := e.alpha(i)
		*s.At(i, count-2), *s.At(i, count-1) = alpha*e.Observed[i].DVar, alpha
		for c := range width {
			weights[i*width+c] = alpha
		}
	}
	e.hire(workers)
	tiles := linalg.Tiles(n)
	err := parallel.For(ctx, min(workers, tiles/8), tiles, func(worker, j int) error {
		w := e.workers[worker]
		for i := range tiles {
			w.Contract(weights[i*simd.Area:][:simd.Area], e.Points.Group(i), e.Points.Group(j))
		}
		w.Columns(func(p int, row []float64) {
			for c := range e.diagonal(j) {
				*s.At(j*width+c, p) += row[c]
			}
		})
		return nil
	})
	if err != nil {
		e.workers = nil
		return err
	}
	e.Chol.Solve(s, count)
	gram(s, n, count, new(simd.Tile), func(i, j int, x float64) { info.SetSym(j, i, x/2) })
	return nil
}
