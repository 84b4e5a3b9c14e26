package tune

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

// A runPlan chooses among candidate runs by what they would teach some models.
type runPlan struct {
	posteriors []jointPosterior
	chosen     []bool
}

// A jointPosterior is a model's covariance of each candidate with the candidates
// and then with the probes.
type jointPosterior struct {
	given *mat.Dense // the chosen runs
	noise float64    // the variance of a run
}

// add counts a model, under which a run has noise of that standard deviation.
func (p *runPlan) add(model *gp.Model, noiseSD float64, candidates, probes [][]float64) error {
	_, joint, err := model.Covariance(matrix(slices.Concat(candidates, probes)))
	if err != nil {
		return err
	}
	prior := mat.NewDense(len(candidates), joint.SymmetricDim(), nil)
	prior.Copy(joint)
	const leastNoise = 1e-6 // of the variance, which keeps a run's precision finite
	noise := noiseSD * noiseSD
	for i := range candidates {
		noise = max(noise, leastNoise*prior.At(i, i))
	}
	p.posteriors = append(p.posteriors, jointPosterior{given: prior, noise: noise})
	return nil
}

// takeBest chooses the free candidate that most lowers the variance at the probes,
// and conditions the posteriors on a run there.
func (p *runPlan) takeBest() int {
	best, most := slices.Index(p.chosen, false), 0.0
	for i, chosen := range p.chosen {
		gain := 0.0
		for _, post := range p.posteriors {
			row := post.given.RawRowView(i)
			probes := row[len(p.chosen):]
			gain += floats.Dot(probes, probes) / (max(row[i], 0) + post.noise)
		}
		if !chosen && gain > most {
			best, most = i, gain
		}
	}
	p.chosen[best] = true
	for _, post := range p.posteriors {
		row := slices.Clone(post.given.RawRowView(best))
		for i := range p.chosen {
			floats.AddScaled(post.given.RawRowView(i), -row[i]/(row[best]+post.noise), row)
		}
	}
	return best
}
