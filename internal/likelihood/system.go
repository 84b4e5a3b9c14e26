package likelihood

import (
	"context"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// System is the factored covariance of some sites: all of them, or a neighbourhood.
type System struct {
	*Model
	Points   cov.Points
	Chol     *linalg.Cholesky
	Z        *linalg.Matrix // U⁻ᵀ[H y]
	Observed []sample.Observation

	sites   *sample.Sites // that Factor's list refers to
	at      Point
	h       []float64
	workers []*worker
}

// worker is one goroutine's share of a System.
type worker struct {
	*cov.Worker
	noise, jitter float64  // sums of derivatives
	_             [64]byte // keeps workers off each other's cache lines
}

// NewSystem makes room for n sites. chol may hold the factor of the first of them.
func (m *Model) NewSystem(n int, chol *linalg.Cholesky) *System {
	q := m.Set.Basis.Len()
	return &System{
		Model: m, Points: m.Kernel.NewPoints(n), Chol: chol, Z: linalg.NewMatrix(n, q+1),
		Observed: make([]sample.Observation, n), h: make([]float64, q), sites: m.Set.All(),
	}
}

// AllSites lists the model's sites.
func (m *Model) AllSites() []int32 {
	sites := make([]int32, m.Set.Sites())
	for i := range sites {
		sites[i] = int32(i)
	}
	return sites
}

// Factor factors the covariance of the sites, and whitens their [H y].
func (s *System) Factor(ctx context.Context, workers int, at Point, sites []int32) error {
	s.at, s.Observed = at, s.Observed[:len(sites)]
	s.hire(workers)
	s.Z.Zero()
	for i, site := range sites {
		x := s.sites.Input(int(site))
		s.Kernel.Embed(s.Points, i, x, at.Theta)
		s.sites.Observe(&s.Observed[i], int(site), at.NoiseVar)
		s.Set.Basis.At(s.h, x)
		for j, h := range s.h {
			*s.Z.At(i, j) = h
		}
		*s.Z.At(i, len(s.h)) = s.Observed[i].Y
	}
	s.Chol.Resize(len(sites))
	return s.Chol.Factor(ctx, workers, s, s.Z)
}

// hire readies that many workers for the current point.
func (s *System) hire(workers int) {
	for len(s.workers) < workers {
		s.workers = append(s.workers, &worker{Worker: s.Kernel.NewWorker()})
	}
	for _, w := range s.workers {
		w.Theta = s.at.Theta
	}
}

// Rest returns log|K| together with the scatter within the sites.
func (s *System) Rest() sample.Within {
	rest := sample.Within{LogDet: s.Chol.LogDet()}
	for i := range s.Observed {
		if s.Observed[i].Count > 0 {
			rest.Add(s.Observed[i].Within)
		}
	}
	return rest
}

// diagonal returns the observations on the diagonal of tile (j, j).
func (s *System) diagonal(j int) []sample.Observation {
	return s.Observed[j*width : min((j+1)*width, len(s.Observed))]
}

// Fill implements linalg.Source.
func (s *System) Fill(worker, i, j int, t *simd.Tile) {
	s.workers[worker].Fill(t[:], s.Points.Group(i), s.Points.Group(j))
	if i == j {
		for r, o := range s.diagonal(j) {
			t[r*width+r] += o.Var + s.at.Jitter
		}
	}
}

// Take adds the share of tile (i, j), i ≤ j, of −W to the worker's tr(W·∂K).
func (s *System) Take(worker, i, j int, t *simd.Tile) {
	w := s.workers[worker]
	if i == j {
		for r, o := range s.diagonal(j) {
			w.noise += t[r*width+r] * o.DVar / 2
			w.jitter += t[r*width+r] / 2
		}
		cov.Scale(t[:], 0.5) // every other tile also stands for its mirror image
	}
	w.Contract(t[:], s.Points.Group(i), s.Points.Group(j))
}

// trace sets grad to the tr(W·∂K) that a worker has taken, and clears that.
func (s *System) trace(worker int, grad []float64) {
	w := s.workers[worker]
	clear(grad)
	w.Total(grad)
	grad[len(grad)-2], grad[len(grad)-1], w.noise, w.jitter = w.noise, w.jitter, 0, 0
	for p := range grad {
		grad[p] *= -2
	}
}

// Combine sets dst, padded with zeros, to Z·c.
func (s *System) Combine(dst, c []float64) {
	clear(dst)
	for j, scale := range c {
		AddColumn(dst[:len(s.Observed)], scale, s.Z, j)
	}
}
