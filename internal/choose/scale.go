package choose

import (
	"math"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

const scaleMove = "scale"

// addScale adds a rough term that is shorter and weaker than the first. It also tries the
// first as a smooth one, which in a series leaves a trend and a random walk.
func addScale(c *chooser) []proposal {
	const shorter, weaker, rowsPerLength = 4, 25, 15
	const words = "a second, shorter scale"
	m := c.current
	if !c.mayGrow() || c.has(scaleMove) || !c.isPlain() || m.Set.Sites() < rowsPerLength*(m.Set.Dim()+1) || !m.Spec.IsGaussian() {
		return nil
	}
	first, rough := m.terms[0], term{move: scaleMove, kernel: kernel.Matern32(), start: model.Params{}}
	for _, q := range m.Table {
		if name := "k1.length." + columnOf(q.Name); q.Leaf == 0 && q.Role == cov.Length {
			rough.start[name] = min(first.start[name]/shorter, q.Unit*q.Diagonal)
		}
	}
	rough.start["k1.sigma_f"] = max(min(first.start["k1.sigma_f"], m.Set.Unit())/weaker, math.Sqrt(m.NoiseVar()))
	kept, smoothed := c.propose(scaleMove, words), c.propose(scaleMove, words)
	smoothed.variant, smoothed.terms[0].kernel = "smoothed", kernel.SE()
	if c.isSeries() {
		rough.kernel = kernel.Matern12()
		smoothed.terms[0].kernel, smoothed.terms[0].start = kernel.Matern52(), c.longStart()
	}
	kept.terms, smoothed.terms = append(kept.terms, rough), append(smoothed.terms, rough)
	if kind.Of(first.kernel) == kind.SE && !c.isSeries() {
		return []proposal{kept}
	}
	return []proposal{kept, smoothed}
}
