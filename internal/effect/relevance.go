package effect

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/sample"
)

// Swaps pairs rows at random, to see how the prediction at one changes when some
// inputs take their values from the other. It does so on the scale where errors are judged.
type Swaps struct {
	model        Model
	first        *fit.Model // process
	rows, donors *mat.Dense
	base         []float64
}

// Swapping each input in turn takes about swapPoints predictions, within these numbers of pairs.
const swapPoints, leastPairs, mostPairs = 1536, 48, 256

// Swaps draws the pairs. The order of the table's rows does not matter.
func (m Model) Swaps(ctx context.Context) (s *Swaps, err error) {
	count, rng := min(max(swapPoints/(m.Rows.Dim()+1), leastPairs), mostPairs), rand.New(rand.NewPCG(m.Spec.Seed, 0))
	if !m.first().IsExact() { // each prediction costs as much as a small fit's evaluation
		count = leastPairs
	}
	rows := sample.Thin(slices.Repeat(m.Order, 1+count/len(m.Order)), count)
	s = &Swaps{model: m.Rough(), first: m.first(), rows: m.Rows.Select(rows).Matrix()}
	rng.Shuffle(count, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	s.donors = m.Rows.Select(rows).Matrix()
	s.base, err = s.at(ctx, s.rows)
	return s, err
}

func (s *Swaps) at(ctx context.Context, x *mat.Dense) ([]float64, error) {
	values, err := s.model.typical(ctx, x)
	for i, v := range values {
		values[i] = s.first.Law.Link(v)
	}
	return values, err
}

// swapped returns the rows with some inputs taken from the donors.
func swapped(rows, donors *mat.Dense, inputs ...int) *mat.Dense {
	x := mat.DenseCopyOf(rows)
	for _, k := range inputs {
		x.SetCol(k, mat.Col(nil, k, donors))
	}
	return x
}

// totalVariance is Jansen's estimator of the variance that the swapped inputs make,
// with their interactions: half the mean squared change.
func totalVariance(base, moved []float64) float64 {
	return arith.Square(floats.Distance(base, moved, 2)) / float64(2*len(base))
}

// Together is the standard deviation of the prediction as some inputs vary.
func (s *Swaps) Together(ctx context.Context, inputs ...int) (float64, error) {
	moved, err := s.at(ctx, swapped(s.rows, s.donors, inputs...))
	if err != nil {
		return 0, err
	}
	if related := s.first.Set.Related; related != nil && !slices.Contains(inputs, *related) {
		return math.Sqrt(totalVariance(s.inOneUnit(s.base), s.inOneUnit(moved))), nil
	}
	return math.Sqrt(totalVariance(s.base, moved)), nil
}

// inOneUnit rescales values from the units of their rows' levels to the root mean square
// of those, so that an output in small units counts as much as one in large units.
func (s *Swaps) inOneUnit(values []float64) []float64 {
	units := make([]float64, len(values))
	for i := range units {
		units[i] = s.first.Set.UnitAt(s.rows.RawRowView(i))
	}
	scaled := floats.DivTo(make([]float64, len(values)), values, units)
	floats.Scale(floats.Norm(units, 2)/math.Sqrt(float64(len(units))), scaled)
	return scaled
}

// Each is Together for each input alone. Pooled lengths are many and long, so one gradient at
// each row serves for all their inputs.
func (s *Swaps) Each(ctx context.Context) (sds []float64, err error) {
	pooled := s.first.Inference.Pooled
	sds, slopes := make([]float64, s.model.Rows.Dim()), make([]float64, s.model.Rows.Dim())
	for i := 0; i < len(s.base) && len(pooled) > 0; i++ {
		if _, err := s.first.CentreSlope(slopes, s.rows.RawRowView(i)); err != nil {
			return nil, err
		}
		for k, slope := range slopes {
			if change := slope * (s.donors.At(i, k) - s.rows.At(i, k)); !math.IsNaN(change) { // as at a gap
				sds[k] = math.Hypot(sds[k], change/math.Sqrt(float64(2*len(s.base))))
			}
		}
	}
	for k, name := range s.model.Spec.Names {
		if pooled["length."+name] > 0 && !s.model.isLabel(k) || name == s.model.Spec.SizeName() {
			continue
		}
		if sds[k], err = s.Together(ctx, k); err != nil {
			return nil, err
		}
	}
	return sds, nil
}
