package kernfit_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
)

func modelFile(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "models", name+".json"))
	require.NoError(t, err)
	return string(text)
}

// These files were written by format version 1, and are never written again.
func TestSavedFilesStillPredictTheSame(t *testing.T) {
	for name, want := range map[string]struct{ x, mean, sdObs []float64 }{
		"gp":        {[]float64{0.2, 0, 0.55, 1}, []float64{3.006863651, 1.273119851}, []float64{0.1032398492, 0.09709782915}},
		"neighbors": {[]float64{19785, 0.4, 19997, 0.9}, []float64{2.921397636, 5.107625692}, []float64{0.1040469756, 0.1983224498}},
		"tree":      {[]float64{0.2, 0, 0.55, 1}, []float64{3.004648, 1.341531261}, []float64{0.1217877218, 0.2381922725}},
		"centroid":  {[]float64{2, 5.5}, []float64{1.882622028, 4.279912874}, []float64{0.4087724483, 0.635510989}},
	} {
		m, err := kernfit.Load(strings.NewReader(modelFile(t, name)))
		require.NoError(t, err, name)
		p, err := m.Predict(mat.NewDense(len(want.mean), len(want.x)/len(want.mean), want.x))
		require.NoError(t, err, name)
		assert.InEpsilonSlice(t, want.mean, p.Mean, 1e-7, name)
		assert.InEpsilonSlice(t, want.sdObs, p.SDObs, 1e-7, name)
	}
}

func TestDamagedMixturesAreRefused(t *testing.T) {
	for _, tt := range []struct{ file, pattern, with, want string }{
		{"tree", `"kind":"mixture"`, `"kind":"forest"`, `unknown kind "forest"`},
		{"tree", `"kind":"mixture"`, `"kind":"gp"`, "holds no model"},
		{"gp", `"kind":"gp"`, `"kind":"mixture"`, "holds no experts"},
		{"gp", `"kind":"gp"`, `"kind":"gp","mixture":{}`, "holds both"},
		{"tree", `"gate":"tree"`, `"gate":"centroid"`, "does not suit"},
		{"centroid", `"gate":"centroid"`, `"gate":"tree"`, "does not suit"},
		{"centroid", `"gate":"centroid"`, `"gate":"tree","tree":{}`, "weighs 1 experts, and it holds 5"},
		{"centroid", `"evaluations":\d+`, `"evaluations":-1`, "negative"},
		{"centroid", `"experts":\[`, `"experts":[{"rows":[0]},`, "expert 1 holds no model"},
		{"centroid", `"rows":\[0,1\]`, `"rows":[1,0]`, "rising order"},
		{"centroid", `"rows":\[0,1\]`, `"rows":[1,1]`, "rising order"},
		{"centroid", `"rows":\[0,1\]`, `"rows":[0]`, "its 2 rows"},
		{"centroid", `"rows":\[0,1\]`, `"rows":[-1,1]`, "not numbered from 0"},
		{"centroid", `"rows":\[7\]`, `"rows":[9000000000000]`, "not numbered from 0"},
		{"centroid", `"rows":\[7\]`, `"rows":[6]`, "differ about the rows"},
		{"centroid", `"y":\[8\]`, `"y":[8],"noise_var":[0]`, "differ about the rows"},
		{"centroid", `"x":\[8\]`, `"x":[null]`, "in place of a number"},
		{"centroid", `"x":\[8\]`, `"x":[[8]]`, "in place of a number"},
		{"centroid", `"x":\[8\]`, `"x":[1e999]`, "in place of a number"},
		{"centroid", `"x":\[8\]`, `"x":"8"`, "damaged"},
		{"centroid", `"x":\[8\]`, `"x":[8,9]`, "expert 5: "},
		{"centroid", `"inputs":\["x1"\]`, `"inputs":["z"]`, "different columns"},
		{"centroid", `"trend":"zero"`, `"trend":"zero","log_target":true`, "different columns"},
		{"tree", `"column":\d`, `"column":2`, "cuts input 2 of 2"},
		{"tree", `"column":\d`, `"column":-2`, "cuts input -2 of 2"},
		{"tree", `"parts":\[\{\},\{\}\]`, `"parts":[{}]`, "into 1 parts"},
		{"tree", `"width":[^,}]+`, `"width":0`, "no width"},
		{"tree", `"second":\[`, `"second":[true,`, "wrong levels"},
	} {
		text := modelFile(t, tt.file)
		at := regexp.MustCompile(tt.pattern).FindStringIndex(text)
		require.NotNil(t, at, tt.pattern)
		m, err := kernfit.Load(strings.NewReader(text[:at[0]] + tt.with + text[at[1]:]))
		assert.ErrorContains(t, err, tt.want, tt.with)
		assert.True(t, m == nil, "no typed nil")
	}
}

func TestEachKindLoadsOnlyItsOwn(t *testing.T) {
	_, err := gp.Load(strings.NewReader(modelFile(t, "tree")))
	assert.ErrorContains(t, err, "use kernfit.Load")
	_, err = experts.Load(strings.NewReader(modelFile(t, "gp")))
	assert.ErrorContains(t, err, "use kernfit.Load")
	m, err := experts.Load(strings.NewReader(modelFile(t, "centroid")))
	require.NoError(t, err)
	assert.Equal(t, 5, m.Count())
}

func TestAReformattedFileLoadsTheSame(t *testing.T) {
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(modelFile(t, "gp")), "", "\t"))
	m, err := kernfit.Load(strings.NewReader(strings.ReplaceAll(indented.String(), "\n", "\r\n")))
	require.NoError(t, err)
	var plain struct {
		GP struct{ Data struct{ X []float64 } }
	}
	require.NoError(t, json.Unmarshal(indented.Bytes(), &plain))
	x, _, _ := m.Data()
	assert.Equal(t, plain.GP.Data.X, x.RawMatrix().Data)
}

var modelNames = []string{"gp", "tree", "centroid", "neighbors"}

func FuzzLoad(f *testing.F) {
	for _, name := range modelNames {
		f.Add(modelFile(f, name))
	}
	f.Fuzz(checkLoad)
}

// Random bytes are seldom JSON, so this changes one number of a sound file.
func FuzzLoadNumber(f *testing.F) {
	number := regexp.MustCompile(`[:,\[](-?[0-9][0-9.e+-]*)`)
	f.Add(uint8(1), uint16(2), int8(1), int16(300))
	f.Add(uint8(2), uint16(9), int8(-1), int16(0))
	f.Fuzz(func(t *testing.T, file uint8, which uint16, digits int8, exponent int16) {
		text := modelFile(t, modelNames[int(file)%len(modelNames)])
		all := number.FindAllStringSubmatchIndex(text, -1)
		at := all[int(which)%len(all)]
		value := strconv.FormatFloat(float64(digits)*math.Pow10(int(exponent)%306), 'f', -1, 64)
		checkLoad(t, text[:at[2]]+value+text[at[3]:])
	})
}

// checkLoad requires whatever loads to be usable, and to load again once saved.
func checkLoad(t *testing.T, text string) {
	m, err := kernfit.Load(strings.NewReader(text))
	if err != nil {
		return
	}
	require.Len(t, m.Params(), len(m.ParamNames()))
	x, y, _ := m.Data()
	rows, _ := m.Dims()
	require.Len(t, y, rows)
	p, err := m.Predict(x)
	require.NoError(t, err)
	for _, mean := range p.Mean {
		require.False(t, math.IsNaN(mean))
	}
	if _, err := m.Diagnose(t.Context()); err != nil {
		require.NotContains(t, err.Error(), "panic")
	}
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	_, err = kernfit.Load(&file)
	require.NoError(t, err)
}
