package linalg

import "github.com/kernfit/kernfit/internal/simd"

// Range is a half-open range of rows or columns. Where it bounds a result, the
// whole tiles that cover it are written.
type Range struct{ From, To int }

// First is the range of the first n.
func First(n int) Range { return Range{0, n} }

func (r Range) tiles() span { return span{r.From / width, Tiles(r.To)} }

// Columns returns a view of a rectangle's columns, from a multiple of Width on.
func (m *Matrix) Columns(r Range) *Matrix {
	return &Matrix{panels: m.panels[r.From/width : Tiles(r.To)]}
}

// Clear sets a block of a rectangle to zero.
func (m *Matrix) Clear(rows, columns Range) {
	down, across := rows.tiles(), columns.tiles()
	for j := across.from; j < across.to; j++ {
		clear(m.rows(j, down.from, down.to))
	}
}

// SubProduct subtracts a block of PᵀQ, summed over the inner rows of p and q.
func (m *Matrix) SubProduct(p, q *Matrix, rows, columns, inner Range) {
	m.subProducts(p, q, rows.tiles(), columns.tiles(), inner, false)
}

// SubUpper is SubProduct for the tiles on and above the diagonal of the first n rows.
func (m *Matrix) SubUpper(p, q *Matrix, n int, inner Range) {
	m.subProducts(p, q, span{0, Tiles(n)}, span{0, Tiles(n)}, inner, true)
}

// SetNegProduct sets a block to that of −PᵀQ.
func (m *Matrix) SetNegProduct(p, q *Matrix, rows, columns, inner Range) {
	m.Clear(rows, columns)
	m.SubProduct(p, q, rows, columns, inner)
}

func (m *Matrix) subProducts(p, q *Matrix, rows, columns span, inner Range, upper bool) {
	for start := inner.From; start < inner.To; start += chunk * width {
		to := min(start+chunk*width, inner.To)
		for i := rows.from; i < rows.to; i++ {
			for j := columns.from; j < columns.to; j++ {
				pTop, qTop := p.top(i)*width, q.top(j)*width
				if from := max(start, pTop, qTop); from < to && (i <= j || !upper) {
					simd.MulSub(m.Tile(i, j), p.panels[i][(from-pTop)*width:(to-pTop)*width], q.panels[j][(from-qTop)*width:])
				}
			}
		}
	}
}

var minusIdentity = func() []float64 {
	t := simd.Floats(area)
	for r := range width {
		t[r*width+r] = -1
	}
	return t
}()

// transpose takes one call of the micro-kernel, which beats a scalar loop.
func transpose(dst, src *simd.Tile) {
	clear(dst[:])
	simd.MulSub(dst, src[:], minusIdentity)
}

// SetTranspose sets a block to that of Pᵀ.
func (m *Matrix) SetTranspose(p *Matrix, rows, columns Range) {
	down, across := rows.tiles(), columns.tiles()
	for i := down.from; i < down.to; i++ {
		for j := across.from; j < across.to; j++ {
			transpose(m.Tile(i, j), p.Tile(j, i))
		}
	}
}

// Mirror copies the tiles above the diagonal of the first n rows to those below.
func (m *Matrix) Mirror(n int) {
	for j := range Tiles(n) {
		for i := range j {
			transpose(m.Tile(j, i), m.Tile(i, j))
		}
	}
}

// Add adds a matrix of the same shape.
func (m *Matrix) Add(other *Matrix) {
	for j, panel := range m.panels {
		if len(panel) > 0 {
			simd.PolyMul(panel, panel, other.panels[j], panel, 1, 0, 0)
		}
	}
}
