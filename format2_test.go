package kernfit_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

// These files were written by format version 2, and are never written again. The
// families' own tests load one file of each family.
func TestFormat2FilesStillPredictTheSame(t *testing.T) {
	for name, want := range map[string]struct{ x, mean, sdObs []float64 }{ // of each target
		"chosen2":      {[]float64{20, 40, 100, 15}, []float64{30.663198026603474}, []float64{0.2580530486783807}},
		"large2":       {[]float64{1500}, []float64{31.080702227540602}, []float64{3.0134450264928905}},
		"log_student2": {[]float64{1000, 60}, []float64{247.23845565476495}, []float64{65.44902445823529}},
		"centroid2":    {[]float64{1000, 60}, []float64{236.28229792065912}, []float64{120.72175743051982}},
		"sharded2":     {[]float64{1000, 60}, []float64{261.1281217426376}, []float64{86.21476865038856}},
		"mixture2":     {[]float64{1000, 60}, []float64{221.9471965629676}, []float64{124.91296264926109}},
		"targets2":     {[]float64{1000, 60}, []float64{319.8753779369472, 81.17781586344333}, []float64{114.87412753924764, 16.41828351888197}},
	} {
		targets, err := kernfit.LoadTargets(strings.NewReader(modelFile(t, name)))
		require.NoError(t, err, name)
		require.Len(t, targets, len(want.mean), name)
		for k, target := range targets {
			p, err := target.Model.Predict(mat.NewDense(1, len(want.x), want.x))
			require.NoError(t, err, name)
			assert.InEpsilon(t, want.mean[k], p.Mean[0], 1e-5, name)
			assert.InEpsilon(t, want.sdObs[k], p.SDObs[0], 1e-4, name)
		}
	}
}

func TestANameThatIsNotUTF8DoesNotSpoilAFile(t *testing.T) {
	x, y := scatter(1, 20, 2, twoWaves)
	m, err := gp.Fit(t.Context(), x, y, gp.Options{Names: []string{"\xb0C", "b"}, PlugIn: true})
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	loaded, err := gp.Load(&file)
	require.NoError(t, err)
	assert.Equal(t, predictionOf(t, m, x).Mean, predictionOf(t, loaded, x).Mean)
}
