package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// subOuter subtracts from b the outer product of the floats at p with q.
func (v isa) subOuter(b block, p Mem, q []reg.VecVirtual) {
	for r := range b {
		s := v.broadcast(p.Offset(8 * r))
		for j, x := range q {
			VFNMADD231PD(x, s, b[r][j])
		}
	}
}

func (v isa) mulSub() {
	v.function("mulSub", "c *[256]float64, p, q []float64, pAhead, qAhead, pace int", func() {
		c, pace, r := pointer("c"), pointer("pace"), 0
		fetches := []string{"p", "q"} // one for each of the first register blocks
		for _, height := range v.tileRows {
			for col := 0; col < width; col += 2 * v.lanes {
				p, q := base("p"), base("q")
				acc := v.loadBlock(at(c, r, col), height, 2)
				var ahead reg.Register
				if len(fetches) > 0 {
					ahead = base(fetches[0])
					ADDQ(pointer(fetches[0]+"Ahead"), ahead)
					fetches = fetches[1:]
				}
				loop(length("p"), width, func() {
					if ahead != nil {
						PREFETCHT1(Mem{Base: ahead})
						ADDQ(pace, ahead)
					}
					if r == 0 && col == 0 { // the half of p's row that later blocks will want
						PREFETCHT0(at(p, 0, width/2))
					}
					v.subOuter(acc, at(p, 0, r), v.loadBlock(at(q, 0, col), 1, 2)[0])
					advance(rowBytes, p, q)
				})
				v.store(acc, at(c, r, col))
			}
			r += height
		}
	})
}

func (v isa) vecMulSub() {
	v.function("vecMulSub", "c *[16]float64, v []float64, stride int, q []float64", func() {
		c, s, stride, q, left := pointer("c"), base("v"), pointer("stride"), base("q"), length("q")
		SHLQ(U8(3), stride)
		wide := width / v.lanes
		// Eight accumulators hide the latency of the multiply-add.
		acc := append(v.loadBlock(at(c, 0, 0), 1, wide), v.zeroBlock(8/wide-1, wide)...)
		step := func(b block) {
			v.subOuter(b, at(s, 0, 0), v.loadBlock(at(q, 0, 0), 1, wide)[0])
			ADDQ(stride, s)
			advance(rowBytes, q)
		}
		loop(left, len(acc)*width, func() {
			for r := range acc {
				step(acc[r : r+1])
			}
		})
		loop(left, width, func() { step(acc[:1]) })
		for _, other := range acc[1:] {
			for j, x := range other {
				VADDPD(x, acc[0][j], acc[0][j])
			}
		}
		v.store(acc[:1], at(c, 0, 0))
	})
}

func (v isa) matVecSub() {
	const height = 4
	v.function("matVecSub", "c, p []float64, v *[16]float64", func() {
		c, p := base("c"), base("p")
		vector := v.loadBlock(at(pointer("v"), 0, 0), 1, width/v.lanes)[0]
		loop(length("c"), height, func() {
			var sums [height]reg.Register // four partial sums of each row
			for r := range sums {
				sum := v.register()
				VMULPD(at(p, r, 0), vector[0], sum)
				for j := 1; j < len(vector); j++ {
					VFMADD231PD(at(p, r, j*v.lanes), vector[j], sum)
				}
				if sums[r] = sum.AsY(); v.lanes == 8 {
					high := YMM()
					VEXTRACTF64X4(U8(1), sum, high)
					VADDPD(high, sums[r], sums[r])
				}
			}
			first, second, crossed := YMM(), YMM(), YMM()
			VHADDPD(sums[1], sums[0], first)
			VHADDPD(sums[3], sums[2], second)
			VPERM2F128(U8(0x21), second, first, crossed)
			VBLENDPD(U8(0b1100), second, first, first)
			VADDPD(crossed, first, first)
			VMOVUPD(at(c, 0, 0), second)
			VSUBPD(first, second, second)
			VMOVUPD(second, at(c, 0, 0))
			advance(height*rowBytes, p)
			advance(height*8, c)
		})
	})
}
