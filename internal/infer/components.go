package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/simd"
)

// Components splits the mean at each row of x. A row of the result has the trend's
// part, and then that of each term of the kernel.
func (p *Posterior) Components(x []float64) (*mat.Dense, error) {
	if err := p.Prepare(context.Background()); err != nil {
		return nil, err
	}
	d := p.Set.Dim()
	count := len(x) / d
	parts := mat.NewDense(count, 1+p.Kernel.Terms(), nil)
	return parts, p.eachTask(context.Background(), (count+batch-1)/batch, func(s *scratch, task int) error {
		for i := task * batch; i < min((task+1)*batch, count); i++ {
			if err := p.split(s, parts.RawRowView(i), x[i*d:][:d]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Posterior) split(s *scratch, parts, x []float64) error {
	s.Embed(s.point, 0, x)
	p.Set.Basis.At(s.h, x)
	if p.global == nil {
		f, err := p.near(s, x, -1)
		if err != nil {
			return err
		}
		parts[0] = floats.Dot(s.h, f.trend.Beta)
		s.addTerms(parts[1:], f.alpha, f.Points)
		return nil
	}
	n := p.predictorOf(s)
	if _, err := p.predictOne(n, x); err != nil {
		return err
	}
	onGlobal, onLocal := n.onSites(n.extend(n.trend.miss, nil), 0)
	parts[0] = floats.Dot(s.h, n.trend.Beta)
	s.addTerms(parts[1:], onGlobal, n.Points)
	s.addTerms(parts[1:], onLocal, n.local.Points)
	return nil
}

// addTerms adds each term's covariances of the embedded point with some sites, times their weights.
func (s *scratch) addTerms(sums, weights []float64, sites cov.Points) {
	for term := range sums {
		for j := range len(weights) / width {
			s.FillTerm(term, s.tile[:simd.RowStep*width], s.point.Group(0), sites.Group(j))
			sums[term] += floats.Dot(s.tile[:width], weights[j*width:][:width])
		}
	}
}
