package cov_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

const width = simd.Width

var levelNames = []string{"a", "b", "c"}

// inputs are two numbers, and a label whose levels are related.
func inputs() []cov.Input {
	return []cov.Input{{Name: "x1", Spread: 1}, {Name: "x2", Spread: 1},
		{Name: "x3", Levels: 3, Spread: 0.5, Related: []cov.Level{{Name: "a", Unit: 1}, {Name: "b", Unit: 1}, {Name: "c", Unit: 1}}}}
}

type params = map[string]float64

// formulas gives the oracle's kernel for each expression.
var formulas = map[string]func(p params) oracle.Kernel{
	"se":       func(p params) oracle.Kernel { return oracle.Stationary("se", "", p).Scaled(p["sigma_f"]) },
	"matern12": func(p params) oracle.Kernel { return oracle.Stationary("matern12", "", p).Scaled(p["sigma_f"]) },
	"matern32": func(p params) oracle.Kernel { return oracle.Stationary("matern32", "", p).Scaled(p["sigma_f"]) },
	"periodic": func(p params) oracle.Kernel { return oracle.Stationary("periodic", "", p).Scaled(p["sigma_f"]) },
	"rotated(rq(x1,x2,x3))": func(p params) oracle.Kernel {
		return oracle.Rotated("rq", "", 2, p).Scaled(p["sigma_f"])
	},
	"sphere(se)": func(p params) oracle.Kernel { return oracle.Sphere("se", "", p).Scaled(p["sigma_f"]) },
	"matern52*levels(x3) + se(x1)*same(x3)": func(p params) oracle.Kernel {
		related := oracle.Stationary("matern52", "k1.", p).Times(oracle.Levels("k2.", levelNames, p)).Scaled(p["k1.sigma_f"])
		return related.Plus(oracle.Stationary("se", "k3.", p).Times(oracle.Same(2)).Scaled(p["k3.sigma_f"]))
	},
	"same(x3)*(linear + se(x1))": func(p params) oracle.Kernel {
		slopes := oracle.Linear("k2.", p).Scaled(p["k2.sigma_f"])
		return oracle.Same(2).Times(slopes.Plus(oracle.Stationary("se", "k3.", p).Scaled(p["k3.sigma_f"])))
	},
	"levels(x3)*linear(x2) + same": func(p params) oracle.Kernel {
		return oracle.Levels("k1.", levelNames, p).Times(oracle.Linear("k2.", p)).Scaled(p["k1.sigma_f"]).Plus(oracle.Same(0, 1, 2).Scaled(p["k3.sigma_f"]))
	},
}

func layOut(t testing.TB, expression string, inputs []cov.Input) *cov.Kernel {
	parsed, err := kernel.Parse(expression)
	require.NoError(t, err)
	k, err := cov.New(parsed, inputs)
	require.NoError(t, err)
	return k
}

// tile is a kernel at random parameters, with two groups of random points and a weight for each pair.
type tile struct {
	*cov.Worker
	theta, weights []float64
	x              [][]float64
	a, b           []float64
}

func newTile(k *cov.Kernel) *tile {
	rng := rand.New(rand.NewPCG(1, 2))
	s := &tile{Worker: k.NewWorker(), weights: simd.Floats(simd.Area)}
	for _, p := range k.Params {
		v := 0.5 + rng.Float64()
		if p.Signed {
			v = rng.NormFloat64()
		} else if p.Spherical {
			v *= cov.KmPerDegree
		}
		s.theta = append(s.theta, v)
	}
	for range 2 * width {
		s.x = append(s.x, []float64{rng.NormFloat64(), rng.NormFloat64(), float64(rng.IntN(3))})
	}
	s.x[width+1] = s.x[1]
	for i := range s.weights {
		s.weights[i] = rng.NormFloat64()
	}
	s.embed()
	return s
}

func (s *tile) embed() {
	s.Set(s.theta)
	points := s.NewPoints(len(s.x))
	for i, x := range s.x {
		s.Embed(points, i, x)
	}
	s.a, s.b = points.Group(0), points.Group(1)
}

func (s *tile) named(theta []float64) params {
	named := params{}
	for i, p := range s.Params {
		named[p.Name] = theta[i]
	}
	return named
}

func eachFormula(t *testing.T, check func(t *testing.T, s *tile, formula func(params) oracle.Kernel)) {
	for expression, formula := range formulas {
		simd.EachPath(func(path string) {
			t.Run(expression+"/"+path, func(t *testing.T) { check(t, newTile(layOut(t, expression, inputs())), formula) })
		})
	}
}

func TestValuesMatchTheOracle(t *testing.T) {
	eachFormula(t, func(t *testing.T, s *tile, formula func(params) oracle.Kernel) {
		want, values := formula(s.named(s.theta)), simd.Floats(simd.Area)
		s.Fill(values, s.a, s.b)
		for i, v := range values {
			require.InDelta(t, want(s.x[i/width], s.x[width+i%width]), v, 1e-11)
		}
		for i, x := range s.x[:width] {
			require.InDelta(t, want(x, x), s.Diagonal(s.a, i), 1e-11)
		}
	})
}

// difference is a central one.
func difference(f func(by float64) float64) float64 {
	const step = 1e-6
	return (f(step) - f(-step)) / (2 * step)
}

func TestContractionsMatchDifferencesOfTheOracle(t *testing.T) {
	eachFormula(t, func(t *testing.T, s *tile, formula func(params) oracle.Kernel) {
		grad := make([]float64, len(s.theta))
		for range 2 { // the sums are cleared in between
			clear(grad)
			s.Contract(s.weights, s.a, s.b)
			s.Total(grad)
		}
		for p, param := range s.Params {
			want := difference(func(by float64) (sum float64) {
				moved := slices.Clone(s.theta)
				if param.Signed {
					moved[p] += by * (param.High - param.Low)
				} else {
					moved[p] *= math.Exp(by)
				}
				k := formula(s.named(moved))
				for i, weight := range s.weights {
					sum += weight * k(s.x[i/width], s.x[width+i%width])
				}
				return sum
			})
			require.InDelta(t, want, grad[p], 1e-6, param.Name)
		}
	})
}

func TestSlopesMatchDifferencesOfTheOracle(t *testing.T) {
	eachFormula(t, func(t *testing.T, s *tile, formula func(params) oracle.Kernel) {
		k, grad := formula(s.named(s.theta)), make([]float64, 3)
		s.ContractInputs(s.weights[:width], s.a, s.b)
		s.InputTotal(grad, s.a)
		for column := range 2 {
			want := difference(func(by float64) (sum float64) {
				moved := slices.Clone(s.x[0])
				moved[column] += by
				for c, weight := range s.weights[:width] {
					sum += weight * k(moved, s.x[width+c])
				}
				return sum
			})
			require.InDelta(t, want, grad[column], 1e-6)
		}
		require.Zero(t, grad[2])
	})
}

func TestANewLevelIsRelatedOnlyToItself(t *testing.T) {
	s := newTile(layOut(t, "levels(x3)", inputs()))
	s.x[0] = []float64{0, 0, 3}
	for i, label := range []float64{3, 4, 0, 2} {
		s.x[width+i] = []float64{1, 1, label}
	}
	s.embed()
	values, variance := simd.Floats(simd.Area), s.theta[0]*s.theta[0]
	s.Fill(values, s.a, s.b)
	require.Equal(t, []float64{variance, 0, 0, 0}, values[:4])
	require.Equal(t, variance, s.Diagonal(s.a, 0))
}

func TestEachGroupHasAnOffsetAndIsHiddenFromOtherKernels(t *testing.T) {
	names := func(inputs ...cov.Input) (names []string) {
		for _, p := range layOut(t, "se", inputs).Params {
			names = append(names, p.Name)
		}
		return names
	}
	age, school, class := cov.Input{Name: "age"}, cov.Input{Name: "school", Group: true}, cov.Input{Name: "class", Group: true}
	require.Equal(t, []string{"sigma_f", "length.age", "sigma_group"}, names(school, age))
	require.Equal(t, []string{"sigma_f", "length.age", "sigma_group.school", "sigma_group.class"}, names(school, age, class))
}

func TestOnlyAFactorOfEveryTermPartsGroups(t *testing.T) {
	for expression, apart := range map[string]bool{
		"se*same(x3) + linear*same(x3)": true, "se + linear*same(x3)": false, "se*levels(x3)": false,
	} {
		s := newTile(layOut(t, expression, inputs()))
		require.Equal(t, []cov.Grouping{{Columns: []int{2}, Apart: apart}}, s.Metric(s.theta).Groupings, expression)
	}
}

// BenchmarkTile is what one tile costs in a value and a gradient.
func BenchmarkTile(b *testing.B) {
	for _, expression := range []string{"se", "matern52", "rq", "se + same(x3)", "se + linear*same(x3)", "se*levels(x3)"} {
		b.Run(expression, func(b *testing.B) {
			s, values := newTile(layOut(b, expression, inputs())), simd.Floats(simd.Area)
			for b.Loop() {
				s.Fill(values, s.a, s.b)
				s.Contract(s.weights, s.a, s.b)
			}
		})
	}
}
