package observe

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Gaussian adds normal noise: each row's known variance, and one that all rows share.
type Gaussian struct{}

// About implements Noise.
func (Gaussian) About() About { return About{Name: "gaussian"} }

func (Gaussian) params() []cov.Param     { return []cov.Param{{Name: "noise", Role: cov.Noise, Leaf: -1}} }
func (Gaussian) check(sample.Row) string { return "" }
func (Gaussian) law([]float64) Law       { return Normal{} }

// GaussianSites is the Sites of Gaussian noise, under which repeats collapse exactly. Its
// parameters are the noise, and then the ratio to that of each further related level's.
type GaussianSites struct {
	// Related is the label whose Levels each have a noise of their own, or nil.
	Related   *int
	Levels    int
	Variances [sample.MostRelated]float64 // in each level's internal units; an array, as Sites are compared
}

// Observe implements Sites.
func (n GaussianSites) Observe(dst []sample.Observation, records *sample.Sites, listed []int32) {
	for i, site := range listed { // in a short loop, whose cache misses overlap
		level := 0
		if n.Related != nil {
			level = sample.LevelOf(records.Input(int(site))[*n.Related], n.Levels)
		}
		records.Observe(&dst[i], int(site), n.Variances[level])
		dst[i].Level = level
	}
}

// Back implements Sites.
func (n GaussianSites) Back(grad []float64, sites []sample.Observation, dValue, dVariance []float64) {
	for i, d := range dValue {
		n.back(grad, sites[i].Level, d*sites[i].DY)
	}
	for i, d := range dVariance {
		n.back(grad, sites[i].Level, d*sites[i].DVar)
	}
}

// BackWithin implements Sites.
func (n GaussianSites) BackWithin(grad []float64, scatter sample.Within, weight float64) {
	n.back(grad, scatter.Level, scatter.DLogDet+weight*scatter.DQuad)
}

// back takes a derivative with respect to one level's variance.
func (n *GaussianSites) back(grad []float64, level int, slope float64) {
	slope *= 2 * n.Variances[level]
	grad[0] += slope
	if level > 0 {
		grad[level] += slope
	}
}

// Normal is the Law of a target that is the latent process plus normal noise.
type Normal struct{}

func (f Latent) normal() distuv.Normal {
	return distuv.Normal{Mu: f.Mean, Sigma: math.Sqrt(f.Variance + f.Noise)}
}

// Moments implements Law.
func (Normal) Moments(f Latent) (mean, sd, sdObs float64) {
	return f.Mean, math.Sqrt(f.Variance), math.Sqrt(f.Variance + f.Noise)
}

// CDF implements Law.
func (Normal) CDF(f Latent, y float64) (below, density float64) {
	switch n := f.normal(); {
	case n.Sigma > 0:
		return n.CDF(y), n.Prob(y)
	case y >= n.Mu:
		return 1, 0
	}
	return 0, 0
}

// LogDensity implements Law. No prediction is sharper than the numbers that hold it.
func (Normal) LogDensity(f Latent, y float64) float64 {
	n := f.normal()
	n.Sigma = max(n.Sigma, 0x1p-52*math.Abs(n.Mu), 1/sample.Largest)
	return n.LogProb(y)
}

// Bracket implements Law.
func (Normal) Bracket(f Latent, q float64) (low, high float64) {
	y := f.normal().Quantile(q)
	return y, y
}

// Link implements Law.
func (Normal) Link(y float64) float64 { return y }

// Form implements Law.
func (Normal) Form() Form { return Linear }

// Support implements Law.
func (Normal) Support() Support { return Support{math.Inf(-1), math.Inf(1), false} }
