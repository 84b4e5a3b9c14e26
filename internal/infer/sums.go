package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// Functional is a weighted sum of the function at the rows of X.
type Functional struct{ X, Weights []float64 }

// Sums returns the covariance of some sums, without forming that of their points. It is
// as if the prior also held each of the extra functions times a standard normal
// coefficient, and shift is how far that moves each sum's mean. A posterior
// that is not exact ignores them.
func (p *Posterior) Sums(ctx context.Context, sums []Functional, extra []func(x []float64) float64) (shift []float64, joint *mat.Dense, err error) {
	if err := p.Prepare(ctx); err != nil {
		return nil, nil, err
	}
	shift = make([]float64, len(sums))
	if !p.IsExact() {
		joint, err = p.localSums(sums)
		return shift, joint, err
	}
	s := p.borrow()
	defer p.pool.Put(s)
	joint, explained := p.whole.priorSums(s, sums)
	for _, function := range extra {
		values := make([]float64, len(p.whole.alpha))
		for site := range p.whole.Observed {
			values[site] = function(p.Set.Site(site))
		}
		explained = append(explained, p.whole.whiten(values, linalg.Vector(len(s.h))))
	}
	joint.Apply(func(a, b int, prior float64) float64 {
		left := prior - explained[a].times(explained[b])
		if a == b {
			return max(left, resolution*prior)
		}
		return left
	}, joint)
	if len(extra) == 0 {
		return shift, joint, nil
	}

	// The coefficients are a small regression on what the process leaves of the targets.
	// Each moves a sum by what the process would miss of its function.
	own := explained[len(sums):]
	precision, evidence, missed := mat.NewDense(len(extra), len(extra), nil), make([]float64, len(extra)), mat.NewDense(len(sums), len(extra), nil)
	precision.Apply(func(j, k int, _ float64) float64 { return own[j].times(own[k]) }, precision)
	missed.Apply(func(a, j int, _ float64) float64 { return sums[a].of(extra[j]) - explained[a].times(own[j]) }, missed)
	for j := range extra {
		precision.Set(j, j, 1+max(precision.At(j, j), 0))
		evidence[j] = own[j].mean
	}
	var gain, added mat.Dense
	_ = gain.Solve(precision, missed.T()) // which is at least the identity, so an error is only a warning
	mat.NewVecDense(len(sums), shift).MulVec(gain.T(), mat.NewVecDense(len(extra), evidence))
	added.Mul(missed, &gain)
	joint.Add(joint, &added)
	return shift, joint, nil
}

// of is the sum for a known function.
func (s Functional) of(function func(x []float64) float64) (total float64) {
	d := len(s.X) / len(s.Weights)
	for i, weight := range s.Weights {
		total += weight * function(s.X[i*d:][:d])
	}
	return total
}

// whitened is a vector k over the sites, with values h of the trend's functions.
type whitened struct {
	v, u, gamma []float64 // U⁻ᵀk; h − HᵀK⁻¹k; A⁻¹u
	mean        float64   // kᵀα
}

// whiten takes over the memory of k and h.
func (f *fit) whiten(k, h []float64) whitened {
	w := whitened{v: k, u: h, gamma: make([]float64, len(h)), mean: floats.Dot(k, f.alpha)}
	f.Chol.SolveVec(w.v)
	f.Z.SubVecMul(w.u, w.v)
	f.trend.AddSolve(w.gamma, w.u)
	return w
}

// times is the covariance of the two that the sites explain.
func (w whitened) times(other whitened) float64 {
	return floats.Dot(w.v, other.v) - floats.Dot(w.u, other.gamma)
}

// priorSums returns the sums' prior covariance, and their covariances with the sites.
func (f *fit) priorSums(s *scratch, sums []Functional) (prior *mat.Dense, withSites []whitened) {
	d, points := f.Set.Dim(), make([]cov.Points, len(sums))
	prior = mat.NewDense(len(sums), len(sums), nil)
	for a, sum := range sums {
		points[a] = s.NewPoints(len(sum.Weights))
		trend := linalg.Vector(len(s.h))
		for i, weight := range sum.Weights {
			s.Embed(points[a], i, sum.X[i*d:][:d])
			f.Set.Basis.At(s.h, sum.X[i*d:][:d])
			floats.AddScaled(trend, weight, s.h)
		}
		withSites = append(withSites, f.whiten(s.weighted(points[a], sum.Weights, f.Points, len(f.Observed)), trend))
		for b, other := range sums[:a+1] {
			count := len(other.Weights)
			covariance := floats.Dot(s.weighted(points[a], sum.Weights, points[b], count)[:count], other.Weights)
			prior.Set(a, b, covariance)
			prior.Set(b, a, covariance)
		}
	}
	return prior, withSites
}

// weighted returns the covariance of a sum with each of count other points, padded with zeros.
func (s *scratch) weighted(points cov.Points, weights []float64, others cov.Points, count int) []float64 {
	negated, total := make([]float64, linalg.Tiles(len(weights))*width), simd.Floats(linalg.Tiles(count)*width)
	floats.ScaleTo(negated[:len(weights)], -1, weights)
	for j := range linalg.Tiles(count) {
		for i := range linalg.Tiles(len(weights)) {
			s.Fill(s.tile, points.Group(i), others.Group(j))
			clear(s.tile[min(width, len(weights)-i*width)*width:])
			simd.VecMulSub((*simd.Row)(total[j*width:]), negated[i*width:], 1, s.tile)
		}
	}
	clear(total[count:])
	return total
}

// localPoints is how many of its points stand for a sum where predictions are local.
// Fewer points average out less, so the variance errs on the large side.
const localPoints = 128

func (p *Posterior) localSums(sums []Functional) (*mat.Dense, error) {
	var x []float64
	d, weights := p.Set.Dim(), mat.NewDense(len(sums), len(sums)*localPoints, nil)
	for a, sum := range sums {
		row := weights.RawRowView(a)
		for _, i := range sample.Thin(sample.Sequence(len(sum.Weights)), localPoints) {
			row[len(x)/d] = sum.Weights[i]
			x = append(x, sum.X[int(i)*d:][:d]...)
		}
		if kept := floats.Sum(row); kept != 0 {
			floats.Scale(floats.Sum(sum.Weights)/kept, row)
		}
	}
	_, points, err := p.Joint(x)
	if err != nil {
		return nil, err
	}
	var joint mat.Dense
	used := weights.Slice(0, len(sums), 0, len(x)/d)
	joint.Product(used, points, used.T())
	return &joint, nil
}
