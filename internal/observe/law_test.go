package observe

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/sample"
)

// expect is the mean of g over a normal value, by the midpoint rule on a fine grid.
func expect(mean, variance float64, nodes int, g func(float64) float64) (sum float64) {
	const reach = 12
	for i := range nodes {
		t := reach * (2*(float64(i)+0.5)/float64(nodes) - 1)
		sum += 2 * reach / float64(nodes) * math.Exp(-t*t/2) / math.Sqrt(2*math.Pi) * g(mean+math.Sqrt(variance)*t)
	}
	return sum
}

func predictionOf(components ...Component) *Prediction {
	p := &Prediction{}
	Reset(p, 1, len(components))
	copy(Components(p, 0), components)
	SetMoments(p)
	return p
}

func TestStudentLawAgreesWithQuadrature(t *testing.T) {
	for _, dof := range []float64{2.1, 4, 30, 1000} {
		for _, f := range []Latent{{1, 0.01, 1, 1}, {-2, 1, 0.5, 1}, {0, 4, 0.01, 1}} {
			law, noise := Student{}.law([]float64{1, dof}), distuv.StudentsT{Sigma: math.Sqrt(f.Noise), Nu: dof}
			for _, apart := range []float64{-3, 0, 0.7, 9} {
				y := f.Mean + apart*math.Sqrt(f.Variance+f.Noise)
				below, density := law.CDF(f, y)
				want := expect(f.Mean, f.Variance, 2000, func(v float64) float64 { return noise.Prob(y - v) })
				assert.InDelta(t, expect(f.Mean, f.Variance, 2000, func(v float64) float64 { return noise.CDF(y - v) }), below, 1e-6)
				assert.InDelta(t, want, density, 1e-6)
				assert.InDelta(t, math.Log(want), law.LogDensity(f, y), 1e-4, "dof %v, %v, %v apart", dof, f, apart)
			}
			for _, far := range []float64{20, 1e3, 1e40} {
				assert.InDelta(t, noise.LogProb(far), law.LogDensity(Latent{Noise: f.Noise}, far), 1e-4, "dof %v at %v", dof, far)
			}
		}
	}
}

func countChance(y, mean, dispersion float64) float64 {
	size := 1 / dispersion
	return math.Exp(lgamma(y+size) - lgamma(size) - lgamma(y+1) - size*math.Log1p(mean/size) - y*math.Log1p(size/mean))
}

func TestCountLawAgreesWithQuadrature(t *testing.T) {
	for _, dispersion := range []float64{1e-6, 0.05, 3} {
		for _, f := range []Latent{{Mean: -3, Variance: 4}, {Mean: 1, Variance: 1e-8}, {Mean: 1, Variance: 0.1}, {Mean: 5.5, Variance: 0.001}, {Mean: 5, Variance: 0.3}} {
			law, sum := Count{}.law([]float64{dispersion}), 0.0
			for y := 0.0; y <= 260; y++ {
				chance := expect(f.Mean, f.Variance, 900, func(v float64) float64 { return countChance(y, math.Exp(v), dispersion) })
				sum += chance
				below, _ := law.CDF(f, y+0.5)
				require.InDelta(t, sum, below, 1e-5, "dispersion %v, %v, count %v", dispersion, f, y)
				if chance > 1e-15 {
					require.InDelta(t, math.Log(chance), law.LogDensity(f, y), 1e-5, "dispersion %v, %v, count %v", dispersion, f, y)
				}
			}
		}
	}
}

func TestHugeCountsAreLogNormal(t *testing.T) {
	const dispersion = 1e-6
	for _, variance := range []float64{1e-8, 1e-6, 0.01} {
		f := Latent{Mean: math.Log(1e11), Variance: variance}
		p := predictionOf(Component{1, f, Count{}.law([]float64{dispersion})})
		want := distuv.LogNormal{Mu: f.Mean, Sigma: math.Sqrt(variance + dispersion)}
		assert.InDelta(t, want.Quantile(0.975), p.Quantile(0, 0.975), 0.005*want.StdDev())
		assert.InDelta(t, want.LogProb(1e11), p.LogDensity(0, 1e11), 0.005)
	}
	p := predictionOf(Component{1, Latent{Mean: 36, Variance: 0.01}, Count{}.law([]float64{1})})
	far := p.Quantile(0, 0.999)
	assert.Greater(t, far, 0x1p54, "a limit is not held to the whole numbers that a float64 tells apart")
	assert.InDelta(t, 0.999, expect(36, 0.01, 200, func(v float64) float64 { return -math.Expm1(-far / math.Exp(v)) }), 1e-6)
}

// A curvedCase has a function, and an observation's mean square, at a known latent value.
type curvedCase struct {
	law              Law
	function, second func(f, noise float64) float64
	points           []Latent
	// The error of a variance or covariance, relative to the variance.
	tolerance float64
}

func curvedLaws() map[string]curvedCase {
	chance := func(f, _ float64) float64 { return distuv.UnitNormal.CDF(f) }
	tamed := func(f, _ float64) float64 { return min(math.Exp(f), 9*max(1, 1+f-math.Log(9))) }
	bounded := func(b Range, margin, tolerance float64, points ...Latent) curvedCase {
		target := func(z float64) float64 { // from the definition of the logit
			low, high := b.Low-margin, b.High+margin
			y := low + (b.Pivot-low)*math.Exp((z-b.Pivot)/(b.Pivot-low))
			if knee := b.Pivot + 4*b.Span; y > knee { // the tangent
				y = knee + (knee-low)*math.Log((y-low)/(knee-low))
			}
			if !math.IsInf(high, 1) {
				logit := math.Log((b.Pivot-low)/(high-b.Pivot)) + (z-b.Pivot)*(high-low)/((b.Pivot-low)*(high-b.Pivot))
				y = low + (high-low)/(1+math.Exp(-logit))
			}
			return min(max(y, b.Low), b.High)
		}
		return curvedCase{
			warped{b.at([]float64{margin}), Normal{}},
			func(f, noise float64) float64 { return expect(f, noise, 600, target) },
			func(f, noise float64) float64 {
				return expect(f, noise, 600, func(z float64) float64 { return arith.Square(target(z)) })
			},
			points, tolerance,
		}
	}
	return map[string]curvedCase{
		"binary":    {Binary{}.law(nil), chance, chance, []Latent{{0.5, 0.2, 0, 1}, {-1, 2, 0, 1}}, 1e-4},
		"separated": {Binary{}.law(nil), chance, chance, []Latent{{0, 400, 0, 1}, {5, 400, 0, 1}}, 1e-3},
		"count": {
			Count{}.law([]float64{0.2}), func(f, _ float64) float64 { return math.Exp(f) },
			func(f, _ float64) float64 { return math.Exp(f) + 1.2*math.Exp(2*f) }, []Latent{{1, 0.3, 0, 1}, {-2, 3.9, 0, 1}}, 1e-4,
		},
		"ceiling": {
			Count{Top: math.Log(9), Capped: true}.law([]float64{0.2}), tamed,
			func(f, _ float64) float64 { return tamed(f, 0) + 1.2*arith.Square(tamed(f, 0)) }, []Latent{{1, 0.3, 0, 1}, {-6, 25, 0, 1}, {0, 0.01, 0, 1}}, 1e-3,
		},
		"logit":     bounded(Range{Low: 0, High: 100, Pivot: 70, Span: 90}, 0.01, 1e-3, Latent{60, 300, 80, 1}, Latent{130, 900, 80, 1}),
		"censored":  bounded(Range{Low: 0, High: 1, Pivot: 0.3, Span: 1}, 50, 2e-3, Latent{0.1, 0.05, 0.02, 1}, Latent{0.9, 0.3, 0.02, 1}),
		"steep":     bounded(Range{Low: 0, High: 1, Pivot: 0.5, Span: 1}, 1, 0.03, Latent{2, 100, 1, 1}, Latent{0, 100, 1, 1}),
		"logarithm": bounded(Range{Low: 0, High: math.Inf(1), Pivot: 2, Span: 3}, 0.1, 2e-3, Latent{1, 2, 1, 1}, Latent{-5, 25, 1, 1}),
	}
}

// tabulate returns g by interpolation, which makes nested integrals affordable.
func tabulate(f Latent, g func(f, noise float64) float64) func(float64) float64 {
	const nodes, reach = 1500, 24
	values, sd := make([]float64, nodes+2), math.Sqrt(f.Variance)
	for i := range values {
		values[i] = g(f.Mean+sd*reach*(2*float64(i)/nodes-1), f.Noise)
	}
	return func(v float64) float64 {
		at := ((v-f.Mean)/(sd*reach) + 1) * nodes / 2
		i := max(1, int(at))
		s := at - float64(i)
		return values[i] + s*(values[i+1]-values[i-1])/2 + s*s*(values[i+1]-2*values[i]+values[i-1])/2
	}
}

func TestMomentsAndCovariancesAgreeWithQuadrature(t *testing.T) {
	const nodes = 750
	for name, c := range curvedLaws() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var functions []func(float64) float64
			var means, sds []float64
			for _, f := range c.points {
				g := tabulate(f, c.function)
				want := expect(f.Mean, f.Variance, nodes, g)
				variance := expect(f.Mean, f.Variance, nodes, func(v float64) float64 { return arith.Square(g(v) - want) })
				mean, sd, sdObs := c.law.Moments(f)
				assert.InDelta(t, want, mean, 1e-4*sdObs)
				assert.InEpsilon(t, variance, sd*sd, c.tolerance)
				assert.InEpsilon(t, expect(f.Mean, f.Variance, nodes, tabulate(f, c.second))-want*want, sdObs*sdObs, 1e-3)
				functions, means, sds = append(functions, g), append(means, want), append(sds, sd)
			}
			a, b := c.points[0], c.points[1]
			for _, rho := range []float64{-0.6, 0.9, 0.999} {
				covariance := rho * math.Sqrt(a.Variance*b.Variance)
				want := expect(a.Mean, a.Variance, nodes, func(v float64) float64 {
					return (functions[0](v) - means[0]) * expect(b.Mean+covariance/a.Variance*(v-a.Mean), b.Variance*(1-rho*rho), 200, functions[1])
				})
				joint := mat.NewSymDense(2, []float64{a.Variance, covariance, covariance, b.Variance})
				Joint(c.law, c.points[:2], joint)
				assert.InDelta(t, want, joint.At(0, 1), c.tolerance*sds[0]*sds[1], "correlation %v", rho)
				assert.InEpsilon(t, sds[1]*sds[1], joint.At(1, 1), 1e-12)
			}
		})
	}
}

func TestARangeGivesAllItsChanceToItself(t *testing.T) {
	law, f := warped{(&Range{Low: -1, High: 3, Pivot: 0.5, Span: 0.3}).at([]float64{0.7}), Normal{}}, Latent{1, 3, 1, 1}
	const nodes = 2000
	sum := math.Exp(law.LogDensity(f, -1))
	for i := range nodes {
		below, _ := law.CDF(f, -1+4*float64(i)/nodes)
		require.InDelta(t, sum, below, 1e-6)
		sum += 4 * math.Exp(law.LogDensity(f, -1+4*(float64(i)+0.5)/nodes)) / nodes
	}
	assert.InDelta(t, 1, sum+math.Exp(law.LogDensity(f, 3)), 1e-6)
	assert.True(t, math.IsInf(law.LogDensity(f, 3.001), -1))
}

func TestQuantilesOfMixturesInvertTheirCDF(t *testing.T) {
	laws := map[string]Law{
		"normal": Normal{}, "log": warped{Logarithm{}, Normal{}}, "log student": warped{Logarithm{}, Student{}.law([]float64{1, 5})}, "student": Student{}.law([]float64{1, 2.1}), "binary": Binary{}.law(nil),
		"count": Count{}.law([]float64{0.1}), "range": warped{(&Range{Low: 0, High: 4, Pivot: 1, Span: 4}).at([]float64{1}), Normal{}},
	}
	for name, law := range laws {
		for _, spread := range []float64{1e-6, 0.1, 9} {
			p := predictionOf(Component{0.7, Latent{1, spread, spread / 3, 1}, law}, Component{0.3, Latent{3, spread / 100, spread / 50, 1}, law})
			for _, q := range []float64{1e-6, 0.025, 0.5, 0.69, 0.975, 1 - 1e-6} {
				y, support, label := p.Quantile(0, q), law.Support(), fmt.Sprint(name, " ", spread, " ", q)
				require.True(t, support.Low <= y && y <= support.High, label)
				if support.Whole || y == support.Low || y == support.High {
					assert.InDelta(t, math.Round(y), y, 0, label)
					assert.GreaterOrEqual(t, p.CDF(0, y), q, label)
					assert.Less(t, p.CDF(0, math.Nextafter(y, math.Inf(-1))), q, label)
				} else {
					assert.InDelta(t, q, p.CDF(0, y), 1e-8*min(q, 1-q), label)
				}
			}
		}
	}
}

func TestCountFactorKeepsItsDigitsUnderANarrowPrior(t *testing.T) {
	factor, _, _ := Count{}.at(1e-6).tilt([]sample.Row{{Y: 2, Size: 1}, {Y: 5, Size: 1}}, Gauss{1, 1e-12})
	assert.InEpsilon(t, 2*math.E, factor.precision, 1e-4) // Poisson's curvature and slope
	assert.InEpsilon(t, 7-2*math.E, factor.shift, 1e-4)
}
