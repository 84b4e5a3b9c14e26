package linalg

import (
	"context"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Solve replaces the first columns of the rectangle b with U⁻ᵀb. Many
// goroutines may solve with one factor.
func (c *Cholesky) Solve(b *Matrix, columns int) { c.solvePanels(b, span{0, Tiles(columns)}) }

// SolveAll is Solve for a b of many columns.
func (c *Cholesky) SolveAll(ctx context.Context, workers int, b *Matrix) error {
	return parallel.For(ctx, workers, (len(b.panels)+largestBlock-1)/largestBlock, func(_, block int) error {
		c.solvePanels(b, blockSpan(block, largestBlock, len(b.panels)))
		return nil
	})
}

func (c *Cholesky) solvePanels(x *Matrix, columns span) {
	tiles, top := Tiles(c.n), x.top(columns.from)
	for first := top; first < tiles; first += largestBlock {
		rows := span{first, min(first+largestBlock, tiles)}
		for from := top; from < first; from += chunk {
			c.eliminate(x, rows, columns, span{from, min(from+chunk, first)})
		}
		_ = c.substitute(x, rows, columns) // x is not U, so it cannot fail
	}
}

// SubMul subtracts Uᵀz from the rectangle b.
func (c *Cholesky) SubMul(b, z *Matrix) {
	for j := range b.panels {
		for i := range Tiles(c.n) {
			subProduct(b.Tile(i, j), c.u, i, z, j, span{0, i + 1}, simd.Ahead{})
		}
	}
}

// SolveVec replaces x, padded with zeros to whole tiles, with U⁻ᵀx.
func (c *Cholesky) SolveVec(x []float64) {
	for j := range Tiles(c.n) {
		part, t := (*simd.Row)(x[j*width:]), c.u.Tile(j, j)
		simd.VecMulSub(part, x, 1, c.u.rows(j, 0, j))
		for r := range min(width, c.n-j*width) {
			s, row := part[r]*c.reciprocal[j*width+r], (*simd.Row)(t[r*width:])
			part[r] = s
			for k := r + 1; k < width; k++ {
				part[k] -= s * row[k]
			}
		}
	}
}

// BackSolveVec replaces x, padded with zeros to whole tiles, with U⁻¹x.
func (c *Cholesky) BackSolveVec(x []float64) {
	for j := Tiles(c.n) - 1; j >= 0; j-- {
		part, panel := (*simd.Row)(x[j*width:]), c.u.panels[j]
		for r := min(width, c.n-j*width) - 1; r >= 0; r-- {
			row, s := (*simd.Row)(panel[(j*width+r)*width:]), part[r]
			for k := width - 1; k > r; k-- {
				s -= row[k] * part[k]
			}
			part[r] = s * c.reciprocal[j*width+r]
		}
		simd.MatVecSub(x[:j*width], panel, part)
	}
}
