package experts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/observe"
)

const (
	// The search tries so many inputs for a change in the errors, and so many for
	// one in the function.
	noisyInputs    = 2
	relevantInputs = 4
	// An input matters if its spread is at least so many lengths.
	leastRelevance = 0.01
	// Two proposals are the same if under one row in proposalShare lies between them.
	proposalShare = 20
)

// place is a gap of a line.
type place struct {
	*line
	gap int
}

func (p place) before() int { return p.gaps[p.gap] }

// propose lists where the pilot's regime might change. A change of noise or
// roughness, or a jump, shows in its leave-one-out errors. A change of length
// need not, so it adds quantiles of the inputs that matter most.
func (f *fitter) propose(pilot *expert) ([]place, error) {
	squares, err := f.squaredErrors(pilot)
	if err != nil {
		return nil, err
	}
	metric := pilot.Kernel.Factors(pilot.Values)
	type proposal struct {
		place
		strength float64
	}
	var noisy, steady, relevant []proposal
	least, n := f.leastRows(), len(pilot.order)
	squared := func(row int32) float64 { return squares[row] }
	for _, column := range f.columns {
		l := f.axis(column, pilot.order, squared).line(pilot.order)
		l.gaps = slices.DeleteFunc(l.gaps, func(before int) bool { return min(before, n-before) < least })
		if len(l.gaps) == 0 {
			continue
		}
		gap, strength := l.change(squared)
		noisy = append(noisy, proposal{place{&l, gap}, strength})
		// The root keeps a few wild errors from deciding alone.
		gap, strength = l.change(func(row int32) float64 { return math.Pow(squares[row], 0.25) })
		steady = append(steady, proposal{place{&l, gap}, strength})
		relevant = append(relevant, proposal{place{&l, l.nearest(n / 2)}, metric[column] * f.scales.Inputs[column].Spread})
	}
	var places []place
	add := func(p place) {
		if !slices.ContainsFunc(places, func(q place) bool { return p.near(q, n/proposalShare) }) {
			places = append(places, p)
		}
	}
	strongest := func(proposals []proposal, count int) []proposal {
		slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Compare(rounded(b.strength), rounded(a.strength)) })
		return proposals[:min(count, len(proposals))]
	}
	for _, l := range append(strongest(noisy, noisyInputs), strongest(steady, noisyInputs)...) {
		add(l.place)
	}
	for rank, l := range strongest(relevant, relevantInputs) {
		if l.strength < leastRelevance && rank > 0 {
			break
		}
		add(l.place)
		if rank == 0 {
			add(place{l.line, l.nearest(n / 4)})
			add(place{l.line, l.nearest(n - n/4)})
		}
	}
	return places, nil
}

// rounded drops the digits of a positive number that a search leaves to chance.
func rounded(v float64) float64 {
	const perUnit = 100 // of its logarithm, so that steps are of 1%
	return math.Round(perUnit * math.Log(v))
}

func (p place) near(q place, rows int) bool {
	return p.column == q.column && max(p.before()-q.before(), q.before()-p.before()) <= rows
}

// squaredErrors returns the squares of an expert's standardised leave-one-out errors.
func (f *fitter) squaredErrors(e *expert) (map[int32]float64, error) {
	defer f.take(1)()
	held, err := e.leftOut()
	if err != nil {
		return nil, err
	}
	squares := make(map[int32]float64, len(e.rows))
	for i, row := range held.Rows {
		if centre, variance := observe.Centre(&held.Prediction, i); variance > 0 {
			squares[e.rows[row]] = math.Pow(e.Law.Link(held.Y[i])-centre, 2) / variance
		}
	}
	return squares, nil
}

// change returns the gap at which the mean of a positive value most likely
// changes, and the log likelihood ratio if the values are squares of normals.
func (l line) change(value func(row int32) float64) (gap int, ratio float64) {
	const floor = 1e-9 // keeps the logarithm of a run of zeros finite
	sums := make([]float64, len(l.rows))
	for i, row := range l.rows {
		sums[i] = value(row) + floor
	}
	floats.CumSum(sums, sums)
	cost := func(sum float64, count int) float64 { return float64(count) / 2 * math.Log(sum/float64(count)) }
	n, total := len(sums), sums[len(sums)-1]
	for i, before := range l.gaps {
		if r := cost(total, n) - cost(sums[before-1], before) - cost(total-sums[before-1], n-before); r > ratio {
			gap, ratio = i, r
		}
	}
	return gap, ratio
}
