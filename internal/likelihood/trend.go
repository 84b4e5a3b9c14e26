package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

const width = simd.Width

// Trend is the generalised least squares fit of the target on the trend's
// functions. With A = HᵀK⁻¹H, the coefficients have covariance A⁻¹.
type Trend struct {
	Beta     []float64
	White    [][]float64 // q rows with WhiteᵀWhite = A⁻¹, each with a last 0 for the target
	Residual []float64   // whitened, and padded with zeros to whole tiles

	logDet float64   // of A
	gram   []float64 // of [H y]; then White's storage
	tile   simd.Tile
}

// NewTrend makes room for q functions.
func NewTrend(q int) *Trend {
	t := &Trend{Beta: make([]float64, q), gram: make([]float64, (q+1)*(q+1))}
	for i := range q {
		t.White = append(t.White, t.gram[i*(q+1):][:q+1])
	}
	return t
}

// Fit takes the whitened columns [H y]. ridge is the coefficients' prior precision.
func (t *Trend) Fit(z *linalg.Matrix, rows int, ridge float64) error {
	q := len(t.Beta)
	clear(t.gram)
	gram(z, rows, q+1, &t.tile, func(i, j int, x float64) { t.gram[i*(q+1)+j] = x })
	for i, row := range t.White {
		row[i] += ridge
	}
	l, ok := lapack64.Potrf(blas64.Symmetric{N: q, Stride: q + 1, Data: t.gram, Uplo: blas.Lower})
	if !ok || !lapack64.Trtri(l) {
		return linalg.ErrSingular
	}
	clear(t.Beta)
	t.logDet = 0
	for i, row := range t.White {
		t.logDet -= 2 * math.Log(row[i])
	}
	t.AddSolve(t.Beta, t.gram[q*(q+1):])

	padded := linalg.Tiles(rows) * width
	t.Residual = slices.Grow(t.Residual[:0], padded)[:padded]
	clear(t.Residual[rows:])
	for r := range rows {
		t.Residual[r] = *z.At(r, q)
	}
	for j, beta := range t.Beta {
		AddColumn(t.Residual[:rows], -beta, z, j)
	}
	return nil
}

// AddSolve adds A⁻¹u to dst, and returns uᵀA⁻¹u.
func (t *Trend) AddSolve(dst, u []float64) (quad float64) {
	for i, row := range t.White {
		s := 0.0
		for j, w := range row[:i+1] {
			s += w * u[j]
		}
		for j, w := range row[:i+1] {
			dst[j] += s * w
		}
		quad += s * s
	}
	return quad
}

// AddColumn adds scale times column j of z to dst.
func AddColumn(dst []float64, scale float64, z *linalg.Matrix, j int) {
	column := z.Column(j)
	for r := range dst {
		dst[r] += scale * column[r*width]
	}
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
