package linalg

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/simd"
)

// dense is a Source and a Sink. It fills the padding with NaN, which Factor
// promises to ignore.
type dense struct{ *mat.SymDense }

func (d dense) Fill(_, i, j int, t *simd.Tile) {
	for k := range t {
		t[k] = math.NaN()
		if r, c := i*width+k/width, j*width+k%width; max(r, c) < d.SymmetricDim() {
			t[k] = d.At(r, c)
		}
	}
}

func (d dense) Take(_, i, j int, t *simd.Tile) {
	for k, x := range t {
		if r, c := i*width+k/width, j*width+k%width; r <= c && c < d.SymmetricDim() {
			d.SetSym(r, c, x)
		}
	}
}

func (dense) EndBlock(int, int) {}

// smooth is a squared-exponential covariance, of condition about n/nugget.
func smooth(n int, nugget float64) dense {
	rng := rand.New(rand.NewPCG(1, 1))
	x, k := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range x {
		x[i] = 4 * rng.Float64()
		for j := range i {
			k.SetSym(j, i, math.Exp(-(x[i]-x[j])*(x[i]-x[j])/2))
		}
		k.SetSym(i, i, 1+nugget)
	}
	return dense{k}
}

type solution struct {
	c        *Cholesky
	inv      *Inverse
	b, z, v  []float64
	residual dense // vvᵀ − K⁻¹
}

func solveAll(t *testing.T, c *Cholesky, k dense, workers int) solution {
	n := k.SymmetricDim()
	padded := Tiles(n) * width
	s := solution{c, NewInverse(n), make([]float64, n), make([]float64, padded), make([]float64, padded), dense{mat.NewSymDense(n, nil)}}
	rhs := NewMatrix(n, 17)
	for i := range s.b {
		s.b[i] = math.Sin(float64(i + 1))
		*rhs.At(i, 16) = s.b[i]
	}
	require.NoError(t, c.Factor(t.Context(), workers, k, rhs))
	for i := range n {
		s.z[i] = *rhs.At(i, 16)
	}
	require.NoError(t, s.inv.Invert(t.Context(), workers, c, [][]float64{s.z}, s.v))
	require.NoError(t, s.inv.Subtract(t.Context(), workers, s.v, s.residual))
	return s
}

func (c *Cholesky) dense() *mat.TriDense {
	u := mat.NewTriDense(c.n, mat.Upper, nil)
	for j := range c.n {
		for i := range j + 1 {
			u.SetTri(i, j, *c.u.At(i, j))
		}
	}
	return u
}

func TestAgreesWithGonum(t *testing.T) {
	sizes := []int{1, 2, 15, 16, 17, 31, 32, 33, 127, 128, 129, 289}
	if !testing.Short() {
		sizes = append(sizes, 255, 256, 257)
	}
	for _, n := range sizes {
		k := smooth(n, 0.1)
		var oracle mat.Cholesky
		require.True(t, oracle.Factorize(k))
		var inverse mat.SymDense
		require.NoError(t, oracle.InverseTo(&inverse))
		simd.EachPath(func(path string) {
			t.Run(fmt.Sprint(path, "/", n), func(t *testing.T) {
				s := solveAll(t, NewCholesky(n), k, 2)
				require.True(t, mat.EqualApprox(oracle.RawU(), s.c.dense(), 1e-12))
				require.InEpsilon(t, oracle.LogDet(), s.c.LogDet(), 1e-12)

				var alpha mat.VecDense
				alpha.MulVec(&inverse, mat.NewVecDense(n, s.b))
				require.InDeltaSlice(t, alpha.RawVector().Data, s.v[:n], 1e-10)
				var want mat.SymDense
				want.ScaleSym(-1, &inverse)
				want.SymRankOne(&want, 1, &alpha)
				require.True(t, mat.EqualApprox(&want, s.residual, 1e-9))
				for i, d := range s.inv.Diagonal() {
					require.InEpsilon(t, inverse.At(i, i), d, 1e-11)
				}

				x, many := make([]float64, len(s.z)), NewMatrix(n, 1)
				for i, b := range s.b {
					x[i], *many.At(i, 0) = b, b
				}
				s.c.Solve(many, 1)
				require.Equal(t, s.z[n-1], *many.At(n-1, 0))
				s.c.SolveVec(x)
				require.InDeltaSlice(t, s.z, x, 1e-11)
				s.c.BackSolveVec(x)
				require.InDeltaSlice(t, s.v, x, 1e-10)
			})
		})
	}
}

func TestBackwardErrorAtCondition1e12(t *testing.T) {
	const n = 150
	k := smooth(n, 5e-11)
	require.Greater(t, mat.Cond(k, 2), 1e12)
	simd.EachPath(func(path string) {
		s := solveAll(t, NewCholesky(n), k, 1)
		var product mat.Dense
		product.Mul(s.c.dense().T(), s.c.dense())
		require.True(t, mat.EqualApprox(k, &product, 5e-15), path)

		s.c.BackSolveVec(s.z)
		alpha := mat.NewVecDense(n, s.z[:n])
		var r mat.VecDense
		r.MulVec(k, alpha)
		r.SubVec(&r, mat.NewVecDense(n, s.b))
		require.Less(t, r.Norm(2)/(mat.Norm(k, 2)*alpha.Norm(2)), 1e-15, path)
	})
}

func TestWorkersAndGrowingChangeNoBit(t *testing.T) {
	n := 590 // blocks of four tiles
	if testing.Short() {
		n = 300
	}
	k := smooth(n, 1e-6)
	one := solveAll(t, NewCholesky(n), k, 1)
	small := solveAll(t, NewCholesky(n-70), smooth(n-70, 1e-6), 1)
	for _, other := range []solution{solveAll(t, NewCholesky(n), k, 7), solveAll(t, small.c.Grow(n), k, 2)} {
		require.Equal(t, one.v, other.v)
		require.True(t, mat.Equal(one.residual, other.residual))
	}
}

type panicking struct{ dense }

func (p panicking) Fill(worker, i, j int, t *simd.Tile) {
	if i == 4 && j == 4 {
		panic("bad kernel")
	}
	p.dense.Fill(worker, i, j, t)
}

func TestFailuresEndEveryWorker(t *testing.T) {
	const n = 400
	c, b := NewCholesky(n), NewMatrix(n, 1)
	require.ErrorIs(t, c.Factor(t.Context(), 4, smooth(n, 0), b), ErrSingular)
	require.ErrorIs(t, c.Factor(t.Context(), 1, smooth(n, math.NaN()), b), ErrSingular)
	require.ErrorContains(t, c.Factor(t.Context(), 4, panicking{smooth(n, 1)}, b), "bad kernel")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, c.Factor(ended, 4, smooth(n, 1), b), context.Canceled)
	require.NoError(t, c.Factor(t.Context(), 4, smooth(n, 1), b))
}

// banded costs almost nothing to fill or take.
type banded struct{ tiles [2]simd.Tile }

func (b *banded) Fill(_, i, j int, t *simd.Tile) { *t = b.tiles[min(j-i, 1)] }
func (*banded) Take(_, _, _ int, _ *simd.Tile)   {}
func (*banded) EndBlock(_, _ int)                {}

func BenchmarkFactorAndInvert(b *testing.B) {
	k := &banded{}
	for i := range area {
		k.tiles[0][i], k.tiles[1][i] = 1, 1
	}
	for r := range width {
		k.tiles[0][r*width+r] = 2
	}
	for _, n := range []int{31, 100, 500, 1000, 2000, 4000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c, inv, rhs, v := NewCholesky(n), NewInverse(n), NewMatrix(n, 1), make([]float64, Tiles(n)*width)
			z, workers := [][]float64{make([]float64, len(v))}, runtime.GOMAXPROCS(0)
			b.ResetTimer()
			for range b.N { // b.Loop would ignore the first -cpu
				require.NoError(b, c.Factor(b.Context(), workers, k, rhs))
				require.NoError(b, inv.Invert(b.Context(), workers, c, z, v))
				require.NoError(b, inv.Subtract(b.Context(), workers, v, k))
			}
			b.ReportMetric(math.Pow(float64(n), 3)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}
