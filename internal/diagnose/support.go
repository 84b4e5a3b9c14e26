package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Support tells which points lie outside what the training rows cover: beyond their
// range, in a wide gap, or off the line along which two inputs moved together.
type Support struct {
	set     *sample.Set
	columns []int
	whiten  mat.TriDense // makes the rows' inputs uncorrelated
	points  []float64
	tree    *knn.Tree
	reach   float64
}

// A point is unsupported if it is farther from every row than reachFactor times the
// distance within which nearly all rows have reachNeighbors others.
const (
	reachFactor    = 1.5
	reachNeighbors = 4
	reachQuantile  = 0.98
	// leastVariance, in squared spreads, lets an exact relation among inputs be off by rounding.
	leastVariance = 1e-4
	// In more inputs than mostWhitened, every point is about as far from every other.
	mostWhitened = 200
)

// SupportOf measures the inputs that are numbers, as the model sees them, of at most mostGeometry rows.
func SupportOf(spec model.Spec, rows sample.Rows) *Support {
	layout := spec.Layout()
	layout = sample.Layout{Levels: layout.Levels, GapLevels: layout.GapLevels, Groups: layout.Groups, Longitude: layout.Longitude,
		LogInputs: layout.LogInputs, Size: layout.Size, Trend: sample.Constant}
	set := sample.New(rows.Select(sample.Thin(rows.Order(), mostGeometry)), layout)
	s := &Support{set: set, columns: set.Numeric(), reach: math.Inf(1)}
	d := len(s.columns)
	if d == 0 || d > mostWhitened {
		return s
	}
	// Sites that differ only in a label are one place.
	places := make([][]float64, set.Sites())
	for site := range places {
		places[site] = set.Standardised(nil, set.Site(site), s.columns)
	}
	slices.SortFunc(places, slices.Compare)
	places = slices.CompactFunc(places, slices.Equal)
	sites, standard := len(places), slices.Concat(places...)
	if sites < 2 {
		return s
	}
	covariance := mat.NewSymDense(d, nil)
	stat.CovarianceMatrix(covariance, mat.NewDense(sites, d, standard), nil)
	for k := range d { // few rows make chance correlations
		covariance.SetSym(k, k, covariance.At(k, k)+leastVariance+math.Pow(float64(d)/float64(sites), 2))
	}
	var chol mat.Cholesky
	if !chol.Factorize(covariance) || s.whiten.InverseTri(chol.RawU()) != nil {
		return s
	}
	var white mat.Dense
	white.Mul(mat.NewDense(sites, d, standard), &s.whiten)
	s.points = white.RawMatrix().Data
	s.tree = knn.New(slices.Clone(s.points), d)
	searcher, gaps := s.tree.Searcher(), make([]float64, sites)
	for site := range gaps {
		gaps[site] = s.distance(searcher, white.RawRowView(site), 1+reachNeighbors)
	}
	slices.Sort(gaps)
	s.reach = reachFactor * stat.Quantile(reachQuantile, stat.Empirical, gaps, nil)
	return s
}

// distance is to the nearest row of that rank.
func (s *Support) distance(searcher *knn.Searcher, x []float64, rank int) float64 {
	found := searcher.Nearest(make([]int32, 0, 1+reachNeighbors), x, rank, len(s.points)/len(x))
	return floats.Distance(x, s.points[int(found[len(found)-1])*len(x):][:len(x)], 2)
}

// Outside counts the unsupported points. It is safe for concurrent calls.
func (s *Support) Outside(x []float64) int {
	return floats.Count(func(gap float64) bool { return gap > 1 }, s.Gaps(x))
}

// Gaps is each point's distance from the nearest row, in a unit that makes it unsupported past 1.
func (s *Support) Gaps(x []float64) []float64 {
	gaps := make([]float64, len(x)/s.set.Dim())
	if s.tree == nil {
		return gaps
	}
	var standard []float64
	for point := range slices.Chunk(s.set.Warp(x), s.set.Dim()) {
		standard = s.set.Standardised(standard, point, s.columns)
	}
	var white mat.Dense
	white.Mul(mat.NewDense(len(x)/s.set.Dim(), len(s.columns), standard), &s.whiten)
	searcher := s.tree.Searcher()
	for i := range gaps {
		gaps[i] = s.distance(searcher, white.RawRowView(i), 1) / s.reach
	}
	return gaps
}
