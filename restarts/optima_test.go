package restarts_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

func TestOptimaAreTheDistinctMinima(t *testing.T) {
	r := run(t, ripples, restarts.Options{Count: 100})
	cell := func(x []float64) [2]int { return [2]int{int(math.Round(x[0])), int(math.Round(x[1]))} }
	want := map[[2]int][]int{}
	for _, s := range r.Starts {
		want[cell(s.X)] = append(want[cell(s.X)], s.Index)
	}
	require.Len(t, r.Optima, len(want))
	var values []float64
	for _, o := range r.Optima {
		assert.ElementsMatch(t, want[cell(o.X)], o.Starts)
		for _, i := range o.Starts {
			assert.LessOrEqual(t, o.F, r.Starts[i].F)
		}
		assert.Equal(t, r.Starts[o.Starts[0]].X, o.X)
		values = append(values, o.F)
	}
	assert.IsNonDecreasing(t, values)
}

func TestGroup(t *testing.T) {
	var starts []restarts.Start
	add := func(x, f float64, stop optim.Stop) {
		starts = append(starts, restarts.Start{Index: len(starts), Result: optim.Result{X: []float64{x}, F: f, Stop: stop}})
	}
	add(0, math.Inf(1), optim.Failed)
	add(0.1, 1.001, optim.Converged)
	add(0, 1, optim.Converged)
	add(9, 1, optim.Converged)   // as good, but elsewhere
	add(0.2, 5, optim.Converged) // near, but at rest on a worse value
	add(0.3, 7, optim.Abandoned) // on its way to the best
	add(0, math.Inf(1), optim.Cancelled)
	var groups [][]int
	for _, o := range restarts.Group(starts, func(a, b []float64) float64 { return math.Abs(a[0] - b[0]) }) {
		groups = append(groups, o.Starts)
	}
	assert.Equal(t, [][]int{{2, 1, 5}, {3}, {4}}, groups)
	assert.Equal(t, optim.Failed, starts[0].Stop, "the argument was reordered")
}

func TestDistanceDecidesWhatIsDistinct(t *testing.T) {
	folded := func(a, b []float64) float64 {
		return max(math.Abs(math.Abs(a[0])-math.Abs(b[0])), math.Abs(math.Abs(a[1])-math.Abs(b[1])))
	}
	plain := run(t, ripples, restarts.Options{Count: 60})
	assert.Less(t, len(run(t, ripples, restarts.Options{Count: 60, Distance: folded}).Optima), len(plain.Optima))
}
