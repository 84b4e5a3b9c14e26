package infer

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// jittered is a covariance with something added to its diagonal.
type jittered struct {
	*mat.SymDense
	jitter float64
}

// Fill implements linalg.Source.
func (c jittered) Fill(_, i, j int, t *simd.Tile) {
	raw := c.RawSymmetric()
	clear(t[:])
	for r := i * width; r < min((i+1)*width, raw.N); r++ {
		row := t[r%width*width:][:width]
		copy(row, raw.Data[r*raw.Stride:][j*width:raw.N])
		if i == j {
			row[r%width] += c.jitter
		}
	}
}

// Draws come from whole joint covariances while those cost no more to factor than one of densePoints.
const densePoints = 4096

// Draw returns count draws of the function at the rows of x, one to a row. The posterior is one of
// so many that are drawn from. At many points, time and memory grow linearly with them.
func (p *Posterior) Draw(x []float64, count, posteriors int, rng *rand.Rand) (*mat.Dense, error) {
	if err := p.Prepare(context.Background()); err != nil {
		return nil, err
	}
	n := len(x) / p.Set.Dim()
	draws := mat.NewDense(count, n, nil)
	dense := float64(n)*math.Cbrt(float64(posteriors)) <= densePoints
	if !dense && !p.IsExact() {
		return draws, p.drawDownChain(x, draws, rng)
	}
	values := draws.RawMatrix().Data
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	if !dense {
		return draws, p.drawInBlocks(x, draws)
	}
	step, err := p.newDrawStep(x, sample.Sequence(n), 0, 0)
	if err != nil {
		return nil, err
	}
	step.apply(draws)
	return draws, nil
}

// drawStep is the joint distribution of some columns of the draws. The first few are drawn already.
type drawStep struct {
	columns []int32
	drawn   int
	mean    []float64
	chol    *linalg.Cholesky
}

// newDrawStep raises each variance by the share ridge. The covariance is singular at training
// points and at close pairs, and off by rounding, so it adds the least that lets it be factored.
func (p *Posterior) newDrawStep(x []float64, columns []int32, drawn int, ridge float64) (*drawStep, error) {
	// The jitter is relative to the mean variance, which may itself be mere rounding.
	const leastVariance, leastJitter, mostJitter, jitterStep = 1e-16, 1e-12, 1e16, 30
	mean, joint, err := p.Joint(x)
	if err != nil {
		return nil, err
	}
	n := len(mean)
	for i := range n {
		joint.SetSym(i, i, (1+ridge)*joint.At(i, i))
	}
	chol, size := linalg.NewCholesky(n), max(joint.Trace()/float64(n), leastVariance)
	err = linalg.ErrSingular
	for jitter := leastJitter * size; errors.Is(err, linalg.ErrSingular) && jitter < mostJitter*size; jitter *= jitterStep {
		err = chol.Factor(context.Background(), p.cores(), jittered{joint, jitter}, linalg.NewMatrix(n, 0))
	}
	return &drawStep{columns, drawn, mean, chol}, err
}

// apply replaces the standard normal values z in the other columns with mean − Uᵀz.
func (s *drawStep) apply(draws *mat.Dense) {
	n, count := len(s.mean), draws.RawMatrix().Rows
	z, f := linalg.NewMatrix(n, width), linalg.NewMatrix(n, width)
	for first := 0; first < count; first += width {
		group := min(width, count-first)
		if s.drawn > 0 { // recovers the z of those columns
			z.Clear(linalg.First(n), linalg.First(width))
			for i, column := range s.columns[:s.drawn] {
				for k := range group {
					*z.At(i, k) = s.mean[i] - draws.At(first+k, int(column))
				}
			}
			s.chol.Solve(z, group)
		}
		for i := s.drawn; i < n; i++ {
			for k := range group {
				*z.At(i, k), *f.At(i, k) = draws.At(first+k, int(s.columns[i])), s.mean[i]
			}
		}
		s.chol.SubMul(f, z)
		for i := s.drawn; i < n; i++ {
			for k := range group {
				draws.Set(first+k, int(s.columns[i]), *f.At(i, k))
			}
		}
	}
}
