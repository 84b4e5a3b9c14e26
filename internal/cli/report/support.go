package report

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// SupportOf returns the region that a model's training rows cover.
func SupportOf(m kernfit.Model) *diagnose.Support {
	spec := model.SpecOf(m.Options())
	x, y, _ := m.Data()
	return diagnose.SupportOf(spec, sample.Rows{X: x.RawMatrix().Data, Y: y})
}

// filledData is a model's training rows, with their gaps as it fills them.
func filledData(m kernfit.Model) (*mat.Dense, []float64) {
	x, y, _ := m.Data()
	return model.SpecOf(m.Options()).Filled(x, y), y
}

// support says, from 1 down to 0, how near the rows are to each point of a plane.
func (t *trainingView) support(p plane) []float64 {
	const nearGap, farGap = 0.75, 1.25
	places := func(x *mat.Dense) (pairs []float64) {
		for row := range slices.Chunk(x.RawMatrix().Data, len(t.opts.Names)) {
			pairs = append(pairs, row[p.across.index], row[p.up.index])
		}
		return pairs
	}
	spec := model.Spec{Names: []string{p.across.name, p.up.name}}
	spec.LogInputs = slices.DeleteFunc(slices.Clone(spec.Names), func(name string) bool { return !slices.Contains(t.opts.LogInputs, name) })
	support := diagnose.SupportOf(spec, sample.Rows{X: places(t.x), Y: t.y}).Gaps(places(p.points))
	for i, gap := range support {
		support[i] = min(max((farGap-gap)/(farGap-nearGap), 0), 1)
	}
	return support
}
