package kernfit_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/kernel"
)

// Format 2 wrote these files, and its release made these predictions. Neither is ever written again.
func TestFormat2FilesPredictAsTheirReleaseDid(t *testing.T) {
	predictions := releasedPredictions(t, "format2")
	require.Len(t, predictions, 18)
	for name, want := range predictions {
		t.Run(name, func(t *testing.T) {
			m, err := kernfit.Load(strings.NewReader(modelFile(t, name)))
			require.NoError(t, err)
			want.checkPromise(t, m)

			var file bytes.Buffer
			require.NoError(t, m.Save(&file))
			again, err := kernfit.Load(&file)
			require.NoError(t, err)
			want.checkPromise(t, again)
		})
	}
}

// checkPromise allows what a later release may: a ten-thousandth of a standard deviation.
func (want format1Prediction) checkPromise(t *testing.T, m kernfit.Model) {
	const tolerance = 1e-4
	p, err := m.Predict(mat.NewDense(len(want.Mean), len(want.X)/len(want.Mean), want.X))
	require.NoError(t, err)
	assert.InEpsilonSlice(t, want.SD, p.SD, tolerance, "sd")
	assert.InEpsilonSlice(t, want.SDObs, p.SDObs, tolerance, "sd_obs")
	for i, sd := range want.SDObs {
		lower, upper := p.Interval(i, 0.95)
		assert.InDelta(t, want.Mean[i], p.Mean[i], tolerance*sd, "mean")
		assert.InDelta(t, want.Lower[i], lower, 2*tolerance*sd, "lower")
		assert.InDelta(t, want.Upper[i], upper, 2*tolerance*sd, "upper")
	}
}

func TestAFormat2FileOfSeveralTargetsPredictsAsItsReleaseDid(t *testing.T) {
	means, sds := []float64{319.8753779369472, 81.17781586344333}, []float64{114.87412753924764, 16.41828351888197}
	targets, err := kernfit.LoadTargets(strings.NewReader(modelFile(t, "targets2")))
	require.NoError(t, err)
	require.Len(t, targets, len(means))
	for k, target := range targets {
		p, err := target.Model.Predict(mat.NewDense(1, 2, []float64{1000, 60}))
		require.NoError(t, err)
		assert.InEpsilon(t, means[k], p.Mean[0], 1e-5)
		assert.InEpsilon(t, sds[k], p.SDObs[0], 1e-4)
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

func TestAFormat2FileTakesOnlyItsOwnCustomKernel(t *testing.T) {
	load := func(width float64) (*gp.Model, error) {
		return gp.Load(strings.NewReader(modelFile(t, "custom2")), kernel.Define(kernel.Definition{
			Name: "cauchy", Value: func(a, b, _ []float64) float64 { return 1 / (1 + arith.Square((a[0]-b[0])/width)) },
		}))
	}
	m, err := load(1)
	require.NoError(t, err)
	assert.InDelta(t, 0.9660418596837872, predictionOf(t, m, mat.NewDense(1, 1, []float64{1.2})).Mean[0], 1e-9)
	_, err = load(1.1)
	assert.ErrorContains(t, err, "does not compute what it did")
}

func TestFamilyFilesPredictAsTheirReleaseDid(t *testing.T) {
	text, err := os.ReadFile("testdata/reference/families.json")
	require.NoError(t, err)
	var predictions map[string]format1Prediction
	require.NoError(t, json.Unmarshal(text, &predictions))
	require.Len(t, predictions, 5)
	for name, want := range predictions {
		m, err := gp.Load(strings.NewReader(modelFile(t, name)))
		require.NoError(t, err, name)
		got := predictionOf(t, m, mat.NewDense(len(want.X), 1, want.X))
		for i, sd := range want.SDObs {
			assert.InDeltaSlice(t, []float64{want.Mean[i], want.SD[i], sd}, []float64{got.Mean[i], got.SD[i], got.SDObs[i]}, 1e-5*sd, name)
		}
	}
}

// The least mass in its rows is 50, and so a newer model would leave the logarithm at 25.
func TestAFormat2FileKeepsItsLogarithmBelowItsRows(t *testing.T) {
	m, err := gp.Load(strings.NewReader(modelFile(t, "chosen2")))
	require.NoError(t, err)
	assert.InEpsilon(t, 8.378267949967244, predictionOf(t, m, mat.NewDense(1, 4, []float64{20, 45, 5, 10})).Mean[0], 1e-4)
}
