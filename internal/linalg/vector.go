package linalg

import "github.com/kernfit/kernfit/internal/simd"

// Vector returns n zeros, with room for more up to a whole number of tiles.
// Those must stay zero.
func Vector(n int) []float64 { return simd.Floats(Tiles(n) * width)[:n] }

func part(vector []float64, j int) *simd.Row { return (*simd.Row)(vector[j*width : (j+1)*width]) }

// SubMulVec subtracts M·v from dst, whose length is whole tiles. The Vector v
// covers the first columns of a rectangle.
func (m *Matrix) SubMulVec(dst, v []float64) {
	for j := range Tiles(len(v)) {
		simd.MatVecSub(dst, m.panels[j], part(v, j))
	}
}

// SubVecMul subtracts vᵀ·M, over the first rows and columns of a rectangle, from
// the Vector dst. It spoils the rest of that Vector's last tile.
func (m *Matrix) SubVecMul(dst, v []float64) {
	for j := range Tiles(len(dst)) {
		simd.VecMulSub(part(dst, j), v, 1, m.panels[j][:len(v)*width])
	}
}

var zeros, ones = simd.Floats(area), []float64{1}

// AddSquares adds to sum the squared norms of a panel's columns. scratch is a tile.
func AddSquares(sum *simd.Row, panel, scratch []float64) {
	for ; len(panel) > 0; panel = panel[area:] {
		simd.PolyMul(scratch, panel, panel, zeros, 0, -1, 0)
		simd.VecMulSub(sum, ones, 0, scratch)
	}
}

// SubMulVec subtracts U·v from dst. Both are padded with zeros to whole tiles.
func (c *Cholesky) SubMulVec(dst, v []float64) {
	for j := range Tiles(c.n) {
		simd.MatVecSub(dst[:(j+1)*width], c.u.panels[j], part(v, j))
	}
}
