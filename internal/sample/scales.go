package sample

import (
	"math"
	"slices"
)

// Scale describes one column. An input is constant if its Spread is zero.
type Scale struct {
	Centre  float64 // the mean
	Spread  float64 // the standard deviation
	Span    float64 // from least to greatest
	Spacing float64 // the median gap between neighbouring distinct values
}

// Scales describes a table. Target is on the log scale if the model is; its
// Spread is about zero when the trend is zero, and is never itself zero.
type Scales struct {
	Inputs []Scale
	Target Scale
}

// Clone returns a copy, or nil for nil.
func (s *Scales) Clone() *Scales {
	if s == nil {
		return nil
	}
	return &Scales{slices.Clone(s.Inputs), s.Target}
}

// Correlation is roughly that of an input with the target.
func (s *Set) Correlation(column int) float64 {
	scale, sum := s.Scales.Inputs[column], 0.0
	for site := range s.Sites() {
		sum += (s.Site(site)[column] - scale.Centre) / scale.Spread * s.sites.batches[s.sites.first[site]].mean
	}
	return sum / float64(s.Sites())
}

func measure(rows Rows, order []int32, levels []int, trend Trend, log bool) *Scales {
	s := &Scales{Inputs: make([]Scale, rows.Dim())}
	column := make([]float64, len(rows.Y))
	for k := range s.Inputs {
		for i := range column {
			column[i] = rows.X[i*len(s.Inputs)+k]
		}
		slices.Sort(column)
		s.Inputs[k] = moments(column)
		if s.Inputs[k].Spread > 0 && levels[k] > 0 {
			s.Inputs[k] = Scale{Spread: 0.5, Span: 1, Spacing: 1} // as for a column of 0 and 1
		} else if s.Inputs[k].Spread > 0 {
			s.Inputs[k].Spacing = gapQuantile(column, 0.5)
		}
	}
	for at, i := range order {
		if column[at] = rows.Y[i]; log {
			column[at] = math.Log(rows.Y[i])
		}
	}
	s.Target = moments(column)
	if trend == Zero || s.Target.Spread == 0 {
		s.Target.Spread = math.Hypot(s.Target.Spread, s.Target.Centre)
	}
	if s.Target.Spread == 0 {
		s.Target.Spread = 1
	}
	return s
}

// Alike reports whether low ≤ high differ by no more than rounding.
func Alike(low, high float64) bool { return high-low <= 0x1p-50*max(-low, high) }

// moments treats values that are Alike as constant.
func moments(v []float64) Scale {
	low, high := slices.Min(v), slices.Max(v)
	span := high - low
	if Alike(low, high) {
		return Scale{Centre: low}
	}
	var mean, squares float64 // in spans, which cannot overflow
	for _, x := range v {
		mean += (x - low) / span
	}
	mean /= float64(len(v))
	for _, x := range v {
		d := (x-low)/span - mean
		squares += d * d
	}
	return Scale{Centre: low + mean*span, Spread: span * math.Sqrt(squares/float64(len(v))), Span: span}
}

// gapQuantile is of the gaps between distinct values. It overwrites sorted.
func gapQuantile(sorted []float64, q float64) float64 {
	distinct := slices.Compact(sorted)
	stride := 1 + len(distinct)/10_000
	var gaps []float64
	for i := 1; i < len(distinct); i += stride {
		gaps = append(gaps, distinct[i]-distinct[i-1])
	}
	slices.Sort(gaps)
	return gaps[int(q*float64(len(gaps)))]
}
