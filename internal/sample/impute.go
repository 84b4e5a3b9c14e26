package sample

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/arith"
)

const (
	// Completions is how many equally likely points stand for one that has gaps.
	Completions = 16
	// imputerRows is the most that an imputer learns from.
	imputerRows = 2000
	// blockFeatures is the most that predict one another, which bounds the work on a wide table.
	blockFeatures = 128
)

// imputer is the distribution of the numeric inputs given one another and the labels. It is
// a Gaussian copula, so skew and extreme cells do no harm, and no value leaves its column's range.
type imputer []block

// block is features whose scores are jointly normal.
type block struct {
	features  []feature
	precision mat.SymDense
}

// feature is a numeric input, or the indicator of one level of a label.
type feature struct {
	column   int
	level    float64
	isLevel  bool
	sorted   []float64 // a numeric input's values
	mean, sd float64   // of the score, before it is standardised
	strata   []float64 // a normal deviate for each completion, as in a Latin hypercube
}

func newImputer(rows Rows, layout Layout) (blocks imputer) {
	rows = rows.Select(Thin(rows.Order(), imputerRows))
	var features []feature
	for k := range rows.Dim() {
		if layout.isLabel(k) {
			continue
		}
		f := feature{column: k, sorted: slices.DeleteFunc(mat.Col(nil, k, rows.Matrix()), math.IsNaN)}
		slices.Sort(f.sorted)
		for _, stratum := range rand.New(rand.NewPCG(uint64(k), 0)).Perm(Completions) {
			f.strata = append(f.strata, mathext.NormalQuantile((float64(stratum)+0.5)/Completions))
		}
		features = append(features, f)
	}
	for k, levels := range layout.Levels {
		// An indicator needs a few rows to be worth its own error.
		const rowsEach = 4
		if len(features)%blockFeatures+levels > blockFeatures || levels*rowsEach > len(rows.Y) {
			continue
		}
		for level := range levels {
			features = append(features, feature{column: k, level: float64(level), isLevel: true})
		}
	}
	for some := range slices.Chunk(features, blockFeatures) {
		blocks = append(blocks, newBlock(some, rows))
	}
	return blocks
}

func (f *feature) lacks(x []float64) bool { return !f.isLevel && math.IsNaN(x[f.column]) }

// rawScore is the normal score of a value's rank, or an indicator.
func (f *feature) rawScore(x []float64) float64 {
	v := x[f.column]
	switch {
	case f.isLevel && v == f.level:
		return 1
	case f.isLevel:
		return 0
	}
	below := sort.SearchFloat64s(f.sorted, v)
	upTo := sort.SearchFloat64s(f.sorted, math.Nextafter(v, math.Inf(1)))
	return mathext.NormalQuantile(float64(below+upTo+1) / float64(2*len(f.sorted)+2))
}

// score is standardised, and zero at a gap.
func (f *feature) score(x []float64) float64 {
	if f.lacks(x) || !(f.sd > 0) {
		return 0
	}
	return (f.rawScore(x) - f.mean) / f.sd
}

// value is the input that has that score.
func (f *feature) value(score float64) float64 {
	if len(f.sorted) == 0 {
		return 0
	}
	last := len(f.sorted) - 1
	rank := min(max(distuv.UnitNormal.CDF(score)*float64(last+1)-0.5, 0), float64(last))
	below, part := math.Modf(rank)
	low, high := f.sorted[int(below)], f.sorted[min(int(below)+1, last)]
	return low + part*(high-low)
}

// newBlock takes each correlation over the rows that have both features.
func newBlock(features []feature, rows Rows) block {
	n, p := len(rows.Y), len(features)
	scores, present := mat.NewDense(n, p, nil), mat.NewDense(n, p, nil)
	for j := range features {
		f := &features[j]
		var raw []float64
		for i := range n {
			if !f.lacks(rows.Input(i)) {
				raw = append(raw, f.rawScore(rows.Input(i)))
				present.Set(i, j, 1)
			}
		}
		if len(raw) > 0 && floats.Min(raw) < floats.Max(raw) {
			f.mean, f.sd = stat.PopMeanStdDev(raw, nil)
		}
		for i := range n {
			scores.Set(i, j, f.score(rows.Input(i)))
		}
	}
	var products, squares, norms mat.Dense
	products.Mul(scores.T(), scores)
	squares.MulElem(scores, scores)
	norms.Mul(squares.T(), present)
	correlation := mat.NewSymDense(p, nil)
	for i := range p {
		for j := range i {
			// As if one more row showed no relation, lest two rows show a perfect one.
			correlation.SetSym(i, j, products.At(i, j)/math.Sqrt((norms.At(i, j)+1)*(norms.At(j, i)+1)))
		}
	}
	b := block{features: features}
	invertShrunk(&b.precision, correlation, arith.Square(float64(p)/float64(n)))
	return b
}

// invertShrunk inverts a correlation matrix, whose diagonal it sets, after shrinking it toward the
// identity. Correlations over different rows can disagree, so the ridge is at least twice what that takes.
func invertShrunk(inverse, correlation *mat.SymDense, ridge float64) {
	var chol mat.Cholesky
	factor := func() bool {
		for i := range correlation.SymmetricDim() {
			correlation.SetSym(i, i, 1+ridge)
		}
		return chol.Factorize(correlation)
	}
	for !factor() {
		ridge *= 2
	}
	ridge *= 2
	factor()
	_ = chol.InverseTo(inverse) // the ridge bounds the condition number
	inverse.ScaleSym(1+ridge, inverse)
}

// complete fills in the block's gaps in each of the Completions copies of x that dst holds.
func (b *block) complete(dst, x []float64) {
	var gaps []int
	for j := range b.features {
		if b.features[j].lacks(x) {
			gaps = append(gaps, j)
		}
	}
	m := len(gaps)
	if m == 0 {
		return
	}
	// With the gaps' precision UᵀU, their scores are U⁻¹(U⁻ᵀ·pull + a standard normal vector).
	scores, pull := make([]float64, len(b.features)), make([]float64, m)
	for j := range scores {
		scores[j] = b.features[j].score(x)
	}
	among := blas64.Symmetric{Uplo: blas.Upper, N: m, Stride: m, Data: make([]float64, m*m)}
	for at, gap := range gaps {
		for j, score := range scores {
			pull[at] -= b.precision.At(gap, j) * score
		}
		for to, other := range gaps {
			among.Data[at*m+to] = b.precision.At(gap, other)
		}
	}
	u, _ := lapack64.Potrf(among) // part of a positive definite matrix
	blas64.Trsv(blas.Trans, u, blas64.Vector{N: m, Inc: 1, Data: pull})
	drawn := blas64.Vector{N: m, Inc: 1, Data: make([]float64, m)}
	for c := range Completions {
		for at, gap := range gaps {
			drawn.Data[at] = pull[at] + b.features[gap].strata[c]
		}
		blas64.Trsv(blas.NoTrans, u, drawn)
		for at, gap := range gaps {
			f := &b.features[gap]
			dst[c*len(x)+f.column] = f.value(drawn.Data[at])
		}
	}
}
