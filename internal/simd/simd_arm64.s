//go:build !purego

#include "textflag.h"

// One row of the block: four accumulators −= (a row of Q in V16..V19)·s.
#define UPDATE(s, a, b, c, d) \
	VFMLS s.D2, V16.D2, a.D2 \
	VFMLS s.D2, V17.D2, b.D2 \
	VFMLS s.D2, V18.D2, c.D2 \
	VFMLS s.D2, V19.D2, d.D2

// func mulSubNEON(c *Tile, p, q []float64, pAhead, qAhead, pace int)
// The tile is done as eight blocks of 4 rows by 8 columns, held in V0..V15.
// It leaves fetching ahead to the hardware.
TEXT ·mulSubNEON(SB), NOSPLIT, $0-80
	MOVD c+0(FP), R0
	MOVD p_base+8(FP), R1
	MOVD p_len+16(FP), R2
	MOVD q_base+32(FP), R3
	CBZ  R2, done
	MOVD $128, R4 // bytes in a row
	MOVD $0, R5   // the block's first row

rows:
	MOVD $0, R6 // the block's first column

columns:
	ADD    R5<<7, R0, R7
	ADD    R6<<3, R7, R7
	MOVD   R7, R8
	VLD1.P (R8)(R4), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P (R8)(R4), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1.P (R8)(R4), [V8.D2, V9.D2, V10.D2, V11.D2]
	VLD1   (R8), [V12.D2, V13.D2, V14.D2, V15.D2]
	ADD    R5<<3, R1, R9
	ADD    R6<<3, R3, R10
	MOVD   R2, R11

depth:
	VLD1  (R10), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD4R (R9), [V20.D2, V21.D2, V22.D2, V23.D2]
	ADD   R4, R9
	ADD   R4, R10
	UPDATE(V20, V0, V1, V2, V3)
	UPDATE(V21, V4, V5, V6, V7)
	UPDATE(V22, V8, V9, V10, V11)
	UPDATE(V23, V12, V13, V14, V15)
	SUBS  $16, R11
	BNE   depth

	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], (R7)(R4)
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], (R7)(R4)
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], (R7)(R4)
	VST1   [V12.D2, V13.D2, V14.D2, V15.D2], (R7)
	ADD    $8, R6
	CMP    $16, R6
	BNE    columns
	ADD    $4, R5
	CMP    $16, R5
	BNE    rows

done:
	RET
