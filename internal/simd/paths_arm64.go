//go:build !purego

package simd

//go:noescape
func mulSubNEON(c *Tile, p, q []float64, pAhead, qAhead, pace int)

// Every arm64 CPU has NEON.
func vectorPaths() []path {
	neon := portable
	neon.name, neon.mulSub = "neon", mulSubNEON
	return []path{neon}
}
