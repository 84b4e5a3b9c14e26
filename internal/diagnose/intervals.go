package diagnose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
)

// Interval is a 95% interval for a hyperparameter.
type Interval struct {
	// Identified is false if the data leave the parameter open by a factor of
	// more than 30 either way, or it lies on a bound. Low and High are then zero.
	Identified bool
	Low, High  float64
}

const (
	openFactor = 30
	leastDraws = 8
)

// Intervals returns an interval for each parameter that is not fixed, from the draws as
// far as they have weight, and else from the curvature of at most so many of the
// likelihood's terms.
func Intervals(ctx context.Context, m *fit.Model, terms int) (map[string]Interval, error) {
	l, err := m.Likelihood(terms)
	if err != nil {
		return nil, err
	}
	info, err := l.Information(ctx, m.Values)
	if err != nil {
		return nil, err
	}
	draws, share := m.Draws()
	intervals := map[string]Interval{}
	for a, sd := range logSDs(info) {
		p := &m.Table[m.Free[a]]
		x, reach := p.Coordinate(m.Params[p.Name]), distuv.UnitNormal.Quantile(0.975)*sd
		onBound := slices.Contains(m.History.AtLower, p.Name) || slices.Contains(m.History.AtUpper, p.Name)
		low, high := x-reach, x+reach
		if from, to, drawn := drawnInterval(p, draws); drawn && share == 1 {
			low, high = min(from, x), max(to, x)
		} else if drawn {
			low, high = share*min(from, x)+(1-share)*low, share*max(to, x)+(1-share)*high
		}
		intervals[p.Name] = Interval{}
		if high-low <= 2*math.Log(openFactor) && !onBound {
			intervals[p.Name] = Interval{true, p.ValueAt(low), p.ValueAt(high)}
		}
	}
	return intervals, nil
}

// drawnInterval is in p's coordinate. A few dozen draws say little of their tails, so
// each side is as far out as a normal distribution with that side's spread would put it.
func drawnInterval(p *model.Param, draws []fit.Draw) (low, high float64, drawn bool) {
	var values, weights []float64
	for _, d := range draws {
		if v, has := d.Params[p.Name]; has {
			values, weights = append(values, p.Coordinate(v)), append(weights, d.Weight)
		}
	}
	if len(values) < leastDraws {
		return 0, 0, false
	}
	mean, below, above := stat.Mean(values, weights), 0.0, 0.0
	for i, v := range values {
		below, above = below+weights[i]*arith.Square(min(v-mean, 0)), above+weights[i]*arith.Square(max(v-mean, 0))
	}
	// Student's t allows for the spread's being estimated, from draws that are correlated.
	scale := distuv.StudentsT{Sigma: 1, Nu: float64(len(values)) / 2}.Quantile(0.975) * math.Sqrt(2/floats.Sum(weights))
	return mean - scale*math.Sqrt(below), mean + scale*math.Sqrt(above), true
}

// logSDs inverts an information matrix. A weak prior, far wider than openFactor, keeps a flat
// parameter from spreading its doubt to the others, since the little that it does is far from linear.
func logSDs(info *mat.SymDense) []float64 {
	const weakPrecision = 0.02
	sds := slices.Repeat([]float64{math.Inf(1)}, info.SymmetricDim())
	for i := range sds {
		info.SetSym(i, i, info.At(i, i)+weakPrecision)
	}
	var chol mat.Cholesky
	var inverse mat.SymDense
	if len(sds) > 0 && chol.Factorize(info) && chol.InverseTo(&inverse) == nil {
		for i := range sds {
			sds[i] = math.Sqrt(inverse.At(i, i))
		}
	}
	return sds
}
