package effect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/parallel"
)

// Estimate is a value with its interval.
type Estimate struct{ Value, Low, High float64 }

// Effect is the expected target with an input set to a value, averaged over the rows.
type Effect struct {
	At float64
	// Change is the difference of the Mean from that at the first value.
	Mean, Change Estimate
}

// Options is gp.EffectOptions.
type Options struct {
	At    []float64
	Level float64
	Rough bool
}

// row is gp.Effect.
type row = struct {
	At                               float64
	Mean, Lower, Upper               float64
	Change, ChangeLower, ChangeUpper float64
}

// Table is Model.Of, in the public packages' terms.
func Table[Row ~row](ctx context.Context, m Model, input string, opts Options) (rows []Row, err error) {
	m.rough = opts.Rough
	effects, err := m.Of(ctx, input, opts.At, cmp.Or(opts.Level, 0.95))
	for _, e := range effects {
		rows = append(rows, Row{e.At, e.Mean.Value, e.Mean.Low, e.Mean.High, e.Change.Value, e.Change.Low, e.Change.High})
	}
	return rows, err
}

const (
	// mostRows is how many rows of a large table an effect averages over.
	mostRows = 2000
	// gridValues span a number that has more distinct values than that.
	gridValues = 21
)

// Of returns the effect of an input at some values, or else at its Values, with intervals of that level.
func (m Model) Of(ctx context.Context, input string, at []float64, level float64) ([]Effect, error) {
	k := slices.Index(m.Spec.Names, input)
	switch {
	case k < 0:
		return nil, fmt.Errorf("there is no input %q: the inputs are %q", input, m.Spec.Names)
	case !(level > 0 && level < 1):
		return nil, fmt.Errorf("the level of an interval must be between 0 and 1, and is %g", level)
	case len(at) == 0:
		at = m.Values(k, gridValues)
	}
	rows := m.some(mostRows)
	if m.rough {
		rows = m.some(roughRows)
	}
	if err := m.check(rows.RawRowView(0), k, at); err != nil {
		return nil, err
	}
	effects, z := make([]Effect, len(at)), distuv.UnitNormal.Quantile((1+level)/2)
	err := parallel.For(ctx, parallel.Cores(m.Spec.Workers), len(at), func(_, i int) (err error) {
		effects[i], err = m.contrast(ctx, rows, k, [2]float64{at[0], at[i]}, z)
		return err
	})
	if err != nil {
		return nil, err
	}
	effects[0].Change = Estimate{}
	return effects, nil
}

// check finds a value that input k cannot take.
func (m Model) check(row []float64, k int, at []float64) error {
	process, point := m.Route(row)[0], slices.Clone(row)
	for _, point[k] = range at {
		if err := process.CheckPoints(point, len(point)); err != nil {
			return fmt.Errorf("%q cannot be set to %g: %w", m.Spec.Names[k], point[k], err)
		}
	}
	return nil
}

// Values lists those that input k takes, if they are labels or no more than count, and
// otherwise a grid of so many over its range.
func (m Model) Values(k, count int) []float64 {
	values := slices.DeleteFunc(mat.Col(nil, k, m.Rows.Matrix()), math.IsNaN)
	slices.Sort(values)
	values = slices.Compact(values)
	if m.isLabel(k) || len(values) <= count {
		return values
	}
	low, high, grid := values[0], values[len(values)-1], make([]float64, count)
	if low > 0 && slices.Contains(m.Spec.LogInputs, m.Spec.Names[k]) {
		floats.LogSpan(grid, low, high)
	} else {
		floats.Span(grid, low, high)
	}
	grid[0], grid[count-1] = low, high                                                    // without rounding
	if !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) { // as days and counts are
		for i, v := range grid {
			grid[i] = math.Round(v)
		}
	}
	return slices.Compact(grid)
}

// contrast returns the effect of the second value of input k, and its change from the first.
// The intervals reach z standard deviations.
func (m Model) contrast(ctx context.Context, rows *mat.Dense, k int, values [2]float64, z float64) (Effect, error) {
	n, _ := rows.Dims()
	var x mat.Dense
	x.Stack(rows, rows)
	for i := range 2 * n {
		x.Set(i, k, values[i/n])
	}
	var mean, change total
	each := make([]float64, 2*n) // the prediction at each point
	for _, c := range m.Route(x.RawMatrix().Data) {
		members, err := m.members(ctx, c)
		if err != nil {
			return Effect{}, err
		}
		var means, changes mixture
		for _, member := range members {
			sides, err := newSides(member, c, x.RawMatrix().Data, n, each)
			if err == nil {
				err = sides.doubt(ctx, member.Posterior, c.open(k, values))
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return Effect{}, err
			}
			means = append(means, weighted{member.Weight, sides.estimate(0, z)})
			changes = append(changes, weighted{member.Weight, sides.estimate(1, z)})
		}
		mean.add(means.estimate(z), c.Share)
		change.add(changes.estimate(z), c.Share)
	}
	if all := len(m.Order); n < all && !m.rough { // the rows are a sample
		reach := z * math.Sqrt(1/float64(n)-1/float64(all))
		mean.widen(reach * stat.StdDev(each[n:], nil))
		floats.Sub(each[n:], each[:n])
		change.widen(reach * stat.StdDev(each[n:], nil))
	}
	return Effect{values[1], mean.estimate(), change.estimate()}, nil
}
