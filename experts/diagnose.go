package experts

import (
	"context"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/sample"
)

// Diagnose checks the fit, at a small fraction of its cost. It does so once:
// every call returns the same Diagnosis, which must not be changed.
func (m *Mixture) Diagnose(ctx context.Context) (*gp.Diagnosis, error) {
	return m.diagnosis.Diagnose(ctx, m.subject)
}

// Findings returns the findings of Diagnose. If that fails, as for lack of
// memory, the first is gp.NotChecked.
func (m *Mixture) Findings() []gp.Finding { return m.diagnosis.Findings(m.subject) }

func (m *Mixture) subject() diagnose.Subject {
	spec, _ := m.opts.Spec()
	return diagnose.Subject{Spec: spec, Inference: m.Inference(), History: m.Record(), Parts: m.partition(), Rows: m.data(), LeaveOneOut: m.LeaveOneOut, Centres: m.centres}
}

// centres returns the means on the scale that is modelled.
func (m *Mixture) centres(x []float64) ([]float64, error) {
	points := sample.Rows{X: x, Y: make([]float64, len(x)/len(m.levels))}
	return m.blend(points, func(e Expert, x sample.Rows) ([]float64, error) {
		average, err := e.fitted().Average(context.Background())
		if err != nil {
			return nil, err
		}
		return average.Centres(x.X)
	})
}

// partition lists experts that hold each row once: the best of any that are averaged.
func (m *Mixture) partition() []*fit.Model {
	var models []*fit.Model
	taken := make([]bool, m.rows)
	for _, e := range m.experts {
		if !taken[e.Rows[0]] {
			models = append(models, e.fitted())
			for _, row := range e.Rows {
				taken[row] = true
			}
		}
	}
	return models
}
