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

	"github.com/kernfit/kernfit/internal/parallel"
)

// Effect is gp.Effect.
type Effect struct {
	At                               float64
	Mean, Lower, Upper               float64
	Change, ChangeLower, ChangeUpper float64
}

// Options is gp.EffectOptions.
type Options struct {
	At    []float64
	Level float64
	Rough bool
}

const (
	// mostRows is how many rows of a large table an effect averages over.
	mostRows = 2000
	// gridValues span a number that has more distinct values than that.
	gridValues   = 21
	defaultLevel = 0.95
)

// Measure returns the effect of an input at each value.
func (m Model) Measure(ctx context.Context, input string, opts Options) ([]Effect, error) {
	k, at, level := slices.Index(m.Spec.Names, input), opts.At, cmp.Or(opts.Level, defaultLevel)
	switch {
	case k < 0:
		return nil, fmt.Errorf("there is no input %q: the inputs are %q", input, m.Spec.Names)
	case input == m.Spec.SizeName():
		return nil, fmt.Errorf("%q is no input: the expected count is in proportion to it", input)
	case !(level > 0 && level < 1):
		return nil, fmt.Errorf("the level of an interval must be between 0 and 1, and is %g", level)
	case len(at) == 0:
		at = m.grid(k)
	}
	rows := m.some(mostRows)
	if m.rough = opts.Rough; m.rough {
		rows = m.some(roughRows)
	}
	point := slices.Clone(rows.RawRowView(0))
	for _, point[k] = range at {
		if err := m.first().CheckPoints(point, len(point)); err != nil {
			return nil, fmt.Errorf("%q cannot be set to %g: %w", input, point[k], err)
		}
	}
	effects := make([]Effect, len(at))
	err := parallel.For(ctx, parallel.Cores(m.Spec.Workers), len(at), func(_, i int) (err error) {
		effects[i], err = m.contrast(ctx, rows, k, [2]float64{at[0], at[i]}, m.isLabel(k), level)
		return err
	})
	if err != nil {
		return nil, err
	}
	effects[0].Change, effects[0].ChangeLower, effects[0].ChangeUpper = 0, 0, 0
	return effects, nil
}

// Evidence tries a few values that span input k. It reports whether the intervals of that level,
// taken together, show a change, and how large a change they leave possible. It stops once that passes enough.
func (m Model) Evidence(ctx context.Context, k int, level, enough float64) (shown bool, bound float64, err error) {
	const numbers, labels = 3, 8
	values := distinct(m.some(mostRows), k)
	at, asLabels := make([]float64, numbers), m.isLabel(k) || len(values) <= labels // few numbers may be codes
	if asLabels {
		at = make([]float64, min(len(values), labels))
	}
	for i := range at {
		at[i] = values[(2*i+1)*len(values)/(2*len(at))]
	}
	if len(at) < len(values) && asLabels || len(at) < 2 { // the other levels may be anything
		bound = math.Inf(1)
	}
	rows := m.some(roughRows / 2)
	for i := len(at) - 1; i > 0 && !shown && bound <= enough; i-- {
		e, err := m.Rough().contrast(ctx, rows, k, [2]float64{at[0], at[i]}, asLabels, 1-(1-level)/float64(len(at)-1))
		if err != nil {
			return false, 0, err
		}
		shown, bound = shown || e.ChangeLower > 0 || e.ChangeUpper < 0, max(bound, -e.ChangeLower, e.ChangeUpper)
	}
	return shown, bound, nil
}

// distinct lists the values of input k, rising, without gaps.
func distinct(rows *mat.Dense, k int) []float64 {
	values := slices.DeleteFunc(mat.Col(nil, k, rows), math.IsNaN)
	slices.Sort(values)
	return slices.Compact(values)
}

// grid lists the values that input k takes, if they are labels or few, and otherwise spans its range.
func (m Model) grid(k int) []float64 {
	values := distinct(m.Rows.Matrix(), k)
	if m.isLabel(k) || len(values) <= gridValues {
		return values
	}
	low, high, grid := values[0], values[len(values)-1], make([]float64, gridValues)
	if low > 0 && slices.Contains(m.Spec.LogInputs, m.Spec.Names[k]) {
		floats.LogSpan(grid, low, high)
	} else {
		floats.Span(grid, low, high)
	}
	grid[0], grid[gridValues-1] = low, high                                               // without rounding
	if !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) { // as days and counts are
		for i, v := range grid {
			grid[i] = math.Round(v)
		}
	}
	return slices.Compact(grid)
}

// contrast returns the effect of the second value of input k, and its change from the first.
func (m Model) contrast(ctx context.Context, rows *mat.Dense, k int, values [2]float64, asLabels bool, level float64) (Effect, error) {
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
		var means, changes []interval
		for _, member := range members {
			sides, err := newSides(ctx, member, c, x.RawMatrix().Data, c.open(k, values, asLabels), each)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return Effect{}, err
			}
			means, changes = append(means, sides.estimate(0, reach(level))), append(changes, sides.estimate(1, reach(level)))
		}
		mean.add(members, means, level, c.Share)
		change.add(members, changes, level, c.Share)
	}
	if all := len(m.Order); n < all && !m.rough { // the rows are a sample
		sampling := reach(level) * math.Sqrt(1/float64(n)-1/float64(all))
		ofMean, ofChange := sampling*stat.StdDev(each[n:], nil), sampling*stat.StdDev(floats.SubTo(each[:n], each[n:], each[:n]), nil)
		mean.widen(ofMean, ofMean)
		change.widen(ofChange, ofChange)
	}
	return Effect{
		At: values[1], Mean: mean.value, Lower: mean.value - mean.below, Upper: mean.value + mean.above,
		Change: change.value, ChangeLower: change.value - change.below, ChangeUpper: change.value + change.above,
	}, nil
}
