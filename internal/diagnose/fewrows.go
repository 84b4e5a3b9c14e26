package diagnose

import (
	"fmt"

	"github.com/kernfit/kernfit/internal/model"
)

// checkPooled tells of the lengths that a wide table could not support.
func (c *checker) checkPooled() {
	pooled := c.inference.Pooled
	if len(pooled) == 0 || c.history.Evaluations == 0 { // or rows have been added since
		return
	}
	fate := "are left out"
	for _, v := range pooled {
		if v < model.Unused {
			fate = "share one length, relative to their spreads"
		}
	}
	c.note(FewRows, c.spec.Source.Target,
		fmt.Sprintf("%d rows of %s are too few to fit a length for each of %d inputs, so the %d that did no better than chance %s", len(c.rows.Y), c.target(), c.rows.Dim(), len(pooled), fate),
		advise("a weak input may be among them, so add rows or choose fewer inputs, or fit all lengths at the risk of fitting the noise", Remedy{Action: ChooseInputs}, Remedy{Action: AllLengths}))
}

// checkRowCount warns where the search can fit the noise itself, and predictions
// take its result for certain.
func (c *checker) checkRowCount() {
	const leastRowsPerParam = 2.5
	fitted := 0
	for _, m := range c.parts {
		if len(m.History.Searches) > 0 && m.Spec.PlugIn {
			fitted += len(m.Free) + max(0, m.Set.Basis.Len()-1)
		}
	}
	if rows := len(c.rows.Y); float64(rows) < leastRowsPerParam*float64(fitted) {
		c.note(FewRows, c.spec.Source.Target,
			fmt.Sprintf("%d rows of %s are few for %d fitted parameters, so the noise and the intervals may be far too small", rows, c.target(), fitted),
			advise("test it on other rows, and add rows, choose fewer inputs, or fix the noise if you know it", Remedy{Action: ChooseInputs}, Remedy{FixParam, "noise"}))
	}
}
