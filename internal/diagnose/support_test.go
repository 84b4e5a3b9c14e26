package diagnose_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

func TestPointsBetweenPlacesThatManyLevelsShareAreSupported(t *testing.T) {
	spec := model.Spec{Names: []string{"dose", "site"}, Levels: map[string][]string{"site": {"a", "b", "c", "d", "e", "f"}}}
	var rows sample.Rows
	for i := range 60 {
		rows.X, rows.Y = append(rows.X, float64(i/6), float64(i%6)), append(rows.Y, float64(i))
	}
	support := diagnose.SupportOf(spec, rows)
	assert.Zero(t, support.Outside([]float64{4.5, 2}))
	assert.Equal(t, 1, support.Outside([]float64{30, 2}))
}

func TestSupportIsOnTheScaleThatTheKernelSees(t *testing.T) {
	spec := model.Spec{Names: []string{"dose"}, LogInputs: []string{"dose"}}
	var rows sample.Rows
	for i := range 50 {
		rows.X, rows.Y = append(rows.X, math.Pow(10, float64(i)/10)), append(rows.Y, float64(i))
	}
	support := diagnose.SupportOf(spec, rows)
	assert.Zero(t, support.Outside([]float64{70_000}))
	assert.Equal(t, 1, support.Outside([]float64{0.001}))
}
