package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

func TestKnownNoiseAdmitsOnlyStudent(t *testing.T) {
	for name, c := range map[string]struct {
		spec            model.Spec
		noiseVar        []float64
		student, others bool
	}{
		"learned noise":        {student: true, others: true},
		"known noise":          {noiseVar: []float64{1, 2, 3}, student: true},
		"an exact row":         {noiseVar: []float64{0, 2, 3}},
		"the same, with noise": {spec: model.Spec{LearnNoise: true}, noiseVar: []float64{0, 2, 3}, student: true},
		"fixed noise":          {spec: model.Spec{Fix: model.Params{"noise": 1}}},
		"leave-one-out":        {spec: model.Spec{LeaveOneOut: true}},
	} {
		c.spec.Kernel = kernel.SE()
		compiled, err := model.Compile(c.spec, sample.Rows{X: []float64{1, 2, 3}, Y: []float64{1, 4, 2}, NoiseVar: c.noiseVar})
		require.NoError(t, err, name)
		assert.Equal(t, c.student, compiled.AdmitsStudent(), name)
		assert.Equal(t, c.others, compiled.AdmitsFamily(), name)
	}
}
