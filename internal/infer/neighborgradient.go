package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// termSlopes is the working memory of a term's derivatives.
type termSlopes struct {
	inverse        *linalg.Matrix // M = U⁻ᵀ
	across, negF   *linalg.Matrix // [Y Z]ᵀ, and −C times its own columns
	g, half, negW  *linalg.Matrix
	pull, pullT    *linalg.Matrix // half the derivative for the features, and its transpose
	back, vT, negT *linalg.Matrix
	dValue         []float64
}

func (n *neighbors) readySlopes(t *term) {
	if t.termSlopes != nil {
		return
	}
	size, m, columns, matrix := n.Terms.size(), n.size(), n.columns(), linalg.NewMatrix
	t.termSlopes = &termSlopes{
		inverse: linalg.NewLower(size), across: matrix(columns, size), negF: matrix(columns, size),
		g: matrix(size, size), half: matrix(size, size), negW: matrix(size, size),
		pull: matrix(m, size), pullT: matrix(size, m), back: matrix(m, size), vT: matrix(size, m), negT: matrix(size, m),
		dValue: linalg.Vector(size),
	}
}

// adjoint is what every term's gradient needs of the whole.
type adjoint struct {
	moments *linalg.Matrix // C = Σ ccᵀ + A⁻¹, over the columns [Y Z]
	inverse *linalg.Matrix // of the inducing sites' factor
	centreT *linalg.Matrix // the centre's transpose, in the rows of Z
}

func (n *neighbors) newAdjoint(combinations [][]float64) adjoint {
	m, columns := n.size(), n.columns()
	a := adjoint{linalg.NewMatrix(columns, columns), linalg.NewLower(m), linalg.NewMatrix(columns, m)}
	stacked := linalg.NewMatrix(len(combinations), columns)
	for k, c := range combinations {
		for j, x := range n.extend(c, nil) {
			*stacked.At(k, j) = x
		}
	}
	a.moments.SubUpper(stacked, stacked, columns, linalg.First(len(combinations)))
	if m > 0 {
		n.precision.InvertTo(a.inverse)
		a.moments.SubUpper(a.inverse, a.inverse, m, linalg.First(m))
		n.factor.InvertTo(a.inverse)
	}
	negate(a.moments, columns)
	a.moments.Mirror(columns)
	for i := range m {
		for c := m; c < columns; c++ {
			*a.centreT.At(c, i) = *n.centre.At(i, c-m)
		}
	}
	return a
}

// With C held fixed, a term is the log-determinant of its own pivots plus tr(X·C·Xᵀ),
// for its own whitened rows X. Its derivatives go to the remainder's covariance and
// to the features, and from those to the kernel.
func (n *neighbors) gradient(ctx context.Context, workers int, combinations [][]float64, grad []float64) error {
	a := n.newAdjoint(combinations)
	total, err := n.sum(ctx, workers, func(t *term, l *lane) {
		n.readySlopes(t)
		t.backRemainder(a, n.columns())
		if n.inducing != nil {
			t.backFeatures(a, n.columns(), l.sums)
		}
	})
	if err != nil {
		return err
	}
	copy(grad, total.grad)
	if n.inducing != nil {
		floats.Add(grad, n.backFactor(a, total.sums))
	}
	return nil
}

// backRemainder takes W = BᵀP + PᵀB for the remainder's covariance. B is the own rows
// of M, and P = −GᵀM, where G is [Y Z]·C·Xᵀ with its own rows G₀ replaced by (G₀ − I)/2.
func (t *term) backRemainder(a adjoint, columnCount int) {
	size, columns := t.all.To, linalg.First(columnCount)
	t.Chol.InvertTo(t.inverse)
	t.across.SetTranspose(t.whitened, columns, t.all)
	t.negF.SetNegProduct(a.moments, t.across, columns, t.own, columns)
	t.g.SetNegProduct(t.across, t.negF, t.all, t.own, columns)
	for i := t.own.From; i < size; i++ {
		*t.g.At(i, i)--
	}
	for j := t.own.From / width; j < linalg.Tiles(size); j++ {
		own := t.g.Panel(j)[t.own.From*width : size*width]
		floats.Scale(0.5, own)
	}
	t.half.SetNegProduct(t.g, t.inverse, t.own, t.all, t.all)
	t.negW.Clear(t.all, t.all)
	t.negW.SubUpper(t.inverse, t.half, size, t.own)
	t.negW.SubUpper(t.half, t.inverse, size, t.own)
	if t.global != nil {
		t.negW.Mirror(size)
		t.pull.SetNegProduct(t.transposedFeatures(), t.negW, linalg.First(t.global.size()), t.all, t.all)
	}
	for j := range linalg.Tiles(size) {
		for i := range j + 1 {
			t.Take(0, i, j, t.negW.Tile(i, j))
		}
	}
	// A site's value moves with the noise only if its rows differ in their known variance.
	clear(t.dValue)
	for j := range linalg.Tiles(size) {
		for i := max(t.own.From/width, j); i < linalg.Tiles(size); i++ {
			from := max(t.own.From-i*width, 0)
			simd.VecMulSub((*simd.Row)(t.dValue[j*width:(j+1)*width]), t.negF.Panel(i)[(columnCount-1)*width+from:], 1, t.inverse.Tile(i, j)[from*width:])
		}
	}
	floats.Scale(-1, t.dValue)
	t.at.Sites.Back(t.workers[0].sites, t.Observed, t.dValue[:size], nil)
}

func (t *term) transposedFeatures() *linalg.Matrix {
	t.vT.SetTranspose(t.features, t.all, linalg.First(t.global.size()))
	return t.vT
}

// backFeatures follows backRemainder, which leaves V·W in pull for the features V.
// Half their derivative is F·B − V·W, where F is what C·Xᵀ puts on the features.
// It adds that times Vᵀ to sums, for backFactor.
func (t *term) backFeatures(a adjoint, columnCount int, sums *linalg.Matrix) {
	m := t.global.size()
	features := linalg.First(m)
	negate(t.pull, t.all.To)
	t.negT.SetTranspose(t.negF, t.own, features)
	t.negT.SubProduct(t.negF, a.centreT, t.own, features, linalg.Range{From: m, To: columnCount})
	t.pull.SubProduct(t.negT, t.inverse, features, t.all, t.own)
	t.back.SetNegProduct(a.inverse, t.pull, features, t.all, features)
	for j := range linalg.Tiles(t.all.To) {
		for i := range m / width {
			t.workers[0].Contract(t.back.Tile(i, j)[:], t.global.Points.Group(i), t.Points.Group(j))
		}
	}
	t.pullT.SetTranspose(t.pull, t.all, features)
	sums.SubUpper(t.pullT, t.vT, m, t.all)
}

// backFactor returns the gradient through the inducing sites' covariance. With M
// the inverse of its factor, the derivative for that is Mᵀ·sums·M.
func (n *neighbors) backFactor(a adjoint, sums *linalg.Matrix) []float64 {
	m, w := n.size(), n.workers[0]
	features, half := linalg.First(m), a.moments // which has served
	sums.Mirror(m)
	half.SetNegProduct(sums, a.inverse, features, features, features)
	sums.Clear(features, features)
	sums.SubUpper(a.inverse, half, m, features)
	for j := range m / width {
		diagonal := sums.Tile(j, j)
		for r := range width {
			diagonal[r*width+r] *= 1 + inducingNugget
		}
		cov.Scale(diagonal[:], 0.5) // every other tile also stands for its mirror image
		for i := range j + 1 {
			w.Contract(sums.Tile(i, j)[:], n.Points.Group(i), n.Points.Group(j))
		}
	}
	grad := make([]float64, n.Derivatives())
	w.Total(grad)
	floats.Scale(2, grad)
	return grad
}
