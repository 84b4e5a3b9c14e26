package experts

import (
	"context"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
)

// Diagnose checks the fit, at a small fraction of its cost. Only the first call does the work.
func (m *Mixture) Diagnose(ctx context.Context) (*gp.Diagnosis, error) {
	d, err := m.diagnosis.Diagnose(ctx, m.subject)
	return mirror.Of[*gp.Diagnosis](d), err
}

// Findings returns the findings of Diagnose. If that fails, as for lack of
// memory, the first is gp.NotChecked.
func (m *Mixture) Findings() []gp.Finding {
	return mirror.Of[[]gp.Finding](m.diagnosis.Findings(m.subject))
}

// subject's parts are experts that hold each row once: the best of any that are averaged.
func (m *Mixture) subject() diagnose.Subject {
	var rows [][]int
	s := diagnose.Subject{Model: m.effects(), History: mirror.Of[fit.History](m.Record()), LeaveOneOut: m.leftOut}
	s.RowOf = func(part, row int) int { return rows[part][row] }
	taken := make([]bool, m.rows)
	for _, e := range m.experts {
		if !taken[e.Rows[0]] {
			s.Parts, rows = append(s.Parts, e.fitted()), append(rows, e.Rows)
			for _, row := range e.Rows {
				taken[row] = true
			}
		}
	}
	return s
}
