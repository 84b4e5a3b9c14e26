package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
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

// support says, from 1 down to 0, how far the rows bear out the prediction at each point of
// a plane. It falls as the model's standard deviation passes that at nearly any row, and where no row is near.
func (t *trainingView) support(p plane, pred *gp.Prediction) []float64 {
	const (
		nearlyAll       = 0.9
		lostAt          = 1.75 // times that standard deviation
		nearGap, farGap = 0.75, 1.25
	)
	usual := math.Inf(1)
	if t.Score.Rows() > 0 {
		var sds []float64
		for _, i := range thin(len(t.LeftOut.Rows), maxDots) {
			_, sd := latent(&t.LeftOut.Prediction, i)
			sds = append(sds, sd)
		}
		slices.Sort(sds)
		usual = stat.Quantile(nearlyAll, stat.Empirical, sds, nil)
	}
	falling := func(v, from, to float64) float64 {
		if !(v > from) {
			return 1
		}
		return max(0, (to-v)/(to-from))
	}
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
		_, sd := latent(pred, i)
		support[i] = falling(gap, nearGap, farGap) * falling(sd/usual, 1, lostAt)
	}
	return support
}

// latent returns the mean and standard deviation of the process itself at point i.
func latent(p *gp.Prediction, i int) (mean, sd float64) {
	var variance float64
	for _, c := range observe.Components(mirror.Ref(p), i) {
		mean += c.Weight * c.Mean
	}
	for _, c := range observe.Components(mirror.Ref(p), i) {
		variance += c.Weight * (c.Variance + square(c.Mean-mean))
	}
	return mean, math.Sqrt(variance)
}
