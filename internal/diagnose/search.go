package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/optim"
)

func (c *checker) checkConvergence() {
	if c.History.Interrupted {
		c.note(NotConverged, "", "The search was interrupted, so better hyperparameters may exist",
			advise("run it again, from this model", Remedy{Action: Refit}))
	}
	for _, m := range c.Parts {
		if len(m.History.Searches) == 0 {
			continue
		}
		search := m.History.Searches[0]
		if slices.ContainsFunc(search.Starts, func(s fit.Start) bool { return s.Optimum == 0 && s.Stop == optim.Converged }) {
			continue
		}
		// Without noise, rounding ends a search before its tolerance does.
		stop := search.Optima()[0].Best.Stop
		if (stop == optim.Stalled || stop == optim.Blocked) && math.Sqrt(m.NoiseVar()) < nearFloor*noiseFloor(m) {
			continue
		}
		c.note(NotConverged, "",
			fmt.Sprintf("The best search ended short of an optimum (%s), so better hyperparameters may exist", stop),
			advise("run it again from this model, with more starts, or by another method", Remedy{Action: Refit}, Remedy{Action: MoreStarts}, Remedy{Action: OtherMethod}))
	}
}

// A refit is tried on staleRows rows, and clearly pays if it gains staleGain nats beyond one for each parameter.
const staleRows, staleGain = 400, 10

// checkStale reports whether parameters that were not fitted to these rows, as when
// rows have been added, fit them much worse than new ones would.
func (c *checker) checkStale(ctx context.Context) bool {
	m := c.Parts[0]
	if len(c.Parts) > 1 || len(m.History.Searches) > 0 || c.History.Interrupted || len(m.Free) == 0 {
		return false
	}
	rows, spec := c.Rows.Select(sample.Thin(c.Order, staleRows)), m.Spec
	spec.Neighbors = 0
	given, err := fit.New(ctx, spec, model.Inference{Pooled: m.Inference.Pooled}, rows, m.Params, fit.Options{})
	fitted, _ := fit.Try(ctx, spec, rows, fit.Relative{})
	if err != nil || fitted == nil || fitted.Judge(ctx) != nil || given.NLL-fitted.NLL < staleGain+float64(len(m.Free)) {
		return false
	}
	c.note(NotConverged, "",
		fmt.Sprintf("The hyperparameters were not fitted to these rows, and new ones fit much better (nll lower by %.0f on %d rows)", given.NLL-fitted.NLL, len(rows.Y)),
		advise("fit again", Remedy{Action: Refit}))
	return true
}

const (
	// Of doubtingStarts or more that were asked for, and so run to their ends, confirmingStarts must come within sameValue nats of the best.
	doubtingStarts, confirmingStarts, sameValue = 16, 3, 0.5
	// Within rivalGap nats the data do not choose. Periods are the same within rivalRatio.
	rivalGap, rivalRatio = 2, 1.1
)

// checkOptima finds a search whose starts ended all over the place, or at another cycle that
// is about as good. Predictions that are averaged over draws move among the optima of the rest.
func (c *checker) checkOptima() {
	m := c.Parts[0]
	if len(m.History.Searches) == 0 || len(c.Parts) > 1 && !c.Shared || m.IsUncertain() && !m.Spec.PlugIn && m.Spec.IsStationary() {
		return
	}
	starts, best, near := m.History.Searches[0].Starts, m.History.Searches[0].Optima()[0].Best, 0
	for _, s := range starts {
		if s.Optimum == 0 || s.NLL < best.NLL+sameValue {
			near++
		}
		for _, p := range m.Kernel.Params {
			ours, theirs := best.Params[p.Name], s.Params[p.Name]
			if p.Role == cov.Period && s.Stop == optim.Converged && s.NLL < best.NLL+rivalGap && max(ours/theirs, theirs/ours) > rivalRatio {
				c.note(RivalOptimum, c.Spec.Names[p.Columns[0]],
					fmt.Sprintf("Another optimum, with %q at %.3g in place of %.3g, fits almost as well (nll %.1f higher)", p.Name, theirs, ours, s.NLL-best.NLL),
					advise("add rows, or bound or fix it from what you know", Remedy{BoundParam, p.Name}, Remedy{FixParam, p.Name}))
			}
		}
	}
	if m.Options.Restarts >= doubtingStarts && near < confirmingStarts {
		c.note(NotConfirmed, "", fmt.Sprintf("Only %d of %d starts reached the best optimum, so a better one may exist", near, len(starts)),
			advise("run more starts, or start a parameter from what you know", Remedy{Action: MoreStarts}))
	}
}

// Noise under nearFloor times its floor is too small to keep the covariance well conditioned.
const nearFloor = 10

// noiseFloor is the least standard deviation of learned noise.
func noiseFloor(m *fit.Model) float64 { return math.Sqrt(model.NoiseFloor) * m.Signal() }
