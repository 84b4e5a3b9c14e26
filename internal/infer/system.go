package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

// System is the factored covariance of some sites: all of them, or a neighbourhood.
type System struct {
	*Process
	Points   cov.Points
	Chol     *linalg.Cholesky
	Z        *linalg.Matrix // U⁻ᵀ[H y]
	Observed []sample.Observation

	// With a global part, Chol is of the remainder, and Z is of what the centre leaves.
	global   *inducing
	features *linalg.Matrix // V, a column for each site
	whitened *linalg.Matrix // [Y Z], with Y = U⁻ᵀVᵀ

	at      Point
	terms   []float64      // the trend's terms and the target, for a tile of sites
	mix     *linalg.Matrix // takes those to −[H y]
	workers []*worker
}

// worker is one goroutine's share of a System.
type worker struct {
	*cov.Worker
	sites    []float64 // sums of derivatives for the observations' parameters
	trace    float64   // and for the jitter
	diagonal simd.Row
	_        [64]byte // keeps workers off each other's cache lines
}

// newSystem makes room for n sites. chol may hold the factor of the first of them.
func (m *Process) newSystem(n int, chol *linalg.Cholesky) *System {
	q := m.Set.Basis.Len()
	s := &System{
		Process: m, Points: m.Kernel.NewPoints(n), Chol: chol, Z: linalg.NewMatrix(n, q+1), Observed: make([]sample.Observation, n),
		terms: simd.Floats((q + 1) * width), mix: linalg.NewMatrix(q+1, q+1),
	}
	for i := range q {
		for j, share := range m.Set.Basis.Mix(i) {
			*s.mix.At(i, i+j) = -share
		}
	}
	*s.mix.At(q, q) = -1
	s.whitened = s.Z
	return s
}

// newRemainder makes room for n sites, of the process less a global part, which may be nil.
func (m *Process) newRemainder(n int, global *inducing) *System {
	s := m.newSystem(n, linalg.NewCholesky(n))
	if global != nil {
		columns := linalg.Range{From: global.size(), To: global.size() + m.Set.Basis.Len() + 1}
		s.global, s.features, s.whitened = global, linalg.NewMatrix(global.size(), n), linalg.NewMatrix(n, columns.To)
		s.Z = s.whitened.Columns(columns)
	}
	return s
}

// Move sets the point at which the system is next factored.
func (s *System) Move(at Point) {
	s.at = at
	for _, w := range s.workers {
		w.Set(at.Theta)
	}
}

// addWorkers readies that many workers.
func (s *System) addWorkers(workers int) {
	for len(s.workers) < workers {
		w := &worker{Worker: s.Kernel.NewWorker(), sites: linalg.Vector(s.SiteParams)}
		w.Set(s.at.Theta)
		s.workers = append(s.workers, w)
	}
}

// Factor factors the covariance of the sites, and whitens their [H y].
func (s *System) Factor(ctx context.Context, workers int, sites []int32) error {
	s.addWorkers(workers)
	s.Observed = s.Observed[:len(sites)]
	s.at.Sites.Observe(s.Observed, s.Set.All(), sites)
	for first := 0; first < len(sites); first += width {
		s.load(first, sites[first:min(first+width, len(sites))])
	}
	if g := s.global; g != nil {
		all, features := linalg.First(len(sites)), linalg.First(g.size())
		g.features(s.workers[0].Worker, s.features, s.Points, len(sites))
		s.whitened.SetTranspose(s.features, all, features)
		s.Z.SubProduct(s.features, g.centre, all, linalg.First(s.Set.Basis.Len()+1), features)
	}
	s.Chol.Resize(len(sites))
	return s.Chol.Factor(ctx, workers, s, s.whitened)
}

// load embeds a tile of sites, and sets their rows of Z to [H y].
func (s *System) load(first int, sites []int32) {
	w, basis := s.workers[0], s.Set.Basis
	if len(sites) < width {
		clear(s.terms)
	}
	for i, site := range sites {
		x := s.Set.Site(int(site))
		w.Embed(s.Points, first+i, x)
		basis.Terms(s.terms[i:], width, x)
		s.terms[basis.Len()*width+i] = s.Observed[first+i].Y
	}
	for j := range linalg.Tiles(basis.Len() + 1) { // mix is upper triangular
		tile := (*simd.Tile)(s.Z.Panel(j)[first*width:])
		clear(tile[:])
		simd.MulSub(tile, s.terms[:min(len(s.terms), (j+1)*simd.Area)], s.mix.Panel(j))
	}
}

// Rest returns log|K| together with the scatter within the sites.
func (s *System) Rest() (rest sample.Scatter) {
	rest.LogDet = s.Chol.LogDet()
	addWithin(&rest, s.Observed)
	return rest
}

func addWithin(sum *sample.Scatter, observed []sample.Observation) {
	for i := range observed {
		if observed[i].Count > 0 {
			sum.Add(observed[i].Within)
		}
	}
}

// diagonal returns the observations on the diagonal of tile (j, j).
func (s *System) diagonal(j int) []sample.Observation {
	return s.Observed[j*width : min((j+1)*width, len(s.Observed))]
}

// Fill implements linalg.Source.
func (s *System) Fill(worker, i, j int, t *simd.Tile) {
	s.workers[worker].Fill(t[:], s.Points.Group(i), s.Points.Group(j))
	if s.global != nil {
		simd.MulSub(t, s.features.Panel(i), s.features.Panel(j))
	}
	if i == j {
		for r, observed := 0, s.diagonal(j); r < len(observed); r++ {
			t[r*width+r] += observed[r].Var + s.at.Jitter
		}
	}
}

// Take adds the share of tile (i, j), i ≤ j, of −W to the worker's tr(W·∂K).
func (s *System) Take(worker, i, j int, t *simd.Tile) {
	w := s.workers[worker]
	if i == j {
		observed := s.diagonal(j)
		for r := range observed {
			w.diagonal[r] = t[r*width+r] / 2
			w.trace += w.diagonal[r]
		}
		s.at.Sites.Back(w.sites, observed, nil, w.diagonal[:len(observed)])
		cov.Scale(t[:], 0.5) // every other tile also stands for its mirror image
	}
	w.Contract(t[:], s.Points.Group(i), s.Points.Group(j))
}

// trace sets grad to the tr(W·∂K) that a worker has taken, and clears that.
func (s *System) trace(worker int, grad []float64) {
	w := s.workers[worker]
	clear(grad)
	w.Total(grad)
	copy(s.ofSites(grad), w.sites)
	s.backJitter(grad, w.trace)
	clear(w.sites)
	w.trace = 0
	floats.Scale(-2, grad)
}

// backJitter passes a derivative with respect to the jitter on to the amplitudes.
func (s *System) backJitter(grad []float64, slope float64) {
	for p := 0; p < len(s.at.Theta) && s.at.Jitter > 0; p++ {
		grad[p] += 2 * s.at.Jitter * slope * s.Kernel.Share(s.at.Theta, p)
	}
}

// Combine sets dst, padded with zeros, to Z·c. c is a linalg.Vector.
func (s *System) Combine(dst, c []float64) {
	clear(dst)
	dst = dst[:linalg.Tiles(len(s.Observed))*width]
	s.Z.SubMulVec(dst, c)
	floats.Scale(-1, dst)
}

// solveResidual returns α = K⁻¹(y − Hβ), padded with zeros, in the memory of dst.
func (s *System) solveResidual(dst []float64, trend *Trend) []float64 {
	dst = append(dst[:0], trend.Residual...)
	s.Chol.BackSolveVec(dst)
	return dst
}
