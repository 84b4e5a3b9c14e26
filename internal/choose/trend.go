package choose

import (
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

func addTrend(c *chooser) []proposal {
	const trendMove, words = "trend", "a linear trend"
	m, slopes := c.current, 0
	for k, levels := range m.Set.Levels {
		if !m.Set.IsGroup(k) {
			slopes += max(1, levels-1)
		}
	}
	if !c.open.Trend || m.Spec.Trend == sample.Linear || m.Set.Sites() < rowsPerParam*(slopes+1) {
		return nil
	}
	// Without the trend to carry, the kernel may want to be much weaker and shorter.
	warm, fresh := c.propose(trendMove, words), c.propose(trendMove, words)
	warm.spec.Trend, fresh.spec.Trend, fresh.variant = sample.Linear, sample.Linear, "fresh"
	if m.Signal() < 2*m.Set.Unit() && !c.isSeries() {
		return []proposal{warm}
	}
	if c.isSeries() && c.isPlain() { // a random walk with a drift
		fresh.terms[0].kernel = kernel.Matern12()
		return []proposal{warm, fresh}
	}
	fresh.terms[0].start = model.Params{"k1.sigma_f": max(math.Sqrt(m.NoiseVar()), m.Set.Unit()/10)}
	return []proposal{warm, fresh}
}
