package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

func TestThePlanOnBothSidesOfEachLimit(t *testing.T) {
	series, counts := model.Spec{Time: "x1"}, model.Spec{Family: model.Count}
	for _, c := range []struct {
		spec                  model.Spec
		sites                 int
		cheap, dearest, given bool // whether each is exact
	}{
		{model.Spec{}, 300, true, true, true},
		{model.Spec{}, 301, false, true, true},
		{series, 750, true, true, true},
		{series, 751, false, true, true},
		{counts, 4000, false, true, true},
		{counts, 4001, false, false, false},
		{model.Spec{}, 4001, false, false, true},
		{model.Spec{}, 10_000, false, false, true},
		{model.Spec{}, 10_001, false, false, false},
		{model.Spec{Exact: true}, 10_001, true, true, true},
	} {
		rows := sample.Rows{X: make([]float64, c.sites), Y: make([]float64, c.sites)}
		for i := range c.sites {
			rows.X[i], rows.Y[i] = math.Sqrt(float64(i)), float64(i%7)
		}
		compiled, err := model.Compile(c.spec, rows)
		require.NoError(t, err)
		got := []bool{compiled.Cheap().IsExact(), compiled.Dearest().IsExact(), compiled.Given().IsExact()}
		assert.Equal(t, []bool{c.cheap, c.dearest, c.given}, got, "%d sites", c.sites)
	}
}
