package experts

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/sample"
)

// Components is as gp.Model.Components. The gate weighs the experts' parts.
func (m *Mixture) Components(x mat.Matrix) (*mat.Dense, error) {
	points, err := m.points(x, nil)
	if err != nil {
		return nil, err
	}
	count := len(m.opts.ComponentNames())
	claims, own, err := askExperts(m, points, func(e Expert, x sample.Rows) (*mat.Dense, error) {
		average, err := e.fitted().Average(context.Background())
		if err != nil {
			return nil, err
		}
		return average.Components(x.X, count)
	})
	if err != nil {
		return nil, err
	}
	sum := mat.NewDense(len(points.Y), count, nil)
	for k, c := range claims {
		for at, i := range c.points {
			floats.AddScaled(sum.RawRowView(i), c.weights[at], own[k].RawRowView(at))
		}
	}
	return sum, nil
}

// Trend returns every expert's coefficients, named as in Params: "e2.intercept".
func (m *Mixture) Trend(ctx context.Context) (all []gp.Coefficient, err error) {
	for k, e := range m.experts {
		own, err := e.Model.Trend(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range own {
			c.Name = qualified(k, c.Name)
			all = append(all, c)
		}
	}
	return all, nil
}

// Sensitivity is as gp.Model.Sensitivity.
func (m *Mixture) Sensitivity(ctx context.Context) (*gp.Sensitivity, error) {
	indices, err := diagnose.Sobol(ctx, m.effects(), m.Sample)
	return mirror.Of[*gp.Sensitivity](indices), err
}
