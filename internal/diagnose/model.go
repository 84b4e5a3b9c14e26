package diagnose

import (
	"context"

	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
)

// Model is one Gaussian process, and its diagnosis once asked for.
type Model struct {
	fitted *fit.Model
	once   Once
}

// New returns a model that is yet to be diagnosed, or nil for nil.
func New(fitted *fit.Model) *Model {
	if fitted == nil {
		return nil
	}
	return &Model{fitted: fitted}
}

// Fitted returns what New was given.
func (m *Model) Fitted() *fit.Model { return m.fitted }

// Diagnose is Once.Diagnose.
func (m *Model) Diagnose(ctx context.Context) (*Diagnosis, error) {
	return m.once.Diagnose(ctx, m.subject)
}

// Findings is Once.Findings.
func (m *Model) Findings() []Finding { return m.once.Findings(m.subject) }

func (m *Model) subject() Subject { return Independent([]*fit.Model{m.fitted}) }

// Independent is the subject of some tables end to end, as of a shared fit.
func Independent(parts []*fit.Model) Subject {
	s, firsts := Subject{Model: effect.Of(parts...), History: parts[0].History, Parts: parts, Shared: len(parts) > 1}, []int{0}
	for k, m := range parts {
		firsts = append(firsts, firsts[k]+len(m.Set.Y))
	}
	s.RowOf = func(part, row int) int { return firsts[part] + row }
	s.LeaveOneOut = func(ctx context.Context) (*model.LeftOut, error) {
		var all []*model.LeftOut
		for k, m := range parts {
			held, err := m.LeaveOneOut(ctx)
			if err != nil {
				return nil, err
			}
			for i, row := range held.Rows {
				held.Rows[i] = s.RowOf(k, row)
			}
			all = append(all, held)
		}
		return model.Join(all), nil
	}
	return s
}
