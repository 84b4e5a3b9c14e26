package kernfit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

// Gaps are filled anew when a file is loaded, so a change in how must not reach this one.
func TestAFormat3FileWithGapsPredictsAsItsReleaseDid(t *testing.T) {
	m, err := gp.Load(strings.NewReader(modelFile(t, "gaps3")))
	require.NoError(t, err)
	const north, newSite = 2, 4
	p := predictionOf(t, m, mat.NewDense(2, 3, []float64{north, math.NaN(), 2, newSite, 0, math.NaN()}))
	assert.InEpsilonSlice(t, []float64{21.64001722455666, 21.3149055547405}, p.Mean, 1e-5)
	assert.InEpsilonSlice(t, []float64{7.894765756796411, 19.011053934257195}, p.SDObs, 1e-4)
}
