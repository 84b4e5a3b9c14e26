//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func vectorPaths() []path {
	var found []path
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		found = append(found, path{
			name:   "avx512",
			mulSub: mulSubAVX512, vecMulSub: vecMulSubAVX512, matVecSub: matVecSubAVX512, solve: solveAVX512, factor: factorAVX512,
			distances: distancesAVX512, moments: momentsAVX512, distancesTo: distancesToAVX512,
			exp: expAVX512, log1p: log1pAVX512, sqrt: sqrtAVX512, div: divAVX512, polyMul: polyMulAVX512,
		})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, path{
			name:   "avx2",
			mulSub: mulSubAVX2, vecMulSub: vecMulSubAVX2, matVecSub: matVecSubAVX2, solve: solveAVX2, factor: factorAVX2,
			distances: distancesAVX2, moments: momentsAVX2, distancesTo: distancesToAVX2,
			exp: expAVX2, log1p: log1pAVX2, sqrt: sqrtAVX2, div: divAVX2, polyMul: polyMulAVX2,
		})
	}
	return found
}
