package kernfit_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
)

// format1Prediction is what the release that wrote a model file predicted from it.
// Neither the files nor these values are ever written again.
type format1Prediction struct {
	X, Mean, SD, Lower, Upper []float64
	SDObs                     []float64 `json:"sd_obs"`
}

func (want format1Prediction) check(t *testing.T, m kernfit.Model, sdTolerance float64) {
	p, err := m.Predict(mat.NewDense(len(want.Mean), len(want.X)/len(want.Mean), want.X))
	require.NoError(t, err)
	assert.InEpsilonSlice(t, want.Mean, p.Mean, 1e-9, "mean")
	assert.InEpsilonSlice(t, want.SD, p.SD, sdTolerance, "sd")
	assert.InEpsilonSlice(t, want.SDObs, p.SDObs, sdTolerance, "sd_obs")
	for i := range want.Mean {
		assert.InDelta(t, want.Lower[i], p.Quantile(i, 0.025), 1e-9*want.Mean[i]+2*sdTolerance*want.SDObs[i], "lower")
		assert.InDelta(t, want.Upper[i], p.Quantile(i, 0.975), 1e-9*want.Mean[i]+2*sdTolerance*want.SDObs[i], "upper")
	}
}

func loadFormat1(t *testing.T, name string) *gp.Model {
	m, err := gp.Load(strings.NewReader(modelFile(t, name)))
	require.NoError(t, err)
	return m
}

func releasedPredictions(t *testing.T, format string) (predictions map[string]format1Prediction) {
	t.Helper()
	text, err := os.ReadFile("testdata/reference/" + format + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &predictions))
	return predictions
}

func TestFormat1FilesPredictAsTheirReleaseDid(t *testing.T) {
	predictions := releasedPredictions(t, "format1")
	require.Len(t, predictions, 9)
	for name, want := range predictions {
		t.Run(name, func(t *testing.T) {
			sdTolerance := 1e-9
			if name == "jitter" { // its variances are 2e-11 of the prior's, and so have five digits
				sdTolerance = 1e-4
			}
			m, err := kernfit.Load(strings.NewReader(modelFile(t, name)))
			require.NoError(t, err)
			want.check(t, m, sdTolerance)

			var written struct {
				GP struct {
					Params gp.Params
					NLL    float64
				}
			}
			require.NoError(t, json.Unmarshal([]byte(modelFile(t, name)), &written))
			assert.Equal(t, written.GP.Params, m.Params())
			assert.InDelta(t, written.GP.NLL, m.NLL(), 0)

			var file bytes.Buffer
			require.NoError(t, m.Save(&file))
			again, err := kernfit.Load(&file)
			require.NoError(t, err)
			want.check(t, again, sdTolerance)
		})
	}
}

// Predictions do not show these.
func TestFormat1FilesKeepTheirSettingsAndFindings(t *testing.T) {
	constrained := loadFormat1(t, "priors_bounds").Options()
	assert.Equal(t, gp.Params{"length.b": 2}, constrained.Fix)
	assert.Equal(t, map[string]objective.Prior{"sigma_f": {Median: 1, LogSD: 0.5}}, constrained.Priors)
	assert.Equal(t, map[string]objective.Bound{"length.a": {Low: 0.05, High: 0.3}, "noise": {Low: 0.01, High: math.Inf(1)}}, constrained.Bounds)

	labelled := loadFormat1(t, "linear_category").Options()
	assert.True(t, labelled.Restricted)
	assert.Equal(t, map[string][]string{"soil": {"clay", "loam", "sand"}}, labelled.Levels)

	assert.Len(t, loadFormat1(t, "auto").Record().Searches, 5)

	for name, code := range map[string]string{"jitter": "jitter", "pooled": "few-rows"} {
		var codes []string
		for _, finding := range loadFormat1(t, name).Findings() {
			codes = append(codes, finding.Code)
		}
		assert.Contains(t, codes, code, name)
	}
}

func TestFormat1ShardsStillMerge(t *testing.T) {
	var merger gp.Merger
	first, second := loadFormat1(t, "shard1"), loadFormat1(t, "shard2")
	require.NoError(t, merger.Add(first))
	require.NoError(t, merger.Add(second))
	merged, err := merger.Model()
	require.NoError(t, err)
	assert.InDelta(t, min(first.NLL(), second.NLL()), merged.NLL(), 1e-9)
	assert.Len(t, merged.Record().Searches[0].Starts, 4)
}
