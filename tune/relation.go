package tune

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// A relation needs rowsPerInput distinct rows for each varying input, and
	// spareRows more rows than inputs. Fewer may lie in a plane by design or chance.
	rowsPerInput = 3
	spareRows    = 6
	// Rows obey a relation if they miss it by no more than their last digits
	// explain, within these shares of the spread of its terms. The first allows
	// for single precision, and the second keeps coarse inputs from obeying anything.
	leastMiss = 1e-5
	mostMiss  = 0.05
)

// Relations returns the linear equalities among two or more varying numeric
// parameters that all the points obey, such as shares that sum to 1, if the points
// far outnumber the parameters. A model of such points knows nothing off them, so
// add these to Options.Constraints. An equality among the stated constraints takes
// the place of a relation among the same parameters.
func Relations(params []Param, points [][]float64, stated []Constraint) []Constraint {
	points = slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return len(x) != len(params) })
	slices.SortFunc(points, slices.Compare)
	points = slices.CompactFunc(points, func(a, b []float64) bool { return slices.Compare(a, b) == 0 })
	var inputs []input
	for k, p := range params {
		in := newInput(p.Name, k, points)
		if !p.categorical() && in.sd > 0 && finite(in.sd) {
			inputs = append(inputs, in)
		}
	}
	if len(inputs) < 2 || len(points) < max(rowsPerInput*len(inputs), len(inputs)+spareRows) {
		return nil
	}
	// Each input is regressed on those before it that no relation has explained.
	var relations []Constraint
	var factor mat.Cholesky
	factor.Factorize(mat.NewSymDense(1, []float64{1}))
	basis := inputs[:1:1]
	for _, in := range inputs[1:] {
		correlations, slopes := make([]float64, len(basis)), make([]float64, len(basis))
		for i, other := range basis {
			correlations[i] = floats.Dot(in.standard, other.standard) / float64(len(points))
		}
		_ = factor.SolveVecTo(mat.NewVecDense(len(basis), slopes), mat.NewVecDense(len(basis), correlations)) // the rows are the judge
		unexplained := 1 - floats.Dot(slopes, correlations)
		if unexplained <= mostMiss*mostMiss*(1+floats.Dot(slopes, slopes)) {
			if relation, ok := simplestRelation(append(slices.Clone(basis), in), slices.Concat(slopes, []float64{-1})); ok {
				relations = append(relations, relation)
				continue
			}
		}
		if factor.ExtendVecSym(&factor, mat.NewVecDense(len(basis)+1, slices.Concat(correlations, []float64{1}))) {
			basis = append(basis, in)
		}
	}
	return slices.DeleteFunc(relations, func(c Constraint) bool { return slices.ContainsFunc(stated, c.isReplacedBy) })
}

// An input is a column of points.
type input struct {
	name             string
	values, standard []float64
	sd               float64
}

func newInput(name string, k int, points [][]float64) input {
	in := input{name: name}
	for _, x := range points {
		in.values = append(in.values, x[k])
	}
	if len(points) == 0 || floats.Min(in.values) == floats.Max(in.values) {
		return in
	}
	mean, sd := stat.PopMeanStdDev(in.values, nil)
	in.sd = sd
	for _, v := range in.values {
		in.standard = append(in.standard, (v-mean)/sd)
	}
	return in
}

// lastDigit is the place value of the last digit that any value has.
func (in input) lastDigit() float64 {
	decimals := 0
	for _, v := range in.values {
		decimals = max(decimals, decimalsOf(v))
	}
	return math.Pow10(-decimals)
}

// simplestRelation rounds the weights of standardised inputs to the fewest digits
// with which the rows obey them, in the inputs' own units.
func simplestRelation(inputs []input, standard []float64) (Constraint, bool) {
	heaviest := floats.Norm(standard, math.Inf(1))
	lastDigits := make([]float64, len(inputs))
	for i, in := range inputs {
		lastDigits[i] = in.lastDigit()
	}
	for digits := range maxDecimals {
		c, sums := Constraint{Terms: map[string]float64{}, Relation: Equal}, make([]float64, len(inputs[0].values))
		var unit, rounding, spread float64
		for i, in := range inputs {
			if math.Abs(standard[i]) < heaviest*math.Pow10(-digits-1) {
				continue
			}
			if unit == 0 {
				unit = standard[i] / in.sd
			}
			weight := rounded(standard[i]/in.sd/unit, 'e', digits)
			c.Terms[in.name] = weight
			floats.AddScaled(sums, weight, in.values)
			rounding += math.Abs(weight) * lastDigits[i] / 2
			spread = math.Hypot(spread, weight*in.sd)
		}
		low, high := floats.Min(sums), floats.Max(sums)
		if len(c.Terms) > 1 && (high-low)/2 <= min(rounding+leastMiss*spread, mostMiss*spread) {
			c.Bound = shortestBetween(low-roundingTolerance*spread, high+roundingTolerance*spread)
			return c, true
		}
	}
	return Constraint{}, false
}

// shortestBetween returns a number in the range that has few digits.
func shortestBetween(low, high float64) float64 {
	middle := low + (high-low)/2
	if low <= 0 && 0 <= high {
		return 0
	}
	for digits := range maxDecimals + 1 {
		if v := rounded(middle, 'e', digits); low <= v && v <= high {
			return v
		}
	}
	return middle
}

func (c Constraint) isReplacedBy(stated Constraint) bool {
	return stated.Relation == Equal && maps.EqualFunc(c.Terms, stated.Terms, func(_, _ float64) bool { return true })
}
