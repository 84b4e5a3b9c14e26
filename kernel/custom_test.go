package kernel_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/oracle"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// greatCircle is a kernel of the angle between two places, in a unit of so many radians.
func greatCircle(unit float64, profile func(r float64) float64) kernel.Scalar {
	return kernel.Define(kernel.Definition{
		Params: func(_, spread []float64) []kernel.Param {
			return []kernel.Param{{Name: "length", Low: spread[0] / 10, High: spread[0]}}
		},
		Value: func(a, b, theta []float64) float64 {
			haversine := func(angle float64) float64 { return math.Pow(math.Sin(unit*angle/2), 2) }
			h := haversine(a[1]-b[1]) + math.Cos(unit*a[1])*math.Cos(unit*b[1])*haversine(a[0]-b[0])
			return profile(2 * math.Asin(math.Sqrt(min(max(h, 0), 1))) / unit / theta[0])
		},
	})
}

func TestChecksCatchTheGreatCircleSquaredExponential(t *testing.T) {
	const degree = math.Pi / 180
	squared := func(r float64) float64 { return math.Exp(-r * r / 2) }
	valid := func(r float64) float64 { return math.Exp(-r) }
	for _, unit := range []float64{1, degree} {
		require.ErrorContains(t, kernel.Check(greatCircle(unit, squared), 2), "not positive definite")
		require.NoError(t, kernel.Check(greatCircle(unit, valid), 2))
	}
	x, _ := table(1, 200, globe(180))
	require.ErrorContains(t, kernel.CheckRows(greatCircle(degree, squared), x), "not positive definite")
	require.NoError(t, kernel.CheckRows(greatCircle(degree, valid), x))
}

func TestChecksRefuseBadArguments(t *testing.T) {
	require.ErrorContains(t, kernel.Check(nil, 1), "is nil")
	require.ErrorContains(t, kernel.Check(cauchy{}, 0), "at least one input")
	require.ErrorContains(t, kernel.Check(kernel.Define(kernel.Definition{}), 1), "no Value")
	require.ErrorContains(t, kernel.CheckRows(cauchy{}, nil), "x is nil")
	require.ErrorContains(t, kernel.CheckRows(cauchy{}, &mat.Dense{}), "x is empty")
	require.ErrorContains(t, kernel.CheckRows(cauchy{}, mat.NewDense(2, 1, []float64{0, math.NaN()})), "not finite")
	require.ErrorContains(t, kernel.Check(kernel.Define(kernel.Definition{
		Params: func(_, _ []float64) []kernel.Param { return []kernel.Param{{Low: 1, High: 1, Signed: true}} },
		Value:  func(_, _, _ []float64) float64 { return 1 },
	}), 1), "not finite and rising")
}

func TestCheckAllowsOverflowFarOutButNotNearby(t *testing.T) {
	exponential := func(rate float64) kernel.Scalar {
		return kernel.Define(kernel.Definition{Value: func(a, b, _ []float64) float64 { return math.Exp(rate * a[0] * b[0]) }})
	}
	require.NoError(t, kernel.Check(exponential(1), 1))
	require.ErrorContains(t, kernel.Check(exponential(1e6), 1), "not finite")
}

// hinge is flat up to a point, and then has a slope. It has a kink there.
func hinge(name string, grad func(grad, a, b, theta []float64)) kernel.Named {
	return kernel.Define(kernel.Definition{
		Name: name, Grad: grad,
		Params: func(centre, spread []float64) []kernel.Param {
			return []kernel.Param{{Name: "at", Low: centre[0] - spread[0], High: centre[0] + spread[0], Signed: true}}
		},
		Value: func(a, b, theta []float64) float64 { return max(0, a[0]-theta[0]) * max(0, b[0]-theta[0]) },
	})
}

func hingeGrad(grad, a, b, theta []float64) {
	grad[0] = 0
	if min(a[0], b[0]) > theta[0] {
		grad[0] = 2*theta[0] - a[0] - b[0]
	}
}

// bent has its hinge at origin − 0.5, and a row at origin, which is the centre.
func bent(origin float64) (*mat.Dense, []float64) {
	return table(1, 41, func(i int, rng *rand.Rand) ([]float64, float64) {
		x := float64(i-20) / 10
		return []float64{origin + x}, max(0, x+0.5) + 0.02*rng.NormFloat64()
	})
}

func TestASignedParameterFitsWithOrWithoutItsGradient(t *testing.T) {
	for _, grad := range []func(grad, a, b, theta []float64){hingeGrad, nil} {
		k := kernel.Custom(hinge("", grad))
		x, y := bent(0)
		requireLikelihood(t, x, y, objective.Options{Kernel: k}, func(p objective.Params) oracle.Kernel {
			return oracle.Kernel(func(a, b []float64) float64 { return max(0, a[0]-p["at"]) * max(0, b[0]-p["at"]) }).Scaled(p["sigma_f"])
		})
		for _, origin := range []float64{0, -2e6} {
			x, y := bent(origin)
			require.NoError(t, kernel.CheckRows(mirror.Inside(k).Scalar(), x))
			require.InDelta(t, origin-0.5, fit(t, x, y, gp.Options{Kernel: k}).Params()["at"], 0.03)
		}
	}
	grad := make([]float64, 1)
	require.InDelta(t, 6, hinge("", nil).Eval([]float64{2}, []float64{3}, []float64{0}, grad), 0)
	require.InDelta(t, -5, grad[0], 1e-8)
}

func TestAFitRefusesAWrongGradient(t *testing.T) {
	x, y := bent(0)
	for want, wrong := range map[string]func(grad, a, b, theta []float64){
		"wrong gradient": func(grad, a, b, theta []float64) {
			hingeGrad(grad, a, b, theta)
			grad[0] *= 1.01
		},
		"the derivative for k2.at is NaN or left unset": func(_, _, _, _ []float64) {},
	} {
		opts := gp.Options{Kernel: kernel.Sum(kernel.SE(), kernel.Custom(hinge("", wrong)))}
		_, err := gp.Fit(t.Context(), x, y, opts)
		require.ErrorContains(t, err, want)
		_, err = experts.Fit(t.Context(), x, y, experts.Options{GP: opts, Count: 2})
		require.ErrorContains(t, err, "wrong gradient")
		opts.Fix = gp.Params{"at": -0.5}
		fit(t, x, y, opts) // which has no use for that derivative
	}
}

func TestANamedKernelIsSavedAndLoaded(t *testing.T) {
	x, y := bent(0)
	named := hinge("hinge", hingeGrad)
	opts := gp.Options{Kernel: kernel.Sum(kernel.Custom(named, "x1"), kernel.Product(kernel.SE(), kernel.Custom(named))), Restarts: 2}
	require.Equal(t, "custom.hinge(x1) + se*custom.hinge", opts.Kernel.String())
	mixture, err := experts.Fit(t.Context(), x, y, experts.Options{GP: opts, Count: 2})
	require.NoError(t, err)
	for _, model := range []kernfit.Model{fit(t, x, y, opts), mixture} {
		var file bytes.Buffer
		require.NoError(t, model.Save(&file))
		load := func(custom ...gp.Code) (kernfit.Model, error) {
			return kernfit.Load(bytes.NewReader(file.Bytes()), custom...)
		}
		loaded, err := load(nil, hinge("other", nil), named)
		require.NoError(t, err)
		want, err := model.Predict(x)
		require.NoError(t, err)
		got, err := loaded.Predict(x)
		require.NoError(t, err)
		require.Equal(t, want, got)

		_, err = load(hinge("other", nil))
		require.ErrorIs(t, err, kernel.ErrNotSupplied)
		require.ErrorContains(t, err, `needs the custom kernel "hinge"`)
		require.NotContains(t, err.Error(), "damaged")

		_, err = load(kernel.Define(kernel.Definition{
			Name: "hinge", Params: func(_, spread []float64) []kernel.Param { return named.Params(spread) },
			Value: func(a, b, theta []float64) float64 { return 1.0001 * named.Eval(a, b, theta, nil) },
		}))
		require.ErrorContains(t, err, "does not compute what it did")
	}
}

func TestAKernelThatCouldNotBeLoadedIsNotSaved(t *testing.T) {
	x, y := bent(0)
	for want, k := range map[string]kernel.Kernel{
		"without a name":      kernel.Custom(hinge("", nil)),
		"not a Go identifier": kernel.Custom(hinge("a + se", nil)),
		"two different":       kernel.Sum(kernel.Custom(hinge("h", nil)), kernel.Custom(hinge("h", hingeGrad))),
	} {
		model, err := gp.New(x, y, gp.Params{"sigma_f": 1, "at": 0, "noise": 1}, gp.Options{Kernel: k})
		require.NoError(t, err)
		require.ErrorContains(t, model.Save(&bytes.Buffer{}), want)
	}
}

// Differences are least accurate for a fast cycle, and the user has nothing to mend.
func TestAnOmittedGradientIsNeverCalledWrong(t *testing.T) {
	cycle := kernel.Define(kernel.Definition{
		Params: func(_, spread []float64) []kernel.Param {
			return []kernel.Param{{Name: "period", Low: spread[0] / 1e4, High: spread[0] / 1e3}}
		},
		Value: func(a, b, theta []float64) float64 { return math.Cos(2 * math.Pi * (a[0] - b[0]) / theta[0]) },
	})
	require.NoError(t, kernel.Check(cycle, 1))
	x, y := bent(0)
	fit(t, x, y, gp.Options{Kernel: kernel.Custom(cycle), Restarts: 1})
}
