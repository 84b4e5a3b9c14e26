package observe

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Binomial makes the target the successes in a row's trials. The logit of their chance is
// f plus normal noise of the variance "dispersion", which is each row's own. So no two
// rows share a site.
type Binomial struct{}

// About implements Noise.
func (Binomial) About() About {
	return About{Name: "binomial", Words: "successes in trials", Link: "logit"}
}

func (Binomial) params() []cov.Param { return Count{}.params() }

func (Binomial) check(row sample.Row) string {
	if !IsCount(row.Y) || !IsCount(row.Size) || row.Y > row.Size {
		return "successes and trials must be whole numbers, with no more successes than trials"
	}
	return ""
}

func (Binomial) scale(rows []sample.Row) sample.Scale {
	return sample.Scale{Centre: binomial{}.Start(rows, 0)[0].Mean, Spread: 1, Span: 1}
}

func (Binomial) factors(params []float64) Factors { return binomial{dispersion: params[0]} }
func (Binomial) law(params []float64) Law         { return binomial{dispersion: params[0]} }

type binomial struct {
	onTarget
	dispersion float64
}

// Start is the empirical logit.
func (b binomial) Start(rows []sample.Row, _ float64) Normals {
	successes, failures := 0.5, 0.5
	for _, row := range rows {
		successes, failures = successes+row.Y, failures+row.Size-row.Y
	}
	return Normals{{math.Log(successes / failures), 1/successes + 1/failures + b.dispersion}}
}

func (b binomial) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	noisy, logLikelihood := b.tilt(rows[0], cavity[0])
	// The likelihood's derivatives for the cavity's mean give that for its variance.
	shrink := 1 / (1 + noisy.precision*(cavity[0].Variance+b.dispersion))
	grad[0] += b.dispersion * (arith.Square(noisy.shift*shrink) - noisy.precision*shrink) / 2
	factor := natural{}.plus(1/(1+noisy.precision*b.dispersion), noisy)
	return propagated(factor, logLikelihood, current, cavity, 1)
}

// tilt is that function for the logit of a row's chance, which includes its noise.
func (b binomial) tilt(row sample.Row, f Gauss) (factor natural, logIntegral float64) {
	if row.Size == 0 {
		return natural{}, 0
	}
	failures, guess := row.Size-row.Y, binomial{}.Start([]sample.Row{row}, 0)[0]
	factor, logIntegral, _ = tilt(&odds{up: row.Y, down: failures}, Gauss{f.Mean, f.Variance + b.dispersion}, guess)
	return factor, logIntegral + lgamma(row.Size+1) - lgamma(row.Y+1) - lgamma(failures+1)
}

func (b binomial) Moments(f Latent) (mean, sd, sdObs float64) {
	f.Noise = b.dispersion
	chance, sd, sdChance := unitLogit.Moments(f)
	return f.Size * chance, f.Size * sd, math.Sqrt(f.Size * (chance*(1-chance) + max(f.Size-1, 0)*sdChance*sdChance))
}

func (b binomial) covariances(points []Latent) func(i, j int, latent float64) float64 {
	noisy := slices.Clone(points)
	for i := range noisy {
		noisy[i].Noise = b.dispersion
	}
	chances := unitLogit.covariances(noisy)
	return func(i, j int, latent float64) float64 { return points[i].Size * points[j].Size * chances(i, j, latent) }
}

func (b binomial) LogDensity(f Latent, y float64) float64 {
	row := sample.Row{Y: y, Size: f.Size}
	if (Binomial{}).check(row) != "" {
		return math.Inf(-1)
	}
	_, logIntegral := b.tilt(row, Gauss{f.Mean, f.Variance})
	return logIntegral
}

// CDF is that of the successes before the failure that leaves no more than y.
func (b binomial) CDF(f Latent, y float64) (below, density float64) {
	failures := f.Size - math.Floor(y)
	switch {
	case y < 0:
		return 0, 0
	case failures <= 0:
		return 1, 0
	}
	return countBelow(math.Floor(y), failures, Gauss{f.Mean + math.Log(failures), f.Variance + b.dispersion}), 0
}

func (binomial) Bracket(f Latent, _ float64) (low, high float64) { return 0, f.Size }

func (binomial) Support() Support { return Support{0, math.Inf(1), true} }
