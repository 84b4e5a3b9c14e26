package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// checker is one diagnosis in the making.
type checker struct {
	*Diagnosis
	spec      model.Spec
	inference model.Inference
	history   fit.History
	parts     []*fit.Model
	shared    bool
	rows      sample.Rows
	centres   func(x []float64) ([]float64, error)
	order     []int32 // canonical

	// The target's standard deviation, and the left-out rows' root mean squared
	// error, both on the scale that is modelled.
	spread, rmse float64
}

// steadyRows is enough to estimate the target's spread.
const steadyRows = 100

func newChecker(s Subject, held *model.LeftOut) *checker {
	c := &checker{Diagnosis: &Diagnosis{LeftOut: held}, spec: s.Spec, inference: s.Inference, history: s.History, parts: s.Parts, shared: s.Shared, rows: s.Rows, centres: s.Centres}
	y := s.Rows.Y
	if s.Spec.About().Robust && len(held.Y) > 1 { // without the rows that it discounts
		y = held.Y
	}
	c.order = c.rows.Order()
	c.Score.Add(&held.Prediction, held.Y)
	for _, m := range c.parts {
		if searches := m.History.Searches; len(searches) > 0 {
			c.Starts, c.Agreed = c.Starts+len(searches[0].Starts), c.Agreed+searches[0].Optima()[0].Count
		}
	}
	if constant(y) {
		return c
	}
	// Errors on a sample of the rows are set against that sample's own spread.
	if (len(held.Y) >= steadyRows || s.Rows.NoiseVar != nil && len(held.Y) > 1) && !constant(held.Y) {
		y = held.Y
	}
	modelled := slices.Clone(y)
	for i, v := range y {
		modelled[i] = c.modelled(v)
	}
	c.spread = stat.PopStdDev(modelled, nil)
	for i, v := range held.Y {
		c.rmse += square(c.modelled(v)-c.centre(i)) / float64(len(held.Y))
	}
	c.rmse = math.Sqrt(c.rmse)
	if len(held.Y) > 0 {
		c.R2 = 1 - square(c.Score.RMSE()/stat.PopStdDev(y, nil))
	}
	return c
}

func (c *checker) check(ctx context.Context) (err error) {
	if c.spread > 0 {
		err = c.checkFit(ctx)
	} else {
		c.Relevance = rank(c.spec.Names, make([]float64, len(c.spec.Names)))
		c.note(ConstantTarget, c.spec.Source.Target,
			fmt.Sprintf("%s is %g in every row, so there is nothing to learn", c.target(), c.rows.Y[0]),
			advise("choose another column, or add rows where it differs", Remedy{Action: ChooseTarget}))
	}
	c.checkMethod()
	return err
}

// checkFit leaves out what would only repeat an earlier finding: without a
// signal, every input is irrelevant and every optimum as good as another.
func (c *checker) checkFit(ctx context.Context) error {
	if err := c.measureRelevance(ctx); err != nil {
		return err
	}
	// Outliers can hide a signal, so they come first.
	c.checkExtremeInputs()
	if c.spec.IsGaussian() {
		c.checkOutliers(ctx)
	}
	c.checkOffset()
	distorted := c.found(Outlier, c.spec.Source.Target)
	signal := !distorted && c.checkSignal()
	c.checkPooled()
	if signal {
		c.checkRowCount()
	}
	c.checkStale()
	c.checkInputs(ctx, signal)
	c.checkCoverage()
	c.checkMoves(ctx)
	c.checkConvergence()
	c.checkBounds(signal)
	if signal {
		c.checkConfirmed()
		return c.checkRivals(ctx)
	}
	return nil
}

// target is the target's name, as a message gives it.
func (c *checker) target() string {
	if c.spec.Source.Target == "" {
		return `"y"`
	}
	return strconv.Quote(c.spec.Source.Target)
}

// modelled puts a target on the scale that is modelled.
func (c *checker) modelled(y float64) float64 { return c.parts[0].Law.Link(y) }

// centre is the mean at left-out row i, on that scale.
func (c *checker) centre(i int) float64 {
	mean, _ := observe.Centre(&c.LeftOut.Prediction, i)
	return mean
}

// constant reports whether values differ by no more than rounding.
func constant(values []float64) bool {
	return sample.Alike(slices.Min(values), slices.Max(values))
}

func square(x float64) float64 { return x * x }
