package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// mean returns kᵀα + hᵀβ at one point, and leaves k and h in s.
func (f *fit) mean(s *scratch, x []float64) float64 {
	s.Embed(s.point, 0, x)
	s.v = s.v[:0]
	for j := range len(f.alpha) / width {
		s.Fill(s.tile[:simd.RowStep*width], s.point.Group(0), f.Points.Group(j))
		s.v = append(s.v, s.tile[:width]...)
	}
	clear(s.v[len(f.Observed):])
	f.Set.Basis.At(s.h, x)
	return floats.Dot(s.v, f.alpha) + floats.Dot(s.h, f.trend.Beta)
}

// variance follows mean. It returns k(x,x) − vᵀv + uᵀA⁻¹u, with v = U⁻ᵀk and
// u = h − HᵀK⁻¹k; the last term is the trend's uncertainty.
func (f *fit) variance(s *scratch) float64 {
	f.Chol.SolveVec(s.v)
	copy(s.u, s.h)
	f.Z.SubVecMul(s.u, s.v)
	clear(s.gamma)
	prior := s.Diagonal(s.point.Group(0), 0)
	return max(resolution*prior, prior-floats.Dot(s.v, s.v)+f.trend.AddSolve(s.gamma, s.u))
}

// resolution is the least share of the prior variance that a subtraction from it
// can show. To report less would claim a certainty that the mean does not have.
const resolution = 0x1p-50

// Slope returns the mean at x and sets dMean to its gradient. Unless dVariance
// is nil, it does the same for the variance.
func (p *Posterior) Slope(x, dMean, dVariance []float64) (mean, variance float64, err error) {
	if err := p.Prepare(context.Background()); err != nil {
		return 0, 0, err
	}
	s := p.borrow()
	defer p.pool.Put(s)
	if p.global != nil {
		return p.globalSlope(s, x, dMean, dVariance)
	}
	f, err := p.near(s, x, -1)
	if err != nil {
		return 0, 0, err
	}
	mean = f.mean(s, x)
	f.slope(s, x, dMean, f.alpha, f.trend.Beta)
	if dVariance == nil {
		return mean, 0, nil
	}
	// ½·∂variance = ∂k(x, ·) at x − ∂kᵀ·U⁻¹(v + Z·γ) + ∂hᵀγ, with γ = A⁻¹u.
	variance = f.variance(s)
	floats.Scale(-1, s.v)
	f.Z.SubMulVec(s.v, s.gamma)
	f.Chol.BackSolveVec(s.v)
	s.contractPrior(s.point)
	f.slope(s, x, dVariance, s.v, s.gamma)
	floats.Scale(2, dVariance)
	if variance <= resolution*s.Diagonal(s.point.Group(0), 0) {
		clear(dVariance)
	}
	return mean, variance, nil
}

// slope sets grad to the gradient of kᵀweights + hᵀcoefficients, plus whatever
// s has contracted already.
func (f *fit) slope(s *scratch, x, grad, weights, coefficients []float64) {
	contractInputs(s.Worker, weights, s.point.Group(0), f.Points)
	s.trendSlope(f.Set.Basis, x, grad, coefficients)
	s.InputTotal(grad, s.point.Group(0))
}

// contractPrior contracts half the gradient of k(x, x), for the first of some points.
func (s *scratch) contractPrior(points cov.Points) {
	clear(s.tile[:width])
	s.tile[0] = 1
	s.ContractInputs(s.tile[:width], points.Group(0), points.Group(0))
}

func contractInputs(w *cov.Worker, weights, point []float64, sites cov.Points) {
	for j := range len(weights) / width {
		w.ContractInputs(weights[j*width:(j+1)*width], point, sites.Group(j))
	}
}

// trendSlope sets grad to the gradient of hᵀcoefficients at x.
func (s *scratch) trendSlope(basis *sample.Basis, x, grad, coefficients []float64) {
	for k := range grad {
		basis.Slope(s.u, x, k)
		grad[k] = floats.Dot(s.u, coefficients)
	}
}

// globalSlope is Slope for a posterior with a global part.
func (p *Posterior) globalSlope(s *scratch, x, dMean, dVariance []float64) (mean, variance float64, err error) {
	n := p.predictorOf(s)
	e, err := p.predictOne(n, x)
	if err != nil {
		return 0, 0, err
	}
	n.slope(s, x, dMean, n.extend(n.trend.miss, nil), 0)
	if dVariance == nil {
		return e.mean, 0, nil
	}
	s.contractPrior(n.points)
	n.slope(s, x, dVariance, n.extend(n.gamma, column(make([]float64, n.size()), n.leftY, 0)), 1)
	floats.Scale(2, dVariance)
	if e.variance() <= resolution*e.prior {
		clear(dVariance)
	}
	return e.mean, e.variance(), nil
}

// slope sets grad to the gradient in x of what the neighbourhood leaves of the point's
// row of [Y Z], times the combination all, less squares·(φᵀφ + vᵀv)/2. It adds
// whatever s has contracted already.
func (n *globalPredictor) slope(s *scratch, x, grad, all []float64, squares float64) {
	point := n.points.Group(0)
	onGlobal, onLocal := n.onSites(all, squares)
	contractInputs(s.Worker, onLocal, point, n.local.Points)
	contractInputs(s.Worker, onGlobal, point, n.Points)
	s.trendSlope(n.Set.Basis, x, grad, all[n.size():][:len(s.u)])
	s.InputTotal(grad, point)
}

// onSites returns the weights in that of the point's covariances with the inducing
// sites, and with the neighbourhood.
func (n *globalPredictor) onSites(all []float64, squares float64) (onGlobal, onLocal []float64) {
	onGlobal = n.onFeatures(all)
	floats.AddScaled(onGlobal, -squares, column(make([]float64, n.size()), n.phi, 0))
	if size := len(n.local.Observed); size > 0 {
		onLocal = column(make([]float64, linalg.Tiles(size)*width), n.v, 0)
		floats.Scale(-squares, onLocal)
		n.local.whitened.SubMulVec(onLocal, all)
		n.local.Chol.BackSolveVec(onLocal)
		n.local.features.SubMulVec(onGlobal, onLocal)
	}
	n.factor.BackSolveVec(onGlobal)
	return onGlobal, onLocal
}
