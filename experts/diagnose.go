package experts

import (
	"context"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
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

func (m *Mixture) subject() diagnose.Subject {
	return diagnose.Subject{
		Spec: model.SpecOf(m.opts), Inference: mirror.Of[model.Inference](m.Inference()), History: mirror.Of[fit.History](m.Record()),
		Parts: m.partition(), Rows: m.data(), LeaveOneOut: m.leftOut, Centres: m.centres,
	}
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
