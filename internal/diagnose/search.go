package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
)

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
		if !ignored || len(c.parts) > 1 || m.Inference.Pooled[p.Name] > 0 || p.Unit > 0 && p.Fixed {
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
func noiseless(m *fit.Model) bool {
	const floors = 10
	return math.Sqrt(m.NoiseVar()) < floors*noiseFloor(m)
}
