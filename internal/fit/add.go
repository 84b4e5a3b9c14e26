package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// lostWeight is that of a draw which the new rows have ruled out.
const lostWeight = 1e-6

// Add returns the model with more rows and the same parameters and draws. By Bayes' rule,
// each draw's weight is multiplied by the density that it gave the new rows.
func (m *Model) Add(ctx context.Context, more sample.Rows) (*Model, error) {
	if (more.NoiseVar == nil) != (m.Set.NoiseVar == nil) {
		return nil, errors.New("new rows need noise variances if, and only if, the model's rows have them")
	}
	if err := m.Spec.CheckRows(more); err != nil {
		return nil, err
	}
	// While there are several draws the rows at most double, so that few live to need a large factor.
	if count := max(fullRows, len(m.Set.Y)); len(m.averaging.draws) > 1 && len(more.Y) > count {
		rows := sample.Sequence(len(more.Y))
		first, err := m.add(ctx, more.Select(rows[:count]))
		if err != nil {
			return nil, err
		}
		return first.Add(ctx, more.Select(rows[count:]))
	}
	return m.add(ctx, more)
}

func (m *Model) add(ctx context.Context, more sample.Rows) (*Model, error) {
	grown, err := extended(ctx, m.Posterior, more)
	if err != nil {
		return nil, err
	}
	grown.Options = m.Options
	if len(m.averaging.draws) == 0 {
		return grown, nil
	}
	members, logWeights := slices.Clone(m.averaging.members), make([]float64, len(m.averaging.members))
	err = parallel.For(ctx, parallel.Cores(m.Spec.Workers), len(members), func(_, k int) error {
		before, err := members[k].Measure(ctx)
		if err != nil {
			return err
		}
		after := grown
		if members[k].Posterior != m.Posterior {
			if after, err = extended(ctx, members[k].Posterior, more); err != nil {
				return err
			}
		}
		members[k].Posterior, logWeights[k] = after.Posterior, math.Log(members[k].Weight)+before-after.NLL
		return nil
	})
	if err != nil {
		return nil, err
	}
	grown.averaging = reweighed(members, logWeights, grown.Posterior)
	return grown, nil
}

// extended conditions a posterior on more rows, by extending its factor if it can.
func extended(ctx context.Context, p *model.Posterior, more sample.Rows) (*Model, error) {
	grown := &Model{Posterior: p.Extend(ctx, more)}
	if grown.Posterior == nil {
		return New(ctx, p.Spec, p.Inference, p.Set.Concat(more), p.Params, Options{})
	}
	return grown, grown.factor(ctx, true)
}

// reweighed drops the members that are ruled out, and lists those but the best as draws.
func reweighed(members model.Average, logWeights []float64, best *model.Posterior) *averaging {
	a, total := &averaging{}, floats.LogSumExp(logWeights)
	for k := range members {
		members[k].Weight = math.Exp(logWeights[k] - total)
	}
	a.members = slices.DeleteFunc(members, func(m model.Member) bool { return m.Weight < lostWeight })
	kept, ofBest := 0.0, 0.0
	for _, m := range a.members {
		kept += m.Weight
	}
	for k := range a.members {
		a.members[k].Weight /= kept
	}
	drawn := a.members
	if drawn[0].Posterior == best {
		ofBest, drawn = drawn[0].Weight, drawn[1:]
	}
	a.share = 1 - ofBest
	for _, m := range drawn {
		a.draws = append(a.draws, Draw{m.Weight / a.share, m.Spec.Kernel, m.Params})
	}
	return a
}
