package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// finHeat is a simulator: the watts that a row of aluminium fins, 50 K warmer than
// the air, gives off on a base 10 cm square. It cuts each fin into so many cells.
func finHeat(heightMM, thicknessMM, gapMM float64, cells int) float64 {
	const (
		conductivity = 200 // W/(m·K)
		excess       = 50  // K
		side         = 0.1 // m
		openTransfer = 90  // W/(m²·K), where the gap is wide
		chokingGap   = 3   // mm
	)
	openness := gapMM / chokingGap
	transfer := openTransfer * (1 - math.Exp(-openness*openness))
	step := heightMM / 1000 / float64(cells)
	along, away := conductivity*thicknessMM/1000*side/step, 2*transfer*side*step
	conductance := 0.0 // of the fin beyond a cell, from the tip down
	for range cells {
		conductance = 1 / (1/along + 1/(away+conductance))
	}
	return excess * conductance * 1000 * side / (thicknessMM + gapMM)
}

// fins is a Latin hypercube of runs of finHeat on a coarse mesh, and another on a fine one.
func fins(coarse, fine int, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 9))
	var out strings.Builder
	out.WriteString("height,thickness,gap,mesh,watts\n")
	add := func(mesh string, cells, rows int) {
		heights, thicknesses, gaps := rng.Perm(rows), rng.Perm(rows), rng.Perm(rows)
		between := func(low, high float64, rank int) float64 {
			return math.Round(100*(low+(high-low)*(float64(rank)+0.5)/float64(rows))) / 100
		}
		for i := range rows {
			height, thickness, gap := between(10, 60, heights[i]), between(0.5, 3, thicknesses[i]), between(1, 8, gaps[i])
			fmt.Fprintf(&out, "%g,%g,%g,%s,%.1f\n", height, thickness, gap, mesh, finHeat(height, thickness, gap, cells))
		}
	}
	add("coarse", 1, coarse)
	add("fine", 200, fine)
	return out.String()
}
