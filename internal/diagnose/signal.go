package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/observe"
)

// Left-out errors must beat the average's by so many nats.
const (
	chanceNats         = 3
	chanceNatsPerInput = 5
	// Errors that allow for the hyperparameters' having seen the rows flatter them less.
	correctedNatsPerInput = 1
)

const (
	// An input with usedShare of the relevance counts as one parameter, and one with less as part of one.
	usedShare = 0.01
	// Predictions that leave more than mostUnexplained of the variance are of no use.
	mostUnexplained = 0.99
	// Among fewer than edgeRows, the errors at the edges can hide a signal that the likelihood shows.
	edgeRows = 30
)

// checkSignal reports whether the fit beats the target's average by more than chance allows.
func (c *checker) checkSignal() bool {
	rows, unexplained := c.Score.Rows(), min(square(c.rmse/c.spread), c.unexplainedWhereSure())
	useful := unexplained < mostUnexplained
	switch {
	case rows == 0, c.followsLine():
		return true
	case useful && -float64(rows)/2*math.Log(unexplained) > c.chanceGain():
		return true
	case (useful || rows < edgeRows) && c.isLikelierThanAverage():
		return true
	}
	do := advise("add rows, closer together if it may vary quickly, or look for other inputs")
	if first, given := c.givenNoiseAdvice(); given && !c.noisy() {
		do = advise(first.text+"; or "+do.text, first.remedies...)
	}
	c.note(NoSignal, c.spec.Source.Target, fmt.Sprintf("The inputs predict %s no better than chance would (leave-one-out R² %.2f)", c.target(), c.R2), do)
	return false
}

// chanceGain is what left-out errors can gain, in nats, from parameters that are fitted to
// noise. Each gains about one nat of likelihood, and left-out errors flatter it more.
func (c *checker) chanceGain() float64 {
	pooled := c.inference.Pooled
	used := float64(min(1, len(pooled))) // they are one parameter
	for _, r := range c.Relevance {
		if pooled["length."+r.Column] == 0 {
			used += min(1, r.Share/usedShare)
		}
	}
	if c.parts[0].IsUncertain() && !c.spec.PlugIn && len(pooled) == 0 {
		return chanceNats + correctedNatsPerInput*used
	}
	return chanceNats + chanceNatsPerInput*used
}

// isLikelierThanAverage compares the fit with the target's average plus noise, by Akaike's criterion.
func (c *checker) isLikelierThanAverage() bool {
	m := c.parts[0]
	if len(c.parts) > 1 || !m.Spec.IsGaussian() || m.Inference.Terms > 0 {
		return false
	}
	set, count := m.Set, float64(len(m.Set.Y))
	if m.Spec.Restricted {
		count -= float64(set.Basis.Len())
	}
	average := count*(math.Log(2*math.Pi*math.E)/2+math.Log(c.spread/set.Unit())) + set.Jacobian(count, m.Params["noise"])
	params := len(m.Kernel.Params) - max(0, len(m.Inference.Pooled)-1) + max(1, set.Basis.Len())
	return average-m.NLL > float64(params)
}

// followsLine reports whether the target is linear in one input or in all, by an F
// test. Few rows can show that plainly, though they cannot pin down a kernel.
func (c *checker) followsLine() bool {
	const chance = 0.005 // shared among the tests
	set, n := c.parts[0].Set, len(c.rows.Y)
	columns := set.Numeric()
	if n > steadyRows || len(columns) == 0 {
		return false
	}
	y := mat.NewVecDense(n, nil)
	for i, v := range c.rows.Y {
		y.SetVec(i, c.modelled(v))
	}
	total := stat.PopVariance(y.RawVector().Data, nil) * float64(n)
	pValue := func(columns []int) float64 {
		var data []float64
		for i := range n {
			data = set.Standardised(append(data, 1), set.Warp(c.rows.Input(i)), columns)
		}
		x, used, left := mat.NewDense(n, len(columns)+1, data), float64(len(columns)), float64(n-len(columns)-1)
		var slopes, misses mat.VecDense
		if left < 1 || slopes.SolveVec(x, y) != nil {
			return 1
		}
		misses.MulVec(x, &slopes)
		misses.SubVec(y, &misses)
		return mathext.RegIncBeta(left/2, used/2, min(1, mat.Dot(&misses, &misses)/total))
	}
	return pValue(columns) < chance/2 || slices.ContainsFunc(columns, func(k int) bool { return pValue([]int{k}) < chance/2/float64(len(columns)) })
}

// unexplainedWhereSure is the share of the target's variance that the left-out
// errors keep, with less weight on rows that the model does not claim to predict:
// those of great known noise, or far from the rest. They can swamp all the others.
func (c *checker) unexplainedWhereSure() float64 {
	const unsure = 100 // times the lower quartile of the variances
	held := c.LeftOut
	if len(held.Y) < leastJudged {
		return math.Inf(1)
	}
	variances, y := make([]float64, len(held.Y)), make([]float64, len(held.Y))
	for i := range variances {
		y[i] = c.modelled(held.Y[i])
		_, variances[i] = observe.Centre(&held.Prediction, i)
	}
	sure := unsure * slices.Sorted(slices.Values(variances))[len(variances)/4]
	weights, squares := slices.Repeat([]float64{1}, len(y)), make([]float64, len(y))
	for i, v := range variances {
		squares[i] = square(y[i] - c.centre(i))
		if v > sure {
			weights[i] = sure / v
		}
	}
	if spread := stat.PopVariance(y, weights); spread > 0 {
		return stat.Mean(squares, weights) / spread
	}
	return math.Inf(1)
}
