package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/effect"
)

// Relevance is how much the predictions depend on one input, alone or together
// with others: its total effect, over a seeded sample of the training rows.
type Relevance struct {
	Column string
	// Effect is the standard deviation of the mean as this input alone varies,
	// over the target's. Of a log target, both are on the log scale.
	Effect float64
	// Share is Effect², as a share of the sum over all inputs.
	Share float64
	// Undecided is whether the model makes little use of it, though the rows cannot rule out an effect.
	Undecided bool
}

// rank sets the relevance from the standard deviation that each input makes.
func (c *checker) rank(sds []float64) {
	total := cmp.Or(floats.Norm(sds, 2), 1)
	for k, sd := range sds {
		if c.Spec.Names[k] == c.Spec.SizeName() { // which is no input
			continue
		}
		c.Relevance = append(c.Relevance, Relevance{Column: c.Spec.Names[k], Effect: sd / cmp.Or(c.spread, 1), Share: arith.Square(sd / total)})
	}
	slices.SortStableFunc(c.Relevance, func(a, b Relevance) int { return cmp.Compare(b.Effect, a.Effect) })
}

const (
	// The model makes little use of inputs that have under slightShare of the relevance and under an
	// even share, and that together would add under slightLoss to the squared error.
	slightShare, slightLoss = 0.02, 0.1
	// An effect is small if its interval of sureLevel holds no change beyond so many of an
	// observation's standard deviations, kept within these shares of the target's.
	sureLevel, smallInErrors, leastSmall, mostSmall = 0.99, 1.5, 0.15, 0.5
	// Only the least relevant mostJudged inputs are judged, since each takes an effect.
	mostJudged = 64
)

// isSlight reports whether the prediction varies by next to nothing, beside its errors.
func (c *checker) isSlight(sd float64) bool {
	return arith.Square(sd) < slightLoss*arith.Square(max(c.rmse, roundingError*c.spread))
}

// checkIrrelevant names inputs that can all be left out together. The model must make
// little use of them, and the rows must show that they have no effect to speak of.
func (c *checker) checkIrrelevant(ctx context.Context, swaps *effect.Swaps, collinear []string) error {
	var idle []int // the least relevant first
	bounds := map[int]float64{}
	for i := len(c.Relevance) - 1; i >= 0; i-- {
		r := &c.Relevance[i]
		k := slices.Index(c.Spec.Names, r.Column)
		if r.Share >= min(slightShare, 1/float64(len(c.Relevance))) || !c.isSlight(r.Effect*c.spread) || c.found(ConstantInput, r.Column) || c.found(IDLikeInput, r.Column) {
			continue
		}
		r.Undecided = true
		// A group was stated, and a time may have a cycle that no effect at a few values shows.
		if len(bounds) == mostJudged || slices.Contains(collinear, r.Column) || slices.Contains(c.Spec.Groups, r.Column) || c.isTime(r.Column) {
			continue
		}
		shown, bound, err := c.Evidence(ctx, k, sureLevel, c.smallChange)
		if err != nil {
			return err
		}
		bounds[k], r.Undecided = bound, !shown
		if !shown && bound < c.smallChange {
			idle = append(idle, k)
		}
	}
	for ; len(idle) > 1; idle = idle[:len(idle)/2] {
		sd, err := swaps.Together(ctx, idle...)
		if err != nil {
			return err
		}
		if c.isSlight(sd) {
			break
		}
	}
	slices.Sort(idle)
	for _, k := range idle {
		name := c.Spec.Names[k]
		c.Relevance[slices.IndexFunc(c.Relevance, func(r Relevance) bool { return r.Column == name })].Undecided = false
		bound, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", bounds[k]), 64) // two digits, with no exponent at everyday sizes
		c.note(IrrelevantInput, name,
			fmt.Sprintf("%q does not help to predict %s, and the rows rule out a mean change of more than %g across its usual values", name, c.target(), bound),
			drop(name, "you can leave it out"))
	}
	return nil
}
