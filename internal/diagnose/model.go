package diagnose

import (
	"context"

	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
)

// Independent is the subject of one Gaussian process, or of the tables of a shared fit, end to end.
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
