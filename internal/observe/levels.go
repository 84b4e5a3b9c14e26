package observe

import "github.com/kernfit/kernfit/internal/sample"

// LevelNoise is the Sites of Gaussian noise whose variance differs among related
// levels. Its parameters are the first level's noise, and each other's ratio to that.
type LevelNoise struct {
	Layout    *sample.Layout
	Variances [sample.MostRelated]float64 // in each level's internal units; an array, as Sites are compared
}

// Observe implements Sites.
func (n LevelNoise) Observe(dst []sample.Observation, records *sample.Sites, listed []int32) {
	for i, site := range listed {
		level := n.Layout.LevelAt(records.Input(int(site)))
		records.Observe(&dst[i], int(site), n.Variances[level])
		dst[i].Level = level
	}
}

// Back implements Sites.
func (n LevelNoise) Back(grad []float64, sites []sample.Observation, dValue, dVariance []float64) {
	for i, d := range dValue {
		n.back(grad, sites[i].Level, d*sites[i].DY)
	}
	for i, d := range dVariance {
		n.back(grad, sites[i].Level, d*sites[i].DVar)
	}
}

// BackWithin implements Sites.
func (n LevelNoise) BackWithin(grad []float64, scatter sample.Within, weight float64) {
	n.back(grad, scatter.Level, scatter.DLogDet+weight*scatter.DQuad)
}

// back takes a derivative with respect to one level's variance.
func (n LevelNoise) back(grad []float64, level int, slope float64) {
	slope *= 2 * n.Variances[level]
	grad[0] += slope
	if level > 0 {
		grad[level] += slope
	}
}
