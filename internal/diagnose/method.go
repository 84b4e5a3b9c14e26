package diagnose

import "fmt"

// checkMethod tells where the fit departs from the plain formula on every row.
func (c *checker) checkMethod() {
	if c.History.Copies > 0 {
		c.note(CopiedRows, "",
			fmt.Sprintf("%d rows repeat another row exactly, target and all, which would pass for an absence of noise, so each was counted once", c.History.Copies),
			advise("if they are real measurements, keep the copies", Remedy{Action: KeepCopies}))
	}
	for _, m := range c.Parts {
		if m.Inference.Jitter {
			c.note(Jitter, "",
				fmt.Sprintf("The covariance was singular, so noise of sd %.2g was added and the fit passes near the rows, not through them", noiseFloor(m)),
				advise("this is harmless if that is small to you; otherwise let the noise be learned, or try a rougher kernel", Remedy{UseKernel, "matern52"}))
		}
		if m.Inference.Neighbors == 0 {
			continue
		}
		predictions := "predictions use every row"
		if !m.IsExact() {
			predictions = "each prediction leans on the rows around it"
		}
		do := advise("take the exact likelihood if time and memory allow", Remedy{Action: ExactInference})
		if m.Spec.Neighbors > 0 {
			do = advise("take more neighbours, or "+do.text, Remedy{Action: MoreNeighbors}, do.remedies[0])
		}
		c.note(Approximate, "", "The likelihood is the approximation for large tables, and "+predictions, do)
	}
}

// checkRowCount tells of the lengths that a wide table could not support. It also warns where
// the search can fit the noise itself, and predictions take its result for certain.
func (c *checker) checkRowCount(signal bool) {
	const leastRowsPerParam = 2.5
	rows, fitted := len(c.Rows.Y), 0
	if pooled := len(c.Parts[0].Inference.Pooled); pooled > 0 && c.History.Evaluations > 0 { // unless rows have been added since
		c.note(FewRows, c.Spec.Source.Target,
			fmt.Sprintf("%d rows of %s are too few to fit a length for each of %d inputs, so the %d that do not stand out alone share one, or are left out", rows, c.target(), c.Rows.Dim(), pooled),
			advise("a weak input may be among them, so add rows or choose fewer inputs, or fit all lengths at the risk of fitting the noise", Remedy{Action: ChooseInputs}, Remedy{Action: AllLengths}))
	}
	for _, m := range c.Parts {
		if len(m.History.Searches) > 0 && m.Spec.PlugIn {
			fitted += len(m.Free) + max(0, m.Set.Basis.Len()-1)
		}
	}
	if signal && float64(rows) < leastRowsPerParam*float64(fitted) {
		c.note(FewRows, c.Spec.Source.Target,
			fmt.Sprintf("%d rows of %s are few for %d fitted parameters, so the noise and the intervals may be far too small", rows, c.target(), fitted),
			advise("test it on other rows, and add rows, choose fewer inputs, or fix the noise if you know it", Remedy{Action: ChooseInputs}, Remedy{FixParam, "noise"}))
	}
}
