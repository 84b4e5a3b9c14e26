package model

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// withGapLevels gives one more level to each label that has a gap in the rows.
func (s Spec) withGapLevels(rows sample.Rows) Spec {
	for k, name := range s.Names {
		if levels := s.Levels[name]; len(levels) > 0 && !slices.Contains(levels, sample.GapLevel) && rows.HasGap(k) {
			s.Levels = maps.Clone(s.Levels)
			s.Levels[name] = append(slices.Clip(levels), sample.GapLevel)
		}
	}
	return s
}

// gapLevels is the index that a gap has in each label. It is a new level, unless the training rows had one.
func (s Spec) gapLevels() []int {
	indices := s.levelCounts()
	for k, name := range s.Names {
		if at := slices.Index(s.Levels[name], sample.GapLevel); at >= 0 {
			indices[k] = at
		}
	}
	return indices
}

// Filled returns a model's Data with the gaps filled, as the model has them.
func (s Spec) Filled(x *mat.Dense, y []float64) *mat.Dense {
	return sample.Filler(sample.Rows{X: x.RawMatrix().Data, Y: y}, s.Layout()).Matrix()
}

// completions is the points that stand for some which may have gaps.
type completions struct {
	x, noiseVar []float64
	of          []int     // the point that each stands for
	weights     []float64 // which add up to 1 for each of those
}

// count is how many stand for the same point as this one.
func (c completions) count(at int) int { return int(1 / c.weights[at]) }

func complete(set *sample.Set, x, noiseVar []float64) (c completions) {
	x, dim := set.Turn(x), set.Dim()
	for i := range len(x) / dim {
		c.x = set.AppendCompletions(c.x, x[i*dim:][:dim])
		count := len(c.x)/dim - len(c.of)
		for range count {
			c.of, c.weights = append(c.of, i), append(c.weights, 1/float64(count))
			if noiseVar != nil {
				c.noiseVar = append(c.noiseVar, noiseVar[i])
			}
		}
	}
	return c
}

// overGaps averages some values, so many to a point, over each point's completions.
func (a Average) overGaps(x []float64, valuesAt func(x []float64) ([]float64, error)) ([]float64, error) {
	c := complete(a[0].Set, x, nil)
	values, err := valuesAt(c.x)
	if err != nil {
		return nil, err
	}
	width := len(values) / len(c.of)
	means := make([]float64, len(x)/a[0].Set.Dim()*width)
	for at, i := range c.of {
		floats.AddScaled(means[i*width:][:width], c.weights[at], values[at*width:][:width])
	}
	return means, nil
}

// gapComponents is Average.Components for points that have gaps.
func (a Average) gapComponents(x []float64, count int) (*mat.Dense, error) {
	parts, err := a.overGaps(x, func(x []float64) ([]float64, error) {
		parts, err := a.Components(x, count)
		if err != nil {
			return nil, err
		}
		return parts.RawMatrix().Data, nil
	})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(parts)/count, count, parts), nil
}

// gapCovariance is Average.Covariance for points whose gaps hide values that are independent of each other.
func (a Average) gapCovariance(x []float64) ([]float64, *mat.SymDense, error) {
	c, points := complete(a[0].Set, x, nil), len(x)/a[0].Set.Dim()
	means, all, err := a.Covariance(c.x)
	if err != nil {
		return nil, nil, err
	}
	mean, joint := make([]float64, points), mat.NewSymDense(points, nil)
	for at, i := range c.of {
		mean[i] += c.weights[at] * means[at]
	}
	for at, i := range c.of {
		joint.SetSym(i, i, joint.At(i, i)+c.weights[at]*(all.At(at, at)+arith.Square(means[at]-mean[i])))
		for other, j := range c.of[:at] {
			if j < i {
				joint.SetSym(i, j, joint.At(i, j)+c.weights[at]*c.weights[other]*all.At(at, other))
			}
		}
	}
	return mean, joint, nil
}

// gapSample is Average.Sample, where each draw takes one of each point's completions at random.
func (a Average) gapSample(x []float64, count int, stream func(k int) *rand.Rand) (*mat.Dense, error) {
	c := complete(a[0].Set, x, nil)
	all, err := a.Sample(c.x, count, stream)
	if err != nil {
		return nil, err
	}
	draws, rng := mat.NewDense(count, len(x)/a[0].Set.Dim(), nil), stream(len(a)+1)
	for row := range count {
		for first := 0; first < len(c.of); first += c.count(first) {
			draws.Set(row, c.of[first], all.At(row, first+rng.IntN(c.count(first))))
		}
	}
	return draws, nil
}

// predictGaps mixes the predictions at each point's completions.
func (a Average) predictGaps(dst *observe.Prediction, x, noiseVar []float64) error {
	c := complete(a[0].Set, x, noiseVar)
	var all observe.Prediction
	if err := a.Predict(&all, c.x, c.noiseVar); err != nil {
		return err
	}
	for at := 0; at < len(c.of); at += c.count(at) {
		if c.count(at) > 1 {
			smooth(&all, at)
		}
	}
	observe.Mix(dst, len(x)/a[0].Set.Dim(), []observe.Share{{Points: c.of, Weights: c.weights, Prediction: &all}})
	return nil
}

// smooth lets each of a point's completions, from the first on, stand for the values around it too:
// about half of the way to the next. With little noise the density would otherwise be a comb.
func smooth(p *observe.Prediction, first int) {
	const reach = 2 // neighbours on each side that show the step
	var sorted [sample.Completions]*observe.Component
	for k := range observe.Components(p, first) {
		for at := range sorted {
			sorted[at] = &observe.Components(p, first+at)[k]
		}
		slices.SortStableFunc(sorted[:], func(a, b *observe.Component) int { return cmp.Compare(a.Mean, b.Mean) })
		for at, c := range sorted {
			below, above := max(at-reach, 0), min(at+reach, len(sorted)-1)
			c.Variance += arith.Square((sorted[above].Mean - sorted[below].Mean) / float64(above-below) / 2)
		}
	}
}
