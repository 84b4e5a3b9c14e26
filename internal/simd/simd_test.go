package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// arena hands out slices between runs of NaN. A read outside a slice poisons
// the result, and a write outside one shows when the test ends.
type arena struct {
	t   *testing.T
	rng *rand.Rand
}

func (a arena) floats(n int) []float64 {
	const guard = 2*Width + 1 // odd, so that nothing is aligned
	mark := math.Float64frombits(0x7ff8_0000_dead_beef)
	all := slices.Repeat([]float64{mark}, n+2*guard)
	s := all[guard : guard+n : guard+n]
	for i := range s {
		s[i] = 0.5 + a.rng.Float64()
	}
	a.t.Cleanup(func() {
		for _, x := range slices.Concat(all[:guard], all[guard+n:]) {
			require.Equal(a.t, math.Float64bits(mark), math.Float64bits(x), "write outside a slice")
		}
	})
	return s
}

func onEachPath(t *testing.T, test func(t *testing.T, a arena)) {
	EachPath(func(name string) {
		t.Run(name, func(t *testing.T) { test(t, arena{t, rand.New(rand.NewPCG(1, 2))}) })
	})
}

func TestMulSub(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		for _, depth := range []int{0, 1, 2, 3, 4, 5, 16, 67} {
			c, p, q := a.floats(Area), a.floats(depth*Width), a.floats(depth*Width)
			want, split, first := slices.Clone(c), Tile(c), a.floats(Width)
			copy(first, c)
			for i := range want {
				for k := range depth {
					want[i] -= p[k*Width+i/Width] * q[k*Width+i%Width]
				}
			}
			MulSub((*Tile)(c), p, q)
			require.InDeltaSlice(t, want, c, 1e-12)

			half := depth / 2 * Width
			MulSub(&split, p[:half], q)
			MulSub(&split, p[half:], q[half:])
			require.Equal(t, c, split[:])

			VecMulSub((*Row)(first), p, Width, q)
			require.InDeltaSlice(t, want[:Width], first, 1e-12)
		}
	})
}

func TestMatVecSub(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		for _, rows := range []int{0, RowStep, 5 * RowStep} {
			c, p, v := a.floats(rows), a.floats(rows*Width), a.floats(Width)
			want := slices.Clone(c)
			for i, x := range p {
				want[i/Width] -= x * v[i%Width]
			}
			MatVecSub(c, p, (*Row)(v))
			require.InDeltaSlice(t, want, c, 1e-13)
		}
	})
}

func TestDistancesToIsTheSameOnEveryPath(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		for _, dim := range []int{0, 1, 7} {
			got, x, groups := a.floats(3*Width), a.floats(dim), a.floats(3*dim*Width)
			want := make([]float64, len(got))
			for i := range want {
				for k := range x {
					d := x[k] - groups[(i/Width*dim+k)*Width+i%Width]
					want[i] += float64(d * d)
				}
			}
			DistancesTo(got, x, groups)
			require.Equal(t, want, got)
		}
	})
}

func TestSolve(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		x, u, reciprocal, b := a.floats(Area), a.floats(Area), a.floats(Width), a.floats(Area)
		clear(b)
		for r := range Width {
			reciprocal[r] = 1 / u[r*Width+r]
			for k := range r + 1 {
				for c := range Width {
					b[r*Width+c] += u[k*Width+r] * x[k*Width+c]
				}
			}
			for c := range r {
				u[r*Width+c] = math.NaN() // the lower triangle is never read
			}
		}
		Solve((*Tile)(b), (*Tile)(u), (*Row)(reciprocal))
		require.InDeltaSlice(t, x, b, 1e-12)
	})
}

func TestFactor(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		u, k, reciprocal := a.floats(Area), a.floats(Area), a.floats(Width)
		for r := range Width {
			clear(u[r*Width:][:r])
			u[r*Width+r] += 2
		}
		for i := range k {
			if k[i] = math.NaN(); i/Width <= i%Width {
				k[i] = 0
			}
			for r := range Width {
				k[i] += u[r*Width+i/Width] * u[r*Width+i%Width]
			}
		}
		indefinite := Tile(k)
		Factor((*Tile)(k), (*Row)(reciprocal))
		require.InDeltaSlice(t, u, k, 1e-13)
		for r := range Width {
			require.InEpsilon(t, 1/u[r*Width+r], reciprocal[r], 1e-13)
		}

		indefinite[9*Width+9] = 0
		Factor(&indefinite, (*Row)(reciprocal))
		for r := range 10 {
			require.Equal(t, r == 9, math.IsNaN(indefinite[r*Width+r]), "row %d", r)
		}
	})
}

func TestDistancesAndMoments(t *testing.T) {
	onEachPath(t, func(t *testing.T, ar arena) {
		for rows := RowStep; rows <= Width; rows += RowStep {
			for _, features := range []int{0, 1, 2, 7} {
				size := features * Width
				a, b, c, d := ar.floats(size), ar.floats(size), ar.floats(size), ar.floats(size)
				w, dist, moments := ar.floats(rows*Width), ar.floats(rows*Width), ar.floats(size)
				wantDist, wantMoments := make([]float64, len(dist)), slices.Clone(moments)
				caps := ar.floats(min(features, rows/RowStep-1))
				for k := range caps {
					caps[k] /= 20
				}
				most := append(slices.Repeat([]float64{1e9}, features-len(caps)), caps...)
				for i := range w {
					for k := range features {
						r, col := k*Width+i/Width, k*Width+i%Width
						wantDist[i] += min((a[r]-b[col])*(a[r]-b[col]), most[k])
						wantMoments[col] += w[i] * min((a[r]-b[col])*(c[r]-d[col]), most[k])
					}
				}
				Distances(dist, a, b, caps)
				Moments(moments, w, a, b, c, d, caps)
				require.InDeltaSlice(t, wantDist, dist, 1e-14)
				require.InDeltaSlice(t, wantMoments, moments, 1e-13)
			}
		}
	})
}

// exactExp sums the series for exp(x/1024) in 200 bits, and squares ten times.
func exactExp(x float64) float64 {
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(200) }
	sum, term := number(1), number(1)
	for k := 1.0; k < 30; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, number(x/1024)), number(k)))
	}
	for range 10 {
		sum.Mul(sum, sum)
	}
	f, _ := sum.Float64()
	return f
}

func TestExpIsWithinTwoUlp(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		x, got := a.floats(8*Area), a.floats(8*Area)
		for i := range x {
			x[i] = 300 * math.Pow(a.rng.Float64(), 4)
		}
		x[0] = 0
		Exp(got, x, -0.5)
		require.Equal(t, 1.0, got[0])
		for i, v := range got {
			ulps := int64(math.Float64bits(v)) - int64(math.Float64bits(exactExp(-0.5*x[i])))
			require.LessOrEqual(t, max(ulps, -ulps), int64(2), "exp(%v)", -0.5*x[i])
		}
	})
}

func TestTinyResultsAreFlushed(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		x := a.floats(Area)
		for i := range x {
			x[i] = 240 * math.Pow(1.2, float64(i))
		}
		x[Area-1] = math.Inf(1)
		Exp(x, x, -1)
		require.Equal(t, make([]float64, Area), x)

		tile, ones := Tile{1e-120}, Row(slices.Repeat([]float64{1}, Width))
		Solve(&tile, &Tile{}, &ones)
		require.Zero(t, tile)
	})
}

func TestElementwise(t *testing.T) {
	onEachPath(t, func(t *testing.T, a arena) {
		for _, n := range []int{RowStep * Width, 3 * Area} {
			x, y, z, got := a.floats(n), a.floats(n), a.floats(n), a.floats(n)
			for i := range x {
				x[i] = math.Exp(8 * a.rng.NormFloat64())
			}
			check := func(want func(i int) float64) {
				for i, v := range got {
					require.InEpsilon(t, want(i), v, 1e-15, "at %v", x[i])
				}
			}
			Log1p(got, x, 0.5)
			check(func(i int) float64 { return math.Log1p(x[i] / 2) })
			Sqrt(got, x, 3)
			check(func(i int) float64 { return math.Sqrt(3 * x[i]) })
			Div(got, x, y)
			check(func(i int) float64 { return x[i] / y[i] })
			PolyMul(got, x, y, z, 2, 3, 4)
			check(func(i int) float64 { return z[i] + (2+3*x[i]+4*x[i]*x[i])*y[i] })
		}
	})
}

func TestShortSlicesNeverReachTheAssembly(t *testing.T) {
	long, short := make([]float64, Area), make([]float64, Area-1)
	require.Panics(t, func() { MulSub(&Tile{}, long, short) })
	require.Panics(t, func() { VecMulSub(&Row{}, long[:Width-1], 1, long) })
	require.Panics(t, func() { Distances(long, long, short, nil) })
	require.Panics(t, func() { Distances(long, long, long, long[:Width+1]) })
	require.Panics(t, func() { DistancesTo(long[:Width], long[:Width], short) })
	require.Panics(t, func() { MatVecSub(long[:Width], short, &Row{}) })
	require.Panics(t, func() { Moments(long, long, long, long, long, short, nil) })
	require.Panics(t, func() { Exp(short, long, 1) })
}

// BenchmarkPeak is the micro-kernel in L1 cache: the ceiling for everything else.
func BenchmarkPeak(b *testing.B) {
	EachPath(func(name string) {
		b.Run(name, func(b *testing.B) {
			const depth = 128
			c, p, q := (*Tile)(Floats(Area)), Floats(depth*Width), Floats(depth*Width)
			for b.Loop() {
				MulSub(c, p, q)
			}
			b.ReportMetric(2*Area*depth*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	})
}
