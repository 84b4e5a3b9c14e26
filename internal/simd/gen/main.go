// Command gen writes the amd64 assembly of package simd, once for each vector
// width. The portable twins in that package say what each primitive computes.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	width    = 16
	rowBytes = 8 * width
)

// isa is what differs between the instruction sets.
type isa struct {
	name      string
	lanes     int
	batch     int // vectors that an elementwise function takes together
	register  func() reg.VecVirtual
	tileRows  []int // heights of the micro-kernel's register blocks, two vectors wide
	solveWide int   // vectors across a register block of solve
}

func main() {
	ConstraintExpr("!purego")
	for _, v := range []isa{
		{name: "AVX512", lanes: 8, batch: 4, register: ZMM, tileRows: []int{8, 8}, solveWide: 2},
		{name: "AVX2", lanes: 4, batch: 2, register: YMM, tileRows: []int{6, 6, 4}, solveWide: 1},
	} {
		v.mulSub()
		v.vecMulSub()
		v.matVecSub()
		v.solve()
		v.factor()
		v.distances()
		v.moments()
		v.distancesTo()
		v.exp()
		v.log1p()
		v.sqrt()
		v.div()
		v.polyMul()
	}
	Generate()
}

// function wraps body in a prologue and an epilogue.
func (v isa) function(name, parameters string, body func()) {
	TEXT(name+v.name, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
}

// at addresses row r, column c of the rows that start at base.
func at(base reg.Register, r, c int) Mem { return Mem{Base: base, Disp: r*rowBytes + 8*c} }

func pointer(name string) reg.Register { return Load(Param(name), GP64()) }
func base(name string) reg.Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }

func clone(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(U32(bytes), p)
	}
}

var labels int

// loop runs body while count is at least step, which it takes off each time.
func loop(count reg.Register, step int, body func()) {
	labels++
	top, end := fmt.Sprint("loop", labels), fmt.Sprint("end", labels)
	CMPQ(count, U32(step))
	JL(LabelRef(end))
	Label(top)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(top))
	Label(end)
}

func (v isa) load(m Op) reg.VecVirtual {
	r := v.register()
	VMOVUPD(m, r)
	return r
}

func (v isa) broadcast(m Op) reg.VecVirtual {
	r := v.register()
	VBROADCASTSD(m, r)
	return r
}

func (v isa) zero() reg.VecVirtual { return v.constant(0) }

// scalar broadcasts a float64 parameter.
func (v isa) scalar(name string) reg.VecVirtual { return v.broadcast(Load(Param(name), XMM())) }

var constants = map[uint64]Mem{}

// constant broadcasts x. A whole vector in memory could straddle two cache lines.
func (v isa) constant(x float64) reg.VecVirtual {
	bits := math.Float64bits(x)
	if _, ok := constants[bits]; !ok {
		constants[bits] = ConstData(fmt.Sprintf("c%016x", bits), U64(bits))
	}
	return v.broadcast(constants[bits])
}

// flush rounds away what is below 1e-100.
func (v isa) flush(vectors []reg.VecVirtual) {
	absorber := v.constant(0x1p-280)
	for _, x := range vectors {
		VADDPD(absorber, x, x)
		VSUBPD(absorber, x, x)
	}
}

// block is a rectangle of a tile held in registers, by rows.
type block [][]reg.VecVirtual

// block makes rows × wide registers; first gets a row and a column offset.
func (v isa) block(rows, wide int, first func(r, c int) reg.VecVirtual) block {
	b := make(block, rows)
	for r := range b {
		for j := range wide {
			b[r] = append(b[r], first(r, j*v.lanes))
		}
	}
	return b
}

func (v isa) loadBlock(from Mem, rows, wide int) block {
	return v.block(rows, wide, func(r, c int) reg.VecVirtual { return v.load(from.Offset(r*rowBytes + 8*c)) })
}

func (v isa) zeroBlock(rows, wide int) block {
	return v.block(rows, wide, func(int, int) reg.VecVirtual { return v.zero() })
}

func (v isa) store(b block, to Mem) {
	for r := range b {
		for j, x := range b[r] {
			VMOVUPD(x, to.Offset(r*rowBytes+8*j*v.lanes))
		}
	}
}
