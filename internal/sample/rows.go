package sample

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Rows is training data in the user's units. X is row-major. NoiseVar is nil,
// or each row's known noise variance.
type Rows struct {
	X, Y, NoiseVar []float64
	// Gaps is nil, or marks the cells of X that have been filled. Until then, a gap is NaN.
	Gaps []bool
	// Doubt is nil, or the variance that each row's gaps add to its target, as a share of the target's.
	Doubt []float64
	// Censored is nil, or for each row the side of Y on which its target lies: Below, Above or zero.
	Censored []int
}

// The sides of a bound.
const (
	Below = -1
	Above = 1
)

// Row is what one row says of the target.
type Row struct {
	Y, Known float64
	Size     float64 // its exposure or trials, or else 1
	Side     int     // as in Rows.Censored
}

// Row takes the column of sizes, which may be nil.
func (r Rows) Row(i int, size *int) Row {
	row := Row{r.Y[i], r.known(i), 1, r.Side(i)}
	if size != nil {
		row.Size = r.Input(i)[*size]
	}
	return row
}

// Side is zero, unless the row is censored.
func (r Rows) Side(i int) int {
	if r.Censored == nil {
		return 0
	}
	return r.Censored[i]
}

// NewRows takes the rows of x, and shares the memory of a plain mat.Dense.
func NewRows(x mat.Matrix, y, noiseVar []float64) (Rows, error) {
	data, rows, columns, err := Flatten(x)
	if err != nil || rows == len(y) {
		return Rows{X: data, Y: y, NoiseVar: noiseVar}, err
	}
	hint := ""
	if columns == len(y) {
		hint = " (is x transposed? Its rows must be the points)"
	}
	return Rows{}, fmt.Errorf("x has %d rows, but y has %d values%s", rows, len(y), hint)
}

// NewCensored is NewRows with the side of each row's bound, which may be nil.
func NewCensored(x mat.Matrix, y, noiseVar []float64, censored []int) (Rows, error) {
	rows, err := NewRows(x, y, noiseVar)
	if err == nil && censored != nil && len(censored) != len(y) {
		return Rows{}, fmt.Errorf("x has %d rows, but Censored has %d values", len(y), len(censored))
	}
	if slices.ContainsFunc(censored, func(side int) bool { return side != 0 }) {
		rows.Censored = censored
	}
	return rows, err
}

// Matrix returns the inputs, in the same memory.
func (r Rows) Matrix() *mat.Dense { return mat.NewDense(len(r.Y), r.Dim(), r.X) }

// Clone returns a copy.
func (r Rows) Clone() Rows { return r.Concat(Rows{}) }

// WithGaps returns the rows as they were given, with NaN in each cell that has been filled.
func (r Rows) WithGaps() Rows {
	if r.Gaps == nil {
		return r
	}
	r.X = slices.Clone(r.X)
	for at, isGap := range r.Gaps {
		if isGap {
			r.X[at] = math.NaN()
		}
	}
	r.Gaps = nil
	return r
}

// HasGap reports whether any row has one in a column, filled or not.
func (r Rows) HasGap(column int) bool {
	for at := column; at < len(r.X); at += r.Dim() {
		if math.IsNaN(r.X[at]) || r.Gaps != nil && r.Gaps[at] {
			return true
		}
	}
	return false
}

// Dim is the number of inputs.
func (r Rows) Dim() int { return len(r.X) / len(r.Y) }

// Input returns the inputs of row i.
func (r Rows) Input(i int) []float64 { return r.X[i*r.Dim() : (i+1)*r.Dim()] }

func (r Rows) known(i int) float64 {
	if r.NoiseVar == nil {
		return 0
	}
	return r.NoiseVar[i]
}

func (r Rows) doubt(i int) float64 {
	if r.Doubt == nil {
		return 0
	}
	return r.Doubt[i]
}

// Order lists the rows by inputs, then known variance and doubt, then target.
func (r Rows) Order() []int32 {
	// A key is the leading bits of the first input above the row's number, so most rows
	// are placed by sorting plain integers, without a cache miss.
	keys, order := make([]uint64, len(r.Y)), make([]int32, len(r.Y))
	rowMask := uint64(1)<<bits.Len(uint(len(keys))) - 1
	for i := range keys {
		keys[i] = sortable(r.Input(i)[0])&^rowMask | uint64(i)
	}
	slices.Sort(keys)
	from := 0
	for at, key := range keys {
		order[at] = int32(key & rowMask)
		if at+1 == len(keys) || keys[at+1]^key > rowMask {
			slices.SortFunc(order[from:at+1], r.compare)
			from = at + 1
		}
	}
	return order
}

// sortable rises with v, as cmp.Compare has it.
func sortable(v float64) uint64 {
	const sign = 1 << 63
	switch {
	case math.IsNaN(v):
		return 0
	case v < 0:
		return ^math.Float64bits(v)
	}
	return math.Float64bits(v) | sign
}

func (r Rows) compare(a, b int32) int {
	i, j := int(a), int(b)
	if order := slices.Compare(r.Input(i), r.Input(j)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(r.known(i), r.known(j)), cmp.Compare(r.doubt(i), r.doubt(j)), cmp.Compare(r.Y[i], r.Y[j]), r.Side(i)-r.Side(j), i-j)
}

// Select copies out some rows.
func (r Rows) Select(rows []int32) Rows {
	out := Rows{X: make([]float64, 0, len(rows)*r.Dim()), Y: make([]float64, 0, len(rows))}
	for _, i := range rows {
		out.X, out.Y = append(out.X, r.Input(int(i))...), append(out.Y, r.Y[i])
		if r.NoiseVar != nil {
			out.NoiseVar = append(out.NoiseVar, r.NoiseVar[i])
		}
		if r.Censored != nil {
			out.Censored = append(out.Censored, r.Censored[i])
		}
		if r.Gaps != nil {
			out.Gaps = append(out.Gaps, r.Gaps[int(i)*r.Dim():][:r.Dim()]...)
		}
		if r.Doubt != nil {
			out.Doubt = append(out.Doubt, r.Doubt[i])
		}
	}
	return out
}

// Concat returns the rows of r and then those of more. Their Doubt is lost, unless all have it.
func (r Rows) Concat(more Rows) Rows {
	all := Rows{X: slices.Concat(r.X, more.X), Y: slices.Concat(r.Y, more.Y), NoiseVar: slices.Concat(r.NoiseVar, more.NoiseVar)}
	if r.Censored != nil || more.Censored != nil {
		all.Censored = make([]int, len(all.Y))
		copy(all.Censored, r.Censored)
		copy(all.Censored[len(r.Y):], more.Censored)
	}
	if r.Gaps != nil || more.Gaps != nil {
		all.Gaps = make([]bool, len(all.X))
		copy(all.Gaps, r.Gaps)
		copy(all.Gaps[len(r.X):], more.Gaps)
	}
	if len(r.Doubt)+len(more.Doubt) == len(all.Y) {
		all.Doubt = slices.Concat(r.Doubt, more.Doubt)
	}
	return all
}

// Thin returns at most count of the rows. Steps of the golden ratio spread them
// evenly, and fall in with no period of a grid.
func Thin(rows []int32, count int) []int32 {
	if len(rows) <= count {
		return rows
	}
	some := make([]int32, count)
	for i := range some {
		from, to := i*len(rows)/count, (i+1)*len(rows)/count
		_, phase := math.Modf(float64(i+1) * math.Phi)
		some[i] = rows[from+int(phase*float64(to-from))]
	}
	return some
}

// Indices converts the numbers of some rows.
func Indices(rows []int) []int32 {
	short := make([]int32, len(rows))
	for i, row := range rows {
		short[i] = int32(row)
	}
	return short
}

// Sequence lists the numbers from 0 to n − 1.
func Sequence(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}
