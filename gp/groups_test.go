package gp_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/kernel"
)

func TestCrossedGroupsMatchTheOracle(t *testing.T) {
	const rows = 48
	rng := rand.New(rand.NewPCG(1, 1))
	x, y, noiseVar := mat.NewDense(rows, 3, nil), make([]float64, rows), make([]float64, rows)
	for i := range y {
		x.SetRow(i, []float64{rng.Float64(), float64(i % 8), float64(i / 8)})
		y[i], noiseVar[i] = x.At(i, 0)+math.Sin(9*x.At(i, 1))/4+2*math.Cos(7*x.At(i, 2))+0.1*rng.NormFloat64(), 0.01
	}
	p := gp.Params{"sigma_f": 1, "length.x1": 0.8, "sigma_group.x2": 0.2, "sigma_group.x3": 1.5, "noise": 0.1}
	m, err := gp.New(x, y, p, gp.Options{Group: "x3", Groups: []string{"x2"}})
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, m.Save(&file))
	m, err = gp.Load(&file)
	require.NoError(t, err)
	require.Equal(t, []string{"x3", "x2"}, m.Options().Groups)

	want := oracle.GP{X: x, Y: y, NoiseVar: noiseVar, Kernel: oracle.Stationary("se", "", p).Plus(oracle.Same(1).Scaled(0.2)).Plus(oracle.Same(2).Scaled(1.5))}
	require.InDelta(t, want.NLL(false), m.NLL(), 1e-9)
	points := mat.NewDense(3, 3, []float64{0.5, 1, 1, 0.5, 99, 1, 0.5, 1, 99})
	wantMean, wantJoint := want.Predict(points)
	mean, joint, err := m.Covariance(points)
	require.NoError(t, err)
	require.InDeltaSlice(t, wantMean, mean, 1e-9)
	require.True(t, mat.EqualApprox(wantJoint, joint, 1e-9))

	diagnosis, err := m.Diagnose(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"x3"}, diagnosis.Validation.Columns, "it costs more to be without")

	_, err = gp.New(x, y, p, gp.Options{Groups: []string{"x2", "x2"}})
	require.ErrorContains(t, err, "named twice")
	_, err = gp.New(x, y, p, gp.Options{Groups: []string{"x1", "x2", "x3"}})
	require.ErrorContains(t, err, "one that is not")
}

// growth has six readings of each of some subjects, who differ in size and in slope.
func growth(first, subjects int) (*mat.Dense, []float64) {
	const ages = 6
	rng := rand.New(rand.NewPCG(uint64(first), 2))
	x, y := mat.NewDense(subjects*ages, 2, nil), make([]float64, subjects*ages)
	for s := range subjects {
		size, slope := rng.NormFloat64(), rng.NormFloat64()
		for age := range ages {
			x.SetRow(s*ages+age, []float64{float64(first + s), float64(age)})
			y[s*ages+age] = 10*math.Sqrt(float64(age)) + size + slope*float64(age) + 0.2*rng.NormFloat64()
		}
	}
	return x, y
}

func TestANewGroupWithItsOwnSlopeIsCoveredAtEveryAge(t *testing.T) {
	x, y := growth(0, 40)
	fresh, truth := growth(1000, 300)
	opts := gp.Options{Group: "x1", Kernel: kernel.Sum(kernel.SE(), kernel.Product(kernel.Linear(), kernel.Same("x1"))), PlugIn: true}
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	p, err := m.Predict(fresh)
	require.NoError(t, err)
	covered := map[float64]float64{}
	for i, v := range truth {
		if math.Abs(v-p.Mean[i]) < 1.96*p.SDObs[i] {
			covered[fresh.At(i, 1)] += 1.0 / 300
		}
	}
	require.Len(t, covered, 6)
	for age, share := range covered {
		require.InDelta(t, 0.95, share, 0.04, "at age %v", age)
	}

	// Without a pivot, the lines cross at the mean age.
	params := m.Params()
	delete(params, "k2.pivot.x2")
	centred, err := gp.New(x, y, params, opts)
	require.NoError(t, err)
	require.InDelta(t, 2.5, centred.Params()["k2.pivot.x2"], 1e-12)
}
