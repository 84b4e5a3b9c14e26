package gp_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/restarts"
)

func TestAnAveragedModelDrawsAtManyPointsWithoutAFactorOfThemAll(t *testing.T) {
	const points, count = 4096, 200
	rng := restarts.Rand(3, 0)
	x, y := drawRows(rng, 25, 2, waveAt, 0.1)
	m, at := fitted(t, x, y, gp.Options{}), uniform(rng, points, 2)
	members, _, err := m.Draws(t.Context())
	require.NoError(t, err)
	require.Greater(t, members, 8)

	var draws *mat.Dense
	bytes := allocatedBy(func() { draws, err = m.Sample(at, count, 1) })
	require.NoError(t, err)
	assert.Less(t, bytes, uint64(members*8*points*points), "a joint covariance for each member")

	want := predicted(t, m, at.Slice(0, 20, 0, 2).(*mat.Dense))
	for i, sd := range want.SD {
		mean, spread := stat.MeanStdDev(mat.Col(nil, i, draws), nil)
		assert.InDelta(t, want.Mean[i], mean, 4*sd/math.Sqrt(count))
		assert.InEpsilon(t, sd, spread, 0.3)
	}
}
