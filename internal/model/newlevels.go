package model

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/sample"
)

// widenNewLevels adds to the variance at each warped point that has a new level of a label whose
// levels have offsets in the trend. The trend gives it their mean, and they show how far off that may be.
func (p *Posterior) widenNewLevels(function *infer.Posterior, x, variance []float64) error {
	const mostLevels = 32 // that show the spread
	for k, count := range p.Set.Levels {
		if !p.Set.HasOffsets(k) {
			continue
		}
		for i := range variance {
			point := p.pointOf(x, i)
			if point[k] < float64(count) {
				continue
			}
			levels := sample.Thin(sample.Sequence(count), mostLevels)
			known, means := slices.Repeat(point, len(levels)), make([]float64, len(levels))
			for at, level := range levels {
				p.pointOf(known, at)[k] = float64(level)
			}
			if err := function.Predict(known, means, nil); err != nil {
				return err
			}
			variance[i] += stat.Variance(means, nil) * (1 + 1/float64(count))
		}
	}
	return nil
}
