package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// batch is a few vectors that go through each step together, to hide latency.
type batch []reg.VecVirtual

// each emits one step for every vector of a batch.
func (b batch) each(step func(i int, x reg.VecVirtual)) {
	for i, x := range b {
		step(i, x)
	}
}

// derive makes a new batch: step writes vector i of it into out.
func (v isa) derive(step func(i int, out reg.VecVirtual)) batch {
	b := make(batch, v.batch)
	for i := range b {
		b[i] = v.register()
	}
	b.each(step)
	return b
}

// elementwise stores f of the named slices in dst.
func (v isa) elementwise(inputs []string, f func(in []batch) batch) {
	dst, size := base("dst"), v.lanes*v.batch
	var from []reg.Register
	for _, name := range inputs {
		from = append(from, base(name))
	}
	loop(length("dst"), size, func() {
		var in []batch
		for _, p := range from {
			in = append(in, v.derive(func(i int, out reg.VecVirtual) { VMOVUPD(at(p, 0, i*v.lanes), out) }))
		}
		v.store(block{f(in)}, at(dst, 0, 0))
		advance(8*size, append(from, dst)...)
	})
}

// unary emits dst = f(scale·x).
func (v isa) unary(name string, f func(x batch) batch) {
	v.function(name, "dst, x []float64, scale float64", func() {
		scale := v.scalar("scale")
		v.elementwise([]string{"x"}, func(in []batch) batch {
			in[0].each(func(_ int, x reg.VecVirtual) { VMULPD(scale, x, x) })
			return f(in[0])
		})
	})
}

// horner evaluates Σ coefficient(k)·xᵏ for k up to degree.
func (v isa) horner(x batch, degree int, coefficient func(k int) float64) batch {
	top := v.constant(coefficient(degree))
	p := v.derive(func(_ int, out reg.VecVirtual) { VMOVAPD(top, out) })
	for k := degree - 1; k >= 0; k-- {
		c := v.constant(coefficient(k))
		p.each(func(i int, p reg.VecVirtual) { VFMADD213PD(c, x[i], p) })
	}
	return p
}

// shifter, added to a small float, leaves the nearest integer in the low bits.
const shifter = 0x1.8p52

// exp(x) = 2ᵏ·exp(r), with x = k·ln 2 + r and |r| ≤ ½ ln 2.
func (v isa) exp() {
	const ln2Hi = 0x1.62e42fefa39efp-1
	v.batch *= 2 // its chain of steps is long, and it holds few vectors at once
	v.unary("exp", func(r batch) batch {
		least := v.constant(-300) // flushes to zero all the same
		r.each(func(_ int, x reg.VecVirtual) { VMAXPD(least, x, x) })
		shift, log2e := v.constant(shifter), v.constant(math.Log2E)
		bits := v.derive(func(i int, out reg.VecVirtual) {
			VMOVAPD(shift, out)
			VFMADD231PD(log2e, r[i], out)
		})
		k := v.derive(func(i int, out reg.VecVirtual) { VSUBPD(shift, bits[i], out) })
		for _, part := range []float64{ln2Hi, math.Ln2 - ln2Hi} {
			ln2 := v.constant(part)
			r.each(func(i int, x reg.VecVirtual) { VFNMADD231PD(ln2, k[i], x) })
		}
		p := v.horner(r, 13, func(k int) float64 {
			factorial := 1.0
			for ; k > 1; k-- {
				factorial *= float64(k)
			}
			return 1 / factorial
		})
		p.each(func(i int, x reg.VecVirtual) {
			VPSLLQ(U8(52), bits[i], bits[i])
			VPADDQ(bits[i], x, x)
		})
		v.flush(p)
		return p
	})
}

// log(1+u) = k·ln 2 + 2·atanh(f/(2+f)), with 1+u = 2ᵏ(1+f) and 1+f within √2
// of 1. f comes from u itself, since 1+u has lost u's low bits.
func (v isa) log1p() {
	v.unary("log1p", func(f batch) batch {
		k := v.derive(func(i int, k reg.VecVirtual) {
			VADDPD(v.constant(1), f[i], k)
			VPSUBQ(v.constant(math.Sqrt2/2), k, k)
			VPSRLQ(U8(52), k, k)
			exponent, down := v.register(), v.constant(1)
			VPSLLQ(U8(52), k, exponent)
			VPSUBQ(exponent, down, down) // 2⁻ᵏ
			VSUBPD(v.constant(1), down, exponent)
			VFMADD213PD(exponent, down, f[i])
			VPADDQ(v.constant(shifter), k, k)
			VSUBPD(v.constant(shifter), k, k)
		})
		square := v.derive(func(i int, out reg.VecVirtual) {
			VADDPD(v.constant(2), f[i], out)
			VDIVPD(out, f[i], f[i])
			VMULPD(f[i], f[i], out)
		})
		p := v.horner(square, 10, func(k int) float64 { return 2 / float64(2*k+1) })
		p.each(func(i int, x reg.VecVirtual) {
			VMULPD(f[i], x, x)
			VFMADD231PD(v.constant(math.Ln2), k[i], x)
		})
		return p
	})
}

func (v isa) sqrt() {
	v.unary("sqrt", func(b batch) batch {
		b.each(func(_ int, x reg.VecVirtual) {
			VADDPD(v.constant(1e-200), x, x)
			VSQRTPD(x, x)
		})
		return b
	})
}

func (v isa) div() {
	v.function("div", "dst, x, y []float64", func() {
		v.elementwise([]string{"x", "y"}, func(in []batch) batch {
			return v.derive(func(i int, out reg.VecVirtual) { VDIVPD(in[1][i], in[0][i], out) })
		})
	})
}

func (v isa) polyMul() {
	v.function("polyMul", "dst, x, y, z []float64, c0, c1, c2 float64", func() {
		c0, c1, c2 := v.scalar("c0"), v.scalar("c1"), v.scalar("c2")
		v.elementwise([]string{"x", "y", "z"}, func(in []batch) batch {
			return v.derive(func(i int, out reg.VecVirtual) {
				VMOVAPD(c2, out)
				VFMADD213PD(c1, in[0][i], out)
				VFMADD213PD(c0, in[0][i], out)
				VFMADD213PD(in[2][i], in[1][i], out)
			})
		})
	})
}
