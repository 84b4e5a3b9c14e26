package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// flight is a simulator: how many metres a ball of 7 cm flies through air.
func flight(speed, degrees, grams, airCelsius float64) float64 {
	const (
		gravity  = 9.81
		dragArea = 0.47 * math.Pi * 0.035 * 0.035 // m², with a sphere's coefficient
		step     = 1e-4                           // s
	)
	density := 353 / (airCelsius + 273.15)
	drag := density * dragArea / 2 / (grams / 1000)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	east, up, vEast, vUp := 0.0, 0.0, speed*cos, speed*sin
	for up >= 0 {
		slowing := drag * math.Hypot(vEast, vUp)
		vEast -= slowing * vEast * step
		vUp -= (gravity + slowing*vUp) * step
		east += vEast * step
		up += vUp * step
	}
	return east
}

// throws is a Latin hypercube of that many runs of flight.
func throws(rows int, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	spread := func(low, high int) []float64 {
		values := make([]float64, rows)
		for i, rank := range rng.Perm(rows) {
			values[i] = float64(low + (high-low)*rank/(rows-1))
		}
		return values
	}
	speed, angle, mass, air := spread(10, 50), spread(15, 75), spread(50, 400), spread(0, 35)
	var out strings.Builder
	out.WriteString("speed,angle,mass,air_C,distance\n")
	for i := range rows {
		fmt.Fprintf(&out, "%g,%g,%g,%g,%.2f\n", speed[i], angle[i], mass[i], air[i], flight(speed[i], angle[i], mass[i], air[i]))
	}
	return out.String()
}

// soil is lead in a field, which a wind from the south-west has laid in streaks.
func soil(rows int) string {
	rng := rand.New(rand.NewPCG(4, 0))
	var out strings.Builder
	out.WriteString("easting,northing,lead_ppm\n")
	for range rows {
		east, north := rng.IntN(1001), rng.IntN(1001)
		along, across := float64(east+north-1000)/900, float64(north-east)/170
		logLead := 3.8 + 2*math.Exp(-along*along-across*across) + 0.5*math.Sin(1.3*across+along)
		fmt.Fprintf(&out, "%d,%d,%.0f\n", east, north, math.Exp(logLead+0.15*rng.NormFloat64()))
	}
	return out.String()
}

// field is the centre of each hectare of that field.
func field() string {
	var out strings.Builder
	out.WriteString("easting,northing\n")
	for cell := range 100 {
		fmt.Fprintf(&out, "%d,%d\n", 50+100*(cell%10), 50+100*(cell/10))
	}
	return out.String()
}

// demand is a town's electricity over eight years: growth, a yearly season and noise.
func demand() string {
	rng := rand.New(rand.NewPCG(5, 0))
	var out strings.Builder
	out.WriteString("month,demand_GWh\n")
	for month := range 96 {
		years := float64(month) / 12
		season := 6*math.Cos(2*math.Pi*years) + 3*math.Cos(4*math.Pi*years)
		date := time.Date(2017, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC)
		fmt.Fprintf(&out, "%s,%.1f\n", date.Format(time.DateOnly), 50+1.5*years+season+rng.NormFloat64())
	}
	return out.String()
}

// assay is an enzyme's activity as a European spreadsheet exports it, with a
// label for each sample, an offset for each batch, gaps and misplaced commas.
func assay() string {
	rng := rand.New(rand.NewPCG(6, 0))
	offsets := []float64{3, -4, 1, 5, -2, -3}
	var out strings.Builder
	out.WriteString("sample;batch;buffer;pH;temp_C;activity\n")
	for i := range 72 {
		batch := i / 12
		pH, celsius := 5+float64(rng.IntN(41))/10, float64(20+rng.IntN(36))
		buffer, peak := "tris", 60.0
		if i%2 == 1 {
			buffer, peak = "phosphate", 48
		}
		distance := math.Hypot((pH-7.2)/1.6, (celsius-39)/16)
		activity := 20 + peak*math.Exp(-distance*distance) + offsets[batch] + 1.5*rng.NormFloat64()
		switch i {
		case 9, 50:
			activity = -999
		case 21, 58:
			activity /= 10
		}
		line := fmt.Sprintf("S%03d;%d;%s;%.1f;%g;%.1f\n", i+1, batch+1, buffer, pH, celsius, activity)
		out.WriteString(strings.NewReplacer("-999.0", "-999", ".", ",").Replace(line))
	}
	return out.String()
}

// curve is a few noisy readings of one input, with a gap among them.
func curve() string {
	rng := rand.New(rand.NewPCG(7, 0))
	var out strings.Builder
	out.WriteString("x,y\n")
	for _, x := range []float64{0.2, 0.7, 1, 1.6, 2.1, 2.3, 2.9, 3.6, 4, 4.3, 7.1, 7.5, 8.2, 8.6, 9.3, 9.8} {
		fmt.Fprintf(&out, "%g,%.2f\n", x, 5+2*math.Sin(x)+0.3*rng.NormFloat64())
	}
	return out.String()
}

// seedlings is a factorial experiment on six benches. Compost adds 4 cm, water is best
// near 70 ml, and the lamp does nothing.
func seedlings() string {
	rng := rand.New(rand.NewPCG(11, 0))
	var out strings.Builder
	out.WriteString("bench,soil,water_ml,lamp,height_cm\n")
	for bench := range 6 {
		offset := 3 * rng.NormFloat64()
		for pot := range 12 {
			soil, water, lamp := pot%2, 30+30*(pot/2%3), pot/6
			height := 30 + offset + 4*float64(soil) - math.Pow(float64(water-70)/15, 2) + 1.5*rng.NormFloat64()
			fmt.Fprintf(&out, "%c,%s,%d,%s,%.1f\n", 'A'+bench, []string{"bare", "compost"}[soil], water, []string{"led", "sodium"}[lamp], height)
		}
	}
	return out.String()
}
