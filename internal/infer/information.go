package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// wantedSlopes places the products ∂K·α of the wanted derivatives in the columns of a matrix.
type wantedSlopes struct {
	wanted   []int
	columnOf []int // of each derivative, from 1
}

func (m *Process) newWantedSlopes(wanted []int) wantedSlopes {
	ws := wantedSlopes{wanted, make([]int, m.Derivatives())}
	for k, p := range wanted {
		ws.columnOf[p] = k + 1
	}
	return ws
}

// broadcast returns a panel whose every column is alpha, which is padded to whole tiles.
func broadcast(dst, alpha []float64) []float64 {
	for i, a := range alpha {
		row := (*simd.Row)(dst[i*width:])
		for k := range row {
			row[k] = a
		}
	}
	return dst[:len(alpha)*width]
}

// addTile adds to tile row j of dst the kernel's part of ∂K·α, for K between count
// points and others. alphas is broadcast.
func (ws wantedSlopes) addTile(w *cov.Worker, dst *linalg.Matrix, j int, points cov.Points, count int, others cov.Points, alphas []float64) {
	for i := range len(alphas) / simd.Area {
		w.Contract(alphas[i*simd.Area:][:simd.Area], others.Group(i), points.Group(j))
	}
	w.Columns(func(p int, row []float64) {
		if ws.columnOf[p] == 0 {
			return
		}
		column := dst.Column(ws.columnOf[p] - 1)[j*simd.Area:]
		for k, x := range row[:min(width, count-j*width)] {
			column[k*width] += x
		}
	})
}

// add is addTile for all the points.
func (ws wantedSlopes) add(w *cov.Worker, dst *linalg.Matrix, points cov.Points, count int, others cov.Points, alphas []float64) {
	for j := range linalg.Tiles(count) {
		ws.addTile(w, dst, j, points, count, others, alphas)
	}
}

// setDiagonal sets dst to the part of ∂K·α that is owed to the observations and the jitter.
func (ws wantedSlopes) setDiagonal(dst *linalg.Matrix, s *System, alpha []float64) {
	dst.Clear(linalg.First(len(s.Observed)), linalg.First(len(ws.wanted)))
	slopes := make([]float64, s.Derivatives())
	for i := range s.Observed {
		clear(slopes)
		s.backJitter(slopes, alpha[i])
		s.at.Sites.Back(s.ofSites(slopes), s.Observed[i:], nil, alpha[i:i+1])
		for k, p := range ws.wanted {
			*dst.At(i, k) = slopes[p]
		}
	}
}

// information is ½·SᵀK⁻¹S, where the columns of S are ∂K·α.
func (e *exact) information(ctx context.Context, workers int, c []float64, wanted []int, info *mat.SymDense) error {
	n, ws := len(e.sites), e.newWantedSlopes(wanted)
	tiles := linalg.Tiles(n)
	s, alpha := linalg.NewMatrix(n, len(wanted)), make([]float64, tiles*width)
	e.Combine(alpha, c)
	e.Chol.BackSolveVec(alpha)
	ws.setDiagonal(s, e.System, alpha)
	alphas := broadcast(simd.Floats(tiles*simd.Area), alpha)
	e.addWorkers(workers)
	const tilesEach = 8 // the fewest that are worth a goroutine
	err := parallel.For(ctx, min(workers, tiles/tilesEach), tiles, func(worker, j int) error {
		ws.addTile(e.workers[worker].Worker, s, j, e.Points, n, e.Points, alphas)
		return nil
	})
	if err != nil {
		e.workers = nil
		return err
	}
	e.Chol.Solve(s, len(wanted))
	gram(s, n, len(wanted), new(simd.Tile), func(i, j int, x float64) { info.SetSym(j, i, x/2) })
	return nil
}

// termInformation is the working memory of a term's share of the information.
type termInformation struct {
	slopes, onGlobal, both *linalg.Matrix // both is [Y J], where J is the whitened slopes
	alpha, alphas          []float64
	beta, betas            []float64 // the same for the inducing sites
}

// information takes each term as a joint density of the inducing sites and its own.
// Whiten their residuals to z, divide its own rows by √2, and solve back to α. The own
// rows J of the whitened ∂K·α then have JᵀJ as an estimate of Fisher's information in
// the conditional density. What a change of w can absorb is taken off at the end.
func (n *neighbors) information(ctx context.Context, workers int, c []float64, wanted []int, info *mat.SymDense) error {
	m, ws, all := n.size(), n.newWantedSlopes(wanted), n.extend(c, nil)
	count, w := len(wanted), []float64(nil)
	if m > 0 {
		w = floats.ScaleTo(make([]float64, m), -1, n.onFeatures(all))
	}
	for _, t := range n.terms {
		t.termInformation = nil // it was for other derivatives
	}
	total, err := n.sum(ctx, workers, func(t *term, l *lane) {
		if t.termInformation == nil {
			t.termInformation = newTermInformation(n.Terms.size(), m, count)
		}
		t.whitenSlopes(ws, all, w)
		l.sums.SubProduct(t.both, t.both, linalg.First(m+count), linalg.Range{From: m, To: m + count}, t.own)
	})
	if err != nil {
		return err
	}
	columns, part := linalg.First(count), linalg.NewMatrix(count, count)
	if m > 0 { // w's prior is a term with no neighbours
		features, prior, beta := linalg.First(m), linalg.NewMatrix(m, count), floats.ScaleTo(linalg.Vector(m), 1/math.Sqrt2, w)
		n.factor.BackSolveVec(beta)
		ws.add(n.inducing.workers[0].Worker, prior, n.Points, m, n.Points, broadcast(simd.Floats(m*width), beta))
		n.factor.Solve(prior, count)
		part.SubProduct(prior, prior, columns, columns, features)
		for i := range m {
			for k := range count {
				*prior.At(i, k) += *total.sums.At(i, m+k)
			}
		}
		n.precision.Solve(prior, count)
		negate(part, count)
		part.SubProduct(prior, prior, columns, columns, features)
	}
	for i := range count {
		for j := range i + 1 {
			info.SetSym(j, i, *part.At(j, i)-*total.sums.At(m+j, m+i))
		}
	}
	return nil
}

func newTermInformation(size, m, count int) *termInformation {
	both, padded := linalg.NewMatrix(size, m+count), linalg.Tiles(size)*width
	return &termInformation{
		slopes: both.Columns(linalg.Range{From: m, To: m + count}), onGlobal: linalg.NewMatrix(m, count), both: both,
		alpha: simd.Floats(padded), alphas: simd.Floats(padded * width), beta: simd.Floats(m), betas: simd.Floats(m * width),
	}
}

// whitenSlopes sets both, for the residual that the combination all picks.
func (t *term) whitenSlopes(ws wantedSlopes, all, w []float64) {
	size, count, worker := t.all.To, len(ws.wanted), t.workers[0].Worker
	alpha := t.alpha[:linalg.Tiles(size)*width]
	clear(alpha)
	t.whitened.SubMulVec(alpha, all)
	floats.Scale(-1, alpha[:t.own.From])
	floats.Scale(-1/math.Sqrt2, alpha[t.own.From:])
	t.Chol.BackSolveVec(alpha)
	alphas := broadcast(t.alphas, alpha)
	ws.setDiagonal(t.slopes, t.System, alpha)
	ws.add(worker, t.slopes, t.Points, size, t.Points, alphas)
	if g := t.global; g != nil {
		m := g.size()
		copy(t.beta, w)
		t.features.SubMulVec(t.beta, alpha)
		g.factor.BackSolveVec(t.beta)
		betas := broadcast(t.betas, t.beta)
		ws.add(worker, t.slopes, t.Points, size, g.Points, betas)
		t.onGlobal.Clear(linalg.First(m), linalg.First(count))
		ws.add(worker, t.onGlobal, g.Points, m, g.Points, betas)
		ws.add(worker, t.onGlobal, g.Points, m, t.Points, alphas)
		g.factor.Solve(t.onGlobal, count)
		t.slopes.SubProduct(t.features, t.onGlobal, t.all, linalg.First(count), linalg.First(m))
		for j := range m / width {
			copy(t.both.Panel(j), t.whitened.Panel(j))
		}
	}
	t.Chol.Solve(t.slopes, count)
}
