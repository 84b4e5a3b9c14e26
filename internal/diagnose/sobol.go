package diagnose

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

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Sensitivity is Sobol's indices, as the inputs vary independently and evenly.
type Sensitivity struct {
	Indices []Index // in the inputs' order
	// Caveat, unless it is empty, says why the training rows make them misleading.
	Caveat string
}

// Index is the share of the mean's variance that an input makes: First alone, and Total
// with its interactions. The standard errors include the doubt about the function.
type Index struct {
	Column                 string
	First, Total           float64
	FirstError, TotalError float64
}

// Function is a fitted model of any kind.
type Function interface {
	Mean(x mat.Matrix) ([]float64, error)
	Sample(x mat.Matrix, count int, seed uint64) (*mat.Dense, error)
}

const (
	// Designs of about designPoints means are added until the indices have the standard
	// error sobolError, or doubtShare of what the function leaves open. It takes leastDesigns to measure that.
	designPoints              = 4096
	leastDesigns, mostDesigns = 8, 64
	sobolError, doubtShare    = 0.004, 0.2
	largeTableError           = 0.02
	// The doubt about the function is from so many draws, at about drawnPoints each.
	sobolDraws, drawnPoints = 24, 1024
	// leastBase is the fewest pairs of points that make a design, however many the inputs.
	leastBase = 16
)

// Sobol estimates the indices of a model of those rows.
func Sobol(ctx context.Context, f Function, spec model.Spec, in model.Inference, rows sample.Rows) (*Sensitivity, error) {
	b := newBox(spec, rows)
	d := len(b.axes)
	firstDoubt, totalDoubt, err := b.doubt(f)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	tolerance := max(sobolError, doubtShare*floats.Max(totalDoubt))
	if in.Neighbors > 0 { // each mean of a large table costs as much as a small fit's evaluation
		tolerance = largeTableError
	}
	first, total, err := b.integrate(ctx, f, tolerance)
	if err != nil {
		return nil, err
	}
	s := &Sensitivity{Caveat: b.caveat(spec, rows)}
	for k := range d {
		all := max(total[k].value, 0)
		s.Indices = append(s.Indices, Index{
			Column: spec.Names[k], First: min(max(first[k].value, 0), all, 1), Total: min(all, 1),
			FirstError: math.Hypot(first[k].sd, firstDoubt[k]), TotalError: math.Hypot(total[k].sd, totalDoubt[k]),
		})
	}
	return s, nil
}

// box is where the inputs vary.
type box struct {
	axes  []boxAxis
	steps []float64 // of Kronecker's sequence: the roots of primes, two for each input
	rng   *rand.Rand
}

// boxAxis is an input's range, or else the labels that it takes.
type boxAxis struct {
	low, high float64
	labels    []float64
}

func newBox(spec model.Spec, rows sample.Rows) *box {
	b := &box{rng: rand.New(rand.NewPCG(spec.Seed, 7))}
	for k, name := range spec.Names {
		values := mat.Col(nil, k, rows.Matrix())
		a := boxAxis{low: floats.Min(values), high: floats.Max(values)}
		if len(spec.Levels[name]) > 0 || slices.Contains(spec.Groups, name) {
			slices.Sort(values)
			a.labels = slices.Compact(values)
		}
		b.axes = append(b.axes, a)
	}
	for n := int64(2); len(b.steps) < 2*len(b.axes); n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			b.steps = append(b.steps, math.Sqrt(float64(n)))
		}
	}
	return b
}

// at folds the fraction of u back on itself, which makes any function periodic in u.
// The sequence then integrates it far better than random points do.
func (a boxAxis) at(u float64) float64 {
	u = math.Abs(2*(u-math.Floor(u)) - 1)
	if a.labels != nil {
		return a.labels[min(int(u*float64(len(a.labels))), len(a.labels)-1)]
	}
	return min(a.low+u*(a.high-a.low), a.high)
}

// design has d + 2 blocks of rows: A, B, and then A with each input in turn taken from B.
func (b *box) design(points int) *mat.Dense {
	d := len(b.axes)
	n := max(points/(d+2), leastBase)
	x := mat.NewDense(n*(d+2), d, nil)
	for k, axis := range b.axes {
		shiftA, shiftB := b.rng.Float64(), b.rng.Float64()
		for i := range n {
			inA, inB := axis.at(shiftA+float64(i)*b.steps[k]), axis.at(shiftB+float64(i)*b.steps[d+k])
			for block := range d + 2 {
				x.Set(block*n+i, k, inA)
			}
			x.Set(n+i, k, inB)
			x.Set((2+k)*n+i, k, inB)
		}
	}
	return x
}

// variances are a function's whole variance, and each input's parts of it.
type variances struct {
	whole        float64
	first, total []float64
}

// variancesOf takes the values on a design, with Saltelli's estimator for the first
// order and Jansen's for the total.
func variancesOf(values []float64, d int) variances {
	n := len(values) / (d + 2)
	v := variances{first: make([]float64, d), total: make([]float64, d)}
	if sample.Alike(floats.Min(values), floats.Max(values)) {
		return v
	}
	mean := stat.Mean(values[:2*n], nil)
	v.whole = stat.PopVariance(values[:2*n], nil)
	for k := range d {
		for i, mixed := range values[(2+k)*n:][:n] {
			change := mixed - values[i]
			v.first[k] += (values[n+i] - mean) * change / float64(n)
			v.total[k] += change * change / float64(2*n)
		}
	}
	return v
}

func (v variances) share(part float64) float64 {
	if v.whole == 0 {
		return 0
	}
	return part / v.whole
}

// estimate is a value with its standard error.
type estimate struct{ value, sd float64 }

// ratio is that of the sums of some independent parts and wholes.
func ratio(parts, wholes []float64) estimate {
	whole := floats.Sum(wholes)
	if whole == 0 {
		return estimate{}
	}
	value, n := floats.Sum(parts)/whole, float64(len(parts))
	misses := floats.AddScaledTo(make([]float64, len(parts)), parts, -value, wholes)
	return estimate{value, floats.Norm(misses, 2) / whole * math.Sqrt(n/max(n-1, 1))}
}

// integrate returns the indices of the mean.
func (b *box) integrate(ctx context.Context, f Function, tolerance float64) (first, total []estimate, err error) {
	d := len(b.axes)
	first, total = make([]estimate, d), make([]estimate, d)
	firsts, totals := make([][]float64, d), make([][]float64, d)
	var wholes []float64
	for worst := math.Inf(1); len(wholes) < leastDesigns || len(wholes) < mostDesigns && worst > tolerance; {
		means, err := f.Mean(b.design(designPoints))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		v := variancesOf(means, d)
		wholes, worst = append(wholes, v.whole), 0
		for k := range d {
			firsts[k], totals[k] = append(firsts[k], v.first[k]), append(totals[k], v.total[k])
			first[k], total[k] = ratio(firsts[k], wholes), ratio(totals[k], wholes)
			worst = max(worst, first[k].sd, total[k].sd)
		}
	}
	return first, total, nil
}

// doubt is how far the indices of draws lie from those of the mean, on the same points.
func (b *box) doubt(f Function) (first, total []float64, err error) {
	d, x := len(b.axes), b.design(drawnPoints)
	means, err := f.Mean(x)
	if err != nil {
		return nil, nil, err
	}
	draws, err := f.Sample(x, sobolDraws, b.rng.Uint64())
	if err != nil {
		return nil, nil, err
	}
	first, total = make([]float64, d), make([]float64, d)
	centre, weight := variancesOf(means, d), 1/math.Sqrt(sobolDraws)
	for row := range sobolDraws {
		v := variancesOf(draws.RawRowView(row), d)
		for k := range d {
			first[k] = math.Hypot(first[k], weight*(v.share(v.first[k])-centre.share(centre.first[k])))
			total[k] = math.Hypot(total[k], weight*(v.share(v.total[k])-centre.share(centre.total[k])))
		}
	}
	return first, total, nil
}
