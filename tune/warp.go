package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A warp is an increasing map of the objective's values, asinh((y − centre)/scale):
// linear near its centre and logarithmic far from it. It lets one stationary
// process describe values that span many orders of magnitude.
type warp struct {
	centre, scale float64
	linear        bool // without the asinh
}

func linearWarp(sorted []float64) warp {
	return warp{centre: sorted[0], scale: sorted[len(sorted)-1] - sorted[0], linear: true}
}

// warps lists the maps worth trying for ascending values that are not all equal:
// the plain one, and those that draw in the upper tail or the lower.
// Mild ones leave the lower three quarters of the values nearly in proportion, so
// that a volume among them keeps its meaning.
func warps(sorted []float64, mild bool) []warp {
	distinct := slices.Compact(slices.Clone(sorted))
	q := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, distinct, nil) }
	low, high := q(0), q(1)
	all := []warp{
		linearWarp(sorted),
		{centre: low, scale: q(0.75) - low},
	}
	if !mild {
		all = append(all, warp{centre: low, scale: q(0.25) - low}, warp{centre: high, scale: high - q(0.25)})
	}
	return slices.DeleteFunc(all, func(w warp) bool { return !finite((high - low) / w.scale) })
}

func (w warp) apply(y float64) float64 {
	t := (y - w.centre) / w.scale
	if w.linear {
		return t
	}
	return math.Asinh(t)
}

// ceiling returns the last of some ascending values, unless the highest stand far
// above a gap. Such values are penalties or blow-ups, which say only that a point
// is bad, and the ceiling is then inside the gap.
func ceiling(sorted []float64) float64 {
	const (
		gap       = 100 // times the spread of the values below it
		headroom  = 10  // the ceiling's height, in the same unit
		leastKept = 4
	)
	low, high := sorted[0], sorted[len(sorted)-1]
	for i := len(sorted) - 2; i+1 >= leastKept && sorted[i+1]-low >= (high-low)/gap; i-- {
		if below := sorted[i] - low; below > 0 && below < (sorted[i+1]-low)/gap {
			return low + headroom*below
		}
	}
	return high
}

// A scaling is a warp, followed by what standardises the values it was made for.
type scaling struct {
	warp
	mean, sd float64
}

func (w warp) standardise(ys []float64) scaling {
	s := scaling{warp: w, sd: 1}
	s.mean, s.sd = stat.PopMeanStdDev(s.all(ys), nil)
	return s
}

func (s scaling) standard(y float64) float64 { return (s.apply(y) - s.mean) / s.sd }

func (s scaling) all(ys []float64) []float64 {
	zs := make([]float64, len(ys))
	for i, y := range ys {
		zs[i] = s.standard(y)
	}
	return zs
}

func (s scaling) invert(z float64) float64 {
	t := s.mean + z*s.sd
	if !s.linear {
		t = math.Sinh(t)
	}
	return s.centre + t*s.scale
}

// logJacobian makes likelihoods under different scalings comparable.
func (s scaling) logJacobian(ys []float64) float64 {
	sum := 0.0
	for _, y := range ys {
		sum -= math.Log(s.scale) + math.Log(s.sd)
		if !s.linear {
			sum -= math.Log(math.Hypot(1, (y-s.centre)/s.scale))
		}
	}
	return sum
}
