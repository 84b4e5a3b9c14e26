package infer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// The table is so small that a neighbourhood holds all of it, and the kernel so smooth that a global part does.
func TestALocalPosteriorKeepsThePriorOfItsTrend(t *testing.T) {
	var rows sample.Rows
	for i := range 150 {
		x := float64(i) / 150
		rows.X, rows.Y = append(rows.X, x), append(rows.Y, 3*x+math.Sin(5*x))
	}
	k, err := cov.New(kernel.SE(), []cov.Input{{Name: "x", Spread: 1}})
	require.NoError(t, err)
	set := sample.New(rows, sample.Layout{Levels: []int{0}, Trend: sample.Linear})
	prior := Process{Set: set, Kernel: k, SiteParams: 1, Ridge: 5}
	at := Point{Theta: []float64{1, 0.3}, Sites: observe.GaussianSites{Variances: [sample.MostRelated]float64{0.3 * 0.3}}}
	farAway := func(p *Posterior) []float64 {
		moments := make([]float64, 2)
		require.NoError(t, p.Predict([]float64{4}, moments[:1], moments[1:]))
		return moments
	}
	want := farAway(Exact(1, prior, at))
	for _, inducing := range []int{0, 32} {
		assert.InEpsilonSlice(t, want, farAway(Local(1, prior, at, Shape{Inducing: inducing}, 0, 0)), 1e-6, "%d inducing sites", inducing)
	}
}
