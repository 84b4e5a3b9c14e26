// Package simd holds the vector primitives under the linear algebra and the
// covariance code, and the project's only assembly.
//
// Data comes in rows of Width floats. Every primitive has a portable twin,
// which is also its definition. The functions in this file check lengths, so
// the assembly never has to.
package simd

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../stubs_amd64.go -pkg simd

import (
	"os"
	"unsafe"
)

const (
	// Width is the number of floats in a row.
	Width = 16
	// Area is the number of floats in a square tile.
	Area = Width * Width
	// RowStep divides the number of rows given to MatVecSub, Distances, Moments
	// and the elementwise functions.
	RowStep = 4
)

// Row is one row of a tile.
type Row = [Width]float64

// Tile is a square block, stored by rows.
type Tile = [Area]float64

// path is one implementation of the primitives.
type path struct {
	name        string
	mulSub      func(c *Tile, p, q []float64, pAhead, qAhead, pace int)
	vecMulSub   func(c *Row, v []float64, stride int, q []float64)
	matVecSub   func(c, p []float64, v *Row)
	solve       func(t, u *Tile, reciprocal *Row)
	factor      func(t *Tile, reciprocal *Row)
	distances   func(dst, a, b, caps []float64)
	moments     func(dst, w, aRow, aCol, bRow, bCol, caps []float64)
	distancesTo func(dst, x, groups []float64)
	exp         func(dst, x []float64, scale float64)
	log1p       func(dst, x []float64, scale float64)
	sqrt        func(dst, x []float64, scale float64)
	div         func(dst, x, y []float64)
	polyMul     func(dst, x, y, z []float64, c0, c1, c2 float64)
}

var (
	paths  = append(vectorPaths(), portable) // best first
	active = find(os.Getenv("KERNFIT_CPU"))
)

func find(name string) path {
	for _, p := range paths {
		if p.name == name {
			return p
		}
	}
	return paths[0]
}

// Path names the implementation in use: the best that the CPU has, unless the
// environment variable KERNFIT_CPU names another that it has.
func Path() string { return active.name }

// EachPath calls f once on every implementation that the CPU can run. It is
// for tests: nothing else may use the package meanwhile.
func EachPath(f func(name string)) {
	defer func(p path) { active = p }(active)
	for _, active = range paths {
		f(active.name)
	}
}

// Floats returns n zeros that start on a cache line, so that no vector load
// straddles two.
func Floats(n int) []float64 {
	const line = 64
	s := make([]float64, n+line/8)
	preferHugePages(s)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) % line / 8)
	return s[skip : skip+n : skip+n]
}

// MulSub is the micro-kernel: C −= PᵀQ, over the rows of p. It subtracts row
// by row, so splitting the rows over several calls changes no bit.
func MulSub(c *Tile, p, q []float64) { MulSubAhead(c, p, q, Ahead{}) }

// Ahead asks the cache for a slice of the rows that follow p, and of those that
// follow q. Calls that cover every slice fetch as many rows as p has, at an
// even pace. It is only a hint, so those rows need not exist.
type Ahead struct{ P, Q, Slices int }

// MulSubAhead is MulSub with a hint.
func MulSubAhead(c *Tile, p, q []float64, hint Ahead) {
	need(len(p)%Width == 0 && len(q) >= len(p))
	if hint.Slices == 0 {
		active.mulSub(c, p, q, 0, 0, 0)
		return
	}
	pace := 8 * Width / hint.Slices // bytes for each row
	size, slice := 8*len(p), pace*len(p)/Width
	active.mulSub(c, p, q, size+hint.P*slice, size+hint.Q*slice, pace)
}

// VecMulSub computes c −= Σₖ v[k·stride]·Q[k,:], over the rows of q.
func VecMulSub(c *Row, v []float64, stride int, q []float64) {
	need(len(q)%Width == 0 && stride >= 0 && (len(q) == 0 || len(v) > (len(q)/Width-1)*stride))
	active.vecMulSub(c, v, stride, q)
}

// MatVecSub computes c[r] −= P[r,:]·v, for each element of c.
func MatVecSub(c, p []float64, v *Row) {
	need(len(c)%RowStep == 0 && len(p) >= len(c)*Width)
	active.matVecSub(c, p, v)
}

// Solve replaces T with U⁻ᵀT by substitution. U is upper triangular, and
// reciprocal holds the reciprocals of its diagonal. Results are flushed.
func Solve(t, u *Tile, reciprocal *Row) { active.solve(t, u, reciprocal) }

// Factor replaces a symmetric T, of which it needs the upper triangle, with the U
// of T = UᵀU, and sets the reciprocals of U's diagonal. The first pivot that is
// not positive leaves NaN there.
func Factor(t *Tile, reciprocal *Row) { active.factor(t, reciprocal) }

// Distances sets dst[r,c] = Σₖ (a[k,r] − b[k,c])², over the rows k of a. The
// terms of the last rows are each at most their cap.
func Distances(dst, a, b, caps []float64) {
	need(whole(dst) && len(dst) <= Area && len(a)%Width == 0 && len(b) >= len(a) && len(caps)*Width <= len(a))
	active.distances(dst, a, b, caps)
}

// Moments adds Σᵣ w[r,c]·(aRow[k,r] − aCol[k,c])·(bRow[k,r] − bCol[k,c]) to
// dst[k,c], for each row k of dst. In the last rows, the product of the two
// differences is at most the row's cap.
func Moments(dst, w, aRow, aCol, bRow, bCol, caps []float64) {
	need(whole(w) && len(w) <= Area && len(dst)%Width == 0 && len(caps)*Width <= len(dst) &&
		min(len(aRow), len(aCol), len(bRow), len(bCol)) >= len(dst))
	active.moments(dst, w, aRow, aCol, bRow, bCol, caps)
}

// DistancesTo sets dst[g,c] = Σₖ (x[k] − G[k,c])², where G is group g, of len(x)
// rows. No product is fused, so every path gives the same bits.
func DistancesTo(dst, x, groups []float64) {
	need(len(dst)%Width == 0 && len(groups) >= len(dst)*len(x))
	active.distancesTo(dst, x, groups)
}

// Exp sets dst = exp(scale·x) for scale·x ≤ 700, within 2 ulp and flushed.
func Exp(dst, x []float64, scale float64) {
	need(whole(dst) && len(x) >= len(dst))
	active.exp(dst, x, scale)
}

// Log1p sets dst = log(1 + scale·x) for 0 ≤ scale·x < 1e300.
func Log1p(dst, x []float64, scale float64) {
	need(whole(dst) && len(x) >= len(dst))
	active.log1p(dst, x, scale)
}

// Sqrt sets dst = √(scale·x + 1e-200). The offset makes dst safe to divide by.
func Sqrt(dst, x []float64, scale float64) {
	need(whole(dst) && len(x) >= len(dst))
	active.sqrt(dst, x, scale)
}

// Div sets dst = x / y.
func Div(dst, x, y []float64) {
	need(whole(dst) && min(len(x), len(y)) >= len(dst))
	active.div(dst, x, y)
}

// PolyMul sets dst = z + (c0 + c1·x + c2·x²)·y.
func PolyMul(dst, x, y, z []float64, c0, c1, c2 float64) {
	need(whole(dst) && min(len(x), len(y), len(z)) >= len(dst))
	active.polyMul(dst, x, y, z, c0, c1, c2)
}

func whole(s []float64) bool { return len(s) > 0 && len(s)%(RowStep*Width) == 0 }

func need(ok bool) {
	if !ok {
		panic("simd: slice of the wrong length")
	}
}
