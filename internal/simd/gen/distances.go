package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// features runs step for each row of a slice. The last rows each get their cap,
// and the others nil.
func (v isa) features(slice string, step func(limit reg.VecVirtual)) {
	plain, capped, caps := length(slice), length("caps"), base("caps")
	SHRQ(U8(4), plain)
	SUBQ(capped, plain)
	loop(plain, 1, func() { step(nil) })
	loop(capped, 1, func() {
		step(v.broadcast(at(caps, 0, 0)))
		advance(8, caps)
	})
}

func (v isa) distances() {
	const height = 4
	v.function("distances", "dst, a, b, caps []float64", func() {
		dst, rows := base("dst"), base("a")
		loop(length("dst"), height*width, func() {
			for col := 0; col < width; col += 2 * v.lanes {
				a, b := clone(rows), base("b")
				acc := v.zeroBlock(height, 2)
				v.features("a", func(limit reg.VecVirtual) {
					columns := v.loadBlock(at(b, 0, col), 1, 2)[0]
					for r := range acc {
						s := v.broadcast(at(a, 0, r))
						for j, x := range columns {
							d := v.register()
							if VSUBPD(x, s, d); limit == nil {
								VFMADD231PD(d, d, acc[r][j])
								continue
							}
							VMULPD(d, d, d)
							VMINPD(limit, d, d)
							VADDPD(d, acc[r][j], acc[r][j])
						}
					}
					advance(rowBytes, a, b)
				})
				v.store(acc, at(dst, 0, col))
			}
			advance(height*rowBytes, dst)
			advance(8*height, rows)
		})
	})
}

func (v isa) moments() {
	v.function("moments", "dst, w, aRow, aCol, bRow, bCol, caps []float64", func() {
		dst, aRow, aCol, bRow, bCol := base("dst"), base("aRow"), base("aCol"), base("bRow"), base("bCol")
		v.features("dst", func(limit reg.VecVirtual) {
			for col := 0; col < width; col += 2 * v.lanes {
				w, a, b := base("w"), clone(aRow), clone(bRow)
				ac, bc := v.loadBlock(at(aCol, 0, col), 1, 2)[0], v.loadBlock(at(bCol, 0, col), 1, 2)[0]
				acc := v.zeroBlock(2, 2)
				loop(length("w"), len(acc)*width, func() {
					for r := range acc {
						ar, br := v.broadcast(at(a, 0, r)), v.broadcast(at(b, 0, r))
						for j, sum := range acc[r] {
							da, db := v.register(), v.register()
							VSUBPD(ac[j], ar, da)
							VSUBPD(bc[j], br, db)
							if VMULPD(db, da, da); limit != nil {
								VMINPD(limit, da, da)
							}
							VFMADD231PD(at(w, r, col+j*v.lanes), da, sum)
						}
					}
					advance(len(acc)*rowBytes, w)
					advance(len(acc)*8, a, b)
				})
				for j, sum := range acc[0] {
					VADDPD(acc[1][j], sum, sum)
					VADDPD(at(dst, 0, col+j*v.lanes), sum, sum)
				}
				v.store(acc[:1], at(dst, 0, col))
			}
			advance(rowBytes, dst, aRow, aCol, bRow, bCol)
		})
	})
}

func (v isa) distancesTo() {
	v.function("distancesTo", "dst, x, groups []float64", func() {
		dst, groups := base("dst"), base("groups")
		loop(length("dst"), width, func() {
			x, acc := base("x"), v.zeroBlock(1, width/v.lanes)
			loop(length("x"), 1, func() {
				s := v.broadcast(at(x, 0, 0))
				for j, sum := range acc[0] {
					d := v.register()
					VSUBPD(at(groups, 0, j*v.lanes), s, d)
					VMULPD(d, d, d)
					VADDPD(d, sum, sum)
				}
				advance(8, x)
				advance(rowBytes, groups)
			})
			v.store(acc, at(dst, 0, 0))
			advance(rowBytes, dst)
		})
	})
}
