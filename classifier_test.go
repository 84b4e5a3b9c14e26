package kernfit_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/restarts"
)

// drawClasses picks each row's label by a softmax of its first two inputs. It also returns the true chances.
func drawClasses(seed uint64, n int, names []string) (x, chances *mat.Dense, labels []string, indices []int) {
	rng := restarts.Rand(seed, 0)
	x, chances = mat.NewDense(n, 3, nil), mat.NewDense(n, len(names), nil)
	for i := range n {
		x.SetRow(i, []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()})
		row := chances.RawRowView(i)
		copy(row, []float64{1, math.Exp(3 * x.At(i, 0)), math.Exp(3 * x.At(i, 1))})
		floats.Scale(1/floats.Sum(row), row)
		class := 0
		for left := rng.Float64(); class < len(row)-1 && left >= row[class]; class++ {
			left -= row[class]
		}
		labels, indices = append(labels, names[class]), append(indices, class)
	}
	return x, chances, labels, indices
}

func TestAClassifierComesNearTheTrueChances(t *testing.T) {
	for _, names := range [][]string{{"ant", "bee", "cat"}, {"9", "10"}} {
		x, _, labels, _ := drawClasses(1, 120, names)
		c, err := kernfit.FitClasses(t.Context(), x, labels, gp.Options{PlugIn: true})
		require.NoError(t, err)
		var file bytes.Buffer
		require.NoError(t, c.Save(&file))
		c, err = kernfit.LoadClassifier(&file)
		require.NoError(t, err)
		require.Equal(t, names, c.Classes())

		newX, truth, _, observed := drawClasses(2, 500, names)
		chances, err := c.Probabilities(newX)
		require.NoError(t, err)
		likeliest, err := c.Predict(newX)
		require.NoError(t, err)
		var got, best kernfit.ClassScore
		right := 0.0
		for i, class := range observed {
			require.InDelta(t, 1, floats.Sum(chances.RawRowView(i)), 1e-12)
			got.Add(chances.RawRowView(i), class)
			best.Add(truth.RawRowView(i), class)
			if likeliest[i] == names[class] {
				right++
			}
		}
		assert.InDelta(t, best.NLPD(), got.NLPD(), 0.08)
		assert.Equal(t, right/500, got.Accuracy())

		d, err := c.Diagnose(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 120, d.Score.Rows())
		assert.InDelta(t, got.NLPD(), d.Score.NLPD(), 0.15)
	}
}

func TestClassScoreByHand(t *testing.T) {
	var s kernfit.ClassScore
	s.Add([]float64{0.5, 0.3, 0.2}, 0)
	s.Add([]float64{0.5, 0.3, 0.2}, 2)
	assert.InDeltaSlice(t, []float64{math.Log(10) / 2, 0.5, (0.38 + 0.98) / 2}, []float64{s.NLPD(), s.Accuracy(), s.Brier()}, 1e-12)
}

func TestOneClassIsRefused(t *testing.T) {
	_, err := kernfit.FitClasses(t.Context(), mat.NewVecDense(2, []float64{1, 2}), []string{"a", "a"}, gp.Options{})
	assert.ErrorContains(t, err, "from 2 to 100 classes")
}

func TestABinaryTargetHasOnlyTwoValues(t *testing.T) {
	_, err := gp.Fit(t.Context(), mat.NewVecDense(3, []float64{1, 2, 3}), []float64{0, 2, 1}, gp.Options{Family: gp.Binary})
	assert.ErrorContains(t, err, "row 1: the target is 2, and two classes must be given as two values")
}
