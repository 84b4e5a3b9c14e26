package infer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/memory"
)

// jointParents is how many earlier points a point's error is regressed on.
const jointParents = 2*width - 1

// link is a point of a local joint distribution.
type link struct {
	parents  []int32
	weights  []float64 // of the parents' standardised remainders, in its own
	residual float64   // the variance that those leave
	sd       float64   // of its remainder
}

// localJoint gives every point the mean and variance that it has alone. The global part's
// covariance is exact. The remainders are correlated through a chain: in a random order,
// each depends on the nearest earlier points, as its own neighbourhood says it does.
func (p *Posterior) localJoint(x []float64) ([]float64, *mat.SymDense, error) {
	count, shared := len(x)/p.Set.Dim(), p.sharedSize()
	loadings := linalg.NewMatrix(shared, count)
	order, links, mean, err := p.linkAll(x, func(row, i int, loading float64) { *loadings.At(row, i) = loading })
	if err != nil {
		return nil, nil, err
	}
	data := correlations(order, links)
	for i := range count {
		for j := i; j < count; j++ {
			data[i*count+j] *= links[i].sd * links[j].sd
		}
	}
	part := linalg.NewMatrix(count, width)
	for from := 0; from < count && shared > 0; from += width {
		to := min(from+width, count)
		part.SetNegProduct(loadings, loadings.Columns(linalg.Range{From: from, To: to}), linalg.First(to), linalg.First(width), linalg.First(shared))
		for i := range to {
			floats.Sub(data[i*count+from:i*count+to], part.Panel(0)[i*width:][:to-from])
		}
	}
	return mean, mat.NewSymDense(count, data), nil
}

// sharedSize is how many standard normal values make the global part and the trend.
func (p *Posterior) sharedSize() int {
	if p.global == nil {
		return 0
	}
	return p.global.size() + p.Set.Basis.Len()
}

// linkAll returns the chain and the means, and hands over each point's loadings on the global part.
func (p *Posterior) linkAll(x []float64, load func(row, i int, loading float64)) (order []int, links []link, mean []float64, err error) {
	d := p.Set.Dim()
	order, links = p.chain(x)
	mean = make([]float64, len(order))
	return order, links, mean, p.eachTask(context.Background(), len(order), func(s *scratch, i int) error {
		var inputs []float64
		for _, j := range slices.Concat(links[i].parents, []int32{int32(i)}) {
			inputs = append(inputs, x[int(j)*d:][:d]...)
		}
		e, c, err := p.withParents(s, inputs, func(row int, loading float64) { load(row, i, loading) })
		if err != nil {
			return err
		}
		mean[i], links[i].sd = e.mean, math.Sqrt(max(0, e.variance()-e.global))
		links[i].regress(c)
		return nil
	})
}

// chain orders the points, and finds each one's parents.
func (p *Posterior) chain(x []float64) (order []int, links []link) {
	d, metric := p.Set.Dim(), p.Kernel.Metric(p.At.Theta)
	order = rand.New(rand.NewPCG(p.seed, 4)).Perm(len(x) / d)
	axes := metric.Dim()
	places := make([]float64, len(order)*axes)
	for at, i := range order {
		metric.Place(places[at*axes:][:axes], x[i*d:][:d])
	}
	searcher, links := knn.New(slices.Clone(places), axes).Searcher(), make([]link, len(order))
	for at, i := range order {
		parents := searcher.Nearest(nil, places[at*axes:][:axes], jointParents, at)
		for k, earlier := range parents {
			parents[k] = int32(order[earlier])
		}
		links[i].parents = parents
	}
	return order, links
}

// withParents predicts the last of some points, and hands over its loadings on the global
// part. It returns the covariance of all their remainders, given that point's neighbourhood.
func (p *Posterior) withParents(s *scratch, inputs []float64, load func(row int, loading float64)) (estimate, *linalg.Matrix, error) {
	d := p.Set.Dim()
	x, count := inputs[len(inputs)-d:], len(inputs)/d
	if p.global == nil {
		f, err := p.near(s, x, -1)
		if err != nil {
			return estimate{}, nil, err
		}
		e := estimate{mean: f.mean(s, x)}
		e.remainder = f.variance(s)
		points, v := s.NewPoints(count), linalg.NewMatrix(len(f.Observed), count)
		f.means(s, points, v, inputs, make([]float64, count))
		f.Chol.Solve(v, count)
		return e, leftBy(s.Worker, points, count, v, len(f.Observed)), nil
	}
	n := p.predictorOf(s)
	e, err := p.predictOne(n, x)
	if err != nil {
		return estimate{}, nil, err
	}
	for row := range n.size() {
		load(row, *n.leftY.At(row, 0))
	}
	for k, white := range n.trend.White {
		load(n.size()+k, floats.Dot(white[:k+1], n.h[:k+1]))
	}
	n.project(inputs)
	c, all := leftBy(s.Worker, n.points, count, n.phi, n.size()), linalg.First(count)
	c.SubProduct(n.v, n.v, all, all, linalg.First(len(n.local.Observed)))
	return e, c, nil
}

// regress sets the weights from the covariance of the parents and then the point.
// Close points make that singular, and rounding may make it worse, so it adds what it must.
func (l *link) regress(c *linalg.Matrix) {
	const leastRidge, ridgeStep = 1e-8, 30
	last := len(l.parents)
	correlation := mat.NewSymDense(last+1, nil)
	for i := range last + 1 {
		for j := range i {
			if a, b := *c.At(i, i), *c.At(j, j); a > 0 && b > 0 {
				correlation.SetSym(j, i, *c.At(j, i)/math.Sqrt(a)/math.Sqrt(b))
			}
		}
	}
	l.residual = 1
	var chol mat.Cholesky
	for ridge := leastRidge; last > 0 && ridge < 1; ridge *= ridgeStep {
		for i := range last + 1 {
			correlation.SetSym(i, i, 1+ridge)
		}
		unit := mat.NewVecDense(last+1, nil)
		unit.SetVec(last, 1)
		if chol.Factorize(correlation) && chol.SolveVecTo(unit, unit) == nil {
			l.residual = 1 / unit.AtVec(last)
			l.weights = unit.RawVector().Data[:last]
			floats.Scale(-l.residual, l.weights)
			return
		}
	}
}

// correlations runs down the chain, and returns the whole matrix by rows.
func correlations(order []int, links []link) []float64 {
	count := len(order)
	data := make([]float64, count*count)
	for at, i := range order {
		l, row := links[i], data[i*count:][:count]
		variance := l.residual
		for k, weight := range l.weights {
			floats.AddScaled(row, weight, data[int(l.parents[k])*count:][:count])
		}
		for k, weight := range l.weights {
			variance += weight * row[l.parents[k]]
		}
		floats.Scale(1/math.Sqrt(max(variance, l.residual)), row)
		row[i] = 1
		for _, j := range order[:at] {
			data[j*count+i] = row[j]
		}
	}
	return data
}

// drawDownChain sets the draws of a local posterior, with the distribution of localJoint.
func (p *Posterior) drawDownChain(x []float64, draws *mat.Dense, rng *rand.Rand) error {
	count, points := draws.Dims()
	global := mat.NewDense(p.sharedSize()+1, count, nil) // a row to spare, since none may be empty
	for draw := range count {
		for row := range p.sharedSize() {
			global.Set(row, draw, rng.NormFloat64())
		}
		for i := range points {
			draws.Set(draw, i, rng.NormFloat64())
		}
	}
	if err := memory.Require(16*uint64(count)*uint64(points), fmt.Sprintf("%d draws at %d points", count, points)); err != nil {
		return err
	}
	shared := mat.NewDense(points, count, nil)
	order, links, mean, err := p.linkAll(x, func(row, i int, loading float64) {
		floats.AddScaled(shared.RawRowView(i), loading, global.RawRowView(row))
	})
	if err != nil {
		return err
	}
	for draw := range count {
		values := draws.RawRowView(draw)
		for _, i := range order {
			values[i] *= math.Sqrt(links[i].residual)
			for k, weight := range links[i].weights {
				values[i] += weight * values[links[i].parents[k]]
			}
		}
		for i := range values {
			values[i] = mean[i] + shared.At(i, draw) + links[i].sd*values[i]
		}
	}
	return nil
}
