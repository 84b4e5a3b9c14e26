package diagnose

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
)

// Independent is the subject of a shared fit: its tables end to end. The largest
// tells how much each input matters.
func Independent(parts []*fit.Model) Subject {
	largest := slices.MaxFunc(parts, func(a, b *fit.Model) int { return len(a.Set.Y) - len(b.Set.Y) })
	s := Subject{Spec: parts[0].Spec, Inference: parts[0].Inference, History: parts[0].History, Parts: parts, Shared: true, Centres: largest.Centres}
	for _, m := range parts {
		s.Rows.X, s.Rows.Y, s.Rows.NoiseVar = append(s.Rows.X, m.Set.X...), append(s.Rows.Y, m.Set.Y...), append(s.Rows.NoiseVar, m.Set.NoiseVar...)
	}
	s.LeaveOneOut = func(ctx context.Context) (*model.LeftOut, error) {
		var all []*model.LeftOut
		first := 0
		for _, m := range parts {
			held, err := m.LeaveOneOut(ctx)
			if err != nil {
				return nil, err
			}
			for i := range held.Rows {
				held.Rows[i] += first
			}
			all, first = append(all, held), first+len(m.Set.Y)
		}
		return model.Join(all), nil
	}
	return s
}
