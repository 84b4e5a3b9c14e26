package experts_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
)

func TestTrespMatchesThePublishedExample(t *testing.T) {
	text, err := os.ReadFile("../testdata/reference/gpmoe.json")
	require.NoError(t, err)
	var want struct {
		Experts   int
		Estimate  float64
		Mean, Var []float64
		Gate      [][]float64
	}
	require.NoError(t, json.Unmarshal(text, &want))
	y := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	x := mat.NewDense(8, 1, y)

	got, err := experts.Tresp(x, y, x, want.Experts, 0, 0)
	require.NoError(t, err)
	// Half a unit of the last printed digit.
	assert.InDelta(t, want.Estimate, got.Average, 5e-7)
	assert.InDeltaSlice(t, want.Mean, got.Mean, 5e-8)
	assert.InDeltaSlice(t, want.Var, got.Variance, 5e-10)
	for i, row := range want.Gate {
		assert.InEpsilonSlice(t, row, got.Gate.RawRowView(i), 5e-7)
	}
}
