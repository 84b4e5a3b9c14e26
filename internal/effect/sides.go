package effect

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

// sides is one posterior's part in the mean prediction at two values of an input. Each is
// a sum of the latent process if the function is linear in it. Otherwise each follows the sum
// that its slopes weigh, as the process moves by the same amount at all its points.
type sides struct {
	side  [2]side
	shift []float64
	joint *mat.Dense
}

type side struct {
	model.Sum
	points []observe.Component // each with its weight in the mean
	slope  float64             // of the mean, as the process moves
}

// open leaves an input's effect to the rows, unless the parameters were fixed. A length that
// was learned shrinks a weak effect to nothing, and would claim to be sure of that.
func (c Claim) open(k int, values [2]float64, asLabels bool) *model.Open {
	if len(c.Free) == 0 {
		return nil
	}
	if asLabels {
		return &model.Open{Column: k, Values: values[:]}
	}
	return &model.Open{Column: k}
}

// newSides takes the points of the two sides, end to end, and adds its predictions there to each.
func newSides(ctx context.Context, member model.Member, c Claim, x []float64, open *model.Open, each []float64) (*sides, error) {
	const step = 1e-4 // of the target's unit, for a slope
	x, d, n := c.of(x), c.Set.Dim(), len(each)/2
	points, err := latentsAt(member.Posterior, x)
	if err != nil {
		return nil, err
	}
	s, h := &sides{}, step*member.Set.Unit()
	for at, point := range points {
		i := int(c.Points[at])
		mean, slope := moved(point, 0, 0), (moved(point, h, 0)-moved(point, -h, 0))/(2*h)
		if member.IsLinear() { // without rounding
			slope = 1
		}
		each[i] += member.Weight * c.Weights[at] * mean
		point.Weight = c.Weights[at] / float64(n)
		own := &s.side[i/n]
		own.X, own.Weights = append(own.X, x[at*d:][:d]...), append(own.Weights, point.Weight*slope)
		own.points, own.slope = append(own.points, point), own.slope+point.Weight*slope
	}
	for a := range s.side { // an expert may have no weight on one side
		if s.side[a].points == nil {
			s.side[a].Sum = model.Sum{X: x[:d], Weights: []float64{0}}
		}
	}
	s.shift, s.joint, err = member.Sums(ctx, []model.Sum{s.side[0].Sum, s.side[1].Sum}, open)
	return s, err
}

// latentsAt saves the cost of the variances, if the mean does not depend on them.
func latentsAt(p *model.Posterior, x []float64) (points []observe.Component, err error) {
	if p.IsLinear() {
		means, err := p.Centres(x)
		for _, mean := range means {
			points = append(points, observe.Component{Latent: observe.Latent{Mean: mean}, Law: p.Law})
		}
		return points, err
	}
	var all observe.Prediction
	if err := p.Predict(&all, x, nil); err != nil {
		return nil, err
	}
	for i := range all.Mean {
		points = append(points, observe.Components(&all, i)[0])
	}
	return points, nil
}

// moved is the expected target once the process is known to lie so far off, which explains some of its variance.
func moved(point observe.Component, by, explained float64) float64 {
	point.Mean += by
	point.Variance = max(point.Variance-explained, 0)
	mean, _, _ := point.Law.Moments(point.Latent)
	return mean
}

// mean is a side's, once its sum is known to lie so far off.
func (s side) mean(by, explained float64) (total float64) {
	slope := cmp.Or(s.slope, math.Inf(1)) // a flat side does not move
	for _, point := range s.points {
		total += point.Weight * moved(point, by/slope, explained/slope/slope)
	}
	return total
}

// estimate is of the second side's mean, less so many times the first's.
func (s *sides) estimate(less, z float64) interval {
	// The covariance of each sum with that difference of the two, and its standard deviation.
	with := [2]float64{s.joint.At(0, 1) - less*s.joint.At(0, 0), s.joint.At(1, 1) - less*s.joint.At(0, 1)}
	sd := math.Sqrt(max(with[1]-less*with[0], 0))
	value := s.side[1].mean(0, 0) - less*s.side[0].mean(0, 0)
	if sd == 0 {
		return interval{value, value, value}
	}
	at := func(t float64) float64 {
		mean := func(a int) float64 { return s.side[a].mean(s.shift[a]+t*with[a]/sd, arith.Square(with[a]/sd)) }
		return mean(1) - less*mean(0)
	}
	low, high := at(-z), at(z)
	return interval{value, min(low, high), max(low, high)}
}
