package linalg

import (
	"context"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Inverse holds M = U⁻ᵀ, from which K⁻¹ = MᵀM is made a block at a time.
type Inverse struct {
	n       int
	m       *Matrix
	scratch [][]float64 // a block for each worker
}

// NewInverse makes room for the inverse of a factor of n rows.
func NewInverse(n int) *Inverse {
	return &Inverse{n: n, m: NewLower(n)}
}

// Invert solves UᵀM = I. While each panel of M is in cache it also sets that
// part of each column of v = Mᵀz, stored as panels of len(z) rows: for z = U⁻ᵀb
// it is K⁻¹b. Each z is padded with zeros to whole tiles.
func (inv *Inverse) Invert(ctx context.Context, workers int, c *Cholesky, z [][]float64, v []float64) error {
	tiles := Tiles(inv.n)
	size := blockSize(tiles)
	blocks := (tiles + size - 1) / size
	return parallel.For(ctx, busyWorkers(workers, tiles), blocks, func(_, block int) error {
		columns := blockSpan(block, size, tiles)
		c.invertPanels(inv.m, columns)
		for j := columns.from; j < columns.to; j++ {
			for k := range z {
				out := (*simd.Row)(v[(j*len(z)+k)*width:])
				clear(out[:])
				simd.VecMulSub(out, z[k][j*width:], 1, inv.m.panels[j])
				for r := range out {
					out[r] = -out[r]
				}
			}
		}
		return nil
	})
}

// Diagonal returns the diagonal of K⁻¹.
func (inv *Inverse) Diagonal() []float64 {
	diagonal, scratch := Vector(inv.n), simd.Floats(area)
	for j, panel := range inv.m.panels {
		AddSquares(part(diagonal, j), panel, scratch)
	}
	return diagonal
}

// Sink takes the tiles (i, j), i ≤ j, of a symmetric matrix, and may overwrite
// them. They come in numbered blocks that do not depend on the workers, so
// sums kept by block can be added in a fixed order.
type Sink interface {
	Take(worker, i, j int, t *simd.Tile)
	EndBlock(worker, block int)
}

// Blocks is the number of blocks that Subtract makes.
func (inv *Inverse) Blocks() int {
	size := blockSize(Tiles(inv.n))
	side := (Tiles(inv.n) + size - 1) / size
	return side * (side + 1) / 2
}

// Subtract hands VVᵀ − K⁻¹ to sink, without ever holding more than a block of
// it. V is laid out as Invert leaves it. Padding is zero.
func (inv *Inverse) Subtract(ctx context.Context, workers int, v []float64, sink Sink) error {
	tiles := Tiles(inv.n)
	size, stride := blockSize(tiles), len(v)/tiles
	workers = busyWorkers(workers, tiles)
	for len(inv.scratch) < workers {
		inv.scratch = append(inv.scratch, simd.Floats(size*size*area+stride))
	}
	return parallel.For(ctx, workers, inv.Blocks(), func(worker, block int) error {
		row, column := block, 0 // column by column, so that the deepest sums go first
		for ; row > column; column++ {
			row -= column + 1
		}
		rows, columns := blockSpan(row, size, tiles), blockSpan(column, size, tiles)
		scratch := inv.scratch[worker]
		each := func(f func(i, j int, t *simd.Tile)) {
			for j := columns.from; j < columns.to; j++ {
				for i := rows.from; i < min(rows.to, j+1); i++ {
					f(i, j, (*simd.Tile)(scratch[((j-columns.from)*size+i-rows.from)*area:]))
				}
			}
		}
		negated := scratch[size*size*area:][:stride]
		each(func(i, j int, t *simd.Tile) {
			for k, x := range v[i*stride:][:stride] {
				negated[k] = -x
			}
			clear(t[:])
			simd.MulSub(t, negated, v[j*stride:])
		})
		for from := columns.from; from < tiles; from += chunk {
			k := span{from, min(from+chunk, tiles)}
			each(func(i, j int, t *simd.Tile) { subProduct(t, inv.m, i, inv.m, j, k, ahead(i, j, rows, columns)) })
		}
		each(func(i, j int, t *simd.Tile) { sink.Take(worker, i, j, t) })
		sink.EndBlock(worker, block)
		return nil
	})
}

// NewLower makes room for the inverse factor of up to n rows.
func NewLower(n int) *Matrix {
	m := allocate(Tiles(n), func(j int) int { return Tiles(n) - j })
	m.lower = true
	return m
}

// InvertTo sets m, from NewLower, to U⁻ᵀ.
func (c *Cholesky) InvertTo(m *Matrix) {
	tiles := Tiles(c.n)
	for block := 0; block*largestBlock < tiles; block++ {
		c.invertPanels(m, blockSpan(block, largestBlock, tiles))
	}
}

func (c *Cholesky) invertPanels(m *Matrix, columns span) {
	for j := columns.from; j < columns.to; j++ {
		clear(m.rows(j, j, Tiles(c.n)))
		for r := range min(width, c.n-j*width) {
			m.panels[j][r*width+r] = 1
		}
	}
	c.solvePanels(m, columns)
}
