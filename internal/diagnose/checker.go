package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// checker is one diagnosis in the making.
type checker struct {
	*Diagnosis
	Subject

	// The target's standard deviation, and the left-out rows' root mean squared error,
	// both on the scale that is modelled and without any rows that are discounted.
	spread, rmse float64
	// smallChange is a change of the expected target, in its own units, that is too small to matter.
	smallChange float64
}

// newChecker takes a diagnosis that has its left-out rows.
func newChecker(s Subject, d *Diagnosis) *checker {
	c, held := &checker{Diagnosis: d, Subject: s}, d.LeftOut
	c.Discounted = d.Validation.Discounted
	c.Score.Add(&held.Prediction, held.Y)
	for _, m := range c.Parts {
		if searches := m.History.Searches; len(searches) > 0 {
			c.Starts, c.Agreed = c.Starts+len(searches[0].Starts), c.Agreed+searches[0].Optima()[0].Count
		}
	}
	if constant(c.Rows.Y) {
		return c
	}
	// Errors on a sample of the rows are set against that sample's own spread.
	if c.Rows.Censored != nil {
		c.R2 = math.NaN()
	} else if len(held.Y) > 0 {
		c.R2 = 1 - arith.Square(c.Score.RMSE()/stat.PopStdDev(c.varied(held.Y), nil))
	}
	kept := model.Without(held, c.Discounted)
	y := c.varied(kept.Y)
	var errs, modelled []float64
	for i := range kept.Y {
		errs = append(errs, arith.Square(validate.Miss(c.Parts[0], kept, i)))
	}
	for _, v := range y {
		modelled = append(modelled, c.Parts[0].Law.Link(v))
	}
	c.spread, c.rmse = stat.PopStdDev(modelled, nil), math.Sqrt(stat.Mean(errs, nil))
	// Means, and not root mean squares, since an effect is a mean, and a skewed target has long tails.
	spread := math.Sqrt(math.Pi/2) * stat.Mean(distances(y, stat.Mean(y, nil)), nil)
	c.smallChange = min(max(smallInErrors*stat.Mean(kept.SDObs, nil), leastSmall*spread), mostSmall*spread)
	c.smallChange *= leastUnitShare(c.Parts[0].Set)
	return c
}

// leastUnitShare is the smallest of the related levels' units over the largest. A change that is
// small for an output in large units may be all that happens to another.
func leastUnitShare(set *sample.Set) float64 {
	least, most := set.Unit(), set.Unit()
	for level := range set.RelatedLevels() {
		least, most = min(least, set.UnitOf(level)), max(most, set.UnitOf(level))
	}
	return least / most
}

// varied returns some targets or, if they are all the same, every row's.
func (c *checker) varied(y []float64) []float64 {
	if len(y) == 0 || constant(y) {
		return c.Rows.Y
	}
	return y
}

func (c *checker) check(ctx context.Context) (err error) {
	if c.spread > 0 {
		err = c.checkFit(ctx)
	} else {
		c.rank(make([]float64, len(c.Spec.Names)))
		c.note(ConstantTarget, c.Spec.Source.Target,
			fmt.Sprintf("%s is %g in every row, so there is nothing to learn", c.target(), c.Rows.Y[0]),
			advise("choose another column, or add rows where it differs", Remedy{Action: ChooseTarget}))
	}
	c.checkMethod()
	return err
}

// checkFit leaves out what would only repeat an earlier finding: without a
// signal, every input is irrelevant and every optimum as good as another.
func (c *checker) checkFit(ctx context.Context) error {
	typical := c.Model
	if c.Shared { // the tables' functions may cancel in their mean
		typical = effect.Of(c.largest())
	}
	swaps, err := typical.Swaps(ctx)
	if err != nil {
		return err
	}
	sds, err := swaps.Each(ctx)
	if err != nil {
		return err
	}
	c.rank(sds)
	// Outliers and stale parameters can hide a signal, so they come first.
	c.checkExtremeInputs()
	distorted := c.checkStale(ctx) || c.checkOutliers(ctx)
	signal := false
	if !distorted {
		if signal, err = c.checkSignal(ctx); err != nil {
			return err
		}
	}
	c.checkRowCount(signal)
	leaks := c.checkColumns()
	collinear := c.checkCollinear()
	if signal && !leaks {
		err = c.checkIrrelevant(ctx, swaps, collinear)
	}
	c.checkCoverage(distorted)
	c.checkMoves(ctx)
	c.checkConvergence()
	c.checkBounds(signal)
	if signal {
		c.checkOptima()
	}
	return err
}

// largest is the part with the most rows.
func (c *checker) largest() *fit.Model {
	return slices.MaxFunc(c.Parts, func(a, b *fit.Model) int { return len(a.Set.Y) - len(b.Set.Y) })
}

// target is the target's name, as a message gives it.
func (c *checker) target() string { return strconv.Quote(cmp.Or(c.Spec.Source.Target, "y")) }

// constant reports whether values differ by no more than rounding.
func constant(values []float64) bool {
	return sample.Alike(slices.Min(values), slices.Max(values))
}

func distances(values []float64, from float64) (all []float64) {
	for _, v := range values {
		all = append(all, math.Abs(v-from))
	}
	return all
}
