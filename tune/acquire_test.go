package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestAcquisitionGradient(t *testing.T) {
	limit := []Constraint{{Terms: map[string]float64{"cost": 1}, Relation: AtLeast, Bound: 0.2}}
	for name, opts := range map[string]Options{
		"one":     {Outputs: []Output{{Name: "p"}}},
		"bounded": {Outputs: []Output{{Name: "p"}, {Name: "cost"}}, Constraints: limit},
		"three":   {Outputs: []Output{{Name: "p"}, {Name: "cost"}, {Name: "q", Maximize: true}, {Name: "r"}}, Constraints: limit},
	} {
		s, err := NewStudy([]Param{{Name: "a", High: 1}, {Name: "b", High: 1}}, opts)
		require.NoError(t, err)
		rng := rand.New(rand.NewPCG(1, 2))
		for _, x := range s.space.draw(25, rng) {
			values := []float64{math.Sin(5*x[0]) + x[1], x[0] + x[1], x[0] * x[1], math.Cos(4 * x[1])}[:len(opts.Outputs)]
			for j := range values {
				values[j] += 0.1 * rng.NormFloat64()
			}
			if x[1] > 0.8 {
				values = nil
			}
			require.NoError(t, s.TellOutputs(x, values))
		}
		for _, sdShare := range []float64{1, exploitShare} {
			_, err := s.Ask(t.Context())
			require.NoError(t, err)
			a, _, err := (&proposal{Study: s, bad: s.failed}).acquisition(s.models, s.succeeded, sdShare)
			require.NoError(t, err)
			require.Len(t, a.models, len(opts.Outputs)+1)
			f, grad := a.withGradient(), make([]float64, 2)
			value := func(u []float64) float64 { return f.evaluate(grad, u) }
			us := s.space.draw(8, rng)
			values, err := a.values(us)
			require.NoError(t, err)
			for i, u := range us {
				want := fd.Gradient(nil, value, u, &fd.Settings{Formula: fd.Central, Step: 1e-7})
				assert.InEpsilon(t, values[i], value(u), 1e-7, name)
				assert.InDeltaSlice(t, want, grad, 1e-4*math.Hypot(want[0], want[1]), name)
			}
		}
	}
}

// The gain is the integral, over what no point of the front dominates, of the
// chance that the trial does. The oracle sums that over a lattice, whose cells
// line up with the front's corners.
func TestExpectedGainMatchesALattice(t *testing.T) {
	const cells, width, lowest = 100, 0.025, -1.5
	rng := rand.New(rand.NewPCG(3, 4))
	for dim := 1; dim <= maxObjectives; dim++ {
		points, marginals := make([][]float64, 12), make([]marginal, dim)
		for j := range marginals {
			marginals[j] = marginal{mean: 0.3 + 0.2*rng.Float64(), sd: 0.2 + 0.1*rng.Float64()}
			for i := range points {
				points[i] = append(points[i], width*float64(rng.IntN(44))) // some past the reference
			}
		}
		want, z := 0.0, make([]float64, dim)
		for index := range int(math.Pow(cells, float64(dim))) {
			volume := 1.0
			for j := range z {
				z[j] = lowest + width*(float64(index%cells)+0.5)
				index /= cells
				volume *= width * distuv.Normal{Mu: marginals[j].mean, Sigma: marginals[j].sd}.CDF(z[j])
			}
			if !slices.ContainsFunc(points, func(p []float64) bool { return covers(p, z) }) {
				want += volume
			}
		}
		got := newRegion(points, slices.Repeat([]float64{1}, dim)).logGain(1)(marginals)
		assert.InEpsilon(t, want, math.Exp(got), 5e-3, dim)
	}
}

// The shortest vector z of a convex set has z·(w − z) ≥ 0 for every w in it.
func TestLeastNormIsFeasibleAndShortest(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	vector := func(dim int) (v []float64) {
		for range dim {
			v = append(v, rng.NormFloat64())
		}
		return v
	}
	for range 300 {
		dim := 1 + rng.IntN(5)
		members, faces := [][]float64{vector(dim), vector(dim)}, make([]halfspace, 1+rng.IntN(12))
		for i := range faces {
			w := vector(dim)
			if i%3 == 1 { // nearly parallel to the last
				floats.AddScaled(w, 100, faces[i-1].weights)
			}
			floats.Scale(1/floats.Norm(w, 2), w)
			faces[i] = halfspace{weights: w, bound: max(floats.Dot(w, members[0]), floats.Dot(w, members[1]))}
		}
		z := leastNorm(faces, dim)
		require.NotNil(t, z)
		require.Nil(t, (&polytope{faces: faces}).broken(z, 1e-9))
		for _, w := range members {
			require.GreaterOrEqual(t, floats.Dot(z, w), floats.Dot(z, z)-1e-9)
		}
		opposite := halfspace{weights: floats.ScaleTo(make([]float64, dim), -1, faces[0].weights), bound: -faces[0].bound - 0.01}
		require.Nil(t, leastNorm([]halfspace{faces[0], faces[len(faces)-1], opposite}, dim))
	}
}

func TestScalingsInvertAndHaveTheirJacobian(t *testing.T) {
	ys := []float64{-3, 0.1, 0.2, 0.2, 0.7, 5, 80, 4000}
	require.Len(t, warps(ys, false), 4)
	for _, w := range warps(ys, false) {
		s, logSlopes := w.standardise(ys), 0.0
		for i, z := range s.all(ys) {
			assert.InEpsilon(t, ys[i], s.invert(z), 1e-9)
			logSlopes += math.Log(fd.Derivative(func(y float64) float64 { return s.all([]float64{y})[0] }, ys[i], &fd.Settings{Formula: fd.Central, Step: 1e-4}))
		}
		assert.InDelta(t, logSlopes, s.logJacobian(ys), 1e-5)
	}
}
