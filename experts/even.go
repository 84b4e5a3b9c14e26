package experts

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/likelihood"
)

// evenCut returns a boundary that has about so many of the rows before it,
// unless they all have the same inputs. It crosses the input that spans the most
// of the pilot's lengths, and so parts the fewest rows that inform each other.
func (f *fitter) evenCut(rows []int32, before int, pilot *expert) (b boundary, ok bool, err error) {
	metric, err := f.metric(pilot)
	if err != nil {
		return b, false, err
	}
	reaches, values := make([]float64, len(metric)), make([]float64, len(rows))
	for column := range reaches {
		for i, row := range rows {
			values[i] = f.at(row, column) - f.at(rows[0], column)
		}
		if reaches[column] = metric[column] * stat.PopStdDev(values, nil); f.levels[column] > 0 {
			reaches[column] = metric[column] / 2
		}
	}
	columns := slices.Clone(f.columns)
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rounded(reaches[b]), rounded(reaches[a])) })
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
			b, ok, best = l.boundary(at), true, 1.02*worth
		}
	}
	return b, ok, nil
}

// metric returns a factor for each input that measures it in the model's lengths.
func (f *fitter) metric(e *expert) ([]float64, error) {
	one, opts := f.Select(e.rows[:1]), e.Options()
	opts.Restricted, opts.NoiseVar = false, one.NoiseVar
	obj, err := describe(inputs(one), one.Y, opts)
	if err != nil {
		return nil, err
	}
	process := likelihood.Of(obj)
	at, _, err := process.At(e.Params())
	if err != nil {
		return nil, err
	}
	return process.Kernel.Factors(at.Theta), nil
}
