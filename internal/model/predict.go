package model

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

// predict hands over the process at each point, with mean and variance for scratch.
func (p *Posterior) predict(x, noiseVar, mean, variance []float64, set func(i int, f observe.Latent)) error {
	c, err := p.latent(context.Background())
	if err != nil {
		return err
	}
	if noiseVar != nil && !p.Spec.IsGaussian() {
		return errors.New("known noise is the variance of even Gaussian noise, which this model does not have")
	}
	var noise []float64
	if c.noise != nil {
		if err := c.noise.Predict(p.Set.Warp(x), mean, variance); err != nil {
			return err
		}
		for i := range mean {
			noise = append(noise, observe.NoiseFactor(observe.Gauss{Mean: mean[i], Variance: variance[i]}))
		}
	}
	if err := c.function.Predict(p.Set.Warp(x), mean, variance); err != nil {
		return err
	}
	known := p.Set.MeanKnown()
	if noiseVar != nil {
		known = 0
	}
	for i := range mean {
		f := p.external(p.pointOf(x, i), mean[i], variance[i], known)
		switch {
		case noise != nil:
			f.Noise *= noise[i]
		case noiseVar == nil || noiseVar[i] == 0:
		case p.Spec.LogTarget:
			f.Noise += noiseVar[i] * math.Exp(-2*f.Mean) // to first order, as in training
		default:
			f.Noise += noiseVar[i]
		}
		set(i, f)
	}
	return nil
}

// Centres returns the mean at each point, on the scale where errors are judged.
func (p *Posterior) Centres(x []float64) ([]float64, error) {
	if p.Law.Form() == observe.Nonlinear {
		var all observe.Prediction
		err := p.Predict(&all, x, nil)
		return all.Mean, err
	}
	return p.latentMeans(x)
}

// latentMeans needs no variance, and so costs O(n) for each point.
func (p *Posterior) latentMeans(x []float64) ([]float64, error) {
	c, err := p.latent(context.Background())
	if err != nil {
		return nil, err
	}
	centres := make([]float64, len(x)/p.Set.Dim())
	if err := c.function.Predict(p.Set.Warp(x), centres, nil); err != nil {
		return nil, err
	}
	for i, centre := range centres {
		centres[i], _ = p.Set.External(p.pointOf(x, i), centre, 0)
	}
	return centres, nil
}

// latentSlope is infer.Posterior.Slope for the function.
func (p *Posterior) latentSlope(x, dMean, dVariance []float64) (mean, variance float64, err error) {
	c, err := p.latent(context.Background())
	if err != nil {
		return 0, 0, err
	}
	mean, variance, err = c.function.Slope(p.Set.Warp(x), dMean, dVariance)
	for _, k := range p.Set.LogInputs {
		dMean[k] /= x[k]
		if dVariance != nil {
			dVariance[k] /= x[k]
		}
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
	dst.Mean, dst.SD, _ = p.Law.Moments(f)
	mean, variance := observe.Slopes(p.Law, f)
	for k := range x {
		dMean, dVariance := dst.DMean[k]*unit, dst.DSD[k]*unit*unit
		dst.DMean[k], dst.DSD[k] = mean.Along(dMean, dVariance), 0
		if dst.SD > 0 {
			dst.DSD[k] = variance.Along(dMean, dVariance) / (2 * dst.SD)
		}
	}
	return nil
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
	points := make([]observe.Latent, len(mean))
	for i := range mean {
		points[i] = p.external(p.pointOf(x, i), mean[i], joint.At(i, i), p.Set.MeanKnown())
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

// Sample returns count draws of the function at the points, one draw to a row.
func (p *Posterior) Sample(x []float64, count int, rng *rand.Rand) (*mat.Dense, error) {
	points := len(x) / p.Set.Dim()
	if err := RequireDraws(count, points); err != nil {
		return nil, err
	}
	c, err := p.latent(context.Background())
	if err != nil {
		return nil, err
	}
	draws, err := c.function.Draw(p.Set.Warp(x), count, rng)
	if err != nil {
		return nil, err
	}
	values := draws.RawMatrix().Data
	for i, f := range values {
		values[i], _, _ = p.Law.Moments(p.external(p.pointOf(x, i%points), f, 0, p.Set.MeanKnown()))
	}
	return draws, nil
}
