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

// Periods lists likely periods of the target along one input: the highest peaks
// of its periodogram, and twice the highest, in case that is a harmonic. They
// are found once, and must not be changed.
func (s *Set) Periods(column int) []float64 { return s.periods[column]() }

func (s *Set) likelyPeriods(column int) []float64 {
	periods := s.peaks(column, 4)
	if len(periods) > 0 {
		periods = append(periods, 2*periods[0])
	}
	return periods
}

// peaks lists the periods of up to count peaks, strongest first, once a
// quadratic is taken out of the target.
func (s *Set) peaks(column, count int) []float64 {
	scale := s.Scales.Inputs[column]
	if scale.Spread == 0 {
		return nil
	}
	x, y := make([]float64, s.Sites()), make([]float64, s.Sites())
	for i := range x {
		var o Observation
		s.sites.Observe(&o, i, 1)
		x[i], y[i] = (s.Site(i)[column]-scale.Centre)/scale.Span, o.Y
	}
	if slices.Min(x) == slices.Max(x) { // in this part of a larger table
		return nil
	}
	detrend(x, y, 2)

	// Rows go to the nearest of a grid several times finer than they are, and
	// the grid is padded to resolve peaks to a fraction of a cycle.
	const fine, padding = 3, 4
	// The highest frequency is set by the closest rows. On a grid that avoids
	// aliases, and irregular rows resolve many cycles between neighbours.
	cycles := min(1/gapQuantile(slices.Sorted(slices.Values(x)), 0.05), 32*float64(len(x)), 1<<15) / 2
	cells := 1 << bits.Len(uint(2*fine*max(cycles, 2)))
	grid, low := make([]float64, padding*cells), slices.Min(x)
	for i, v := range y {
		grid[min(int(math.Round((x[i]-low)*float64(cells))), cells)] += v
	}
	spectrum := fourier.NewFFT(len(grid)).Coefficients(nil, grid)
	power := func(k int) float64 { return cmplx.Abs(spectrum[k]) }
	var peaks []int
	for k := padding; k < int(cycles*padding); k++ {
		if power(k) > power(k-1) && power(k) >= power(k+1) {
			peaks = append(peaks, k)
		}
	}
	slices.SortStableFunc(peaks, func(a, b int) int { return cmp.Compare(power(b), power(a)) })
	var periods []float64
	for _, k := range peaks[:min(count, len(peaks))] {
		vertex := (power(k-1) - power(k+1)) / (2 * (power(k-1) - 2*power(k) + power(k+1)))
		periods = append(periods, scale.Span*padding/(float64(k)+vertex))
	}
	return periods
}

// detrend takes the best polynomial in x out of y.
func detrend(x, y []float64, degree int) {
	var basis [][]float64
	next := slices.Repeat([]float64{1}, len(x))
	for range degree + 1 {
		for _, b := range basis {
			floats.AddScaled(next, -floats.Dot(next, b), b)
		}
		norm := floats.Norm(next, 2)
		if norm < 1e-9 {
			return
		}
		floats.Scale(1/norm, next)
		floats.AddScaled(y, -floats.Dot(y, next), next)
		basis, next = append(basis, next), floats.MulTo(make([]float64, len(x)), next, x)
	}
}
