package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// exact factors the whole covariance. With v = K⁻¹[H y]·c for each combination
// c, the gradient is tr(W·∂K) for W = K⁻¹ − Σ vvᵀ.
type exact struct {
	*System // own, or a view of the process's factored
	process *Process
	own     *System
	sites   []int32

	// Made at the first gradient, since some callers want values only.
	inverse *linalg.Inverse
	z       [][]float64
	v       []float64 // a row of each v for each tile
	dValue  []float64 // of each site
	partial []float64 // a gradient for each block
}

func newExact(m *Process) *exact {
	return &exact{process: m, sites: m.Set.AllSites()}
}

func (e *exact) whiten(ctx context.Context, workers int, at Point, trend *Trend) (sample.Scatter, error) {
	if err := e.factorAt(ctx, workers, at); err != nil {
		return sample.Scatter{}, err
	}
	return e.Rest(), trend.Fit(e.Z, len(e.sites), e.Ridge)
}

func (e *exact) factorAt(ctx context.Context, workers int, at Point) error {
	if f := e.process.factored; f != nil && f.at.equal(at) {
		view := *f
		e.System, view.Process, view.workers = &view, e.process, nil
		return nil
	}
	if e.own == nil {
		e.own = e.process.newSystem(len(e.sites), linalg.NewCholesky(len(e.sites)))
	}
	e.System = e.own
	e.Move(at)
	return e.Factor(ctx, workers, e.sites)
}

func (e *exact) rows() int { return len(e.sites) }

func (e *exact) gradient(ctx context.Context, workers int, combinations [][]float64, grad []float64) error {
	if e.inverse == nil {
		padded := linalg.Tiles(len(e.sites)) * width
		e.inverse, e.dValue = linalg.NewInverse(len(e.sites)), make([]float64, len(e.sites))
		e.v, e.partial = simd.Floats(padded*len(combinations)), make([]float64, e.inverse.Blocks()*len(grad))
		for range combinations {
			e.z = append(e.z, make([]float64, padded))
		}
	}
	for k, c := range combinations {
		e.Combine(e.z[k], c)
	}
	e.addWorkers(workers)
	if err := e.inverse.Invert(ctx, workers, e.Chol, e.z, e.v); err != nil {
		return err
	}
	if err := e.inverse.Subtract(ctx, workers, e.v, e); err != nil {
		e.workers = nil // they hold part of a sum
		return err
	}
	addUp(grad, e.partial)
	target := combinations[0][e.Set.Basis.Len()]
	for i := range e.dValue {
		e.dValue[i] = 2 * target * e.v[i/width*len(e.z)*width+i%width]
	}
	e.at.Sites.Back(e.ofSites(grad), e.Observed, e.dValue, nil)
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
