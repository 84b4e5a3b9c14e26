package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// Left-out predictions show a signal if they gain chanceNats, and half a nat for each fitted parameter.
	chanceNats = 2
	// Failing that, the effects of the few most relevant inputs are tested, with this chance of a false signal.
	testedInputs, falseSignal = 5, 0.1
)

// checkSignal reports whether the inputs tell anything about the target. Either the left-out
// predictions put the rows in order, which rare classes and wild rows do not hide, or some input has
// a clear effect, which few rows can show though they predict poorly.
func (c *checker) checkSignal(ctx context.Context) (bool, error) {
	held := c.LeftOut
	if len(held.Y) == 0 {
		return true, nil
	}
	r := stat.Correlation(midRanks(c.rates(held.Mean)), midRanks(c.rates(held.Y)), nil)
	if gain := -float64(len(held.Y)) / 2 * math.Log1p(-min(r*r, 1)); r > 0 && gain > chanceNats+float64(len(c.Parts[0].Free))/2 {
		return true, nil
	}
	for _, r := range c.Relevance[:min(len(c.Relevance), testedInputs)] {
		shown, _, err := c.Evidence(ctx, slices.Index(c.Spec.Names, r.Column), 1-falseSignal/float64(len(c.Relevance)), math.Inf(1))
		if shown || err != nil {
			return shown, err
		}
	}
	do := advise("add rows, closer together if it may vary quickly, or look for other inputs")
	if first, given := c.givenNoiseAdvice(); given && !c.noisy() {
		do = advise(first.text+"; or "+do.text, first.remedies...)
	}
	text := fmt.Sprintf("The rows show no effect of any input on %s beyond chance", c.target())
	if !math.IsNaN(c.R2) && c.Spec.SizeName() == "" { // which alone would explain much
		text += fmt.Sprintf(" (leave-one-out R² %.2f)", c.R2)
	}
	c.note(NoSignal, c.Spec.Source.Target, text, do)
	return false, nil
}

// rates divides a value for each left-out row by any exposure or trials, which would put
// the rows in order with no help from the inputs.
func (c *checker) rates(counts []float64) []float64 {
	size := c.Parts[0].Set.Size
	if size == nil {
		return counts
	}
	rates := make([]float64, len(counts))
	for i, row := range c.LeftOut.Rows {
		rates[i] = counts[i] / cmp.Or(c.Rows.Input(row)[*size], 1)
	}
	return rates
}

// midRanks gives equal values the middle of their ranks.
func midRanks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		below, _ := slices.BinarySearch(sorted, v)
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
		ranks[i] = float64(below+upTo) / 2
	}
	return ranks
}
