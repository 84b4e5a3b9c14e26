// Examples writes the example tables into the current directory.
//
// All are synthetic. The kiln tables hold the bending strength of a ceramic,
// fired at some temperature for some time. Heat and time both close its pores, and
// too much of either coarsens its grains, so the strongest pieces lie along a
// curved ridge. The others are for the guides.
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
)

const noiseSD = 6 // MPa

// strength is the true function, in MPa.
func strength(celsius, minutes float64) float64 {
	// Arrhenius' law gives the hours at 1400 °C that have the same effect.
	dose := func(activation float64) float64 {
		return minutes / 60 * math.Exp(-activation*(1/(celsius+273.15)-1/1673.15))
	}
	porosity := 0.02 + 0.3*math.Exp(-math.Pow(dose(30_000), 0.8))
	grain := math.Cbrt(1 + dose(55_000)/2)
	return 620 * math.Exp(-4*porosity) / math.Sqrt(grain)
}

// firings is a Latin hypercube of that many measured pieces.
func firings(rows int, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	var out strings.Builder
	out.WriteString("temperature_C,time_min,strength_MPa\n")
	heat, hold := rng.Perm(rows), rng.Perm(rows)
	for i := range rows {
		celsius, minutes := 1250+350*heat[i]/(rows-1), 20+220*hold[i]/(rows-1)
		fmt.Fprintf(&out, "%d,%d,%.1f\n", celsius, minutes, strength(float64(celsius), float64(minutes))+noiseSD*rng.NormFloat64())
	}
	return out.String()
}

// firingCosts is the strength of that many pieces, beside the energy that firing each took.
func firingCosts(rows int) string {
	const (
		roomCelsius  = 20
		heatCapacity = 0.004 // kWh for each degree
		heatLoss     = 0.003 // kW for each degree
	)
	rng := rand.New(rand.NewPCG(8, 0))
	var out strings.Builder
	out.WriteString("temperature_C,time_min,strength_MPa,energy_kWh\n")
	for range rows {
		celsius, minutes := float64(1250+rng.IntN(351)), float64(20+rng.IntN(221))
		measured := strength(celsius, minutes) + noiseSD*rng.NormFloat64()
		energy := (celsius - roomCelsius) * (heatCapacity + heatLoss*minutes/60)
		fmt.Fprintf(&out, "%g,%g,%.1f,%.1f\n", celsius, minutes, measured, energy)
	}
	return out.String()
}

func main() {
	for name, text := range map[string]string{
		"kiln.csv":      firings(120, 1),
		"kiln.test.csv": firings(60, 2),
		"kiln.new.csv":  "batch,temperature_C,time_min\nA,1350,60\nB,1400,180\nC,1450,90\nD,1550,30\nE,1650,120\n",

		"kiln.energy.csv": firingCosts(60),
		"curve.csv":       curve(),
		"throws.csv":      throws(40, 3),
		"throws.test.csv": throws(60, 4),
		"fins.csv":        fins(60, 12, 1),
		"fins.test.csv":   fins(0, 50, 2),
		"seedlings.csv":   seedlings(),
		"soil.csv":        soil(100),
		"soil.grid.csv":   field(),
		"demand.csv":      demand(),
		"demand.new.csv":  "month\n2025-01-01\n2025-04-01\n2025-07-01\n2026-01-01\n",
		"assay.csv":       assay(),
		"assay.new.csv":   "batch,buffer,pH,temp_C\n4,tris,7.2,37\n7,tris,7.2,37\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
