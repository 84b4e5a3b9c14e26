package sample

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Scale describes one column, but for its extreme cells. An input is constant if its Spread is zero.
type Scale struct {
	Centre  float64 `json:"centre"`  // the mean
	Spread  float64 `json:"spread"`  // the standard deviation
	Span    float64 `json:"span"`    // from least to greatest
	Spacing float64 `json:"spacing"` // the median gap between neighbouring distinct values; zero until measured
}

// Scales describes a table. Target is on the log scale if the model is; its
// Spread is about zero when the trend is zero, and is never itself zero.
type Scales struct {
	Inputs []Scale `json:"inputs"`
	Target Scale   `json:"target"`
	Levels []Scale `json:"levels,omitempty"` // of the target, in each related level
}

// AllScales returns the Scales with every Spacing measured, for a part of the table to use.
func (s *Set) AllScales() *Scales {
	scales := &Scales{slices.Clone(s.Scales.Inputs), s.Scales.Target, slices.Clone(s.levels[:s.RelatedLevels()])}
	for k := range scales.Inputs {
		scales.Inputs[k].Spacing = s.Spacing(k)
	}
	return scales
}

// Correlation is roughly that of an input with the target.
func (s *Set) Correlation(column int) float64 {
	var o Observation
	scale, sum := s.Scales.Inputs[column], 0.0
	for site := range s.Sites() {
		s.sites.Observe(&o, site, 1)
		sum += (s.Site(site)[column] - scale.Centre) / scale.Spread * o.Y
	}
	return sum / float64(s.Sites())
}

// Spacing is that of an input. It is measured once, unless the Scales have it.
func (s *Set) Spacing(column int) float64 { return s.spacings[column]() }

func (s *Set) spacing(column int) float64 {
	if scale := s.Scales.Inputs[column]; scale.Spacing > 0 || scale.Spread == 0 {
		return scale.Spacing
	}
	return gapQuantile(s.sortedValues(column), 0.5)
}

// sortedValues lists an input at every site.
func (s *Set) sortedValues(column int) []float64 {
	values := make([]float64, s.Sites())
	for site := range values {
		values[site] = s.Site(site)[column]
	}
	slices.Sort(values)
	return values
}

// The measures add up rows in canonical order, so that their given order changes no bit.

func (s *Set) measureTarget() Scale {
	values := make([]float64, len(s.Y))
	for at, i := range s.order {
		values[at] = s.Modelled(int(i)).Y
	}
	return s.targetScale(values)
}

func (s *Set) targetScale(values []float64) Scale {
	scale := s.moments(values)
	if s.Trend == Zero || scale.Spread == 0 {
		scale.Spread = scale.aboutZero()
	}
	return scale
}

// aboutZero is the root mean square, or 1 if that is zero.
func (s Scale) aboutZero() float64 { return cmp.Or(math.Hypot(s.Spread, s.Centre), 1) }

func (s *Set) measureInputs() []Scale {
	scales, values := make([]Scale, s.Dim()), make([]float64, len(s.Y))
	for k := range scales {
		if s.IsSize(k) {
			continue
		}
		for site := range s.Sites() {
			for at := s.first[site]; at < s.first[site+1]; at++ {
				values[at] = s.Site(site)[k]
			}
		}
		scales[k] = s.moments(values)
		if scales[k].Spread > 0 && s.Levels[k] > 0 {
			scales[k] = Scale{Spread: 0.5, Span: 1, Spacing: 1} // as for a column of 0 and 1
		}
	}
	return scales
}

// Alike reports whether low ≤ high differ by no more than rounding.
func Alike(low, high float64) bool { return high-low <= 0x1p-50*max(-low, high) }

// moments treats values that are Alike as constant. It may overwrite them.
func (s *Set) moments(v []float64) Scale {
	if !s.Untrimmed {
		v = withoutExtremes(v)
	}
	low, high := floats.Min(v), floats.Max(v)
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
	const mostGaps = 10_000 // that are sorted
	distinct := slices.Compact(sorted)
	stride := 1 + len(distinct)/mostGaps
	var gaps []float64
	for i := 1; i < len(distinct); i += stride {
		gaps = append(gaps, distinct[i]-distinct[i-1])
	}
	if len(gaps) == 0 { // in this part of a larger table
		return math.Inf(1)
	}
	slices.Sort(gaps)
	return gaps[int(q*float64(len(gaps)))]
}
