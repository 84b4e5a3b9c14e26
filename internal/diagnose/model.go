package diagnose

import (
	"context"

	"github.com/kernfit/kernfit/internal/fit"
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

func (m *Model) subject() Subject {
	f := m.fitted
	centres := func(x []float64) ([]float64, error) {
		average, err := f.Average(context.Background())
		if err != nil {
			return nil, err
		}
		return average.Centres(x)
	}
	return Subject{Spec: f.Spec, Inference: f.Inference, History: f.History, Parts: []*fit.Model{f}, Rows: f.Set.Rows, Centres: centres}
}
