package simd

import "math"

var portable = path{
	name:   "portable",
	mulSub: mulSubGo, vecMulSub: vecMulSubGo, matVecSub: matVecSubGo, solve: solveGo, factor: factorGo,
	distances: distancesGo, moments: momentsGo, distancesTo: distancesToGo,
	exp: expGo, log1p: log1pGo, sqrt: sqrtGo, div: divGo, polyMul: polyMulGo,
}

// flush rounds x to a multiple of about 1e-100, which changes nothing above
// 1e-68. Products of flushed numbers are never subnormal, and so never slow.
func flush(x float64) float64 {
	const absorber = 0x1p-280
	return float64(x+absorber) - absorber
}

func row(s []float64, k int) *Row { return (*Row)(s[k*Width:]) }

func mulSubGo(c *Tile, p, q []float64, _, _, _ int) {
	q = q[:len(p)]
	for i := 0; i < Width; i += 2 {
		for j := 0; j < Width; j += 4 {
			a, b := (*[4]float64)(c[i*Width+j:]), (*[4]float64)(c[(i+1)*Width+j:])
			a0, a1, a2, a3, b0, b1, b2, b3 := a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]
			for k := 0; k < len(p); k += Width {
				s, t := (*[2]float64)(p[k+i:k+i+2]), (*[4]float64)(q[k+j:k+j+4])
				a0, b0 = a0-s[0]*t[0], b0-s[1]*t[0]
				a1, b1 = a1-s[0]*t[1], b1-s[1]*t[1]
				a2, b2 = a2-s[0]*t[2], b2-s[1]*t[2]
				a3, b3 = a3-s[0]*t[3], b3-s[1]*t[3]
			}
			*a, *b = [4]float64{a0, a1, a2, a3}, [4]float64{b0, b1, b2, b3}
		}
	}
}

func vecMulSubGo(c *Row, v []float64, stride int, q []float64) {
	for k := range len(q) / Width {
		s := v[k*stride]
		for j, x := range row(q, k) {
			c[j] -= s * x
		}
	}
}

func matVecSubGo(c, p []float64, v *Row) {
	for r := range c {
		var even, odd float64
		for j, x := 0, row(p, r); j < Width-1; j += 2 {
			even, odd = even+x[j]*v[j], odd+x[j+1]*v[j+1]
		}
		c[r] -= even + odd
	}
}

func solveGo(t, u *Tile, reciprocal *Row) {
	for r := range Width {
		x := row(t[:], r)
		vecMulSubGo(x, u[r:], Width, t[:r*Width])
		for j := range x {
			x[j] = flush(x[j] * reciprocal[r])
		}
	}
}

func factorGo(t *Tile, reciprocal *Row) {
	for r := range Width {
		x := row(t[:], r)
		vecMulSubGo(x, t[r:], Width, t[:r*Width])
		clear(x[:r])
		reciprocal[r] = 1 / math.Sqrt(x[r])
		for j := r; j < Width; j++ {
			x[j] *= reciprocal[r]
		}
	}
}

// limit is the cap of row k of so many; only the last have one.
func limit(caps []float64, k, rows int) float64 {
	if k += len(caps) - rows; k >= 0 {
		return caps[k]
	}
	return math.Inf(1)
}

// capped is min without the built-in's care for NaN, which is slow.
func capped(x, most float64) float64 {
	if x > most {
		return most
	}
	return x
}

func distancesGo(dst, a, b, caps []float64) {
	clear(dst)
	for r := range len(dst) / Width {
		out := row(dst, r)
		for k := range len(a) / Width {
			s, most := a[k*Width+r], limit(caps, k, len(a)/Width)
			for c, t := range row(b, k) {
				out[c] += capped((s-t)*(s-t), most)
			}
		}
	}
}

func momentsGo(dst, w, aRow, aCol, bRow, bCol, caps []float64) {
	for k := range len(dst) / Width {
		out, ac, bc, most := row(dst, k), row(aCol, k), row(bCol, k), limit(caps, k, len(dst)/Width)
		for r := range len(w) / Width {
			ar, br := aRow[k*Width+r], bRow[k*Width+r]
			for c, weight := range row(w, r) {
				out[c] += weight * capped((ar-ac[c])*(br-bc[c]), most)
			}
		}
	}
}

func distancesToGo(dst, x, groups []float64) {
	clear(dst)
	for g := range len(dst) / Width {
		out := row(dst, g)
		for k, s := range x {
			for c, t := range row(groups, g*len(x)+k) {
				out[c] += float64((s - t) * (s - t))
			}
		}
	}
}

func expGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = flush(math.Exp(scale * x[i]))
	}
}

func log1pGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = math.Log1p(scale * x[i])
	}
}

func sqrtGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = math.Sqrt(scale*x[i] + 1e-200)
	}
}

func divGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func polyMulGo(dst, x, y, z []float64, c0, c1, c2 float64) {
	for i := range dst {
		dst[i] = z[i] + (c0+(c1+c2*x[i])*x[i])*y[i]
	}
}
