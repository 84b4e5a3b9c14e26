package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/observe"
)

// refinement is what one sweep finds. Each site approximation has two coordinates: its
// precision, and that times its value. The log posterior is linear in those, so a
// shortened step moves it part of the way.
type refinement struct {
	value     Value
	x, change []float64
	whitened  []float64       // the change
	marginals []observe.Gauss // the posterior at each site approximation
}

func newRefinement(sites int) *refinement {
	return &refinement{x: make([]float64, 0, 2*sites), change: make([]float64, 0, 2*sites), marginals: make([]observe.Gauss, 0, sites)}
}

// add takes one site approximation. Values are measured from the origin.
func (r *refinement) add(current, refined, cavity observe.Gauss, origin float64) {
	f := cavity.Times(current)
	f.Mean -= origin
	precision, weighted := 1/current.Variance, (current.Mean-origin)/current.Variance
	r.x = append(r.x, precision, weighted)
	r.change = append(r.change, 1/refined.Variance-precision, (refined.Mean-origin)/refined.Variance-weighted)
	r.marginals = append(r.marginals, f)
}

// whiten sets dst to what a change would do to each site's own posterior: to its precision,
// as a share, and to its mean, in standard deviations.
func (r *refinement) whiten(dst, change []float64) []float64 {
	for i, f := range r.marginals {
		precision, weighted := change[2*i], change[2*i+1]
		dst[2*i], dst[2*i+1] = precision*f.Variance, (weighted-precision*f.Mean)*math.Sqrt(f.Variance)
	}
	return dst
}

// largestChange is the most that the change would do to a posterior, in its standard deviations.
// Among very many sites each one's own effect is small, whatever they do together. That is
// at most what they would do with no prior, which few changes come near.
func (r *refinement) largestChange() float64 {
	const slack = 30
	together := 0.0
	for i, f := range r.marginals {
		precision, slope := r.x[2*i], r.change[2*i+1]-r.change[2*i]*f.Mean
		together += slope * slope / max(precision, precision+r.change[2*i])
	}
	return max(floats.Norm(r.whitened, math.Inf(1)), math.Sqrt(together)/slack)
}
