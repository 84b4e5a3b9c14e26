package sample

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Rows is training data in the user's units. X is row-major. NoiseVar is nil,
// or each row's known noise variance.
type Rows struct {
	X, Y, NoiseVar []float64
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

// Matrix returns the inputs, in the same memory.
func (r Rows) Matrix() *mat.Dense { return mat.NewDense(len(r.Y), r.Dim(), r.X) }

// Clone returns a copy.
func (r Rows) Clone() Rows { return r.Concat(Rows{}) }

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

// Order lists the rows by inputs, then known variance, then target.
func (r Rows) Order() []int32 {
	type keyed struct {
		first float64 // decides most comparisons without a cache miss
		row   int32
	}
	keys := make([]keyed, len(r.Y))
	for i := range keys {
		keys[i] = keyed{r.Input(i)[0], int32(i)}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		i, j := int(a.row), int(b.row)
		return cmp.Or(slices.Compare(r.Input(i), r.Input(j)), cmp.Compare(r.known(i), r.known(j)), cmp.Compare(r.Y[i], r.Y[j]), r.Side(i)-r.Side(j), i-j)
	})
	order := make([]int32, len(keys))
	for i, k := range keys {
		order[i] = k.row
	}
	return order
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
	}
	return out
}

// Concat returns the rows of r and then those of more.
func (r Rows) Concat(more Rows) Rows {
	all := Rows{X: slices.Concat(r.X, more.X), Y: slices.Concat(r.Y, more.Y), NoiseVar: slices.Concat(r.NoiseVar, more.NoiseVar)}
	if r.Censored != nil || more.Censored != nil {
		all.Censored = make([]int, len(all.Y))
		copy(all.Censored, r.Censored)
		copy(all.Censored[len(r.Y):], more.Censored)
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
