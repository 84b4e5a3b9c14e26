package infer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/simd"
)

const (
	// candidatesEach is how many sites of the ordering there are to choose each inducing site from.
	candidatesEach = 4
	// poolSize is how many of those are drawn, in proportion to the variance that is left
	// at each, for the next tile of inducing sites to be picked from.
	poolSize = 4 * width
)

// pivots is a Cholesky factor of the covariance of some candidates, pivoted a tile at a time.
type pivots struct {
	*cov.Worker
	set        *sample.Set
	candidates []int32
	points     cov.Points
	features   *linalg.Matrix // a column for each candidate
	prior      []float64      // each one's variance
	left       []float64      // the part that the features leave
	picked     []int          // among the candidates
}

// chooseInducing picks count sites, a multiple of the tile width, that between them leave
// little of the kernel's variance at the others. It returns them, best first, and the
// mean variance that they leave. It ends early once enough, unless that is nil, says so.
func (m *Process) chooseInducing(ctx context.Context, theta []float64, count int, seed uint64, enough func(picked int, left float64) bool) ([]int32, float64, error) {
	n := min(m.Set.Sites(), candidatesEach*count)
	p := &pivots{Worker: m.Kernel.NewWorker(), set: m.Set, candidates: ordering(m.Set, seed)[:n], points: m.Kernel.NewPoints(n), features: linalg.NewMatrix(count, n)}
	p.Set(theta)
	rng, left := rand.New(rand.NewPCG(seed, 3)), 0.0
	err := parallel.For(ctx, 1, count/width, func(_, tile int) error {
		if tile == 0 {
			p.embed()
		} else if enough != nil && enough(len(p.picked), left) {
			return nil
		}
		p.eliminate(p.best(p.draw(rng)))
		left = floats.Sum(p.left) / float64(max(1, n-len(p.picked)))
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	sites := make([]int32, len(p.picked))
	for i, c := range p.picked {
		sites[i] = p.candidates[c]
	}
	return sites, left, nil
}

func (p *pivots) embed() {
	p.left = linalg.Vector(len(p.candidates))
	for i, site := range p.candidates {
		p.Embed(p.points, i, p.set.Site(int(site)))
		p.left[i] = p.Diagonal(p.points.Group(i/width), i%width)
	}
	p.prior = slices.Clone(p.left)
}

// draw returns a pool of candidates that are not yet picked.
func (p *pivots) draw(rng *rand.Rand) []int {
	keys, pool := make([]float64, len(p.left)), make([]int, len(p.left))
	for i, left := range p.left {
		keys[i], pool[i] = rng.ExpFloat64()/(max(left, 0)+nugget(p.prior[i])), i
	}
	for _, i := range p.picked {
		pool[i] = -1
	}
	pool = slices.DeleteFunc(pool, func(i int) bool { return i < 0 })
	byKey := func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }
	best := pool[:min(poolSize, len(pool))]
	slices.SortFunc(best, byKey)
	for _, i := range pool[len(best):] {
		if keys[i] < keys[best[len(best)-1]] {
			at, _ := slices.BinarySearchFunc(best, i, byKey)
			best = slices.Insert(best[:len(best)-1], at, i)
		}
	}
	return best
}

// gather returns the points and features of some candidates, and the covariance that the features leave.
func (p *pivots) gather(some []int) (points cov.Points, features, left *linalg.Matrix) {
	rows := len(p.picked)
	points, features = p.NewPoints(len(some)), linalg.NewMatrix(rows, len(some))
	for k, c := range some {
		p.Embed(points, k, p.set.Site(int(p.candidates[c])))
		for r := range rows {
			*features.At(r, k) = *p.features.At(r, c)
		}
	}
	left = leftBy(p.Worker, points, len(some), features, rows)
	for k, c := range some {
		*left.At(k, k) += nugget(p.prior[c])
	}
	return points, features, left
}

// best picks a tile of the pool, each time the one with the most variance left.
func (p *pivots) best(pool []int) []int {
	const tie = 1 + 1e-3 // goes to the earlier, so that rounding decides nothing
	_, _, left := p.gather(pool)
	var picks []int
	var rows [][]float64
	variances, taken := make([]float64, len(pool)), make([]bool, len(pool))
	for k := range pool {
		variances[k] = *left.At(k, k)
	}
	for range width {
		next := slices.Index(taken, false)
		for k, v := range variances {
			if !taken[k] && v > tie*variances[next] {
				next = k
			}
		}
		row := column(make([]float64, len(pool)), left, next)
		for _, earlier := range rows {
			floats.AddScaled(row, -earlier[next], earlier)
		}
		floats.Scale(1/math.Sqrt(variances[next]), row)
		for k, x := range row {
			variances[k] -= x * x
		}
		picks, rows, taken[next] = append(picks, pool[next]), append(rows, row), true
	}
	return picks
}

// eliminate adds the features that a tile of picks gives.
func (p *pivots) eliminate(picks []int) {
	points, features, left := p.gather(picks)
	var reciprocal simd.Row
	factor, scratch := left.Tile(0, 0), simd.Floats(simd.Area)
	simd.Factor(factor, &reciprocal)
	for j := range linalg.Tiles(len(p.candidates)) {
		t, explained := p.features.Tile(len(p.picked)/width, j), simd.Row{}
		p.Fill(t[:], points.Group(0), p.points.Group(j))
		simd.MulSub(t, features.Panel(0), p.features.Panel(j))
		simd.Solve(t, factor, &reciprocal)
		linalg.AddSquares(&explained, t[:], scratch)
		floats.Sub(p.left[j*width:(j+1)*width], explained[:])
	}
	p.picked = append(p.picked, picks...)
}
