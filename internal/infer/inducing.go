package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// inducingNugget, relative to the variance, lets any number of inducing sites be
// factored. It changes no covariance: what it hides falls to the remainder.
const inducingNugget = 1e-12

func nugget(variance float64) float64 {
	const least = 1e-60 // a linear kernel's variance can be zero
	return inducingNugget*variance + least
}

// inducing splits the process into a global part and a remainder. With the
// covariance of some sites factored as UᵀU, a point has the features φ = U⁻ᵀk. The
// global part is φᵀw with standard normal w, and the remainder has the covariance k − φᵀφ'.
type inducing struct {
	*System // of the sites with their observations, which only centre needs
	list    []int32
	factor  *linalg.Cholesky
	// centre is a first guess of w for each column of [H y]. Systems take its fit off
	// those columns, or their sums of squares would cancel where there is little noise.
	centre *linalg.Matrix
}

func (m *Process) newInducing(sites []int32) *inducing {
	n := len(sites)
	return &inducing{m.newSystem(n, linalg.NewCholesky(n)), sites, linalg.NewCholesky(n), linalg.NewMatrix(n, m.Set.Basis.Len()+1)}
}

// size is the number of features.
func (g *inducing) size() int {
	if g == nil {
		return 0
	}
	return len(g.list)
}

// move factors the sites' covariance at a point.
func (g *inducing) move(ctx context.Context, workers int, at Point) error {
	const margin = 100 // keeps the centre clear of what the nugget hides
	signal := g.Kernel.Signal(at.Theta)
	at.Jitter += margin * inducingNugget * signal * signal
	g.Move(at)
	if err := g.Factor(ctx, workers, g.list); err != nil {
		return err
	}
	if err := g.factor.Factor(ctx, workers, g, linalg.NewMatrix(0, 0)); err != nil {
		return err
	}
	alpha, w := linalg.Vector(g.size()), linalg.Vector(g.size())
	for c := range g.Set.Basis.Len() + 1 {
		for i := range alpha {
			alpha[i], w[i] = -*g.Z.At(i, c), 0
		}
		g.Chol.BackSolveVec(alpha)
		g.factor.SubMulVec(w, alpha)
		for i, x := range w {
			*g.centre.At(i, c) = x
		}
	}
	return nil
}

// Fill implements linalg.Source, for the function at the sites.
func (g *inducing) Fill(worker, i, j int, t *simd.Tile) {
	g.workers[worker].Fill(t[:], g.Points.Group(i), g.Points.Group(j))
	for r := 0; i == j && r < width; r++ {
		t[r*width+r] += nugget(t[r*width+r])
	}
}

// features sets the first columns of dst to those of count points.
func (g *inducing) features(w *cov.Worker, dst *linalg.Matrix, points cov.Points, count int) {
	fillBetween(w, dst, g.Points, g.size(), points, count)
	g.factor.Solve(dst, count)
}

// fillBetween sets dst to the covariances of some points with others, padded with zeros.
func fillBetween(w *cov.Worker, dst *linalg.Matrix, down cov.Points, rows int, across cov.Points, columns int) {
	for j := range linalg.Tiles(columns) {
		used := min(width, columns-j*width)
		for i := range linalg.Tiles(rows) {
			t := dst.Tile(i, j)
			w.Fill(t[:], down.Group(i), across.Group(j))
			clear(t[min(width, rows-i*width)*width:])
			for r := 0; r < width && used < width; r++ {
				clear(t[r*width+used : (r+1)*width])
			}
		}
	}
}

// weights is the posterior of the global part's w, from the terms' whitened columns.
// With Y those of the features and Z those of [H y], w has the precision A = I + YᵀY.
type weights struct {
	*inducing // nil without a global part
	precision *linalg.Cholesky
	cross     *linalg.Matrix // the factor of A, solved into the products of Y and Z
	negGram   *linalg.Matrix // −[Y Z]ᵀ[Y Z]
}

// solve integrates w out of the sums of squares, and fits the trend to what is left.
// It spoils negGram.
func (w *weights) solve(ctx context.Context, workers int, negGram *linalg.Matrix, trend *Trend, ridge float64) error {
	m, q := w.size(), len(trend.Beta)
	features, columns := linalg.First(m), linalg.First(q+1)
	explained := linalg.NewMatrix(q+1, q+1)
	if m > 0 { // the prior is m more rows, [I −centre]
		if w.precision == nil {
			w.precision, w.cross = linalg.NewCholesky(m), linalg.NewMatrix(m, q+1)
		}
		for i := range m {
			for c := range q + 1 {
				*w.cross.At(i, c) = -*negGram.At(i, m+c) - *w.centre.At(i, c)
			}
		}
		w.negGram = negGram
		if err := w.precision.Factor(ctx, workers, w, w.cross); err != nil {
			return err
		}
		explained.SubProduct(w.centre, w.centre, columns, columns, features)
		negate(explained, q+1)
		explained.SubProduct(w.cross, w.cross, columns, columns, features)
	}
	return trend.fitGram(func(i, j int) float64 { return *explained.At(j, i) - *negGram.At(m+j, m+i) }, ridge)
}

func negate(m *linalg.Matrix, columns int) {
	for j := range linalg.Tiles(columns) {
		floats.Scale(-1, m.Panel(j))
	}
}

// Fill implements linalg.Source, for A.
func (w *weights) Fill(_, i, j int, t *simd.Tile) {
	floats.ScaleTo(t[:], -1, w.negGram.Tile(i, j)[:])
	for r := 0; i == j && r < width; r++ {
		t[r*width+r]++
	}
}

// extend returns the combination of [Y Z] that has c for Z, and the least sum of
// squares. pull, unless nil, is added once the factor of A is solved into it.
func (w *weights) extend(c, pull []float64) []float64 {
	m := w.size()
	all := linalg.Vector(m + len(c))
	copy(all[m:], c)
	if m > 0 {
		copy(all, pull)
		w.cross.SubMulVec(all[:m], all[m:])
		w.precision.BackSolveVec(all[:m])
	}
	return all
}

// onFeatures returns what a combination of [Y Z] puts on the features, the centre's part included.
func (w *weights) onFeatures(all []float64) []float64 {
	m := w.size()
	part := slices.Clone(all[:m])
	w.centre.SubMulVec(part, all[m:])
	return part
}

// leftBy returns K − VᵀV for count points, over so many rows of V.
func leftBy(w *cov.Worker, points cov.Points, count int, v *linalg.Matrix, rows int) *linalg.Matrix {
	c, all := linalg.NewMatrix(count, count), linalg.First(count)
	fillBetween(w, c, points, count, points, count)
	c.SubProduct(v, v, all, all, linalg.First(rows))
	return c
}
