// Package linalg factors, solves and inverts symmetric positive definite
// matrices on one micro-kernel, C −= PᵀQ.
//
// A matrix is a list of column panels, each Width wide and stored by rows, so
// the micro-kernel reads its operands in place. With K = UᵀU and M = U⁻ᵀ, the
// factor U, the solve U⁻ᵀB, M and K⁻¹ = MᵀM are all sums of PᵀQ over the rows
// of two panels. Each element takes its terms in row order, so neither
// blocking nor the number of workers changes a bit.
package linalg

import "github.com/kernfit/kernfit/internal/simd"

const (
	width = simd.Width
	area  = simd.Area

	// chunk is how many tiles of a panel one micro-kernel call covers. A
	// block's chunks, and the next ones, stay in the L2 cache together.
	chunk = 8

	// A block is at most largestBlock tiles on a side, and a matrix is cut into
	// blocksAcross of them if it can be. A worker needs tilesPerWorker on a side to pay.
	largestBlock, blocksAcross, tilesPerWorker = 8, 8, 9
)

// Tiles is the number of tiles that cover n rows.
func Tiles(n int) int { return (n + width - 1) / width }

// blockSize is the side, in tiles, of the block that is one task. Large blocks
// move less memory; small ones share better among workers.
func blockSize(tiles int) int { return min(largestBlock, max(2, tiles/blocksAcross)) }

// busyWorkers is how many of the workers a matrix of that many tiles can keep busy.
func busyWorkers(workers, tiles int) int { return max(1, min(workers, tiles/tilesPerWorker)) }

// span is a half-open range of tile numbers.
type span struct{ from, to int }

func blockSpan(block, size, tiles int) span { return span{block * size, min((block+1)*size, tiles)} }

// Matrix is a list of column panels. Rows past the last real one are zero.
type Matrix struct {
	panels [][]float64
	lower  bool // panel j starts at tile row j
}

// NewMatrix returns a rectangle of zeros.
func NewMatrix(rows, columns int) *Matrix {
	return allocate(Tiles(columns), func(int) int { return Tiles(rows) })
}

func allocate(panels int, height func(j int) int) *Matrix {
	total := 0
	for j := range panels {
		total += height(j) * area
	}
	data := simd.Floats(total)
	m := &Matrix{panels: make([][]float64, panels)}
	for j := range m.panels {
		size := height(j) * area
		m.panels[j], data = data[:size:size], data[size:]
	}
	return m
}

// TriangleBytes is the size of a factor or an inverse factor of n rows.
func TriangleBytes(n int) uint64 {
	t := uint64(Tiles(n))
	return t * (t + 1) / 2 * area * 8
}

// Panel returns columns 16j to 16j+15, by rows.
func (m *Matrix) Panel(j int) []float64 { return m.panels[j] }

// Column returns column c of a rectangle; row r is at index r·Width.
func (m *Matrix) Column(c int) []float64 { return m.panels[c/width][c%width:] }

// At points to an element of a rectangle.
func (m *Matrix) At(r, c int) *float64 { return &m.panels[uint(c)/width][uint(r)*width+uint(c)%width] }

// top is the first tile row that panel j holds.
func (m *Matrix) top(j int) int {
	if m.lower {
		return j
	}
	return 0
}

// rows returns tile rows from..to−1 of panel j.
func (m *Matrix) rows(j, from, to int) []float64 {
	top := m.top(j)
	return m.panels[j][(from-top)*area : (to-top)*area]
}

// Tile returns tile (i, j).
func (m *Matrix) Tile(i, j int) *simd.Tile { return (*simd.Tile)(m.rows(j, i, i+1)) }

// subProduct computes c −= P(k,i)ᵀ·Q(k,j) over the tile rows k that both hold.
func subProduct(c *simd.Tile, p *Matrix, i int, q *Matrix, j int, k span, hint simd.Ahead) {
	if from := max(k.from, p.top(i), q.top(j)); from < k.to {
		simd.MulSubAhead(c, p.rows(i, from, k.to), q.rows(j, from, k.to), hint)
	}
}

// ahead gives tile (i, j) of a block its part in fetching the block's next chunk.
func ahead(i, j int, rows, columns span) simd.Ahead {
	return simd.Ahead{P: j - columns.from, Q: i - rows.from, Slices: max(rows.to-rows.from, columns.to-columns.from)}
}
