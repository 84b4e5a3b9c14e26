// Package effect measures what inputs do, in one way: it takes rows, gives some of their
// inputs other values, and sees how the prediction changes. An effect sets an input to one
// value in every row, relevance takes it from another row, and Sobol's indices do that
// to rows whose inputs are drawn independently.
package effect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is a fitted model of any kind: a weighted sum of Gaussian processes.
type Model struct {
	Spec  model.Spec
	Rows  sample.Rows
	Order []int32 // of the rows, canonical
	// Route returns the processes that have weight at some points.
	Route func(x []float64) []Claim

	rough bool
}

// Claim is one process's weight at some of the points.
type Claim struct {
	*fit.Model
	Points  []int32
	Weights []float64
	// Share is its weight well inside its region. It is under 1 if others hold the same rows.
	Share float64
}

// Of returns the Model of one process. Of several with separate tables, it is their mean, on their rows end to end.
func Of(parts ...*fit.Model) Model {
	m := Model{Spec: parts[0].Spec, Rows: parts[0].Set.Rows, Order: parts[0].Set.Canonical()}
	for _, part := range parts[1:] {
		m.Rows = m.Rows.Concat(part.Set.Rows)
	}
	if len(parts) > 1 {
		m.Order = m.Rows.Order()
	}
	m.Route = func(x []float64) (claims []Claim) {
		points := len(x) / parts[0].Set.Dim()
		for _, part := range parts {
			claims = append(claims, Claim{part, sample.Sequence(points), slices.Repeat([]float64{1 / float64(len(parts))}, points), 1})
		}
		return claims
	}
	return m
}

// A rough model averages over so many rows, and so many draws of the hyperparameters.
const roughRows, roughDraws = 64, 8

// Rough returns a model that is much quicker to measure, and good enough for a plot or a verdict.
func (m Model) Rough() Model {
	m.rough = true
	return m
}

// members returns the posteriors that a claim averages over.
func (m Model) members(ctx context.Context, c Claim) (model.Average, error) {
	all, err := c.Average(ctx)
	if err != nil || !m.rough || len(all) <= roughDraws {
		return all, err
	}
	// Systematic resampling: a member counts for each of the even steps that it spans.
	var some model.Average
	reached := 0.0
	for _, member := range all {
		before := math.Round(reached)
		reached += member.Weight * roughDraws
		if steps := math.Round(reached) - before; steps > 0 {
			some = append(some, model.Member{Weight: steps / roughDraws, Posterior: member.Posterior})
		}
	}
	return some, nil
}

// of picks a claim's points.
func (c Claim) of(x []float64) (own []float64) {
	d := c.Set.Dim()
	if len(c.Points)*d == len(x) {
		return x
	}
	for _, i := range c.Points {
		own = append(own, x[int(i)*d:][:d]...)
	}
	return own
}

// typical is model.Average.Typical at the rows of x.
func (m Model) typical(ctx context.Context, x *mat.Dense) ([]float64, error) {
	points := x.RawMatrix()
	sum := make([]float64, points.Rows)
	for _, c := range m.Route(points.Data) {
		members, err := m.members(ctx, c)
		if err != nil {
			return nil, err
		}
		own := make([]float64, len(c.Points))
		if err = cmp.Or(members.Typical(own, c.of(points.Data)), ctx.Err()); err != nil {
			return nil, err
		}
		for at, i := range c.Points {
			sum[i] += c.Weights[at] * own[at]
		}
	}
	return sum, nil
}

// first is one of the processes, for what they have in common.
func (m Model) first() *fit.Model { return m.Route(m.Rows.Input(0))[0].Model }

// some returns the inputs of at most so many rows, spread through the table.
func (m Model) some(most int) *mat.Dense { return m.Rows.Select(sample.Thin(m.Order, most)).Matrix() }

// isLabel reports whether input k's values have no order.
func (m Model) isLabel(k int) bool {
	name := m.Spec.Names[k]
	return len(m.Spec.Levels[name]) > 0 || slices.Contains(m.Spec.Groups, name)
}
