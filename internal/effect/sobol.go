package effect

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
)

// Index is the share of the function's variance that an input makes: First alone, and Total
// with its interactions. The standard errors include the doubt about the function.
type Index struct {
	Column                 string
	First, Total           float64
	FirstError, TotalError float64
}

// Sampler draws plausible functions at the rows of x, one to a row.
type Sampler func(x mat.Matrix, count int, seed uint64) (*mat.Dense, error)

const (
	// The indices take so many designs, each of about designPoints but at least leastBase pairs.
	designs, designPoints, leastBase = 8, 4096, 16
	// The doubt about the function is from so many draws, at about drawnPoints each.
	sobolDraws, drawnPoints = 24, 1024
)

// Sobol estimates the indices, as the inputs vary independently, each as it does in the rows.
func (m Model) Sobol(ctx context.Context, draw Sampler) ([]Index, error) {
	inputs, d := m.Independent(), m.Rows.Dim()
	doubts, err := m.doubt(ctx, inputs, draw)
	if err != nil {
		return nil, err
	}
	each := mat.NewDense(designs, 1+2*d, nil)
	for i := range designs {
		values, err := m.typical(ctx, inputs.design(designPoints))
		if err != nil {
			return nil, err
		}
		each.SetRow(i, variances(values, d))
	}
	wholes := mat.Col(nil, 0, each)
	whole := cmp.Or(stat.Mean(wholes, nil), 1)
	share := func(part int) (value, standardError float64) {
		parts := mat.Col(nil, part, each)
		value = stat.Mean(parts, nil) / whole
		floats.AddScaled(parts, -value, wholes)
		return min(max(value, 0), 1), math.Hypot(stat.StdDev(parts, nil)/whole/math.Sqrt(designs), doubts[part])
	}
	indices := make([]Index, d)
	for k := range indices {
		i := Index{Column: m.Spec.Names[k]}
		i.First, i.FirstError = share(1 + k)
		i.Total, i.TotalError = share(1 + d + k)
		i.First = min(i.First, i.Total)
		indices[k] = i
	}
	return slices.DeleteFunc(indices, func(i Index) bool { return i.Column == m.Spec.SizeName() }), nil
}

// doubt is how far the shares of draws lie from those of the fit, on the same points.
func (m Model) doubt(ctx context.Context, inputs *Inputs, draw Sampler) ([]float64, error) {
	d, x := m.Rows.Dim(), inputs.design(drawnPoints)
	typical, err := m.typical(ctx, x)
	if err != nil {
		return nil, err
	}
	draws, err := draw(x, sobolDraws, inputs.rng.Uint64())
	if err != nil {
		return nil, err
	}
	centre, doubts := variances(typical, d), make([]float64, 1+2*d)
	for row := range sobolDraws {
		drawn := variances(draws.RawRowView(row), d)
		for part := range doubts {
			miss := drawn[part]/cmp.Or(drawn[0], 1) - centre[part]/cmp.Or(centre[0], 1)
			doubts[part] = math.Hypot(doubts[part], miss/math.Sqrt(sobolDraws))
		}
	}
	return doubts, nil
}

// variances takes a function on a design. It lists the whole variance, then each input's
// own part by Saltelli's estimator, and then each one's total.
func variances(values []float64, d int) []float64 {
	n, parts := len(values)/(d+2), make([]float64, 1+2*d)
	if sample.Alike(floats.Min(values), floats.Max(values)) {
		return parts
	}
	mean, whole := stat.PopMeanVariance(values[:2*n], nil)
	parts[0] = whole
	for k := range d {
		moved := values[(2+k)*n:][:n]
		for i := range moved {
			parts[1+k] += (values[n+i] - mean) * (moved[i] - values[i]) / float64(n)
		}
		parts[1+d+k] = totalVariance(values[:n], moved)
	}
	return parts
}

// Inputs draws points whose inputs are independent.
type Inputs struct {
	sorted [][]float64 // each input's values
	steps  []float64   // of Kronecker's sequence: the roots of primes, two for each input
	rng    *rand.Rand
}

// Independent returns the inputs, each with its own distribution in the rows.
func (m Model) Independent() *Inputs {
	in, rows := &Inputs{rng: rand.New(rand.NewPCG(m.Spec.Seed, 7))}, m.some(mostRows)
	for k, name := range m.Spec.Names {
		values := slices.Sorted(slices.Values(mat.Col(nil, k, rows)))
		if name == m.Spec.SizeName() { // an exposure or a number of trials is held
			values = values[len(values)-1:]
		}
		in.sorted = append(in.sorted, values)
	}
	for n := int64(2); len(in.steps) < 2*len(in.sorted); n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			in.steps = append(in.steps, math.Sqrt(float64(n)))
		}
	}
	return in
}

// Pairs returns two lists of n points.
func (in *Inputs) Pairs(n int) (rows, donors *mat.Dense) {
	d := len(in.sorted)
	both := [2]*mat.Dense{mat.NewDense(n, d, nil), mat.NewDense(n, d, nil)}
	for at, step := range in.steps {
		values, shift := in.sorted[at%d], in.rng.Float64()
		for i := range n {
			// Folding the fraction back on itself makes any function periodic in it. The
			// sequence then integrates it far better than random points do.
			_, u := math.Modf(shift + float64(i)*step)
			both[at/d].Set(i, at%d, values[min(int(math.Abs(2*u-1)*float64(len(values))), len(values)-1)])
		}
	}
	return both[0], both[1]
}

// design has d + 2 blocks: some rows, their donors, and the rows with each input in turn swapped.
func (in *Inputs) design(points int) *mat.Dense {
	d := len(in.sorted)
	rows, donors := in.Pairs(max(points/(d+2), leastBase))
	x := slices.Concat(rows.RawMatrix().Data, donors.RawMatrix().Data)
	for k := range d {
		x = append(x, swapped(rows, donors, k).RawMatrix().Data...)
	}
	return mat.NewDense(len(x)/d, d, x)
}
