package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// Points checks new inputs, and returns them end to end. The methods below take such a list.
func (c *Compiled) Points(x mat.Matrix) ([]float64, error) {
	data, _, columns, err := sample.Flatten(x)
	if err != nil {
		return nil, err
	}
	return data, c.CheckPoints(data, columns)
}

// pointOf returns point i of such a list.
func (c *Compiled) pointOf(x []float64, i int) []float64 {
	d := len(c.Spec.Names)
	return x[i*d:][:d]
}

// Predict is Average.Predict for these parameters alone.
func (p *Posterior) Predict(dst *observe.Prediction, x, noiseVar []float64) error {
	return Average{{1, p}}.Predict(dst, x, noiseVar)
}

// predict sets the process at each point i in at(i), with mean and variance for scratch.
func (p *Posterior) predict(x, noiseVar, mean, variance []float64, at func(i int) *observe.Latent) error {
	c, err := p.latent(context.Background())
	if err != nil {
		return err
	}
	known := p.Set.MeanKnown()
	if noiseVar != nil {
		if !p.observation.TakesKnown() {
			return errors.New("known noise does not go with this model's family, range or varying noise")
		}
		known = 0
	}
	buffer := buffers.Get().(*[]float64)
	defer buffers.Put(buffer)
	warped := p.Set.WarpIn(buffer, x)
	if err := c.function.Predict(warped, mean, variance); err != nil {
		return err
	}
	if err := p.widenNewLevels(c.function, warped, variance); err != nil {
		return err
	}
	for i := range mean {
		f := p.external(p.pointOf(x, i), mean[i], variance[i], known)
		if noiseVar != nil {
			f.Noise += observe.KnownAt(p.Law, f, noiseVar[i])
		}
		*at(i) = f
	}
	return p.varyNoise(c, x, mean, variance, at)
}

// Working memory is pooled, so that a prediction allocates nothing.
var (
	buffers     = sync.Pool{New: func() any { return new([]float64) }}
	predictions = sync.Pool{New: func() any { return new(observe.Prediction) }}
)

// moments sets a process's mean at each point, and its variance unless that is nil.
func (p *Posterior) moments(process *infer.Posterior, x, mean, variance []float64) error {
	warped := buffers.Get().(*[]float64)
	defer buffers.Put(warped)
	return process.Predict(p.Set.WarpIn(warped, x), mean, variance)
}

// varyNoise scales the noise at each point, if that varies.
func (p *Posterior) varyNoise(c *conditioned, x, mean, variance []float64, at func(i int) *observe.Latent) error {
	if c.noise == nil {
		return nil
	}
	if err := p.moments(c.noise, x, mean, variance); err != nil {
		return err
	}
	for i := range mean {
		at(i).Noise *= observe.NoiseFactor(observe.Gauss{Mean: mean[i], Variance: variance[i]})
	}
	return nil
}

// noiseAndSizes returns what the function at each point depends on, but for the process itself.
func (p *Posterior) noiseAndSizes(c *conditioned, x []float64) ([]observe.Latent, error) {
	points := make([]observe.Latent, len(x)/p.Set.Dim())
	for i := range points {
		points[i] = p.external(p.pointOf(x, i), 0, 0, p.Set.MeanKnown())
	}
	if p.IsLinear() {
		return points, nil
	}
	return points, p.varyNoise(c, x, make([]float64, len(points)), make([]float64, len(points)), func(i int) *observe.Latent { return &points[i] })
}

// Centres returns the mean at each point, on the scale where errors are judged.
func (p *Posterior) Centres(x []float64) ([]float64, error) {
	centres := make([]float64, len(x)/p.Set.Dim())
	if p.Law.Form() == observe.Nonlinear {
		return centres, Average{{1, p}}.Mean(centres, x)
	}
	return centres, p.latentMeans(centres, x)
}

// latentMeans needs no variance, and so costs O(n) for each point.
func (p *Posterior) latentMeans(dst, x []float64) error {
	c, err := p.latent(context.Background())
	if err != nil {
		return err
	}
	if err := p.moments(c.function, x, dst, nil); err != nil {
		return err
	}
	for i, mean := range dst {
		dst[i], _ = p.Set.External(p.pointOf(x, i), mean, 0)
	}
	return nil
}

// latentSlope is infer.Posterior.Slope for the function.
func (p *Posterior) latentSlope(x, dMean, dVariance []float64) (mean, variance float64, err error) {
	c, err := p.latent(context.Background())
	if err != nil {
		return 0, 0, err
	}
	return p.slopeOf(c.function, x, dMean, dVariance)
}

func (p *Posterior) slopeOf(process *infer.Posterior, x, dMean, dVariance []float64) (mean, variance float64, err error) {
	mean, variance, err = process.Slope(p.Set.Warp(x), dMean, dVariance)
	p.Set.Unwarp(dMean, x)
	if dVariance != nil {
		p.Set.Unwarp(dVariance, x)
	}
	return mean, variance, err
}

// CentreSlope returns the latent mean at one point, and sets grad to its gradient.
func (p *Posterior) CentreSlope(grad, x []float64) (float64, error) {
	centre, _, err := p.latentSlope(x, grad, nil)
	centre, _ = p.Set.External(x, centre, 0)
	floats.Scale(p.Set.UnitAt(x), grad)
	return centre, err
}

// IsLinear reports whether the function is the latent process itself, so that its
// mean does not depend on the variance.
func (p *Posterior) IsLinear() bool { return p.Law.Form() == observe.Linear }

// Slope is the function's mean and standard deviation at one point, with their gradients.
type Slope struct {
	Mean, SD   float64
	DMean, DSD []float64
}

// Slope sets dst, whose memory it reuses.
func (p *Posterior) Slope(dst *Slope, x []float64) error {
	dst.DMean, dst.DSD = observe.Resize(dst.DMean, len(x)), observe.Resize(dst.DSD, len(x))
	centre, spread, err := p.latentSlope(x, dst.DMean, dst.DSD)
	if err != nil {
		return err
	}
	f, unit := p.external(x, centre, spread, p.Set.MeanKnown()), p.Set.UnitAt(x)
	dLogNoise, err := p.noiseSlope(&f, x)
	if err != nil {
		return err
	}
	dst.Mean, dst.SD, _ = p.Law.Moments(f)
	mean, variance := observe.Slopes(p.Law, f)
	for k := range x {
		d := observe.Latent{Mean: dst.DMean[k] * unit, Variance: dst.DSD[k] * unit * unit}
		if dLogNoise != nil {
			d.Noise = f.Noise * dLogNoise[k]
		}
		if p.Set.IsSize(k) {
			d.Size = 1
		}
		dst.DMean[k], dst.DSD[k] = mean.Along(d), 0
		if dst.SD > 0 {
			dst.DSD[k] = variance.Along(d) / (2 * dst.SD)
		}
	}
	return nil
}

// noiseSlope is varyNoise for one point. It returns the gradient of the noise's
// logarithm, or nil if the function does not depend on that.
func (p *Posterior) noiseSlope(f *observe.Latent, x []float64) ([]float64, error) {
	process := p.lazy.done.Load().noise
	if process == nil || p.IsLinear() {
		return nil, nil
	}
	dMean, dVariance := make([]float64, len(x)), make([]float64, len(x))
	mean, variance, err := p.slopeOf(process, x, dMean, dVariance)
	f.Noise *= observe.NoiseFactor(observe.Gauss{Mean: mean, Variance: variance})
	floats.Add(dMean, dVariance)
	floats.Scale(2, dMean)
	return dMean, err
}

// Covariance returns the mean and the joint covariance of the function at the points.
func (p *Posterior) Covariance(x []float64) ([]float64, *mat.SymDense, error) {
	c, err := p.latent(context.Background())
	if err != nil {
		return nil, nil, err
	}
	mean, joint, err := c.function.Joint(p.Set.Warp(x))
	if err != nil {
		return nil, nil, err
	}
	points, err := p.noiseAndSizes(c, x)
	if err != nil {
		return nil, nil, err
	}
	for i := range mean {
		points[i].Mean, points[i].Variance = p.Set.External(p.pointOf(x, i), mean[i], joint.At(i, i))
		mean[i], _, _ = p.Law.Moments(points[i])
	}
	for i := range mean {
		unit := p.Set.UnitAt(p.pointOf(x, i))
		for j := i; j < len(mean); j++ {
			joint.SetSym(i, j, joint.At(i, j)*unit*p.Set.UnitAt(p.pointOf(x, j)))
		}
	}
	observe.Joint(p.Law, points, joint)
	return mean, joint, nil
}

// sample returns count draws of the function at the points, for an Average of so many members.
func (p *Posterior) sample(x []float64, count, members int, rng *rand.Rand) (*mat.Dense, error) {
	points := len(x) / p.Set.Dim()
	if err := RequireDraws(count, points); err != nil {
		return nil, err
	}
	c, err := p.latent(context.Background())
	if err != nil {
		return nil, err
	}
	draws, err := c.function.Draw(p.Set.Warp(x), count, members, rng)
	if err != nil {
		return nil, err
	}
	latents, err := p.noiseAndSizes(c, x)
	if err != nil {
		return nil, err
	}
	values := draws.RawMatrix().Data
	for i, v := range values {
		f := latents[i%points]
		f.Mean, _ = p.Set.External(p.pointOf(x, i%points), v, 0)
		values[i], _, _ = p.Law.Moments(f)
	}
	return draws, nil
}
