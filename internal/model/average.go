package model

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
)

// Average is a weighted set of posteriors of the same rows, as for the plausible
// values of the hyperparameters. The weights add up to 1.
type Average []Member

// Member is one of an Average.
type Member struct {
	Weight float64
	*Posterior
}

// Predict sets dst to the distribution at each point. noiseVar is nil, or each new
// observation's known variance.
func (a Average) Predict(dst *observe.Prediction, x, noiseVar []float64) error {
	if floats.HasNaN(x) {
		return a.predictGaps(dst, x, noiseVar)
	}
	points := len(x) / a[0].Set.Dim()
	if points > checkedPoints {
		if err := memory.Require(observe.Bytes(points, len(a)), fmt.Sprintf("a prediction at %d points", points)); err != nil {
			return err
		}
	}
	observe.Reset(dst, points, len(a))
	for k, m := range a {
		if err := m.predict(x, noiseVar, dst.Mean, dst.SD, func(i int) *observe.Latent {
			c := &observe.Components(dst, i)[k]
			c.Weight, c.Law = m.Weight, m.Law
			return &c.Latent
		}); err != nil {
			return err
		}
	}
	observe.SetMoments(dst)
	return nil
}

// smallestNormal is the least number that has a finite reciprocal.
const smallestNormal = 0x1p-1022

// Up to checkedPoints, asking what memory there is would cost more than the prediction.
const checkedPoints = 100_000

// Mean sets dst to the function's mean at each point.
func (a Average) Mean(dst, x []float64) error {
	if floats.HasNaN(x) && a[0].IsLinear() {
		means, err := a.overGaps(x, func(x []float64) ([]float64, error) {
			means := make([]float64, len(x)/a[0].Set.Dim())
			return means, a.Typical(means, x)
		})
		copy(dst, means)
		return err
	}
	if a[0].IsLinear() {
		return a.Typical(dst, x)
	}
	all := predictions.Get().(*observe.Prediction)
	defer predictions.Put(all)
	err := a.Predict(all, x, nil)
	copy(dst, all.Mean)
	return err
}

// Typical sets dst to the function at each point as it is where the latent process has its
// mean. That is the mean, if the two are the same. Otherwise it costs far less, and does not
// grow with the uncertainty.
func (a Average) Typical(dst, x []float64) error {
	means := buffers.Get().(*[]float64)
	defer buffers.Put(means)
	*means = observe.Resize(*means, len(dst))
	clear(dst)
	for _, m := range a {
		if err := m.latentMeans(*means, x); err != nil {
			return err
		}
		for i := 0; !m.IsLinear() && i < len(dst); i++ {
			size := m.external(m.pointOf(x, i), 0, 0, 0).Size
			(*means)[i], _, _ = m.Law.Moments(observe.Latent{Mean: (*means)[i], Size: size})
		}
		floats.AddScaled(dst, m.Weight, *means)
	}
	return nil
}

// CentreSlope returns the centre at one point, and sets grad to its gradient.
func (a Average) CentreSlope(grad, x []float64) (centre float64, err error) {
	if len(a) == 1 {
		return a[0].CentreSlope(grad, x)
	}
	own := make([]float64, len(grad))
	clear(grad)
	for _, m := range a {
		c, err := m.CentreSlope(own, x)
		if err != nil {
			return 0, err
		}
		centre += m.Weight * c
		floats.AddScaled(grad, m.Weight, own)
	}
	return centre, nil
}

// MedianSlope returns the median of an observation whose logarithm is modelled, and
// sets grad to its gradient. The median keeps Σ w·Φ((log y − μ)/s) at one half.
func (a Average) MedianSlope(grad, x []float64) (float64, error) {
	if len(a) == 1 {
		centre, err := a.CentreSlope(grad, x)
		floats.Scale(math.Exp(centre), grad)
		return math.Exp(centre), err
	}
	var p observe.Prediction
	if err := a.Predict(&p, x, nil); err != nil {
		return 0, err
	}
	median, density := p.Quantile(0, 0.5), 0.0
	dMean, dVariance, unit := make([]float64, len(x)), make([]float64, len(x)), a[0].Set.UnitAt(x)
	clear(grad)
	for k, c := range observe.Components(&p, 0) {
		if _, _, err := a[k].latentSlope(x, dMean, dVariance); err != nil {
			return 0, err
		}
		_, own := observe.Normal{}.CDF(c.Latent, math.Log(median))
		floats.AddScaled(grad, c.Weight*own*unit, dMean)
		floats.AddScaled(grad, c.Weight*own*unit*unit*(math.Log(median)-c.Mean)/(2*(c.Variance+c.Noise)), dVariance)
		density += c.Weight * own
	}
	floats.Scale(median/max(density, smallestNormal), grad)
	return median, nil
}

// Slope sets dst, whose memory it reuses.
func (a Average) Slope(dst *Slope, x []float64) error {
	if len(a) == 1 {
		return a[0].Slope(dst, x)
	}
	parts := make([]Slope, len(a))
	*dst = Slope{DMean: observe.Resize(dst.DMean, len(x)), DSD: observe.Resize(dst.DSD, len(x))}
	clear(dst.DMean)
	clear(dst.DSD)
	for k, m := range a {
		if err := m.Slope(&parts[k], x); err != nil {
			return err
		}
		dst.Mean += m.Weight * parts[k].Mean
		floats.AddScaled(dst.DMean, m.Weight, parts[k].DMean)
	}
	for k, m := range a { // variance = Σ w·(s² + (μ − mean)²), and DSD gathers half its slope
		apart := parts[k].Mean - dst.Mean
		dst.SD += m.Weight * (arith.Square(parts[k].SD) + arith.Square(apart))
		floats.AddScaled(dst.DSD, m.Weight*parts[k].SD, parts[k].DSD)
		floats.AddScaled(dst.DSD, m.Weight*apart, parts[k].DMean)
	}
	dst.SD = math.Sqrt(dst.SD)
	floats.Scale(1/max(dst.SD, smallestNormal), dst.DSD)
	return nil
}

// Covariance returns the mean and the joint covariance of the function at the points.
func (a Average) Covariance(x []float64) (mean []float64, joint *mat.SymDense, err error) {
	if floats.HasNaN(x) {
		return a.gapCovariance(x)
	}
	total := 0.0
	for _, m := range a {
		own, covariance, err := m.Covariance(x)
		if err != nil {
			return nil, nil, err
		}
		total += m.Weight
		if joint == nil {
			mean, joint = own, covariance
			continue
		}
		// The covariance of two groups, from each one's and the gap between their means.
		share := m.Weight / total
		floats.Sub(own, mean)
		floats.AddScaled(mean, share, own)
		floats.Scale(1-share, joint.RawSymmetric().Data)
		floats.AddScaled(joint.RawSymmetric().Data, share, covariance.RawSymmetric().Data)
		joint.SymRankOne(joint, share*(1-share), mat.NewVecDense(len(own), own))
	}
	return mean, joint, nil
}

// Sample returns count draws of the function at the points, one draw to a row. Each
// comes from one member. Stream k feeds member k, and the next picks among them.
func (a Average) Sample(x []float64, count int, stream func(k int) *rand.Rand) (*mat.Dense, error) {
	if floats.HasNaN(x) {
		return a.gapSample(x, count, stream)
	}
	if len(a) == 1 {
		return a[0].sample(x, count, 1, stream(0))
	}
	points := len(x) / a[0].Set.Dim()
	if err := RequireDraws(count, points); err != nil {
		return nil, err
	}
	rows, rng := make([][]int, len(a)), stream(len(a))
	for row := range count {
		k, left := 0, rng.Float64()
		for ; k < len(a)-1 && left >= a[k].Weight; k++ {
			left -= a[k].Weight
		}
		rows[k] = append(rows[k], row)
	}
	draws := mat.NewDense(count, points, nil)
	for k, m := range a {
		if len(rows[k]) == 0 {
			continue
		}
		own, err := m.sample(x, len(rows[k]), len(a), stream(k))
		if err != nil {
			return nil, err
		}
		for i, row := range rows[k] {
			draws.SetRow(row, own.RawRowView(i))
		}
	}
	return draws, nil
}

// RequireDraws checks that so many draws can be held.
func RequireDraws(count, points int) error {
	if count < 1 || count > math.MaxInt32 {
		return fmt.Errorf("%d draws: the number must be from 1 to %d", count, math.MaxInt32)
	}
	return memory.Require(8*uint64(count)*uint64(points), fmt.Sprintf("%d draws at %d points", count, points))
}

// Prepare factors every member's covariance now.
func (a Average) Prepare(ctx context.Context) error {
	return parallel.For(ctx, parallel.Cores(a[0].Spec.Workers), len(a), func(_, k int) error { return a[k].Prepare(ctx) })
}
