package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
)

// checkMethod tells where the fit departs from the plain formula on every row.
func (c *checker) checkMethod() {
	if c.history.Copies > 0 {
		c.note(CopiedRows, "",
			fmt.Sprintf("%d rows repeat another row exactly, target and all, which would pass for an absence of noise, so each was counted once", c.history.Copies),
			advise("if they are real measurements, keep the copies", Remedy{Action: KeepCopies}))
	}
	for _, m := range c.parts {
		if m.Spec.Inference.Jitter {
			c.note(Jitter, "",
				fmt.Sprintf("The covariance was singular, so noise of sd %.2g was added and the fit passes near the rows, not through them", noiseFloor(m)),
				advise("this is harmless if that is small to you; otherwise let the noise be learned, or try a rougher kernel", Remedy{UseKernel, "matern52"}))
		}
	}
	for _, m := range c.parts {
		if m.Spec.Inference.Neighbors == 0 {
			continue
		}
		nll, predictions := "nll is that of the approximation", "predictions use every row"
		if m.Spec.Inference.Terms > 0 {
			nll = fmt.Sprintf("nll is an estimate from %d of the %d distinct rows", m.Spec.Inference.Terms, m.Set.Sites())
		}
		given := fmt.Sprintf("only its %d nearest neighbours", m.Spec.Inference.Neighbors)
		do := advise("for a closer approximation take more neighbours, or the exact likelihood if time and memory allow", Remedy{Action: MoreNeighbors}, Remedy{Action: ExactInference})
		if !m.IsExact() {
			predictions = "each prediction uses a few hundred rows around it"
		}
		if inducing := m.Spec.Inference.Inducing; inducing > 0 {
			given = fmt.Sprintf("%d neighbours and the function at %d rows across the table", m.Spec.Inference.Neighbors, inducing)
			do = advise("take the exact likelihood if time and memory allow", Remedy{Action: ExactInference})
			if !m.IsExact() {
				predictions = "each prediction uses a summary of every row, and the rows around it"
			}
		}
		method := "takes each row given " + given
		if !m.Spec.IsGaussian() && m.Spec.Neighbors == 0 {
			method = "is that of a sample of the rows"
		}
		c.note(Approximate, "", fmt.Sprintf("The likelihood %s, %s, and %s", method, nll, predictions), do)
	}
}

func (c *checker) checkConvergence() {
	if c.history.Interrupted {
		c.note(NotConverged, "", "The search was interrupted, so better hyperparameters may exist",
			advise("run it again, from this model", Remedy{Action: Refit}))
	}
	for _, m := range c.parts {
		if len(m.History.Searches) == 0 {
			continue
		}
		search := m.History.Searches[0]
		if slices.ContainsFunc(search.Starts, func(s fit.Start) bool { return s.Optimum == 0 && s.Stop == optim.Converged }) {
			continue
		}
		// Without noise, rounding ends a search before its tolerance does.
		stop := search.Optima()[0].Best.Stop
		if (stop == optim.Stalled || stop == optim.Blocked) && noiseless(m) {
			continue
		}
		c.note(NotConverged, "",
			fmt.Sprintf("The best search ended short of an optimum (%s), so better hyperparameters may exist", stop),
			advise("run it again from this model, with more starts, or by another method", Remedy{Action: Refit}, Remedy{Action: MoreStarts}, Remedy{Action: OtherMethod}))
	}
}

// checkStale finds an input that was constant when the parameters were fitted, and varies now.
func (c *checker) checkStale() {
	m := c.parts[0]
	for _, p := range m.Table {
		ignored := p.Role == cov.Length && len(p.Columns) == 1 && m.Params[p.Name] >= model.Unused
		if !ignored || len(c.parts) > 1 || m.Spec.Inference.Pooled[p.Name] > 0 || p.Unit > 0 && p.Fixed {
			continue
		}
		x := mat.Col(nil, p.Columns[0], c.rows.Matrix())
		if name := c.spec.Names[p.Columns[0]]; !constant(x) {
			c.note(NotConverged, name, fmt.Sprintf("%q varies, but the hyperparameters ignore it, as they would had it been constant", name),
				advise("fit again, from this model", Remedy{Action: Refit}))
		}
	}
}

// An optimum is confirmed if confirmingStarts came within sameValue of it. It is in
// doubt if they did not, though at least doubtingStarts were run.
const (
	confirmingStarts = 3
	doubtingStarts   = 16
	sameValue        = 0.5 // nats, which change no prediction much
)

// drawsCoverOptima reports whether predictions average over a kernel whose optima are
// so shallow that the draws move among them.
func drawsCoverOptima(m *fit.Model) bool {
	return m.IsUncertain() && !m.Spec.PlugIn && m.Spec.IsStationary()
}

// checkConfirmed finds a search whose starts ended all over the place.
func (c *checker) checkConfirmed() {
	searches := c.parts[0].History.Searches
	if len(searches) == 0 || len(c.parts) > 1 && !c.shared {
		return
	}
	if drawsCoverOptima(c.parts[0]) {
		return
	}
	starts, best, near := searches[0].Starts, searches[0].Optima()[0].Best.NLL, 0
	for _, s := range starts {
		if s.Optimum == 0 || s.NLL < best+sameValue {
			near++
		}
	}
	if len(starts) >= doubtingStarts && near < confirmingStarts {
		c.note(NotConfirmed, "", fmt.Sprintf("Only %d of %d starts reached the best optimum, so a better one may exist", near, len(starts)),
			advise("run more starts, or start a parameter from what you know", Remedy{Action: MoreStarts}))
	}
}

// noiseFloor is the least standard deviation of learned noise.
func noiseFloor(m *fit.Model) float64 { return math.Sqrt(model.NoiseFloor) * m.Signal() }

// noiseless reports whether the noise is too small to keep the covariance well conditioned.
func noiseless(m *fit.Model) bool { return math.Sqrt(m.NoiseVar()) < 10*noiseFloor(m) }

func (c *checker) checkBounds(signal bool) {
	for _, m := range c.parts {
		for _, name := range m.History.AtLower {
			c.checkBound(m, name, "lower", signal)
		}
		for _, name := range m.History.AtUpper {
			c.checkBound(m, name, "upper", signal)
		}
	}
}

// checkBound is silent where an automatic bound stands for zero or infinity, and
// that is a proper answer: no noise, a straight line, unrelated categories.
func (c *checker) checkBound(m *fit.Model, name, side string, signal bool) {
	var param cov.Param
	var column string
	var do advice
	at := slices.IndexFunc(m.Kernel.Params, func(p cov.Param) bool { return p.Name == name })
	if at >= 0 {
		param = m.Kernel.Params[at]
	}
	if len(param.Columns) == 1 && param.Role != cov.Amplitude {
		column = c.spec.Names[param.Columns[0]]
	}
	switch value := m.Params[name]; {
	case c.found(IrrelevantInput, column) || c.found(IDLikeInput, column):
		return
	case givenBound(m.Spec.Bounds, value):
		do = advise("the data ask for a value beyond it, so widen the bound unless you mean to hold it there", Remedy{BoundParam, name})
	case !signal || at < 0 || len(c.parts) > 1:
		return
	case param.Role == cov.Period:
		do = advise("no cycle was found, so give its period as a start, or use a kernel that is not periodic", Remedy{StartParam, name})
	case side == "lower" && (param.Role == cov.Length || param.Role == cov.Roughness) && len(c.spec.Levels[column]) == 0:
		do = advise("rows that differ in that input are treated as unrelated, so if its values are labels say so, and otherwise sample it more densely", Remedy{TakeAsLabels, column})
	case side == "lower" && param.Role == cov.Amplitude && len(c.spec.Kernel.Parts()) > 0:
		do = advise("that term adds nothing, so drop it from the kernel", Remedy{Action: UseKernel})
	case param.Role == cov.Shape && param.Kind == kind.Custom:
		do = advise("widen the range that the kernel declares for it")
	default:
		return
	}
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return len(c.parts) > 1 && f.Code == AtBound && f.Column == column })
	c.add(AtBound, column, nil, fmt.Sprintf("%q ended on its %s bound, %.4g", name, side, m.Params[name]), do)
}

func givenBound(bounds map[string]model.Bound, value float64) bool {
	for _, b := range bounds {
		if math.Abs(b.Low/value-1) < 1e-9 || math.Abs(b.High/value-1) < 1e-9 {
			return true
		}
	}
	return false
}
