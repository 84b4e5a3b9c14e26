package tune

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
)

// centre is the surface of what a model typically predicts. That is its mean,
// unless the mean grows with the variance, and so is best where the least is known.
type centre struct {
	*domain
	model aligned
	// log is set if the function is the exponential of a process. The centre is then
	// the median, and the surface its logarithm, as it may span orders of magnitude.
	log bool
	// open is set if the target has one bound and is sought away from it, as a
	// count is when maximised. The centre is then the function's median.
	open   bool
	weight float64 // of the surface: negative to maximise
}

// lawOf tells how the observations of a prediction arise.
func lawOf(p *gp.Prediction) observe.Law { return observe.Components(mirror.Ref(p), 0)[0].Law }

func newCentre(d *domain, model aligned, maximize bool) (*centre, error) {
	p, err := model.predict(d.inputs(d.nearest(d.x.RawRowView(0)), (*axis).value))
	if err != nil {
		return nil, err
	}
	law := lawOf(p)
	c := &centre{domain: d, model: model, log: law.Form() == observe.Exponential, weight: direction(maximize)}
	ahead, behind := law.Support().Low, law.Support().High
	if maximize {
		ahead, behind = behind, ahead
	}
	c.open = !c.log && !finite(ahead) && finite(behind)
	return c, nil
}

// valueOf returns the surface's value for a centre, and its derivative.
func (c *centre) valueOf(y float64) (value, slope float64) {
	if c.log {
		return c.weight * math.Log(max(y, 0)), c.weight / y
	}
	return c.weight * y, c.weight
}

func (c *centre) values(us [][]float64) ([]float64, error) {
	xs := make([][]float64, len(us))
	for i, u := range us {
		xs[i] = c.model.own(c.inputs(u, (*axis).relaxed))
	}
	values, err := c.centres(xs)
	for i, y := range values {
		values[i], _ = c.valueOf(y)
	}
	return values, err
}

// centres returns the mean or the median at each of the model's own inputs.
func (c *centre) centres(xs [][]float64) (centres []float64, err error) {
	if !c.log && !c.open {
		return c.model.Mean(matrix(xs))
	}
	centres = make([]float64, len(xs))
	if slope := c.slope(); slope != nil { // which needs no variance, and so costs far less
		grad := make([]float64, len(xs[0]))
		for i := 0; i < len(xs) && err == nil; i++ {
			centres[i], err = slope(grad, xs[i])
		}
		return centres, err
	}
	p, err := c.model.Predict(matrix(xs))
	if err != nil {
		return nil, err
	}
	for i := range centres {
		if c.log {
			centres[i] = p.Quantile(i, 0.5)
			continue
		}
		for _, part := range observe.Components(mirror.Ref(p), i) {
			part.Variance = 0
			median, _, _ := part.Law.Moments(part.Latent)
			centres[i] += part.Weight * median
		}
	}
	return centres, nil
}

// slope returns the model's method for the centre and its gradient, if it has one.
func (c *centre) slope() gradientFunc {
	model, ok := c.model.Model.(interface {
		MeanSlope(grad, x []float64) (float64, error)
		MedianSlope(grad, x []float64) (float64, error)
	})
	switch {
	case !ok || c.open:
		return nil
	case c.log:
		return model.MedianSlope
	}
	return model.MeanSlope
}

func (c *centre) withGradient() gradientFunc {
	slope, own := c.slope(), make([]float64, len(c.model.inputs))
	if slope == nil {
		return c.differences
	}
	return func(grad, u []float64) (float64, error) {
		x := c.inputs(u, (*axis).relaxed)
		y, err := slope(own, c.model.own(x))
		value, rate := c.valueOf(y)
		clear(grad)
		for i, in := range c.model.inputs {
			k := in.column
			grad[k] = own[i] * (rate * c.axes[k].rate(x[k]))
		}
		return value, err
	}
}

// differences returns the value at u, and sets grad by central differences that stay
// within the ranges. All the points go to the model in one call, which is far faster.
func (c *centre) differences(grad, u []float64) (float64, error) {
	const h = 1e-5 // about the cube root of the rounding error
	us, free := [][]float64{u}, c.movable(c.domain.values(u), true)
	for _, k := range free {
		a := &c.axes[k]
		up, down := slices.Clone(u), slices.Clone(u)
		up[k], down[k] = min(u[k]+h, a.coordinate(a.High)), max(u[k]-h, a.coordinate(a.Low))
		us = append(us, up, down)
	}
	values, err := c.values(us)
	if err != nil {
		return 0, err
	}
	clear(grad)
	for i, k := range free {
		up, down := 2*i+1, 2*i+2
		grad[k] = (values[up] - values[down]) / (us[up][k] - us[down][k])
	}
	return values[0], nil
}
