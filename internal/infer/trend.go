package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

const width = simd.Width

// Trend is the generalised least squares fit of the target on the trend's
// functions. With A = HᵀK⁻¹H, the coefficients have covariance A⁻¹.
type Trend struct {
	Beta     []float64
	White    [][]float64 // q rows with WhiteᵀWhite = A⁻¹, each a linalg.Vector with a last 0 for the target
	Residual []float64   // whitened, and padded with zeros to whole tiles

	quad   float64   // the residual's sum of squares
	logDet float64   // of A
	miss   []float64 // (β, −1), which picks Hβ − y
	stride int
	gram   []float64 // of [H y]; then White's storage
	tile   simd.Tile
}

// newTrend makes room for q functions.
func newTrend(q int) *Trend {
	t := &Trend{miss: linalg.Vector(q + 1), stride: linalg.Tiles(q+1) * width}
	t.Beta, t.miss[q], t.gram = t.miss[:q:q], -1, make([]float64, (q+1)*t.stride)
	for i := range q {
		t.White = append(t.White, t.gram[i*t.stride:][:q+1])
	}
	return t
}

// Fit takes the whitened columns [H y]. ridge is the coefficients' prior precision.
func (t *Trend) Fit(z *linalg.Matrix, rows int, ridge float64) error {
	clear(t.gram)
	gram(z, rows, len(t.Beta)+1, &t.tile, func(i, j int, x float64) { t.gram[i*t.stride+j] = x })
	if err := t.solve(ridge); err != nil {
		return err
	}
	padded := linalg.Tiles(rows) * width
	t.Residual = slices.Grow(t.Residual[:0], padded)[:padded]
	clear(t.Residual)
	z.SubMulVec(t.Residual, t.miss)
	t.quad = floats.Dot(t.Residual, t.Residual)
	return nil
}

// fitGram is Fit from the products i ≥ j of those columns. It sets no Residual.
func (t *Trend) fitGram(product func(i, j int) float64, ridge float64) error {
	q := len(t.Beta)
	clear(t.gram)
	for i := range q + 1 {
		for j := range i + 1 {
			t.gram[i*t.stride+j] = product(i, j)
		}
	}
	if err := t.solve(ridge); err != nil {
		return err
	}
	last := t.gram[q*t.stride:][:q+1]
	t.quad = max(0, -floats.Dot(last, t.miss)-ridge*floats.Dot(t.Beta, t.Beta))
	return nil
}

func (t *Trend) solve(ridge float64) error {
	q := len(t.Beta)
	for i, row := range t.White {
		row[i] += ridge
	}
	l, ok := lapack64.Potrf(blas64.Symmetric{N: q, Stride: t.stride, Data: t.gram, Uplo: blas.Lower})
	if !ok || !lapack64.Trtri(l) {
		return linalg.ErrSingular
	}
	clear(t.Beta)
	t.logDet = 0
	for i, row := range t.White {
		t.logDet -= 2 * math.Log(row[i])
	}
	t.AddSolve(t.Beta, t.gram[q*t.stride:])
	return nil
}

// AddSolve adds A⁻¹u to dst, and returns uᵀA⁻¹u.
func (t *Trend) AddSolve(dst, u []float64) (quad float64) {
	for i, row := range t.White {
		s := floats.Dot(row[:i+1], u[:i+1])
		floats.AddScaled(dst[:i+1], s, row[:i+1])
		quad += s * s
	}
	return quad
}

// gram hands over the elements i ≥ j of ZᵀZ.
func gram(z *linalg.Matrix, rows, columns int, tile *simd.Tile, set func(i, j int, x float64)) {
	for a := range linalg.Tiles(columns) {
		for b := range a + 1 {
			clear(tile[:])
			simd.MulSub(tile, z.Panel(a)[:rows*width], z.Panel(b))
			for i := a * width; i < min(columns, (a+1)*width); i++ {
				for j := b * width; j <= min(i, (b+1)*width-1); j++ {
					set(i, j, -tile[i%width*width+j%width])
				}
			}
		}
	}
}
