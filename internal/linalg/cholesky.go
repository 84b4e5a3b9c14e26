package linalg

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// ErrSingular reports a matrix that is not positive definite to working precision.
var ErrSingular = errors.New("the covariance matrix is numerically singular")

// smallestPivot, relative to the diagonal, is where rounding error takes over.
const smallestPivot = 1e-14

// Source supplies tile (i, j), i ≤ j, of a symmetric matrix. What it leaves in
// rows and columns past the matrix's edge is ignored.
type Source interface {
	Fill(worker, i, j int, t *simd.Tile)
}

// Cholesky is the upper factor U of K = UᵀU, padded with the identity.
type Cholesky struct {
	n          int
	kept       int // leading panels that Factor leaves as they are
	u          *Matrix
	reciprocal []float64 // of U's diagonal; until then, K's diagonal
	progress   []atomic.Int32
	abandoned  atomic.Bool
}

// NewCholesky makes room for the factor of a matrix of up to n rows.
func NewCholesky(n int) *Cholesky {
	return &Cholesky{
		n:          n,
		u:          allocate(Tiles(n), func(j int) int { return j + 1 }),
		reciprocal: simd.Floats(Tiles(n) * width),
		progress:   make([]atomic.Int32, Tiles(n)+1),
	}
}

// Resize sets the size of the next matrix to factor.
func (c *Cholesky) Resize(n int) { c.n = n }

// Grow makes room for a matrix of n rows whose leading block is c's. Factoring
// it costs only the new columns. It shares c's whole panels, so c must not be
// factored again.
func (c *Cholesky) Grow(n int) *Cholesky {
	kept := c.n / width
	added := allocate(Tiles(n)-kept, func(j int) int { return kept + j + 1 })
	grown := &Cholesky{
		n: n, kept: kept,
		u:          &Matrix{panels: append(c.u.panels[:kept:kept], added.panels...)},
		reciprocal: simd.Floats(Tiles(n) * width),
		progress:   make([]atomic.Int32, Tiles(n)+1),
	}
	copy(grown.reciprocal, c.reciprocal[:kept*width])
	return grown
}

// LogDet returns log|K|.
func (c *Cholesky) LogDet() float64 { return c.LogDetFrom(0) }

// LogDetFrom returns the part of log|K| that the rows from first on add.
func (c *Cholesky) LogDetFrom(first int) float64 {
	const safe = 1e100 // logarithms are slow, so one is taken only before the product could overflow
	sum, product := 0.0, 1.0
	for _, r := range c.reciprocal[first:c.n] {
		product *= r
		if !(1/safe < product && product < safe) {
			sum, product = sum+math.Log(product), 1
		}
	}
	return -2 * (sum + math.Log(product))
}

// Factor factors the matrix that k supplies, and replaces b with U⁻ᵀb.
// Blocks are taken row by row, and each waits for those that it reads.
func (c *Cholesky) Factor(ctx context.Context, workers int, k Source, b *Matrix) error {
	tiles := Tiles(c.n)
	size := blockSize(tiles)
	blocks := (tiles + size - 1) / size
	clear(c.progress)
	c.abandoned.Store(false)
	workers = busyWorkers(workers, tiles)
	// Column number blocks stands for b.
	if workers == 1 { // without the closure, which allocates
		for row := range blocks {
			for column := row; column <= blocks; column++ {
				if err := c.factorBlock(ctx, 0, k, b, row, column, size); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return parallel.For(ctx, workers, blocks*(blocks+1), func(worker, task int) error {
		row, column := task/(blocks+1), task%(blocks+1)
		if column < row {
			return nil
		}
		return c.factorBlock(ctx, worker, k, b, row, column, size)
	})
}

func (c *Cholesky) factorBlock(ctx context.Context, worker int, k Source, b *Matrix, row, column, size int) error {
	done := false
	defer func() { // also on a panic in k, lest other workers wait for ever
		if !done {
			c.abandoned.Store(true)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	tiles := Tiles(c.n)
	x, rows, columns := c.u, blockSpan(row, size, tiles), blockSpan(column, size, tiles)
	if columns.from >= tiles {
		x, columns = b, span{0, len(b.panels)}
	} else {
		columns.from = max(columns.from, c.kept)
		c.fill(worker, k, rows, columns)
	}
	for from := 0; from < rows.from; from += chunk {
		to := min(from+chunk, rows.from)
		if !c.await(ctx, row, to) || !c.await(ctx, column, to) {
			return ctx.Err()
		}
		c.eliminate(x, rows, columns, span{from, to})
	}
	if column != row && !c.await(ctx, row, rows.to) {
		return ctx.Err()
	}
	if err := c.substitute(x, rows, columns); err != nil {
		return err
	}
	c.progress[column].Store(int32(rows.to))
	done = true
	return nil
}

// await waits until a block column has that many finished tile rows. Waits are
// rare and short, so it spins at first. It fails if they will never come.
func (c *Cholesky) await(ctx context.Context, column, rows int) bool {
	const mostSpins, pause = 2000, 50 * time.Microsecond // past which the system has taken the other worker's core
	for spins := 0; int(c.progress[column].Load()) < rows; spins++ {
		if c.abandoned.Load() || ctx.Err() != nil {
			return false
		}
		runtime.Gosched()
		if spins > mostSpins {
			time.Sleep(pause)
		}
	}
	return true
}

func (c *Cholesky) fill(worker int, k Source, rows, columns span) {
	for j := columns.from; j < columns.to; j++ {
		used := min(width, c.n-j*width)
		for i := rows.from; i < min(rows.to, j+1); i++ {
			t := c.u.Tile(i, j)
			k.Fill(worker, i, j, t)
			for r := 0; r < width && used < width; r++ {
				clear(t[r*width+used : (r+1)*width])
			}
			if i != j {
				continue
			}
			clear(t[used*width:])
			for r := range width {
				if r >= used {
					t[r*width+r] = 1
				}
				c.reciprocal[j*width+r] = t[r*width+r]
			}
		}
	}
}

// held narrows rows to those that panel j of x has.
func (c *Cholesky) held(x *Matrix, j int, rows span) span {
	if x == c.u {
		return span{rows.from, min(rows.to, j+1)}
	}
	return span{max(rows.from, x.top(j)), rows.to}
}

// eliminate subtracts the solved tile rows k from a block of UᵀX = B.
func (c *Cholesky) eliminate(x *Matrix, rows, columns, k span) {
	for j := columns.from; j < columns.to; j++ {
		held := c.held(x, j, rows)
		for i := held.from; i < held.to; i++ {
			subProduct(x.Tile(i, j), c.u, i, x, j, k, ahead(i, j, rows, columns))
		}
	}
}

// substitute finishes a block from which all earlier rows are eliminated.
// Only the diagonal of U itself can fail.
func (c *Cholesky) substitute(x *Matrix, rows, columns span) error {
	for j := columns.from; j < columns.to; j++ {
		held := c.held(x, j, rows)
		for i := held.from; i < held.to; i++ {
			t, reciprocal := x.Tile(i, j), (*simd.Row)(c.reciprocal[i*width:])
			subProduct(t, c.u, i, x, j, span{rows.from, i}, simd.Ahead{})
			if x != c.u || i != j {
				simd.Solve(t, c.u.Tile(i, i), reciprocal)
			} else if !factorTile(t, reciprocal) {
				return ErrSingular
			}
		}
	}
	return nil
}

// factorTile factors a diagonal tile. diagonal enters as K's, and leaves as the
// reciprocal of U's.
func factorTile(t *simd.Tile, diagonal *simd.Row) bool {
	given := *diagonal
	simd.Factor(t, diagonal)
	for r := range width {
		if pivot := t[r*width+r]; !(pivot*pivot > smallestPivot*given[r]) {
			return false
		}
	}
	return true
}
