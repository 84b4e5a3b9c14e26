package fit

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
)

// hyperprior is what is believed of the coordinates before any target is seen. It is
// vague, and relative to the data's scales. A parameter with a prior of the user's
// own is left to that.
type hyperprior struct {
	mean, sd []float64 // of each coordinate; sd is +Inf where there is none
	// The lengths of one kernel also share a factor, so that the rows can show the
	// function to be smoother, or rougher, in every input.
	leafLengths [][]int
}

// The priors are normal in natural logarithms. Across 56 test functions, the other
// values that were tried, within a factor of two, moved the intervals' score by under 2%.
const (
	// A length is about the diagonal of the inputs' box.
	lengthSD, commonLengthSD = 1.5, 1.0
	// The noise is about 5% of the amplitude, but may be anything up to all of it.
	noiseMean, noiseSD = -3, 2.5
	otherSD            = 2.0
	// Classes and counts give a latent process no scale, so its amplitude is left to the rows.
	linkAmplitudeSD = 4.0
)

func (s *Space) hyperprior() hyperprior {
	h := hyperprior{mean: make([]float64, len(s.Places)), sd: make([]float64, len(s.Places))}
	byLeaf := map[int]int{}
	for a := range s.Places {
		p := s.Param(a)
		mean, sd := math.Log(p.Unit), otherSD
		switch {
		case p.Prior != model.Prior{}:
			sd = math.Inf(1)
		case p.Role == cov.Length:
			mean, sd = math.Log(p.Unit*uniformSpan*max(1, p.Diagonal)), lengthSD
			if _, seen := byLeaf[p.Leaf]; !seen {
				byLeaf[p.Leaf], h.leafLengths = len(h.leafLengths), append(h.leafLengths, nil)
			}
			h.leafLengths[byLeaf[p.Leaf]] = append(h.leafLengths[byLeaf[p.Leaf]], a)
		case p.Role == cov.Amplitude && s.Set.Latent != nil:
			sd = linkAmplitudeSD
		case p.Role == cov.Noise:
			mean, sd = mean+noiseMean, noiseSD
		case p.Role == cov.Shape:
			low, high := p.Coordinate(p.Low), p.Coordinate(p.High)
			mean, sd = (low+high)/2, max(high-low, 1)/2
		}
		h.mean[a], h.sd[a] = mean, sd
	}
	return h
}

// uniformSpan is the range of a uniform input, in standard deviations.
var uniformSpan = math.Sqrt(12)

// precision returns the inverse of the covariance, and the logarithm of the density's constant.
func (h hyperprior) precision() (p *mat.SymDense, logConstant float64) {
	p = mat.NewSymDense(len(h.mean), nil)
	for a, sd := range h.sd {
		if !math.IsInf(sd, 1) {
			p.SetSym(a, a, 1/(sd*sd))
			logConstant -= math.Log(sd)
		}
	}
	for _, lengths := range h.leafLengths { // by the formula of Sherman and Morrison
		own, common := lengthSD*lengthSD, commonLengthSD*commonLengthSD
		all := own + float64(len(lengths))*common
		for i, a := range lengths {
			for _, b := range lengths[:i+1] {
				p.SetSym(a, b, p.At(a, b)-common/(own*all))
			}
		}
		logConstant -= math.Log(all/own) / 2
	}
	return p, logConstant
}
