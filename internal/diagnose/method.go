package diagnose

import "fmt"

// checkMethod tells where the fit departs from the plain formula on every row.
func (c *checker) checkMethod() {
	if c.history.Copies > 0 {
		c.note(CopiedRows, "",
			fmt.Sprintf("%d rows repeat another row exactly, target and all, which would pass for an absence of noise, so each was counted once", c.history.Copies),
			advise("if they are real measurements, keep the copies", Remedy{Action: KeepCopies}))
	}
	for _, m := range c.parts {
		if m.Inference.Jitter {
			c.note(Jitter, "",
				fmt.Sprintf("The covariance was singular, so noise of sd %.2g was added and the fit passes near the rows, not through them", noiseFloor(m)),
				advise("this is harmless if that is small to you; otherwise let the noise be learned, or try a rougher kernel", Remedy{UseKernel, "matern52"}))
		}
	}
	for _, m := range c.parts {
		if m.Inference.Neighbors == 0 {
			continue
		}
		nll, predictions := "nll is that of the approximation", "predictions use every row"
		if m.Inference.Terms > 0 {
			nll = fmt.Sprintf("nll is an estimate from %d of the %d distinct rows", m.Inference.Terms, m.Set.Sites())
		}
		given := fmt.Sprintf("only its %d nearest neighbours", m.Inference.Neighbors)
		do := advise("for a closer approximation take more neighbours, or the exact likelihood if time and memory allow", Remedy{Action: MoreNeighbors}, Remedy{Action: ExactInference})
		if !m.IsExact() {
			predictions = "each prediction uses a few hundred rows around it"
		}
		if inducing := m.Inference.Inducing; inducing > 0 {
			given = fmt.Sprintf("%d neighbours and the function at %d rows across the table", m.Inference.Neighbors, inducing)
			do = advise("take the exact likelihood if time and memory allow", Remedy{Action: ExactInference})
			if !m.IsExact() {
				predictions = "each prediction uses a summary of every row, and the rows around it"
			}
		}
		method := "takes each row given " + given
		if !m.Spec.IsGaussian() {
			method = "is that of a sample of the rows"
		}
		c.note(Approximate, "", fmt.Sprintf("The likelihood %s, %s, and %s", method, nll, predictions), do)
	}
}
