package experts

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// evenCut returns a boundary that has about so many of the rows before it,
// unless they all have the same inputs. It crosses the input that spans the most
// of the pilot's lengths, and so parts the fewest rows that inform each other.
func (f *fitter) evenCut(rows []int32, before int, pilot *expert) (b boundary, ok bool) {
	metric := pilot.Kernel.Factors(pilot.Values)
	reaches, values := make([]float64, len(metric)), make([]float64, len(rows))
	for column := range reaches {
		for i, row := range rows {
			values[i] = f.warped.Input(int(row))[column] - f.warped.Input(int(rows[0]))[column]
		}
		reaches[column] = metric[column] * stat.PopStdDev(values, nil)
		if f.levels[column] > 0 {
			reaches[column] = metric[column] / 2
		}
	}
	columns := slices.Clone(f.columns)
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rounded(reaches[b]), rounded(reaches[a])) })
	const clearlyBetter = 1.02 // than rounding in the lengths could make it
	best := -1.0
	for _, column := range columns {
		if reaches[column] <= best {
			break
		}
		l := f.axis(column, rows, func(row int32) float64 { return f.ySign * f.Y[row] }).line(rows)
		if len(l.gaps) == 0 {
			continue
		}
		// Ties may allow only an uneven cut, which is worth less.
		at := l.gaps[l.nearest(before)]
		balance := min(float64(at)/float64(before), float64(len(rows)-at)/float64(len(rows)-before))
		if worth := reaches[column] * balance; worth > best {
			b, ok, best = l.boundary(at), true, clearlyBetter*worth
		}
	}
	return b, ok
}
