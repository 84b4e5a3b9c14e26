package sample

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// Periods lists likely periods of the target along one input, best first: the highest
// peaks of its periodogram, twice the highest in case that is a harmonic, and one
// longer than the data.
func (s *Set) Periods(column int) (periods []float64) {
	span, peaks := s.Scales.Inputs[column].Span, s.peaks[column]()
	for _, p := range peaks {
		periods = append(periods, p.period)
	}
	switch {
	case len(periods) == 0:
		return nil
	case peaks[0].chance > peakChance || periods[0]*leastCycles > span:
		return append([]float64{longPeriod * span}, periods...)
	}
	return append(periods, 2*periods[0], longPeriod*span)
}

const (
	mostPeaks = 4
	// A period of longPeriod spans repeats nothing, and so acts as a smooth kernel does.
	longPeriod = 3
	// A cycle comes first if it is seen at least leastCycles times, and noise would
	// make so high a peak with a chance under peakChance.
	leastCycles = 1.8
	peakChance  = 0.01
)

// Cycles lists the periods of the highest peaks that noise would not make, best first. Those
// next to a higher one are its side lobes.
func (s *Set) Cycles(column int) (periods []float64) {
	const sideLobes, most = 3, 2 // cycles over the data; periods
	span := s.Scales.Inputs[column].Span
	for _, p := range s.peaks[column]() {
		lobe := slices.ContainsFunc(periods, func(higher float64) bool { return math.Abs(span/higher-span/p.period) < sideLobes })
		if p.chance < peakChance && !lobe && len(periods) < most {
			periods = append(periods, p.period)
		}
	}
	return periods
}

// peak is one of a periodogram, with the chance that noise would make one so high.
type peak struct{ period, chance float64 }

// winsorised returns each site's target in internal units, with the few most extreme drawn in,
// lest one wild value decide what is periodic.
func (s *Set) winsorised() []float64 {
	const share = 50
	y := make([]float64, s.Sites())
	for site := range y {
		var o Observation
		s.sites.Observe(&o, site, 1)
		y[site] = o.Y
	}
	sorted := slices.Sorted(slices.Values(y))
	low, high := sorted[len(y)/share], sorted[len(y)-1-len(y)/share]
	for site, v := range y {
		y[site] = min(max(v, low), high)
	}
	return y
}

// findPeaks lists the highest, once a quadratic is taken out of the target.
func (s *Set) findPeaks(column int) (found []peak) {
	scale := s.Scales.Inputs[column]
	if scale.Spread == 0 {
		return nil
	}
	var x, y []float64
	for i, target := range s.winsorised() {
		if u := (s.Site(i)[column] - scale.Centre) / scale.Span; math.Abs(u) <= 1 { // not an extreme cell
			x, y = append(x, u), append(y, target)
		}
	}
	if len(x) == 0 || slices.Min(x) == slices.Max(x) { // in this part of a larger table
		return nil
	}
	detrend(x, y, 2)
	spectrum, cycles := periodogram(x, y)
	power := func(k int) float64 { return cmplx.Abs(spectrum[k]) }
	var peaks []int
	for k := padding; k < int(cycles*padding); k++ {
		if power(k) > power(k-1) && power(k) >= power(k+1) {
			peaks = append(peaks, k)
		}
	}
	if len(peaks) == 0 {
		return nil
	}
	slices.SortStableFunc(peaks, func(a, b int) int { return cmp.Compare(power(b), power(a)) })
	for _, k := range peaks[:min(mostPeaks, len(peaks))] {
		vertex := (power(k-1) - power(k+1)) / (2 * (power(k-1) - 2*power(k) + power(k+1)))
		found = append(found, peak{scale.Span * padding / (float64(k) + vertex), cycles * math.Exp(-power(k)*power(k)/floats.Dot(y, y))})
	}
	return found
}

// padding is how many frequencies a periodogram has for each cycle over the data.
const padding = 4

// periodogram transforms values at places x that span 1. It holds up to so many cycles.
func periodogram(x, y []float64) (spectrum []complex128, cycles float64) {
	const (
		// The highest frequency is set by the closest rows. On a grid that avoids
		// aliases, and irregular rows resolve many cycles between neighbours.
		closeGaps                = 0.05 // a quantile
		cyclesPerRow, mostCycles = 16, 1 << 14
		// Rows go to the nearest of a grid that is so many times finer than that needs.
		fine = 3
	)
	cycles = min(1/gapQuantile(slices.Sorted(slices.Values(x)), closeGaps)/2, cyclesPerRow*float64(len(x)), mostCycles)
	cells := 1 << bits.Len(uint(2*fine*max(cycles, 2)))
	grid, low := make([]float64, padding*cells), slices.Min(x)
	for i, v := range y {
		grid[min(int(math.Round((x[i]-low)*float64(cells))), cells)] += v
	}
	return fourier.NewFFT(len(grid)).Coefficients(nil, grid), cycles
}

// detrend takes the best polynomial in x out of y.
func detrend(x, y []float64, degree int) {
	const vanished = 1e-9 // the norm of a power that too few distinct x leave nothing of
	var basis [][]float64
	next := slices.Repeat([]float64{1}, len(x))
	for range degree + 1 {
		for _, b := range basis {
			floats.AddScaled(next, -floats.Dot(next, b), b)
		}
		norm := floats.Norm(next, 2)
		if norm < vanished {
			return
		}
		floats.Scale(1/norm, next)
		floats.AddScaled(y, -floats.Dot(y, next), next)
		basis, next = append(basis, next), floats.MulTo(make([]float64, len(x)), next, x)
	}
}
