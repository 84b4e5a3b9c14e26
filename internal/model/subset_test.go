package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

func TestASubsetOfTermsDeterminesALinearTrend(t *testing.T) {
	const n, rareRows = 6000, 2
	rng := rand.New(rand.NewPCG(1, 1))
	var rows sample.Rows
	for i := range n {
		x, g := rng.Float64(), 0.0
		if i < rareRows {
			g = 1
		}
		rows.X, rows.Y = append(rows.X, x, g), append(rows.Y, math.Sin(5*x)+g+rng.NormFloat64()/10)
	}
	for name, levels := range map[string]map[string][]string{"a label": {"g": {"usual", "rare"}}, "a number": nil} {
		for seed := range uint64(4) {
			spec := model.Spec{Names: []string{"x", "g"}, Levels: levels, Kernel: kernel.SE(), Trend: sample.Linear, Seed: seed}
			c, err := model.Inference{Block: 64, Inducing: 32, Terms: 500}.Compile(spec, rows)
			require.NoError(t, err)
			for _, sampled := range []int{0, 1000} {
				l, err := c.Likelihood(model.Near(nil, sampled))
				require.NoError(t, err)
				_, err = l.Evaluate(t.Context(), c.Table.Starts(nil), nil)
				assert.NoError(t, err, "%s, seed %d, a sample of %d", name, seed, sampled)
			}
		}
	}
}
