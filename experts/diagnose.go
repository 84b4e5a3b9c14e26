package experts

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/gp"
)

// Diagnose checks the fit, at a small fraction of its cost. It does so once:
// every call returns the same Diagnosis, which must not be changed.
func (m *Mixture) Diagnose(ctx context.Context) (*gp.Diagnosis, error) {
	if d := m.diagnosis.Load(); d != nil {
		return d, nil
	}
	if m.Count() == 1 && m.history.copies == 0 && !m.history.interrupted {
		return m.experts[0].Model.Diagnose(ctx) // which knows as much, and has intervals
	}
	held, err := m.LeaveOneOut(ctx)
	if err != nil {
		return nil, err
	}
	d, err := gp.Assess(ctx, m, held, m.partition())
	if err != nil {
		return nil, err
	}
	m.diagnosis.CompareAndSwap(nil, d)
	return m.diagnosis.Load(), nil
}

// Findings returns the findings of Diagnose, or none if that fails.
func (m *Mixture) Findings() []gp.Finding {
	d, err := m.Diagnose(context.Background())
	if err != nil {
		return nil
	}
	return slices.Clone(d.Findings)
}

// partition lists experts that hold each row once: the best of any that are averaged.
func (m *Mixture) partition() []*gp.Model {
	var models []*gp.Model
	taken := make([]bool, m.rows)
	for _, e := range m.experts {
		if !taken[e.Rows[0]] {
			models = append(models, e.Model)
			for _, row := range e.Rows {
				taken[row] = true
			}
		}
	}
	return models
}
