package main

import (
	"math"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eliminated loads a block of t from row top, less its part in the rows above.
func (v isa) eliminated(t, u Mem, top, height, wide int) block {
	acc := v.loadBlock(t.Offset(top*rowBytes), height, wide)
	for k := range top {
		v.subOuter(acc, u.Offset(k*rowBytes+8*top), v.loadBlock(t.Offset(k*rowBytes), 1, wide)[0])
	}
	return acc
}

// substitute solves for a block of t from row top, once the rows above are solved.
func (v isa) substitute(t, u, reciprocal Mem, top, height, wide int) {
	acc := v.eliminated(t, u, top, height, wide)
	for r, solved := range acc {
		s := v.broadcast(reciprocal.Offset(8 * (top + r)))
		for _, x := range solved {
			VMULPD(s, x, x)
		}
		v.subOuter(acc[r+1:], u.Offset((top+r)*rowBytes+8*(top+r+1)), solved)
		v.flush(solved)
	}
	v.store(acc, t.Offset(top*rowBytes))
}

func (v isa) solve() {
	const height = 8
	v.function("solve", "t, u *[256]float64, reciprocal *[16]float64", func() {
		t, u, reciprocal := pointer("t"), pointer("u"), pointer("reciprocal")
		left := GP64()
		MOVQ(U32(width), left)
		loop(left, v.solveWide*v.lanes, func() {
			for top := 0; top < width; top += height {
				v.substitute(at(t, 0, 0), at(u, 0, 0), at(reciprocal, 0, 0), top, height, v.solveWide)
			}
			advance(8*v.solveWide*v.lanes, t)
		})
	})
}

// stairs is eight clear lanes and then eight set ones.
var stairs = sync.OnceValue(func() Mem {
	m := GLOBL("stairs", RODATA|NOPTR)
	for i := range 16 {
		DATA(8*i, U64(uint64(i/8)*math.MaxUint64))
	}
	return m
})

// factor takes square blocks one vector wide. The next pivot waits only for a
// division; the root is taken beside it.
func (v isa) factor() {
	v.function("factor", "t *[256]float64, reciprocal *[16]float64", func() {
		t, reciprocal := pointer("t"), pointer("reciprocal")
		for top := 0; top < width; top += v.lanes {
			acc := v.eliminated(at(t, 0, top), at(t, 0, 0), top, v.lanes, 1)
			for r := range acc {
				row, home := acc[r][0], at(t, top+r, top)
				VMOVUPD(row, home)
				root, inverse, scaled := v.broadcast(home.Offset(8*r)), v.constant(1), v.register()
				VDIVPD(root, inverse, inverse)
				VMULPD(inverse, row, scaled)
				v.subOuter(acc[r+1:], home.Offset(8*(r+1)), []reg.VecVirtual{scaled})
				VSQRTPD(root, root)
				VMULPD(root, inverse, inverse)
				VMOVSD(inverse.AsX(), at(reciprocal, 0, top+r))
				VMULPD(inverse, row, row)
				VANDPD(stairs().Offset(8*(8-r)), row, row)
				VMOVUPD(row, home)
			}
			for col := 0; col < width; col += v.lanes {
				if col < top {
					v.store(v.zeroBlock(v.lanes, 1), at(t, top, col))
				} else if col > top {
					v.substitute(at(t, 0, col), at(t, 0, 0), at(reciprocal, 0, 0), top, v.lanes, 1)
				}
			}
		}
	})
}
