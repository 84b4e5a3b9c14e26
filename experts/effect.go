package experts

import (
	"context"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Effect is as gp.Model.Effect. Its intervals take the gate as known.
func (m *Mixture) Effect(ctx context.Context, input string, opts gp.EffectOptions) ([]gp.Effect, error) {
	effects, err := m.effects().Measure(ctx, input, effect.Options(opts))
	return mirror.Of[[]gp.Effect](effects), err
}

func (m *Mixture) effects() effect.Model {
	spec := model.SpecOf(m.opts)
	rows := m.filler().Rows
	return effect.Model{Spec: spec, Rows: rows, Order: rows.Order(), Route: func(x []float64) (claims []effect.Claim) {
		for _, c := range m.gate.route(sample.Rows{X: x, Y: make([]float64, len(x)/rows.Dim())}) {
			e := m.experts[c.expert]
			claims = append(claims, effect.Claim{Model: e.fitted(), Points: sample.Indices(c.points), Weights: c.weights, Share: e.Share})
		}
		return claims
	}}
}
