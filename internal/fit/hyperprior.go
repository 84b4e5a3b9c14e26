package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
)

// hyperprior is what is believed of the coordinates before any target is seen. It is
// normal, vague, and relative to the data's scales. A parameter with a prior of the
// user's own is left to that.
type hyperprior struct {
	mean        []float64
	precision   *mat.SymDense
	logConstant float64 // of the density, but for the powers of 2π
}

// The priors are normal in natural logarithms. Across 56 test functions, the other
// values that were tried, within a factor of two, moved the intervals' score by under 2%.
const (
	// A length is about the diagonal of the inputs' box. The lengths of one kernel also share a
	// factor, so that the rows can show the function to be smoother, or rougher, in every input.
	lengthSD, commonLengthSD = 1.5, 1.0
	// The noise is about 5% of the amplitude, but may be anything up to all of it.
	noiseMean, noiseSD = -3, 2.5
	otherSD            = 2.0
	// Classes and counts give a latent process no scale, so its amplitude is left to the rows.
	linkAmplitudeSD = 4.0
)

// uniformSpan is the range of a uniform input, in standard deviations.
var uniformSpan = math.Sqrt(12)

// hyperprior is nil if there are no coordinates.
func (s *Space) hyperprior() *hyperprior {
	if len(s.Places) == 0 {
		return nil
	}
	h := &hyperprior{mean: make([]float64, len(s.Places)), precision: mat.NewSymDense(len(s.Places), nil)}
	lengths := make([][]int, 0, 1) // of each leaf
	for a := range s.Places {
		p := s.Param(a)
		if p.Prior != (model.Prior{}) {
			continue
		}
		mean, sd := s.belief(p)
		h.mean[a], h.logConstant = mean, h.logConstant-math.Log(sd)
		h.precision.SetSym(a, a, 1/(sd*sd))
		if p.Role != cov.Length {
			continue
		}
		if last := len(lengths) - 1; last < 0 || s.Param(lengths[last][0]).Leaf != p.Leaf {
			lengths = append(lengths, nil)
		}
		lengths[len(lengths)-1] = append(lengths[len(lengths)-1], a)
	}
	for _, ofLeaf := range lengths {
		h.share(ofLeaf)
	}
	return h
}

// belief is the prior of one coordinate.
func (s *Space) belief(p *model.Param) (mean, sd float64) {
	switch {
	case p.Role == cov.Length:
		return math.Log(p.Unit * uniformSpan * max(1, p.Diagonal)), lengthSD
	case p.Role == cov.Amplitude && s.Set.Latent != nil:
		return math.Log(p.Unit), linkAmplitudeSD
	case p.Role == cov.Noise:
		return math.Log(p.Unit) + noiseMean, noiseSD
	case p.Role == cov.Shape:
		low, high := p.Coordinate(p.Low), p.Coordinate(p.High)
		return (low + high) / 2, max(high-low, 1) / 2
	}
	return math.Log(p.Unit), otherSD
}

// share gives some lengths their common factor, by the formula of Sherman and Morrison.
func (h *hyperprior) share(lengths []int) {
	own, common := lengthSD*lengthSD, commonLengthSD*commonLengthSD
	all := own + float64(len(lengths))*common
	for i, a := range lengths {
		for _, b := range lengths[:i+1] {
			h.precision.SetSym(a, b, h.precision.At(a, b)-common/(own*all))
		}
	}
	h.logConstant -= math.Log(all/own) / 2
}

// penalty returns the negative log density at x, and adds its gradient to grad unless that is nil.
func (h *hyperprior) penalty(grad, x []float64) float64 {
	if h == nil {
		return 0
	}
	off := mat.NewVecDense(len(x), floats.SubTo(make([]float64, len(x)), x, h.mean))
	var slope mat.VecDense
	slope.MulVec(h.precision, off)
	if grad != nil {
		floats.Add(grad, slope.RawVector().Data)
	}
	return mat.Dot(&slope, off)/2 - h.logConstant
}

// curve adds the penalty's Hessian.
func (h *hyperprior) curve(hessian *mat.SymDense) {
	if h != nil {
		hessian.AddSym(hessian, h.precision)
	}
}

// formCharge is the negative log prior of the kernel's first term, in nats. Few rows cannot tell a
// smooth function from a rough one, and a rough one has its optimum at a row, wherever the true one is.
func (s *Space) formCharge() float64 {
	charges := map[kind.Kind]float64{kind.Matern52: 1, kind.RQ: 1, kind.Matern32: 2, kind.Matern12: 3}
	return charges[s.Table[0].Kind]
}
